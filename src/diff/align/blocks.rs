//! Pairs the blocks of two functions.
//!
//! Blocks whose contents are unique are paired first. The pairing then spreads along edges and the
//! layout, to neighbours that are equal, then alike, then merely in the same position.

use super::pairs::{NEW, OLD, Pairs, SIDES};
use super::sequence::{Keyed, heaviest_increasing, unique};
use crate::diff::hash::mix;
use crate::diff::outline::Outline;
use crate::model::{BlockId, Effects, Function};

/// Neighbours are compared each with each up to this many, and by position beyond.
const FEW: usize = 8;

pub(super) struct Blocks {
    pub pairs: Pairs,
    /// For each old block, whether its partner is elsewhere in the layout.
    pub is_moved: Vec<bool>,
    /// For each old block, whether its partner has the same instructions.
    pub is_equal: Vec<bool>,
}

pub(super) fn pair(outlines: [&Outline<'_>; 2]) -> Blocks {
    let counts = outlines.map(|outline| outline.headers.len());
    let mut blocks = Blocks {
        pairs: Pairs::new(counts),
        is_moved: vec![false; counts[OLD]],
        is_equal: vec![false; counts[OLD]],
    };
    if have_one_graph(outlines.map(|outline| outline.function)) {
        (0..counts[OLD] as u32).for_each(|block| _ = blocks.pairs.add([block, block]));
        return blocks;
    }
    if counts.contains(&0) {
        return blocks;
    }
    let mut search = Search {
        functions: outlines.map(|outline| outline.function),
        contents: outlines.map(Contents::new),
        pairs: blocks.pairs,
    };
    search.seed();
    [1.0, 0.5, 0.0].into_iter().for_each(|likeness| search.spread(likeness));

    let all: Vec<_> = search.pairs.iter().collect();
    let weight = |pair: [u32; 2]| 1 + search.shared(pair) as u32;
    let mut in_order = heaviest_increasing(&all, weight).into_iter().peekable();
    for pair in all {
        let old = pair[OLD] as usize;
        blocks.is_equal[old] = search.likeness(pair) == 1.0 && search.shared(pair) > 0;
        if in_order.next_if_eq(&pair).is_none() {
            blocks.is_moved[old] = search.is_convincing(pair);
            if !blocks.is_moved[old] {
                search.pairs.remove(pair);
            }
        }
    }
    Blocks { pairs: search.pairs, ..blocks }
}

fn have_one_graph(functions: [&Function; 2]) -> bool {
    let ends = |side: usize| {
        functions[side]
            .edges()
            .map(move |edge| (functions[side][edge].from, functions[side][edge].to))
    };
    functions[OLD].blocks().len() == functions[NEW].blocks().len() && ends(OLD).eq(ends(NEW))
}

/// The sorted keys of each block's instructions, less those that allocation and layout come and go with.
struct Contents {
    keys: Vec<u64>,
    starts: Vec<usize>,
}

impl Contents {
    fn new(outline: &Outline<'_>) -> Self {
        let mut contents = Self { keys: Vec::with_capacity(outline.body), starts: vec![0] };
        let is_jump = |effects: Effects| {
            effects & (Effects::BARRIER | Effects::RETURN | Effects::INDIRECT) == Effects::BARRIER
        };
        for block in 0..outline.headers.len() as u32 {
            let lines = outline.lines_of(block).filter(|&line| {
                outline.insn(line).is_some_and(|insn| !is_jump(outline.function[insn].effects))
                    && !outline.line(line).nature.is_move()
            });
            let start = contents.keys.len();
            contents.keys.extend(lines.map(|line| outline.line(line).loose));
            contents.keys[start..].sort_unstable();
            contents.starts.push(contents.keys.len());
        }
        contents
    }

    fn of(&self, block: u32) -> &[u64] {
        &self.keys[self.starts[block as usize]..self.starts[block as usize + 1]]
    }
}

/// How many elements two sorted lists have in common.
pub(in crate::diff) fn shared(mut one: &[u64], mut other: &[u64]) -> usize {
    let mut count = 0;
    while let ([a, ..], [b, ..]) = (one, other) {
        count += usize::from(a == b);
        (one, other) = (&one[usize::from(a <= b)..], &other[usize::from(b <= a)..]);
    }
    count
}

#[derive(Clone, Copy)]
enum Way {
    Successors,
    Predecessors,
    Next,
    Previous,
}

struct Search<'f> {
    functions: [&'f Function; 2],
    contents: [Contents; 2],
    pairs: Pairs,
}

impl Search<'_> {
    fn shared(&self, [old, new]: [u32; 2]) -> usize {
        shared(self.contents[OLD].of(old), self.contents[NEW].of(new))
    }

    fn likeness(&self, pair: [u32; 2]) -> f32 {
        match SIDES.map(|side| self.contents[side].of(pair[side]).len()) {
            [0, 0] => 1.0,
            [old, new] => (2 * self.shared(pair)) as f32 / (old + new) as f32,
        }
    }

    fn seed(&mut self) {
        self.pairs.add([0, 0]);
        let [old, new] = SIDES.map(|side| {
            let blocks = (0..self.functions[side].blocks().len() as u32)
                .map(|id| (id, self.contents[side].of(id)));
            let filled = blocks.filter(|(_, keys)| !keys.is_empty());
            filled
                .map(|(id, keys)| Keyed { key: keys.iter().copied().fold(0, mix), id })
                .collect::<Vec<_>>()
        });
        for [a, b] in unique(&old, &new) {
            self.pairs.add([old[a as usize].id, new[b as usize].id]);
        }
    }

    fn neighbours(&self, side: usize, block: u32, way: Way) -> Vec<u32> {
        let (function, id) = (self.functions[side], BlockId::from(block as usize));
        let is_free = |&block: &u32| {
            (block as usize) < function.blocks().len() && !self.pairs.has(side, block)
        };
        match way {
            Way::Successors => function[id]
                .successors()
                .map(|edge| function[edge].to.index() as u32)
                .filter(is_free)
                .collect(),
            Way::Predecessors => function
                .predecessors(id)
                .iter()
                .map(|&edge| function[edge].from.index() as u32)
                .filter(is_free)
                .collect(),
            Way::Next => Some(block + 1).into_iter().filter(is_free).collect(),
            Way::Previous => block.checked_sub(1).into_iter().filter(is_free).collect(),
        }
    }

    /// Pairs the neighbours of paired blocks that are at least this alike, and so on from them.
    fn spread(&mut self, least: f32) {
        let mut work: Vec<_> = self.pairs.iter().collect();
        work.reverse();
        while let Some(pair) = work.pop() {
            for way in [Way::Successors, Way::Predecessors, Way::Next, Way::Previous] {
                let [old, new] = SIDES.map(|side| self.neighbours(side, pair[side], way));
                let mut candidates: Vec<_> = match old.len().max(new.len()) {
                    ..=FEW => old.iter().flat_map(|&a| new.iter().map(move |&b| [a, b])).collect(),
                    _ => old.iter().zip(&new).map(|(&a, &b)| [a, b]).collect(),
                };
                candidates.retain(|&pair| {
                    let likeness = self.likeness(pair);
                    likeness >= least
                        && (likeness > 0.0
                            || old.len() == new.len()
                                && self.degrees(OLD, pair) == self.degrees(NEW, pair))
                });
                candidates.sort_by(|&a, &b| self.likeness(b).total_cmp(&self.likeness(a)));
                work.extend(candidates.into_iter().filter(|&pair| self.pairs.add(pair)));
            }
        }
    }

    fn degrees(&self, side: usize, pair: [u32; 2]) -> [usize; 2] {
        let (function, block) = (self.functions[side], BlockId::from(pair[side] as usize));
        [function.predecessors(block).len(), function[block].successors().len()]
    }

    /// Whether two blocks that are out of order are better shown as one that has moved.
    fn is_convincing(&self, pair: [u32; 2]) -> bool {
        let sources = |side: usize| {
            let function = self.functions[side];
            let entering = function.predecessors(BlockId::from(pair[side] as usize));
            entering.iter().take(FEW).map(move |&edge| function[edge].from.index() as u32)
        };
        let has_one_source =
            || sources(OLD).any(|old| sources(NEW).any(|new| self.pairs.holds([old, new])));
        self.likeness(pair) >= 0.4 && (self.shared(pair) > 1 || has_one_source())
    }
}
