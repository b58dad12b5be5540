//! Results as text for people and as JSON Lines for programs.

mod brief;
mod diff;
mod json;
mod passes;
mod stats;

use std::borrow::Cow;

pub use brief::brief;
pub use diff::{
    DiffStat, DiffText, Layout, MOST_PAGE_BYTES, Page, diff_json, divergence, timeline,
};
pub use json::{function_json, json_line, verdict_line};
pub use passes::PassSummary;
pub use stats::StatsTable;

/// Text from a dump, with control characters made visible so that it cannot drive a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    // In UTF-8, every control character starts with one of these.
    if !text.bytes().fold(false, |found, byte| found | matches!(byte, ..b' ' | 0x7f | 0xc2)) {
        return Cow::Borrowed(text);
    }
    let escape =
        |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
    text.chars().map(escape).collect()
}

/// `1 function`, `2 functions`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
