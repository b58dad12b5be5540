//! What `diff` and `passes` share: their options, their inputs and their outputs.

mod between;
mod printer;
mod units;

use std::path::{Path, PathBuf};

use regraft::diff::{self, Detail, Differ, Hidden, Run};
use regraft::{Error, Result};

use crate::inputs::{Selection, check_has_pass};
use crate::output::Colour;
pub use between::between;
pub use printer::{Printer, Style};
pub use units::{Unit, pairs};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    #[command(flatten)]
    pub selection: Selection,

    /// Also compare: numbering, pointers, locations, names, debug, derived, logs or ir
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    show: Vec<Hidden>,

    /// Hide nothing
    #[arg(long)]
    exact: bool,

    /// Count an instruction that only has other registers or slots as the same
    #[arg(long, value_enum, value_name = "WHAT")]
    ignore: Option<Ignored>,

    /// Rank the functions by what they gain in instructions, copies, spills and reloads
    #[arg(long, conflicts_with_all = ["side_by_side", "format", "ranges"])]
    stat: bool,

    /// Follow each value to the registers and slots that hold it, instead of listing lines
    #[arg(long, conflicts_with_all = ["side_by_side", "html"])]
    ranges: bool,

    /// Print two columns
    #[arg(short = 'y', long, conflicts_with_all = ["format", "html"])]
    side_by_side: bool,

    /// The width of both columns together [default: the terminal's, or 160]
    #[arg(short = 'W', long, value_name = "COLUMNS", requires = "side_by_side")]
    width: Option<u16>,

    /// How many unchanged lines of its block to print on each side of a change
    #[arg(short = 'U', long, value_name = "LINES", default_value_t = CONTEXT)]
    context: usize,

    /// Print RTL in its own syntax, even where a brief line shows the change
    #[arg(long)]
    verbatim: bool,

    /// Text, or JSON with a line a function and pass
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,

    #[command(flatten)]
    colour: Colour,

    /// Write a page for a browser, instead of the text
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    /// Write here instead of to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub const CONTEXT: usize = 3;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Ignored {
    Assignment,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Options {
    /// The style that the options ask for, or else `usual`.
    pub fn style(&self, usual: Style) -> Style {
        match self.format {
            Format::Json => Style::Json,
            _ if self.stat => Style::Stat,
            _ if self.html.is_some() => Style::Nothing,
            _ if self.side_by_side || self.ranges => Style::Lines,
            _ => usual,
        }
    }

    pub fn has_page(&self) -> bool {
        self.html.is_some()
    }

    /// `wants_lines` says whether the command prints lines if it is not told how to print.
    pub fn differ(&self, wants_lines: bool) -> Differ {
        let detail = match self.style(if wants_lines { Style::Lines } else { Style::Timelines }) {
            _ if self.has_page() => Detail::Whole,
            Style::Lines if !self.ranges => Detail::Context(self.context),
            Style::Json if wants_lines => Detail::Context(0),
            _ => Detail::Counts,
        };
        Differ::new(diff::Options {
            shown: if self.exact { Hidden::all() } else { self.show.iter().copied().collect() },
            ignores_assignment: self.ignore == Some(Ignored::Assignment),
            detail,
            is_verbatim: self.verbatim,
            weighs: self.stat || self.format == Format::Json,
            follows_ranges: self.ranges,
        })
    }

    /// Ends the outputs, unless the filter took nothing. Says whether anything differs.
    pub fn finish(&self, printer: Printer, title: &str, differ: &Differ) -> Result<bool> {
        if self.selection.filter.has_failed() { Ok(false) } else { printer.finish(title, differ) }
    }

    pub fn run(&self, unit: &Unit, printer: &Printer) -> Result<Run> {
        let mut run = Run::default();
        for file in &unit.files {
            printer.check_spares(&file.path)?;
            run.push(self.selection.open(&file.path)?);
        }
        Ok(run)
    }
}

pub fn title([old, new]: [&Path; 2]) -> String {
    format!("{} → {}", old.display(), new.display())
}

/// Prints what the passes in one folder or log changed, and says whether any did.
pub fn within(path: &Path, pass: Option<&str>, options: &Options, usual: Style) -> Result<bool> {
    let (differ, mut printer) =
        (options.differ(usual == Style::Lines), Printer::new(options, usual)?);
    let (units, mut passes) = (units::units(path)?, Vec::new());
    printer.names_units = units.len() > 1;
    for unit in units {
        let run = options.run(&unit, &printer)?;
        if let own @ [_, _, ..] = &run.passes()[..] {
            passes.extend_from_slice(own);
            if pass.is_none_or(|pass| own.iter().any(|point| point.is_named(pass))) {
                differ.timelines(&run, pass, |timeline| printer.timeline(&unit.name, &timeline))?;
            }
        }
    }
    if options.selection.filter.has_failed() {
        return Ok(false);
    }
    if passes.is_empty() {
        let error = Error::new(format!("`{}` has no function at two passes", path.display()));
        return Err(
            error.help("dump with `gcc -fdump-rtl-all`, or log with `llc -print-after-all`")
        );
    }
    check_has_pass(path, &passes, pass)?;
    printer.finish(&path.display().to_string(), &differ)
}
