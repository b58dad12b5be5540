//! `diff --stat`.

use std::fmt;

use super::summary::title;
use crate::diff::{Cost, FunctionDiff, Status};
use crate::report::printable;

/// The functions that differ, as a table of what they have gained. Those whose instructions run
/// most more or less often come first.
#[derive(Clone, Debug, Default)]
pub struct DiffStat(Vec<StatRow>);

#[derive(Clone, Debug, Default)]
struct StatRow {
    name: String,
    /// For each kind of instruction, the gain in count and then that weighted by frequency.
    gains: [[f64; 2]; 4],
    /// How many lines differ in any way.
    lines: usize,
}

impl DiffStat {
    /// Adds a function, if it differs. `label` says where it is, if the name does not suffice.
    pub fn add(&mut self, diff: &FunctionDiff, label: Option<&str>) {
        if diff.status == Status::Same {
            return;
        }
        let plain = diff.stats.map(|stats| Cost::default().plus(stats, 1.0));
        let gain =
            |[old, new]: [Cost; 2], kind: usize| new.columns()[kind].1 - old.columns()[kind].1;
        let status = match diff.status {
            Status::Added => " (added)",
            Status::Removed => " (removed)",
            _ => "",
        };
        let label = label.map(|label| format!(", {}", printable(label))).unwrap_or_default();
        self.0.push(StatRow {
            name: format!("{}{label}{status}", title(diff.name())),
            gains: std::array::from_fn(|kind| {
                [gain(plain, kind), gain(diff.weighted.unwrap_or_default(), kind)]
            }),
            lines: diff.counts.columns().iter().map(|(_, count)| count).sum(),
        });
    }
}

impl StatRow {
    fn cells(&self) -> Vec<String> {
        let signed = |gain: f64, digits: usize| {
            if gain.abs() < 0.05 { "0".to_owned() } else { format!("{gain:+.digits$}") }
        };
        let gains = self
            .gains
            .iter()
            .flat_map(|&[plain, weighted]| [signed(plain, 0), signed(weighted, 1)]);
        gains.chain([self.lines.to_string()]).collect()
    }
}

impl fmt::Display for DiffStat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut total = StatRow { name: "total".to_owned(), ..StatRow::default() };
        for row in &self.0 {
            total
                .gains
                .as_flattened_mut()
                .iter_mut()
                .zip(row.gains.as_flattened())
                .for_each(|(sum, gain)| *sum += gain);
            total.lines += row.lines;
        }
        let mut rows: Vec<_> = self.0.iter().collect();
        let rank = |row: &StatRow| [row.gains[0][1].abs(), row.gains[0][0].abs(), row.lines as f64];
        rows.sort_by(|a, b| rank(b).partial_cmp(&rank(a)).unwrap_or(std::cmp::Ordering::Equal));
        rows.extend((rows.len() > 1).then_some(&total));
        let titles = Cost::default()
            .columns()
            .into_iter()
            .flat_map(|(name, _)| [name, "weighted"])
            .chain(["differing"]);
        let mut table = vec![(titles.map(str::to_owned).collect::<Vec<_>>(), "function")];
        table.extend(rows.iter().map(|row| (row.cells(), row.name.as_str())));
        let width =
            |column: usize| table.iter().map(|(cells, _)| cells[column].len()).max().unwrap_or(0);
        let widths: Vec<_> = (0..table[0].0.len()).map(width).collect();
        for (cells, name) in table.iter().filter(|_| !rows.is_empty()) {
            cells
                .iter()
                .zip(&widths)
                .try_for_each(|(cell, width)| write!(f, "{cell:>width$}  "))?;
            writeln!(f, "{name}")?;
        }
        Ok(())
    }
}
