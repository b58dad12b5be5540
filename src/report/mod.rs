//! Results as text for people and as JSON Lines for programs.

mod brief;
mod json;
mod passes;
mod stats;

pub use brief::brief;
pub use json::{function_json, json_line};
pub use passes::PassSummary;
pub use stats::StatsTable;

/// Text from a dump, with control characters made visible so that it cannot drive a terminal.
pub fn printable(text: &str) -> String {
    text.chars()
        .flat_map(|c| if c.is_control() { c.escape_default().collect() } else { vec![c] })
        .collect()
}
