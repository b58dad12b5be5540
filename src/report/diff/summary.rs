//! A line for each function or pass.

use std::fmt::Write as _;

use crate::diff::{Cost, FunctionDiff, Status, Timeline};
use crate::dump::demangle;
use crate::report::{count, printable};

/// A function's name for people.
pub(super) fn title(symbol: &str) -> String {
    printable(&demangle(symbol).unwrap_or_else(|| symbol.to_owned())).into_owned()
}

/// As in `2 added, 5 reassigned; spills +1, reloads +1`.
pub(super) fn summary(diff: &FunctionDiff) -> String {
    match diff.status {
        Status::Same => return "same".to_owned(),
        Status::Added => return format!("added, {}", count(diff.counts.added, "instruction")),
        Status::Removed => {
            return format!("removed, {}", count(diff.counts.removed, "instruction"));
        }
        Status::Changed => {}
    }
    let counts = diff.counts.columns().into_iter().filter(|&(_, count)| count > 0);
    let [old, new] = diff.stats.map(|stats| Cost::default().plus(stats, 1.0).columns());
    let growth = old.into_iter().zip(new).skip(1).filter(|(old, new)| old != new);
    let parts = [
        counts.map(|(name, count)| format!("{count} {name}")).collect::<Vec<_>>().join(", "),
        growth
            .map(|((name, old), (_, new))| format!("{name} {:+}", new - old))
            .collect::<Vec<_>>()
            .join(", "),
        diff.names[0]
            .as_deref()
            .filter(|&old| old != diff.name())
            .map(|old| format!("was {}", title(old)))
            .unwrap_or_default(),
        if diff.is_coarse { "too large to align fully".to_owned() } else { String::new() },
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("; ")
}

/// A function, and a line for each pass that changed it with the instructions that it left.
pub fn timeline(timeline: &Timeline) -> String {
    let Timeline { function, start, passes, steps, .. } = timeline;
    let later = if *passes == 1 { "later pass" } else { "later passes" };
    let mut text = format!("{}: changed by {} of {passes} {later}\n", title(function), steps.len());
    let pass =
        |step: &FunctionDiff| printable(step.pass.as_deref().unwrap_or_default()).into_owned();
    let width =
        steps.iter().map(|step| pass(step).chars().count()).fold(start.chars().count(), usize::max);
    if let Some(first) = steps.first() {
        _ = writeln!(
            text,
            "  {:width$}  {:>6}  instructions",
            printable(start),
            first.stats[0].instructions
        );
    }
    for step in steps {
        _ = writeln!(
            text,
            "  {:width$}  {:>6}  {}",
            pass(step),
            step.stats[1].instructions,
            summary(step)
        );
    }
    text
}

/// The pass from which on a function differs between two runs, and how it differs there.
pub fn divergence(first: &FunctionDiff) -> String {
    let name = title(first.name());
    match first.status {
        Status::Changed => {
            format!(
                "{name}: diverges at {}: {}\n",
                printable(first.pass.as_deref().unwrap_or_default()),
                summary(first)
            )
        }
        _ => format!("{name}: {}\n", summary(first)),
    }
}
