//! A unified diff of the listings that passes changed.

use std::io::Write;
use std::time::Duration;

use clap::builder::styling::{AnsiColor, Style};
use regraft::report::printable;
use regraft::{Listing, Result};
use similar::{Algorithm, ChangeTag, DiffOp, TextDiff};

const CONTEXT: usize = 3;
/// After this long on one function, a correct but longer diff will do.
const PATIENCE: Duration = Duration::from_secs(2);

pub struct LineDiff<'a> {
    /// The file's name, until it has been printed.
    name: Option<&'a str>,
    /// How many lines the listings so far have gained.
    growth: isize,
}

impl<'a> LineDiff<'a> {
    pub fn new(name: &'a str) -> Self {
        Self { name: Some(name), growth: 0 }
    }

    pub fn print(&mut self, listing: Listing<'_>, new: &[u8]) -> Result<()> {
        let mut out = Vec::new();
        if let Some(name) = self.name.take() {
            writeln!(out, "--- {name}\n+++ {name}")?;
        }
        let diff = TextDiff::configure()
            .algorithm(Algorithm::Patience)
            .timeout(PATIENCE)
            .diff_lines(listing.text(), new);
        for hunk in diff.grouped_ops(CONTEXT) {
            let style = AnsiColor::Cyan.on_default();
            let old = range(&hunk, DiffOp::old_range, listing.line());
            let new =
                range(&hunk, DiffOp::new_range, listing.line().saturating_add_signed(self.growth));
            writeln!(out, "{style}@@ -{old} +{new} @@{style:#} {}", printable(listing.name()))?;
            for change in hunk.iter().flat_map(|op| diff.iter_changes(op)) {
                let style = match change.tag() {
                    ChangeTag::Equal => Style::new(),
                    ChangeTag::Delete => AnsiColor::Red.on_default(),
                    ChangeTag::Insert => AnsiColor::Green.on_default(),
                };
                writeln!(
                    out,
                    "{style}{}{}{style:#}",
                    change.tag(),
                    change.to_string_lossy().trim_end_matches('\n')
                )?;
            }
        }
        self.growth += diff.new_slices().len() as isize - diff.old_slices().len() as isize;
        Ok(anstream::stdout().write_all(&out)?)
    }
}

fn range(
    hunk: &[DiffOp],
    side: fn(&DiffOp) -> std::ops::Range<usize>,
    first_line: usize,
) -> String {
    let start = hunk.first().map_or(0, |op| side(op).start);
    format!("{},{}", first_line + start, hunk.last().map_or(0, |op| side(op).end) - start)
}
