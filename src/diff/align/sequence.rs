//! Finds what two sequences have in common, within a budget of work.

use std::cell::Cell;

use rustc_hash::{FxHashMap, FxHashSet};
use similar::DiffOp;
use similar::algorithms::{Capture, myers};

/// How many comparisons one function may take.
pub const ALIGNMENT_CAP: u64 = 100_000_000;
/// Sequences that are longer together are first cut at the keys that each has once.
const LONG: usize = 400;
/// The most pairs that are scored against each other at once.
const MOST_SCORED: usize = 1 << 20;

/// Counts work and not time, so that the result is the same on every machine.
pub(in crate::diff) struct Budget(Cell<u64>);

impl Budget {
    pub(in crate::diff) fn new() -> Self {
        Self(Cell::new(ALIGNMENT_CAP))
    }

    pub(in crate::diff) fn is_spent(&self) -> bool {
        self.0.get() == 0
    }

    fn spend(&self, work: usize) -> bool {
        self.0.set(self.0.get().saturating_sub(work as u64));
        !self.is_spent()
    }
}

/// A key, and the number that the caller knows its element by.
#[derive(Clone, Copy, Debug)]
pub(in crate::diff) struct Keyed {
    pub key: u64,
    pub id: u32,
}

/// Once the budget is spent, everything is equal, which ends the search at once.
struct Metered<'b>(Keyed, &'b Budget);

impl PartialEq for Metered<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        !self.1.spend(1) || self.0.key == other.0.key
    }
}

/// Calls `pair` with the ids of a long common subsequence, in no particular order.
pub(in crate::diff) fn common(
    old: &[Keyed],
    new: &[Keyed],
    budget: &Budget,
    pair: &mut impl FnMut([u32; 2]),
) {
    let (mut old, mut new) = trim(old, new, pair);
    if old.len() + new.len() > LONG {
        let (whole, mut done) = ([old, new], [0, 0]);
        for [a, b] in heaviest_increasing(&unique(old, new), |_| 1) {
            let [a, b] = [a as usize, b as usize];
            shortest_edit(&whole[0][done[0]..a], &whole[1][done[1]..b], budget, pair);
            pair([whole[0][a].id, whole[1][b].id]);
            done = [a + 1, b + 1];
        }
        (old, new) = (&old[done[0]..], &new[done[1]..]);
    }
    shortest_edit(old, new, budget, pair);
}

/// Pairs what both start and end with, and returns the rest.
fn trim<'k>(
    mut old: &'k [Keyed],
    mut new: &'k [Keyed],
    pair: &mut impl FnMut([u32; 2]),
) -> (&'k [Keyed], &'k [Keyed]) {
    while let ([a, old_rest @ ..], [b, new_rest @ ..]) = (old, new)
        && a.key == b.key
    {
        pair([a.id, b.id]);
        (old, new) = (old_rest, new_rest);
    }
    while let ([old_rest @ .., a], [new_rest @ .., b]) = (old, new)
        && a.key == b.key
    {
        pair([a.id, b.id]);
        (old, new) = (old_rest, new_rest);
    }
    (old, new)
}

fn shortest_edit(old: &[Keyed], new: &[Keyed], budget: &Budget, pair: &mut impl FnMut([u32; 2])) {
    let (old, new) = trim(old, new, pair);
    // What only one side has would lengthen the search and cannot change its result.
    let shared = |these: &[Keyed], others: &[Keyed]| -> Vec<Metered<'_>> {
        let keys: Option<FxHashSet<_>> =
            (others.len() > 16).then(|| others.iter().map(|other| other.key).collect());
        let is_shared = |this: &&Keyed| match &keys {
            Some(keys) => keys.contains(&this.key),
            None => others.iter().any(|other| other.key == this.key),
        };
        these.iter().filter(is_shared).map(|&this| Metered(this, budget)).collect()
    };
    let (old, new) = (shared(old, new), shared(new, old));
    // A difference in length takes steps that compare nothing.
    if old.is_empty() || !budget.spend(old.len().abs_diff(new.len()).saturating_pow(2) / 4) {
        return;
    }
    let mut found = Capture::new();
    // The raw search only compares elements, so the budget sees all its work.
    let Ok(()) = myers::diff_deadline_raw(&mut found, &old, 0..old.len(), &new, 0..new.len(), None);
    for op in found.ops().iter().filter(|op| matches!(op, DiffOp::Equal { .. })) {
        let run = old[op.old_range()].iter().zip(&new[op.new_range()]);
        run.filter(|(a, b)| a.0.key == b.0.key).for_each(|(a, b)| pair([a.0.id, b.0.id]));
    }
}

/// The positions of the keys that each side has exactly once, in the old side's order.
pub(in crate::diff) fn unique(old: &[Keyed], new: &[Keyed]) -> Vec<[u32; 2]> {
    let mut seen = FxHashMap::<u64, [(u32, u32); 2]>::default();
    seen.reserve(old.len());
    for (side, elements) in [old, new].into_iter().enumerate() {
        for (position, element) in (0..).zip(elements) {
            let (count, last) = &mut seen.entry(element.key).or_default()[side];
            (*count, *last) = (*count + 1, position);
        }
    }
    let once = |element: &Keyed| match seen[&element.key] {
        [(1, a), (1, b)] => Some([a, b]),
        _ => None,
    };
    old.iter().filter_map(once).collect()
}

/// Of pairs in the order of their first numbers, the heaviest set whose second numbers rise too.
pub(in crate::diff) fn heaviest_increasing(
    pairs: &[[u32; 2]],
    weight: impl Fn([u32; 2]) -> u32,
) -> Vec<[u32; 2]> {
    // A Fenwick tree over the second numbers, of the best chain that ends below each.
    let size = pairs.iter().map(|pair| pair[1] as usize + 2).max().unwrap_or(0);
    let mut tree: Vec<(u64, Option<usize>)> = vec![(0, None); size];
    let best_below = |tree: &[(u64, Option<usize>)], end: usize| {
        let nodes = std::iter::successors(Some(end), |&node| (node > 0).then(|| node & (node - 1)));
        nodes.filter_map(|node| tree.get(node).copied()).max().unwrap_or((0, None))
    };
    let mut before = Vec::with_capacity(pairs.len());
    for (index, &pair) in pairs.iter().enumerate() {
        let (total, last) = best_below(&tree, pair[1] as usize);
        before.push(last);
        let mut node = pair[1] as usize + 1;
        while node < size {
            tree[node] = tree[node].max((total + u64::from(weight(pair)), Some(index)));
            node += node.isolate_lowest_one();
        }
    }
    let chain =
        std::iter::successors(best_below(&tree, size.saturating_sub(1)).1, |&index| before[index]);
    let mut chain: Vec<_> = chain.map(|index| pairs[index]).collect();
    chain.reverse();
    chain
}

/// Calls `pair` with the positions, in order on both sides, whose scores have the largest sum.
pub(in crate::diff) fn most_alike(
    [rows, columns]: [usize; 2],
    budget: &Budget,
    score: impl Fn(usize, usize) -> f32,
    mut pair: impl FnMut(usize, usize),
) {
    if rows * columns > MOST_SCORED || !budget.spend(rows * columns) {
        return;
    }
    let width = columns + 1;
    let mut best = vec![0.0_f32; (rows + 1) * width];
    for row in (0..rows).rev() {
        for column in (0..columns).rev() {
            let at = row * width + column;
            let paired = best[at + width + 1] + score(row, column);
            best[at] = paired.max(best[at + 1]).max(best[at + width]);
        }
    }
    let (mut row, mut column) = (0, 0);
    while row < rows && column < columns {
        let at = row * width + column;
        if best[at] == best[at + width] {
            row += 1;
        } else if best[at] == best[at + 1] {
            column += 1;
        } else {
            pair(row, column);
            (row, column) = (row + 1, column + 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn keyed(keys: &[u64]) -> Vec<Keyed> {
        (0..).zip(keys).map(|(id, &key)| Keyed { key, id }).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), ..Default::default() })]

        #[test]
        fn whatever_the_budget_the_pairs_are_equal_and_in_order(
            old in prop::collection::vec(0..300_u64, 0..400),
            new in prop::collection::vec(0..300_u64, 0..400),
            budget in 0..20_000_u64,
        ) {
            let mut pairs = Vec::new();
            let budget = Budget(Cell::new(budget));
            common(&keyed(&old), &keyed(&new), &budget, &mut |pair| pairs.push(pair));
            pairs.sort_unstable();
            prop_assert!(pairs.iter().all(|&[a, b]| old[a as usize] == new[b as usize]));
            prop_assert!(pairs.is_sorted_by(|one, next| one[0] < next[0] && one[1] < next[1]));
        }

        #[test]
        fn the_three_searches_agree_on_a_permutation(
            order in Just((0..40).collect::<Vec<u64>>()).prop_shuffle(),
        ) {
            let (old, new) = (keyed(&(0..40).collect::<Vec<_>>()), keyed(&order));
            let (mut by_edits, mut by_scores) = (0, 0);
            common(&old, &new, &Budget::new(), &mut |_| by_edits += 1);
            let score = |a: usize, b: usize| f32::from(old[a].key == new[b].key);
            most_alike([40, 40], &Budget::new(), score, |_, _| by_scores += 1);
            prop_assert_eq!(heaviest_increasing(&unique(&old, &new), |_| 1).len(), by_edits);
            prop_assert_eq!(by_scores, by_edits);
        }
    }
}
