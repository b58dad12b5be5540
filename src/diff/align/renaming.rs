//! Infers which names of one function stand for which of the other.
//!
//! Any one-to-one renaming is sound: a line counts as unchanged only if all its names agree with it.
//! The one that most aligned lines vote for leaves the fewest lines changed.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::pairs::{NEW, OLD, Pairs};
use crate::diff::outline::{Family, Outline, Subject, Weight, stem};

/// Says whether a symbol of the old unit may be the same as one of the new.
pub(in crate::diff) type MayBeSame<'m> = &'m (dyn Fn(&[u8], &[u8]) -> bool + Sync);

pub(super) struct Renamer<'a, 'f> {
    pub outlines: [&'a Outline<'f>; 2],
    pub may_be_same: MayBeSame<'a>,
}

impl Renamer<'_, '_> {
    pub(super) fn none(&self) -> Pairs {
        Pairs::new(self.outlines.map(|outline| outline.names.len()))
    }

    fn allows(&self, [old, new]: [u32; 2]) -> bool {
        let (old, new) = (self.outlines[OLD].names.get(old), self.outlines[NEW].names.get(new));
        old.family == new.family
            && match old.family {
                Family::Symbol => {
                    stem(old.symbol()).eq(stem(new.symbol()))
                        && (self.may_be_same)(old.symbol(), new.symbol())
                }
                _ => true,
            }
    }

    /// Pairs the names of two lines by position, as far as they are free. Says whether all agree.
    pub(super) fn bind(&self, names: &mut Pairs, [old, new]: [u32; 2]) -> bool {
        let (old, new) = (self.outlines[OLD].mentions(old), self.outlines[NEW].mentions(new));
        let pairs = old.iter().zip(new).map(|(old, new)| [old.name, new.name]);
        pairs.fold(old.len() == new.len(), |agree, pair| {
            (names.holds(pair) || self.allows(pair) && names.add(pair)) && agree
        })
    }

    /// The renaming that the pairs of lines in the body vote for.
    pub(super) fn vote(&self, lines: &Pairs) -> Pairs {
        let [old, new] = self.outlines;
        let mut names = self.none();
        let mut votes =
            Votes { first: vec![(0, 0); old.names.len()], others: FxHashMap::default() };
        for [a, b] in lines.iter() {
            if let (Subject::Header(a), Subject::Header(b)) =
                (old.line(a).subject, new.line(b).subject)
            {
                names.add([a.index() as u32, b.index() as u32]);
            } else if old.line(a).shape == new.line(b).shape
                && old.mentions(a).len() == new.mentions(b).len()
            {
                let pairs = old.mentions(a).iter().zip(new.mentions(b));
                votes.cast(pairs.map(|(a, b)| [a.name, b.name]), 2);
            } else {
                for weight in [[Weight::Assignment], [Weight::Code]] {
                    let (ours, theirs) = (old.names_in(a, &weight), new.names_in(b, &weight));
                    // In lines that differ, the first register is most often the result.
                    let count =
                        if ours.clone().count() == theirs.clone().count() { usize::MAX } else { 1 };
                    votes.cast(ours.zip(theirs).take(count).map(Into::into), 1);
                }
            }
        }
        let mut ranked: Vec<_> = votes
            .all()
            .filter(|&(pair, _)| old.names.get(pair[OLD]).family != Family::BLOCK)
            .collect();
        // Where the numbers were not changed, the output is easiest to read if they are kept.
        let is_kept = |[a, b]: [u32; 2]| old.names.get(a) == new.names.get(b);
        ranked
            .iter_mut()
            .filter(|(pair, _)| is_kept(*pair))
            .for_each(|(_, count)| *count = *count * 2 + 1);
        ranked.sort_unstable_by_key(|&(pair, count)| (Reverse(count), pair));
        for (pair, _) in ranked.into_iter().filter(|&(pair, _)| self.allows(pair)) {
            names.add(pair);
        }
        names
    }

    /// Pairs the names that are left over with those that are spelled the same.
    pub(super) fn keep_the_rest(&self, names: &mut Pairs) {
        let [old, new] = self.outlines;
        for a in 0..old.names.len() as u32 {
            let name = Some(old.names.get(a))
                .filter(|name| !names.has(OLD, a) && name.family != Family::BLOCK);
            if let Some(b) =
                name.and_then(|name| new.names.find(name)).filter(|&b| self.allows([a, b]))
            {
                names.add([a, b]);
            }
        }
    }
}

/// Nearly every name has one candidate, which is kept out of the hash table.
struct Votes {
    /// For each old name, its first candidate and that one's count.
    first: Vec<(u32, u32)>,
    others: FxHashMap<[u32; 2], u32>,
}

impl Votes {
    /// The first name, which an instruction defines, counts for more. So an exchange of two
    /// operands shows where it was made, and not where they were defined.
    fn cast(&mut self, pairs: impl Iterator<Item = [u32; 2]>, weight: u32) {
        for (position, [old, new]) in pairs.enumerate() {
            let weight = weight + u32::from(position == 0);
            match &mut self.first[old as usize] {
                (candidate, count) if *count == 0 || *candidate == new => {
                    (*candidate, *count) = (new, *count + weight)
                }
                _ => *self.others.entry([old, new]).or_default() += weight,
            }
        }
    }

    fn all(&self) -> impl Iterator<Item = ([u32; 2], u32)> {
        let first = (0..).zip(&self.first).map(|(old, &(new, count))| ([old, new], count));
        first
            .filter(|&(_, count)| count > 0)
            .chain(self.others.iter().map(|(&pair, &count)| (pair, count)))
    }
}
