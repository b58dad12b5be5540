//! `regraft passes`.

use std::path::{Path, PathBuf};

use regraft::Result;
use regraft::diff::{Extent, Run};

use crate::FAILED;
use crate::compare::{self, Printer, Style};

/// Show which passes changed each function, or at which pass two runs part
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gcc -O2 -c f.c -fdump-rtl-all -dumpdir dumps/ && regraft passes dumps/
  llc -print-after-all f.ll 2> f.log && regraft passes f.log --pass greedy
  regraft passes good/ bad/ --html diverge.html

Exit status: 0 for success, 1 if two runs diverge or -f matches nothing, 2 for an error.")]
pub struct Options {
    /// A folder of GCC's dumps, a log of LLVM's passes, or `-` for standard input
    run: PathBuf,

    /// Another run, in which to find the pass from which on each function differs
    other: Option<PathBuf>,

    /// Print what this pass changed, or how the two runs differ after it
    #[arg(long)]
    pass: Option<String>,

    #[command(flatten)]
    compare: compare::Options,
}

pub fn run(options: &Options) -> Result<u8> {
    let Options { run, other, pass, compare } = options;
    let diverges = match (other, pass.as_deref()) {
        (None, None) => compare::within(run, None, compare, Style::Timelines).map(|_| false),
        (None, pass) => compare::within(run, pass, compare, Style::Lines).map(|_| false),
        (Some(other), None) => divergences([run, other], compare),
        (Some(other), pass) => compare::between([run, other], pass, compare),
    }?;
    Ok(compare.selection.filter.nothing_found().unwrap_or(if diverges { FAILED } else { 0 }))
}

fn divergences(paths: [&Path; 2], options: &compare::Options) -> Result<bool> {
    let (differ, mut printer) = (options.differ(false), Printer::new(options, Style::Divergences)?);
    let extent = if options.has_page() { Extent::SinceDivergence } else { Extent::Divergence };
    let pairs = compare::pairs(paths)?;
    printer.names_units = pairs.len() > 1;
    for pair in &pairs {
        let [old, new] = pair.each_ref().map(|unit| {
            unit.as_ref().map_or(Ok(Run::default()), |unit| options.run(unit, &printer))
        });
        let name = pair.iter().flatten().next_back().map_or("", |unit| &unit.name);
        differ.divergences([&old?, &new?], extent, |timeline| printer.timeline(name, &timeline))?;
    }
    options.finish(printer, &compare::title(paths), &differ)
}
