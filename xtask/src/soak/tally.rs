//! What a pass or a filter did to some programs.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::AddAssign;

use anyhow::{Result, ensure};

/// The most functions that a pass may skip, as a share of all.
const MOST_SKIPPED: f64 = 0.05;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    /// The size of the code.
    pub bytes: u64,
    /// The instructions executed, or 0 if they were not counted.
    pub executed: u64,
}

#[derive(Clone, Default)]
pub struct Tally {
    /// How many functions had each outcome.
    outcomes: BTreeMap<String, usize>,
    /// The sum of each of the pass's counters.
    counters: BTreeMap<String, u64>,
    /// Without the treatment, and with it.
    costs: [Cost; 2],
}

impl Tally {
    /// Reads what `--report` wrote.
    pub fn of(reports: &str, plain: Cost, treated: Cost) -> Result<Self> {
        let mut tally = Self { costs: [plain, treated], ..Self::default() };
        for line in reports.lines() {
            let report: serde_json::Value = serde_json::from_str(line)?;
            *tally.outcomes.entry(report["outcome"].as_str().unwrap_or("").into()).or_default() +=
                1;
            for (name, count) in report["counters"].as_object().into_iter().flatten() {
                *tally.counters.entry(name.clone()).or_default() += count.as_u64().unwrap_or(0);
            }
        }
        Ok(tally)
    }

    fn count(&self, outcome: &str) -> usize {
        self.outcomes.get(outcome).copied().unwrap_or(0)
    }

    fn all(&self) -> usize {
        self.outcomes.values().sum()
    }

    /// Equal behaviour proves nothing of a pass that did little or nothing.
    pub fn check(&self) -> Result<()> {
        ensure!(self.count("changed") > 0, "no function was changed");
        ensure!(self.count("rejected") == 0, "a result was rejected");
        let share = self.count("skipped") as f64 / self.all() as f64;
        ensure!(share < MOST_SKIPPED, "too many functions were skipped");
        Ok(())
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        for (outcome, count) in other.outcomes {
            *self.outcomes.entry(outcome).or_default() += count;
        }
        for (name, count) in other.counters {
            *self.counters.entry(name).or_default() += count;
        }
        for (own, other) in self.costs.iter_mut().zip(other.costs) {
            own.bytes += other.bytes;
            own.executed += other.executed;
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [changed, skipped, rejected] =
            ["changed", "skipped", "rejected"].map(|it| self.count(it));
        write!(
            out,
            "{changed} of {} functions changed, {skipped} skipped, {rejected} rejected",
            self.all()
        )?;
        self.counters.iter().try_for_each(|(name, count)| write!(out, ", {name} {count}"))?;
        let [plain, treated] = self.costs;
        for (name, plain, treated) in [
            ("bytes of code", plain.bytes, treated.bytes),
            ("executed", plain.executed, treated.executed),
        ] {
            if plain > 0 {
                let growth = 100.0 * (treated as f64 / plain as f64 - 1.0);
                write!(out, "; {plain} {name} {growth:+.2}%")?;
            }
        }
        Ok(())
    }
}
