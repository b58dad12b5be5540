//! Runs passes, and keeps only the results that are well formed and do what the input did.

use std::io::Write;
use std::str::FromStr;

use serde::Serialize;

use super::{BUILTINS, Counters, Options, Pass, Skip};
use crate::dump::{Dump, Listing, Writer};
use crate::edit::Finish;
use crate::model::{Dialect, Function, Point};
use crate::prove::{Verdict, equivalent_if_well_formed, verify, verify_code};
use crate::source::{Error, Result};

/// Passes to run in order. Parse one from a list such as `split-critical-edges<only=loops>`.
#[derive(Default)]
pub struct Pipeline {
    passes: Vec<Scheduled>,
    proving: Proving,
}

/// Which results must be proven equivalent to their inputs. One that is not is rejected.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Proving {
    /// None.
    Nothing,
    /// Those of the passes that are [exact](Pass::is_exact), as all built-in ones are.
    #[default]
    Exact,
    /// Those of all passes and filters.
    Everything,
}

struct Scheduled {
    pass: Box<dyn Pass>,
    /// The point that the user gave it.
    point: Option<Point>,
}

/// What one pass did to one function.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The function's symbol.
    pub function: String,
    /// Where the function is in the source program.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<String>,
    /// The pass.
    pub pass: String,
    /// What came of it.
    pub outcome: Outcome,
    /// Why the function was skipped, or the result rejected.
    pub reason: Option<String>,
    /// What the pass counted.
    pub counters: Counters,
}

/// How a pass ended. In all but the first, the function is as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// Its edits were made.
    Changed,
    /// It found nothing to do.
    Unchanged,
    /// It cannot handle the function.
    Skipped,
    /// Its result was not well formed, or was not proven to do what the input does.
    Rejected,
}

impl Pipeline {
    /// Adds a pass at the end.
    #[must_use]
    pub fn with(mut self, pass: impl Pass + 'static) -> Self {
        self.passes.push(Scheduled { pass: Box::new(pass), point: None });
        self
    }

    /// Chooses which results are proven.
    #[must_use]
    pub fn proving(self, proving: Proving) -> Self {
        Self { proving, ..self }
    }

    pub(crate) fn proves_everything(&self) -> bool {
        self.proving == Proving::Everything
    }

    /// Runs the passes on a function. Returns the result if any of them changed it.
    pub fn run(&self, function: &Function) -> (Option<Function>, Vec<Report>) {
        self.run_some(function, 0..self.passes.len(), Finish::Text)
    }

    /// Each pass's name and its point in a live compiler: that in its own options, or else
    /// `chosen`, or else the one that it declares.
    pub(crate) fn schedule(
        &self,
        dialect: Dialect,
        chosen: Option<&Point>,
    ) -> impl Iterator<Item = (&str, Point)> {
        self.passes.iter().map(move |Scheduled { pass, point }| {
            (pass.name(), point.as_ref().or(chosen).cloned().unwrap_or_else(|| pass.point(dialect)))
        })
    }

    /// Runs the passes at these positions.
    pub(crate) fn run_some(
        &self,
        function: &Function,
        positions: impl Iterator<Item = usize>,
        finish: Finish,
    ) -> (Option<Function>, Vec<Report>) {
        let mut result = None;
        let reports = positions.map(|position| {
            let pass = &self.passes[position].pass;
            let mut counters = Counters::default();
            let proves =
                self.proves_everything() || self.proving == Proving::Exact && pass.is_exact();
            let input = result.as_ref().unwrap_or(function);
            let (outcome, reason) =
                match attempt(pass.as_ref(), input, finish, proves, &mut counters) {
                    Ok(None) => (Outcome::Unchanged, None),
                    Ok(changed) => {
                        result = changed;
                        (Outcome::Changed, None)
                    }
                    Err((outcome, reason)) => {
                        counters = Counters::default();
                        (outcome, Some(reason))
                    }
                };
            Report {
                function: function.name.clone(),
                location: function.first_location(),
                pass: pass.name().to_owned(),
                outcome,
                reason,
                counters,
            }
        });
        let reports = reports.collect();
        (result, reports)
    }

    /// Runs the passes on every listing in parallel, and writes the dump with the results. `observe`
    /// gets each listing in order, with its new text if it has one.
    pub fn rewrite<'d>(
        &self,
        dump: &'d Dump,
        out: impl Write,
        mut observe: impl FnMut(Listing<'d>, Option<&[u8]>, Vec<Report>) -> Result<()>,
    ) -> Result<()> {
        dump.check_is_editable()?;
        if let Some((pass, point)) =
            self.passes.iter().find_map(|each| Some((each.pass.name(), each.point.as_ref()?)))
        {
            let error = Error::new(format!("`{pass}` cannot run {point}: a dump is of one point"));
            return Err(error.help("`regraft cc` runs passes at points of their own"));
        }
        let mut writer = Writer::new(dump, out);
        let work = |listing: Listing<'_>| {
            let (result, reports) = self.run(&listing.function()?);
            Ok((result.map(|function| function.tree.into_text()), reports))
        };
        dump.for_each(work, |listing, (text, reports)| {
            text.iter().try_for_each(|text| writer.replace(listing, text))?;
            observe(listing, text.as_deref(), reports)
        })?;
        writer.finish().map(drop)
    }
}

fn attempt(
    pass: &dyn Pass,
    function: &Function,
    finish: Finish,
    proves: bool,
    counters: &mut Counters,
) -> Result<Option<Function>, (Outcome, String)> {
    if !pass.forms().contains(&function.form) {
        let forms = Vec::from_iter(pass.forms().iter().map(ToString::to_string)).join(" or ");
        let (dialect, form) = (function.dialect, function.form);
        return Err((
            Outcome::Skipped,
            format!("it takes {forms} form, and this {dialect} is in {form} form"),
        ));
    }
    let edits = pass.run(function, counters).map_err(|Skip(reason)| (Outcome::Skipped, reason))?;
    if edits.is_empty() {
        return Ok(None);
    }
    let result =
        function.apply_for(&edits, finish).map_err(|fault| (Outcome::Skipped, fault.message))?;
    let verify = if finish == Finish::Text { verify } else { verify_code };
    match verify(&result).into_iter().next() {
        None if !proves => Ok(Some(result)),
        None => match equivalent_if_well_formed(function, &result) {
            Verdict::Equivalent => Ok(Some(result)),
            verdict => Err((Outcome::Rejected, verdict.to_string())),
        },
        Some(fault) if verify(function).is_empty() => Err((Outcome::Rejected, fault.message)),
        Some(fault) => {
            Err((Outcome::Skipped, format!("the input fails `check`: {}", fault.message)))
        }
    }
}

impl FromStr for Pipeline {
    type Err = Error;

    fn from_str(list: &str) -> Result<Self> {
        let build = |mut options: Options<'_>| {
            let builtin =
                BUILTINS.iter().find(|builtin| builtin.name == options.pass).ok_or_else(|| {
                    let names: Vec<_> = BUILTINS.iter().map(|builtin| builtin.name).collect();
                    Error::new(format!("there is no pass `{}`", options.pass))
                        .help(format!("the passes are: {}", names.join(", ")))
                })?;
            let (pass, point) = ((builtin.build)(&mut options)?, options.point()?);
            options.finish().map(|()| Scheduled { pass, point })
        };
        let passes = Options::parse_list(list)?.into_iter().map(build).collect::<Result<_>>()?;
        Ok(Self { passes, proving: Proving::default() })
    }
}
