//! Chooses among the runs of a repeated pass.

use crate::model::{Point, Side};
use crate::source::{Error, Result};

/// One run of a pass in a compiler's pipeline.
#[derive(Clone, Debug)]
pub(super) struct Run {
    /// The name that all runs of the pass share.
    pub pass: String,
    pub instance: Option<u32>,
    /// The name of this run alone.
    pub name: String,
}

/// The run that a point means, and the names of all runs of its pass.
pub(super) fn choose<'r>(runs: &'r [Run], point: &Point) -> Result<(&'r Run, Vec<String>)> {
    let exact = runs.iter().find(|run| run.name == point.name());
    let pass = exact.map_or(&point.pass, |run| &run.pass);
    let all: Vec<_> = runs.iter().filter(|run| run.pass == *pass).collect();
    let chosen = exact.or_else(|| match (point.instance, point.side) {
        (Some(instance), _) => all
            .iter()
            .copied()
            .find(|run| run.instance.map_or(instance <= 1, |own| own == instance)),
        (None, Side::Before) => all.first().copied(),
        (None, Side::After) => all.last().copied(),
    });
    let names: Vec<_> = all.iter().map(|run| run.name.clone()).collect();
    match chosen {
        Some(run) => Ok((run, names)),
        None if names.is_empty() => Err(did_not_run(&point.pass)),
        None => Err(Error::new(format!("there is no `{}`", point.name()))
            .help(format!("the runs of `{pass}` are {}", names.join(", ")))),
    }
}

pub(super) fn did_not_run(pass: &str) -> Error {
    Error::new(format!("this compilation runs no pass `{pass}`")).help(
        "`regraft dump --list -- COMPILER ...` names the passes that it runs; many \
            need `-O1` or `-O2`",
    )
}

/// Where a side of a run is in the order of all points.
pub(super) fn position(runs: &[Run], side: Side, name: &str) -> Option<usize> {
    let run = runs.iter().position(|run| run.name == name)?;
    Some(2 * run + usize::from(side == Side::After))
}
