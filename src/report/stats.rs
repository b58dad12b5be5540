//! `show stats`.

use std::fmt;

use serde::Serialize;

use super::json::{Subject, json_line};
use super::printable;
use crate::analysis::Stats;
use crate::dump::Listing;
use crate::model::Function;

/// Functions' counts as a table, with a total if there are several.
#[derive(Clone, Debug, Default)]
pub struct StatsTable(Vec<(String, Stats)>);

impl StatsTable {
    /// Adds a row.
    pub fn add(&mut self, listing: Listing<'_>, stats: Stats) {
        self.0.push((
            printable(&listing.demangled().unwrap_or_else(|| listing.name().to_owned()))
                .into_owned(),
            stats,
        ));
    }

    /// One function's counts as a line of JSON.
    pub fn json(listing: Listing<'_>, function: &Function) -> String {
        #[derive(Serialize)]
        struct Record<'a> {
            #[serde(flatten)]
            subject: Subject<'a>,
            #[serde(flatten)]
            stats: Stats,
        }
        json_line(
            listing.dump().source().name(),
            Record { subject: Subject::new(listing, function), stats: Stats::new(function) },
        )
    }
}

impl fmt::Display for StatsTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut total = Stats::default();
        self.0.iter().for_each(|&(_, stats)| total += stats);
        let widths = total.columns().map(|(title, count)| title.len().max(count.to_string().len()));
        // The name comes last, since it can be of any length.
        total
            .columns()
            .iter()
            .zip(widths)
            .try_for_each(|((title, _), width)| write!(f, "{title:>width$}  "))?;
        writeln!(f, "function")?;
        let total = (format!("total of {} functions", self.0.len()), total);
        for (name, stats) in self.0.iter().chain((self.0.len() != 1).then_some(&total)) {
            stats
                .columns()
                .iter()
                .zip(widths)
                .try_for_each(|((_, count), width)| write!(f, "{count:>width$}  "))?;
            writeln!(f, "{name}")?;
        }
        Ok(())
    }
}
