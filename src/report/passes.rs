//! What passes did, summed over functions.

use std::collections::BTreeMap;
use std::fmt;

use super::printable;
use crate::passes::{Counters, Report};

/// How many reasons for skipping are shown for each pass.
const REASONS: usize = 3;

/// A line for each pass, with the commonest reasons for which it left functions alone.
#[derive(Clone, Debug, Default)]
pub struct PassSummary(Vec<Totals>);

#[derive(Clone, Debug, Default)]
struct Totals {
    pass: String,
    outcomes: [usize; 4],
    counters: Counters,
    /// For each reason, how many functions it held for, and the first of them.
    reasons: BTreeMap<String, (usize, String)>,
}

impl PassSummary {
    /// Adds one function's reports, which are in the order of the passes.
    pub fn add(&mut self, reports: &[Report]) {
        self.0.resize_with(self.0.len().max(reports.len()), Totals::default);
        for (totals, report) in self.0.iter_mut().zip(reports) {
            totals.pass.clone_from(&report.pass);
            totals.outcomes[report.outcome as usize] += 1;
            report.counters.iter().for_each(|(name, count)| totals.counters.add(name, count));
            if let Some(reason) = &report.reason {
                totals.reasons.entry(reason.clone()).or_insert((0, report.function.clone())).0 += 1;
            }
        }
    }
}

impl fmt::Display for PassSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Totals { pass, outcomes: [changed, unchanged, skipped, rejected], counters, reasons } in
            &self.0
        {
            write!(f, "{pass}: {changed} changed, {unchanged} unchanged, {skipped} skipped")?;
            if *rejected > 0 {
                write!(f, ", {rejected} rejected")?;
            }
            let counts: Vec<_> =
                counters.iter().map(|(name, count)| format!("{name} {count}")).collect();
            writeln!(
                f,
                "{}",
                if counts.is_empty() { String::new() } else { format!(" ({})", counts.join(", ")) }
            )?;
            let mut reasons: Vec<_> = reasons.iter().collect();
            reasons.sort_by_key(|(_, (count, _))| std::cmp::Reverse(count));
            for (reason, (count, first)) in reasons.into_iter().take(REASONS) {
                let others =
                    if *count > 1 { format!(" and {} more", count - 1) } else { String::new() };
                writeln!(f, "  `{}`{others}: {}", printable(first), printable(reason))?;
            }
        }
        Ok(())
    }
}
