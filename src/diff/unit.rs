//! Compares the functions of one unit, under one renaming of its symbols.

use super::align::{NEW, OLD};
use super::outline::Module;
use super::symbols::{Renaming, SymbolPair};
use super::{Detail, Differ, FunctionDiff, Setting, each};
use crate::dump::Listing;
use crate::source::Result;

/// A function on both sides, or on one.
struct Compared<'d> {
    listings: [Option<Listing<'d>>; 2],
    diff: FunctionDiff,
    /// The symbols that were taken to be the same, if the function has been read.
    symbols: Option<Vec<SymbolPair>>,
}

impl Compared<'_> {
    fn symbols(&self) -> &[SymbolPair] {
        self.symbols.as_deref().unwrap_or_default()
    }

    fn renames(&self) -> bool {
        let is_clone = matches!(self.listings, [Some(old), Some(new)] if old.name() != new.name());
        is_clone || self.symbols().iter().any(|[old, new]| old != new)
    }
}

impl Differ {
    /// Each function is first compared on its own. The renaming that most of them agree on is then
    /// imposed on the few that do not.
    pub(super) fn unit(
        &self,
        pairs: &[[Option<Listing<'_>>; 2]],
        modules: [&Module<'_>; 2],
        detail: Detail,
    ) -> Result<(Vec<FunctionDiff>, Renaming)> {
        let unread = |&listings: &_| Compared {
            listings,
            diff: FunctionDiff::unchanged(listings),
            symbols: None,
        };
        let mut all: Vec<_> = pairs.iter().map(unread).collect();
        let has_one_module = modules[OLD].text() == modules[NEW].text();
        let has_one_text = |function: &Compared<'_>| matches!(function.listings, [Some(old), Some(new)] if has_one_module && old.text() == new.text());
        let free = Setting::new(modules, detail);
        self.read(&mut all, free, |function| !has_one_text(function))?;
        // The others are the same, and are read only if their votes can matter.
        if all.iter().any(Compared::renames) {
            self.read(&mut all, free, |function| function.symbols.is_none())?;
        }
        let renaming =
            Renaming::elect(all.iter().map(|function| (&function.diff, function.symbols())));
        let bound = Setting { may_be_same: &|old, new| renaming.allows(old, new), ..free };
        self.read(&mut all, bound, |function| {
            function.symbols().iter().any(|[old, new]| !renaming.allows(old, new))
        })?;
        Ok((all.into_iter().map(|function| function.diff).collect(), renaming))
    }

    /// Compares the functions that are due, anew.
    fn read(
        &self,
        all: &mut [Compared<'_>],
        setting: Setting<'_>,
        is_due: impl Fn(&Compared<'_>) -> bool,
    ) -> Result<()> {
        let due: Vec<_> = all.iter_mut().filter(|function| is_due(function)).collect();
        let bytes = due
            .iter()
            .flat_map(|function| function.listings)
            .flatten()
            .map(|listing| listing.text().len())
            .sum();
        let results = each(&due, bytes, |function| self.listings(function.listings, setting))?;
        for (function, (diff, symbols)) in due.into_iter().zip(results) {
            (function.diff, function.symbols) = (diff, Some(symbols));
        }
        Ok(())
    }
}
