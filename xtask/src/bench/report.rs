//! Writes results as a Markdown table.

use super::measure::Cost;
use super::rows::Row;

pub const HEADER: &str = "\
| Benchmark | Input | regraft | Peer | Peer's time | Ratio | Limit | Peak memory | Limit | Lines |
|---|--:|--:|---|--:|--:|--:|--:|--:|--:|";

const MEGABYTE: f64 = 1e6;
/// The most memory that any input may take.
const MOST_MEGABYTES: f64 = 1000.0;

pub struct Outcome {
    pub ours: Cost,
    pub peer: Cost,
    /// `None` for a compilation, whose peak memory is the compiler's.
    pub input_bytes: Option<u64>,
    /// For a diff, how many lines we print and how many the peer does.
    pub lines: Option<[usize; 2]>,
}

pub fn line(row: &Row, outcome: &Outcome) -> String {
    let Outcome { ours, peer, input_bytes, lines } = outcome;
    let ratio = ours.time.div_duration_f64(peer.time);
    let peak = ours.peak_bytes as f64 / MEGABYTE;
    let input = input_bytes.map(|bytes| bytes as f64 / MEGABYTE);
    let memory_limit = match (lines, row.limit) {
        (Some(_), Some(_)) => Some(peer.peak_bytes as f64 / MEGABYTE),
        _ => input.map(|size| (1.5 * size + 50.0).min(MOST_MEGABYTES)),
    };
    let cells = [
        row.name.to_owned(),
        input.map_or_else(String::new, |size| format!("{size:.2} MB")),
        format!("{:.1?}", ours.time),
        row.peer.split(' ').take(1).collect(),
        format!("{:.1?}", peer.time),
        format!("{ratio:.3}"),
        verdict(ratio, row.limit, ""),
        format!("{peak:.0} MB"),
        verdict(peak, memory_limit.map(f64::floor), " MB"),
        lines.map_or_else(String::new, |[ours, peer]| format!("{ours} of {peer}")),
    ];
    format!("| {} |", cells.join(" | "))
}

fn verdict(value: f64, limit: Option<f64>, unit: &str) -> String {
    match limit {
        Some(limit) if value > limit => format!("**{limit}{unit}, missed**"),
        Some(limit) => format!("{limit}{unit}"),
        None => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::bench::rows::ROWS;

    #[test]
    fn marks_only_the_limit_that_is_missed() {
        let cost = |millis| Cost { time: Duration::from_millis(millis), peak_bytes: 70_000_000 };
        let outcome =
            Outcome { ours: cost(50), peer: cost(625), input_bytes: Some(8_000_000), lines: None };
        assert_eq!(
            line(&ROWS[0], &outcome),
            "| namer-lua | 8.00 MB | 50.0ms | llc-22 | 625.0ms | 0.080 | 0.1 | 70 MB \
             | **62 MB, missed** |  |"
        );
    }
}
