//! Sends each difference to the outputs that were asked for, and sums them up.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::path::{Path, PathBuf};

use regraft::diff::{Counts, Differ, FunctionDiff, Status, Timeline};
use regraft::report::{self, DiffStat, DiffText, Layout, Page, count};
use regraft::source::Source;
use regraft::{Dump, Error, Result};

use super::Options;
use crate::output::{self, Output};

/// What goes to standard output.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Lines,
    Stat,
    Json,
    Timelines,
    Divergences,
    Nothing,
}

pub struct Printer {
    style: Style,
    out: Output,
    text: DiffText,
    stat: DiffStat,
    page: Option<Page<Output>>,
    outputs: Vec<PathBuf>,
    /// Whether there are several passes or units, so that a function's name is not enough.
    pub names_passes: bool,
    pub names_units: bool,
    /// Each function by its unit and name, with whether it differs anywhere.
    functions: HashMap<(String, String), Status>,
    counts: Counts,
    divergences: BTreeMap<String, usize>,
}

impl Printer {
    pub fn new(options: &Options, usual: Style) -> Result<Self> {
        output::check_spares(options.html.as_deref(), &options.output, "the other output")?;
        let is_dump = |path: &&Path| {
            path.is_file() && Source::read(path).is_ok_and(|source| Dump::recognizes(&source))
        };
        if let Some(path) = options.html.as_deref().filter(is_dump) {
            let error =
                Error::new(format!("`{}` would be overwritten: it is a dump", path.display()));
            return Err(error.help("`--html` takes the name of the page to write"));
        }
        let width = || {
            options
                .width
                .or_else(|| Some(terminal_size::terminal_size_of(std::io::stdout())?.0.0))
                .unwrap_or(160)
        };
        let layout =
            if options.side_by_side { Layout::SideBySide(width().into()) } else { Layout::Unified };
        let out = Output::create(options.output.as_deref())?;
        Ok(Self {
            style: options.style(usual),
            text: DiffText::new(layout, options.colour.suits(&out)),
            out,
            stat: DiffStat::default(),
            page: options
                .html
                .as_deref()
                .map(|path| Page::new(Output::create(Some(path))?))
                .transpose()?,
            outputs: options.html.iter().chain(&options.output).cloned().collect(),
            names_passes: false,
            names_units: false,
            functions: HashMap::new(),
            counts: Counts::default(),
            divergences: BTreeMap::new(),
        })
    }

    /// Fails if an output would replace this input.
    pub fn check_spares(&self, input: &Path) -> Result<()> {
        self.outputs
            .iter()
            .try_for_each(|output| output::check_spares(Some(output), [input], "an input"))
    }

    pub fn function(&mut self, unit: &str, diff: &FunctionDiff) -> Result<()> {
        let status = self.functions.entry((unit.to_owned(), diff.name().to_owned())).or_default();
        let is_repeat = *status == diff.status && matches!(status, Status::Added | Status::Removed);
        *status = if *status == Status::Same { diff.status } else { *status };
        if diff.status != Status::Added && diff.status != Status::Removed {
            self.counts += diff.counts;
        }
        self.page.iter_mut().try_for_each(|page| page.add(unit, diff))?;
        match self.style {
            // A function that one side lacks is said to be missing once, and not at every pass.
            Style::Lines if is_repeat => {}
            Style::Lines => {
                self.out.write_all(self.text.function(diff, self.names_passes).as_bytes())?
            }
            Style::Json => self.out.write_all(report::diff_json(diff).as_bytes())?,
            Style::Stat => {
                let parts = [
                    self.names_units.then_some(unit),
                    diff.pass.as_deref().filter(|_| self.names_passes),
                ];
                let label = parts.into_iter().flatten().collect::<Vec<_>>().join(", ");
                self.stat.add(diff, Some(&*label).filter(|label| !label.is_empty()));
            }
            Style::Timelines | Style::Divergences | Style::Nothing => {}
        }
        Ok(())
    }

    pub fn timeline(&mut self, unit: &str, timeline: &Timeline) -> Result<()> {
        self.names_passes = true;
        let unit_name =
            if self.names_units { format!("{}: ", report::printable(unit)) } else { String::new() };
        match (self.style, timeline.steps.first()) {
            (Style::Timelines, _) => write!(self.out, "{unit_name}{}", report::timeline(timeline))?,
            (Style::Divergences, Some(first)) => {
                write!(self.out, "{unit_name}{}", report::divergence(first))?;
                first
                    .pass
                    .iter()
                    .filter(|_| first.status == Status::Changed)
                    .for_each(|pass| *self.divergences.entry(pass.clone()).or_default() += 1);
            }
            _ => {}
        }
        if timeline.steps.is_empty() {
            let both = |text: &String| [Some(text.clone()), Some(text.clone())];
            self.function(
                unit,
                &FunctionDiff {
                    names: both(&timeline.function),
                    files: both(&timeline.file),
                    ..FunctionDiff::default()
                },
            )?;
        }
        timeline.steps.iter().try_for_each(|step| self.function(unit, step))
    }

    /// Ends the outputs and prints the summary. Says whether anything differs.
    pub fn finish(mut self, title: &str, differ: &Differ) -> Result<bool> {
        write!(self.out, "{}", self.stat)?;
        let hidden = Some(differ.hidden()).filter(|hidden| !hidden.is_empty());
        let (summary, hidden) = (self.summary(), hidden.map(|hidden| format!("hidden: {hidden}")));
        let subtitle = [Some(summary.clone()), hidden.clone()]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join("; ");
        let page = self.page.map(|page| page.finish(title, &subtitle)?.close()).transpose()?;
        self.out.commit()?;
        page.flatten().map_or(Ok(()), |page| page.commit())?;
        output::status(report::printable(&summary));
        hidden.into_iter().for_each(|hidden| {
            output::status(format_args!("{hidden} (`--show KIND` or `--exact` compares these too)"))
        });
        Ok(self.functions.values().any(|&status| status != Status::Same))
    }

    fn summary(&self) -> String {
        let having = |status| self.functions.values().filter(|&&each| each == status).count();
        let statuses = [
            ("changed", Status::Changed),
            ("added", Status::Added),
            ("removed", Status::Removed),
            ("same", Status::Same),
        ];
        let list = |parts: &mut dyn Iterator<Item = (&str, usize)>| {
            parts
                .filter(|&(_, number)| number > 0)
                .map(|(name, number)| format!("{number} {name}"))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let mut divergences: Vec<_> =
            self.divergences.iter().map(|(pass, &number)| (format!("at {pass}"), number)).collect();
        divergences.sort_by_key(|&(_, number)| std::cmp::Reverse(number));
        let details = match self.style {
            Style::Divergences => {
                list(&mut divergences.iter().map(|(pass, number)| (pass.as_str(), *number)))
            }
            _ => list(&mut self.counts.columns().into_iter()),
        };
        let label = if self.style == Style::Divergences { "diverging" } else { "lines" };
        let functions = format!(
            "{}: {}",
            count(self.functions.len(), "function"),
            list(&mut statuses.into_iter().map(|(name, status)| (name, having(status))))
        );
        if details.is_empty() {
            functions.trim_end_matches(": ").to_owned()
        } else {
            format!("{functions}; {label}: {details}")
        }
    }
}
