//! Pairs the lines of two bodies, given their blocks.
//!
//! The bodies are cut into stretches at the blocks that surely correspond. A stretch may hold several
//! blocks, so that merging or splitting one changes only its header. Each step pairs lines by a
//! weaker test than the last, within the gaps that the last one left.

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::blocks::Blocks;
use super::pairs::{NEW, OLD, Pairs, SIDES};
use super::sequence::{Budget, Keyed, common, most_alike};
use crate::diff::outline::{Outline, Subject, Weight};
use crate::model::Effects;

/// Gives a side's line its key, unless it is to be left for a later step.
pub(super) trait Key: Fn(usize, u32) -> Option<u64> {}

impl<F: Fn(usize, u32) -> Option<u64>> Key for F {}

#[derive(Clone)]
pub(super) struct Lines<'a, 'f> {
    outlines: [&'a Outline<'f>; 2],
    blocks: &'a Blocks,
    budget: &'a Budget,
    /// Each side's lines, with those of the blocks that have moved put last.
    order: [Vec<u32>; 2],
    /// The parts of `order` in which lines can still be paired without a move.
    gaps: Vec<[Range<usize>; 2]>,
    pub pairs: Pairs,
    /// For each old line, whether its partner is out of order.
    pub is_moved: Vec<bool>,
}

impl<'a, 'f> Lines<'a, 'f> {
    pub(super) fn new(
        outlines: [&'a Outline<'f>; 2],
        blocks: &'a Blocks,
        budget: &'a Budget,
    ) -> Self {
        let first =
            |outline: &Outline<'_>| outline.headers.first().copied().unwrap_or(outline.body as u32);
        let mut lines = Self {
            outlines,
            blocks,
            budget,
            order: outlines.map(|outline| (0..first(outline)).collect()),
            gaps: Vec::with_capacity(outlines[OLD].headers.len() + 1),
            pairs: Pairs::new(outlines.map(|outline| outline.lines.len())),
            is_moved: vec![false; outlines[OLD].lines.len()],
        };
        let is_moved = |old: u32| blocks.is_moved[old as usize];
        let (mut next, mut start) = ([0; 2], [0; 2]);
        let ends = outlines.map(|outline| outline.headers.len() as u32);
        for pair in blocks.pairs.iter().filter(|pair| !is_moved(pair[OLD])).chain([ends]) {
            let before = lines.lengths();
            for side in SIDES {
                let unpaired =
                    (next[side]..pair[side]).filter(|&block| !blocks.pairs.has(side, block));
                lines.order[side].extend(unpaired.flat_map(|block| outlines[side].lines_of(block)));
            }
            if pair == ends {
                lines.cut(&mut start);
            } else if before == lines.lengths() || blocks.is_equal[pair[OLD] as usize] {
                lines.cut(&mut start);
                lines.open(pair, &mut start);
            } else {
                SIDES
                    .into_iter()
                    .for_each(|side| lines.order[side].extend(outlines[side].lines_of(pair[side])));
            }
            next = pair.map(|block| block + 1);
        }
        for pair in blocks.pairs.iter().filter(|pair| is_moved(pair[OLD])) {
            lines.open(pair, &mut start);
            lines.cut(&mut start);
        }
        lines
    }

    fn lengths(&self) -> [usize; 2] {
        SIDES.map(|side| self.order[side].len())
    }

    /// Ends the stretch that began at `start`.
    fn cut(&mut self, start: &mut [usize; 2]) {
        let end = self.lengths();
        self.gaps.push(SIDES.map(|side| start[side]..end[side]));
        *start = end;
    }

    /// Pairs the headers of two blocks, and begins a stretch with what follows them.
    fn open(&mut self, blocks: [u32; 2], start: &mut [usize; 2]) {
        self.pairs.add(SIDES.map(|side| self.outlines[side].headers[blocks[side] as usize]));
        *start = self.lengths();
        for side in SIDES {
            self.order[side].extend(self.outlines[side].lines_of(blocks[side]).skip(1));
        }
    }

    fn free(&self, side: usize, gap: &[Range<usize>; 2]) -> impl Iterator<Item = u32> {
        self.order[side][gap[side].clone()]
            .iter()
            .copied()
            .filter(move |&line| !self.pairs.has(side, line))
    }

    /// Pairs lines with equal keys, in order.
    pub(super) fn match_keys(&mut self, key: impl Key) {
        let mut keyed = [Vec::new(), Vec::new()];
        for gap in std::mem::take(&mut self.gaps) {
            for side in SIDES {
                let key = |line| match self.outlines[side].line(line).subject {
                    Subject::Header(block) => Some(
                        self.blocks
                            .pairs
                            .common(side, block.index() as u32)
                            .map_or(u64::MAX, u64::from),
                    ),
                    _ => key(side, line),
                };
                keyed[side].clear();
                keyed[side].extend(
                    self.free(side, &gap).filter_map(|id| Some(Keyed { key: key(id)?, id })),
                );
            }
            common(&keyed[OLD], &keyed[NEW], self.budget, &mut |pair| _ = self.pairs.add(pair));
            self.keep_gaps_of(gap);
        }
    }

    /// Keeps the parts of a gap that lie between its pairs and have lines on both sides.
    fn keep_gaps_of(&mut self, [old, new]: [Range<usize>; 2]) {
        let mut start = [old.start, new.start];
        let mut keep = |gap: [Range<usize>; 2]| {
            self.gaps.extend(gap.iter().all(|part| !part.is_empty()).then_some(gap))
        };
        for at in old.clone() {
            let line = self.order[OLD][at];
            if let Some(partner) =
                self.pairs.partner(OLD, line).filter(|_| !self.is_moved[line as usize])
            {
                let skipped = self.order[NEW][start[NEW]..new.end]
                    .iter()
                    .take_while(|&&other| other != partner)
                    .count();
                keep([start[OLD]..at, start[NEW]..start[NEW] + skipped]);
                start = [at + 1, start[NEW] + skipped + 1];
            }
        }
        keep([start[OLD]..old.end, start[NEW]..new.end]);
    }

    /// Pairs instructions with equal keys out of order: within a block, and if `is_anywhere` also
    /// between blocks, where they can be told from others that only look the same.
    pub(super) fn match_moves(&mut self, key: impl Key, is_anywhere: bool) {
        let outlines = self.outlines;
        let can_move = |side: usize, line| {
            outlines[side]
                .insn(line)
                .is_some_and(|insn| !outlines[side].function[insn].is(Effects::TERMINATOR))
        };
        let mut groups = FxHashMap::<u64, [VecDeque<u32>; 2]>::default();
        for line in self.pairs.free(NEW).filter(|&line| can_move(NEW, line)) {
            key(NEW, line)
                .into_iter()
                .for_each(|key| groups.entry(key).or_default()[NEW].push_back(line));
        }
        for line in self
            .pairs
            .free(OLD)
            .filter(|&line| !groups.is_empty() && can_move(OLD, line))
            .collect::<Vec<_>>()
        {
            key(OLD, line)
                .and_then(|key| groups.get_mut(&key))
                .into_iter()
                .for_each(|group| group[OLD].push_back(line));
        }
        let mut blocks = Pairs::new(outlines.map(|outline| outline.headers.len()));
        for (old, &header) in (0..).zip(&outlines[OLD].headers) {
            let new =
                self.pairs.partner(OLD, header).and_then(|header| outlines[NEW].block_of(header));
            new.into_iter().for_each(|new| _ = blocks.add([old, new]));
        }
        for [mut olds, mut news] in groups.into_values().filter(|group| !group[OLD].is_empty()) {
            let mut near = FxHashMap::<_, VecDeque<_>>::default();
            news.iter().for_each(|&new| {
                near.entry(outlines[NEW].block_of(new)).or_default().push_back(new)
            });
            olds.retain(|&old| {
                let block =
                    outlines[OLD].block_of(old).and_then(|block| blocks.partner(OLD, block));
                near.get_mut(&block)
                    .and_then(VecDeque::pop_front)
                    .is_none_or(|new| !self.add_move([old, new]))
            });
            news.retain(|&new| !self.pairs.has(NEW, new));
            let names_value =
                |&old: &u32| outlines[OLD].names_in(old, &[Weight::Assignment]).next().is_some();
            if is_anywhere
                && (olds.len() == 1 && news.len() == 1 || olds.front().is_some_and(names_value))
            {
                olds.into_iter().zip(news).for_each(|pair| _ = self.add_move(pair.into()));
            }
        }
    }

    fn add_move(&mut self, pair: [u32; 2]) -> bool {
        self.is_moved[pair[OLD] as usize] = true;
        self.pairs.add(pair)
    }

    /// Pairs the lines that are most alike, in order. `score` is told if they are alone in their gap.
    pub(super) fn match_likes<T>(
        &mut self,
        describe: impl Fn(usize, u32) -> T,
        score: impl Fn(&T, &T, bool) -> f32,
    ) {
        for gap in std::mem::take(&mut self.gaps) {
            let [old, new] = SIDES.map(|side| {
                self.free(side, &gap).map(|line| (line, describe(side, line))).collect::<Vec<_>>()
            });
            let is_alone = old.len() == 1 && new.len() == 1;
            let score = |a: usize, b: usize| score(&old[a].1, &new[b].1, is_alone);
            most_alike([old.len(), new.len()], self.budget, score, |a, b| {
                _ = self.pairs.add([old[a].0, new[b].0])
            });
        }
    }
}
