//! Finds which lines and names of one function stand for which of another.
//!
//! Nothing here decides whether two lines are the same, so a poor alignment can lengthen a diff but
//! never hide a change.

mod blocks;
mod likeness;
mod lines;
mod pairs;
mod renaming;
pub(super) mod sequence;

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::hash::mix;
use super::outline::{Line, Outline, Subject, Weight};
use crate::syntax::{Kind, Node};
pub(super) use blocks::shared;
use likeness::Features;
use lines::Lines;
pub(super) use pairs::{NEW, OLD, Pairs, SIDES};
pub(super) use renaming::MayBeSame;
use renaming::Renamer;
use sequence::Budget;

pub(super) struct Alignment {
    pub lines: Pairs,
    /// A block's name is its position, so these pair the blocks too.
    pub names: Pairs,
    /// For each old line, whether its partner is out of order. A header takes its block along.
    is_moved: Vec<bool>,
    /// Whether the budget ran out, so that lines may be unpaired although they are equal.
    pub is_coarse: bool,
}

impl Alignment {
    pub(super) fn new(outlines: [&Outline<'_>; 2], may_be_same: MayBeSame<'_>) -> Self {
        let renamer = Renamer { outlines, may_be_same };
        let mut alignment = Self::line_for_line(&renamer).unwrap_or_else(|| Self::search(&renamer));
        alignment.pair_declarations(&renamer);
        alignment
    }

    pub(super) fn is_moved(&self, side: usize, line: u32) -> bool {
        self.lines.common(side, line).is_some_and(|old| self.is_moved[old as usize])
    }

    /// The alignment of two bodies that differ in their names at most. Functions that are the same
    /// are always found so, whatever their size.
    fn line_for_line(renamer: &Renamer<'_, '_>) -> Option<Self> {
        let [old, new] = renamer.outlines;
        let shapes = |outline: &'_ Outline<'_>, line: usize| outline.lines[line].shape;
        if old.body != new.body || (0..old.body).any(|line| shapes(old, line) != shapes(new, line))
        {
            return None;
        }
        let (mut lines, mut names) =
            (Pairs::new([old.lines.len(), new.lines.len()]), renamer.none());
        let agree = (0..old.body as u32)
            .all(|line| lines.add([line; 2]) && renamer.bind(&mut names, [line; 2]));
        agree.then(|| Self {
            lines,
            names,
            is_moved: vec![false; old.lines.len()],
            is_coarse: false,
        })
    }

    fn search(renamer: &Renamer<'_, '_>) -> Self {
        let outlines = renamer.outlines;
        let (blocks, budget) = (blocks::pair(outlines), Budget::new());
        let line = |side: usize, line| outlines[side].line(line);
        let loose = |side, id| {
            Some(line(side, id)).filter(|line| !line.nature.is_move()).map(|line| line.loose)
        };
        let mut lines = Lines::new(outlines, &blocks, &budget);
        let is_one_allocation = is_one_allocation(outlines);
        let mut names = renamer.none();
        if is_one_allocation {
            let mut by_shape = lines.clone();
            by_shape.match_keys(|side, id| Some(line(side, id).shape));
            by_shape.match_moves(|side, id| Some(line(side, id).shape), false);
            names = renamer.vote(&by_shape.pairs);
            let exact = |side: usize, id| {
                let mentioned = outlines[side].names_in(id, &[Weight::Code, Weight::Assignment]);
                let numbers =
                    mentioned.map(|name| names.common(side, name).map_or(u64::MAX, u64::from));
                Some(numbers.fold(line(side, id).shape, mix))
            };
            lines.match_keys(exact);
            lines.match_moves(exact, true);
        }
        lines.match_keys(loose);
        if outlines.iter().any(|outline| outline.function.form.is_allocated()) {
            lines.match_moves(loose, false);
        }
        if !is_one_allocation {
            names = renamer.vote(&lines.pairs);
        }
        lines.match_likes(
            |side, id| Features::new(outlines[side], &names, side, id),
            Features::score,
        );

        let Lines { pairs: lines, mut is_moved, .. } = lines;
        for (&header, &has_moved) in outlines[OLD].headers.iter().zip(&blocks.is_moved) {
            is_moved[header as usize] = has_moved;
        }
        let mut names = renamer.vote(&lines);
        renamer.keep_the_rest(&mut names);
        Self { lines, names, is_moved, is_coarse: budget.is_spent() }
    }

    /// Pairs what is declared by its name or key, and what nothing mentions by its contents.
    fn pair_declarations(&mut self, renamer: &Renamer<'_, '_>) {
        let outlines = renamer.outlines;
        let own_name = |side: usize, line| match outlines[side].line(line).subject {
            Subject::Row(..) | Subject::Datum(_) => {
                outlines[side].mentions(line).first().map(|mention| mention.name)
            }
            _ => None,
        };
        type Test<'t> = &'t dyn Fn(&Pairs, usize, u32) -> Option<u64>;
        let by_name: Test<'_> =
            &|names, side, line| names.common(side, own_name(side, line)?).map(u64::from);
        let is_free = |names: &Pairs, side, line| {
            own_name(side, line).is_none_or(|name| !names.has(side, name))
        };
        let by_shape: Test<'_> = &|names, side, line| {
            is_free(names, side, line).then(|| outlines[side].line(line).shape)
        };
        let by_key: Test<'_> =
            &|names, side, line| is_free(names, side, line).then(|| key_of(outlines[side], line));
        // A row may be all that mentions a datum, so names are tried again after the rows.
        for test in [by_name, by_shape, by_name, by_key] {
            let free = |lines: &Pairs, side: usize| -> Vec<u32> {
                (outlines[side].body as u32..outlines[side].lines.len() as u32)
                    .filter(|&line| !lines.has(side, line))
                    .collect()
            };
            let mut waiting = FxHashMap::<_, VecDeque<_>>::default();
            for new in free(&self.lines, NEW) {
                test(&self.names, NEW, new)
                    .into_iter()
                    .for_each(|key| waiting.entry(key).or_default().push_back(new));
            }
            for old in free(&self.lines, OLD) {
                if let Some(new) =
                    test(&self.names, OLD, old).and_then(|key| waiting.get_mut(&key)?.pop_front())
                {
                    self.lines.add([old, new]);
                    renamer.bind(&mut self.names, [old, new]);
                }
            }
        }
    }
}

/// Stands for a setting's key, or for the table that a row is in.
fn key_of(outline: &Outline<'_>, line: u32) -> u64 {
    match outline.line(line).subject {
        Subject::Setting(entry) => {
            xxh3_64(outline.function.tree.node(entry).child(Kind::Head).map_or(&[], Node::text))
        }
        subject => subject.class().into(),
    }
}

/// Whether instructions that are alike mostly have the same hard registers too. If they do not,
/// those that happen to are no guide.
fn is_one_allocation(outlines: [&Outline<'_>; 2]) -> bool {
    let twins = |key: fn(&Line) -> u64| {
        let [old, new] = outlines.map(|outline| {
            let insns = outline
                .lines
                .iter()
                .filter(|line| matches!(line.subject, Subject::Insn(_)) && !line.nature.is_move());
            let mut keys: Vec<_> = insns.map(key).collect();
            keys.sort_unstable();
            keys
        });
        shared(&old, &new)
    };
    outlines.iter().all(|outline| !outline.function.form.is_allocated())
        || twins(|line| line.shape) * 10 >= twins(|line| line.loose) * 9
}
