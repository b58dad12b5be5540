//! One renaming of numbered symbols for a whole unit.
//!
//! Within one function, `.LC3` for `.LC4` looks like a new number for the same string. Only the other
//! functions can show that it is another string.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::align::{Alignment, NEW, OLD};
use super::outline::{Family, Outline};
use super::{FunctionDiff, Status};

/// An old symbol and a new one.
pub(super) type SymbolPair = [Box<[u8]>; 2];

/// The symbols that an alignment takes to be the same.
pub(super) fn assumed(outlines: [&Outline<'_>; 2], alignment: &Alignment) -> Vec<SymbolPair> {
    let text = |side: usize, name| outlines[side].names.get(name).symbol().into();
    let symbols = outlines[OLD].names.of(Family::Symbol);
    symbols
        .filter_map(|old| Some([text(OLD, old), text(NEW, alignment.names.partner(OLD, old)?)]))
        .collect()
}

#[derive(Default)]
pub(super) struct Renaming {
    to_new: FxHashMap<Box<[u8]>, Box<[u8]>>,
    taken: FxHashSet<Box<[u8]>>,
}

impl Renaming {
    /// Functions that are paired decide for their own symbols. For any other symbol, the functions
    /// that are otherwise unchanged count most, and a tie goes to leaving it as it is.
    pub(super) fn elect<'d>(
        functions: impl Iterator<Item = (&'d FunctionDiff, &'d [SymbolPair])>,
    ) -> Self {
        let mut votes = FxHashMap::<[&[u8]; 2], u64>::default();
        for (function, symbols) in functions {
            if let [Some(old), Some(new)] = &function.names {
                *votes.entry([old.as_bytes(), new.as_bytes()]).or_default() += u64::from(u32::MAX);
            }
            let weight = if function.status == Status::Same { 4 } else { 1 };
            symbols.iter().for_each(|[old, new]| *votes.entry([old, new]).or_default() += weight);
        }
        let mut ranked: Vec<_> = votes.into_iter().collect();
        ranked.sort_unstable_by_key(|&([old, new], count)| (Reverse(count), old != new, old, new));
        let mut renaming = Self::default();
        for ([old, new], _) in ranked {
            if !renaming.to_new.contains_key(old) && renaming.taken.insert(new.into()) {
                renaming.to_new.insert(old.into(), new.into());
            }
        }
        renaming
    }

    pub(super) fn allows(&self, old: &[u8], new: &[u8]) -> bool {
        self.to_new.get(old).map_or(!self.taken.contains(new), |chosen| **chosen == *new)
    }
}
