//! The loop nesting forest, after Havlak ("Nesting of Reducible and Irreducible Loops", 1997).
//!
//! A loop is the set of a header's descendants in the depth-first search that can reach it without
//! leaving those descendants. It is irreducible if control can also enter at another block. Headers
//! are taken innermost first, and each finished loop is collapsed into its header.

use super::Graph;
use crate::model::BlockId;

/// A loop, by its position in [`Loops::iter`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LoopId(u32);

impl LoopId {
    /// The position to use in a side table.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One loop.
#[derive(Clone, Copy, Debug)]
pub struct Loop {
    /// The first of its blocks that a search from the entry finds. In a reducible loop it dominates
    /// the others.
    pub header: BlockId,
    /// The loop around it.
    pub parent: Option<LoopId>,
    /// How many loops it is in, itself included.
    pub depth: u32,
    /// Whether it can be entered other than at the header.
    pub is_irreducible: bool,
}

/// All the loops of a function.
#[derive(Clone, Debug)]
pub struct Loops {
    loops: Vec<Loop>,
    innermost: Vec<Option<LoopId>>,
}

impl Loops {
    /// Finds the loops among the reachable blocks.
    pub fn new(graph: &Graph) -> Self {
        let blocks = graph.blocks().len();
        let mut search = Search {
            graph,
            found: Self { loops: Vec::new(), innermost: vec![None; blocks] },
            collapsed: graph.blocks().collect(),
            side_entries: vec![Vec::new(); blocks],
        };
        graph.preorder().iter().rev().for_each(|&header| search.try_header(header));
        let mut found = search.found;
        for inner in (0..found.loops.len()).rev() {
            found.loops[inner].depth +=
                found.loops[inner].parent.map_or(0, |outer| found[outer].depth);
        }
        found
    }

    /// Every loop, inner ones before those around them.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = LoopId> + use<> {
        (0..self.loops.len() as u32).map(LoopId)
    }

    /// The smallest loop that a block is in.
    pub fn innermost(&self, block: BlockId) -> Option<LoopId> {
        self.innermost[block.index()]
    }

    /// The loops that a block is in, from the inside out.
    pub fn around(&self, block: BlockId) -> impl Iterator<Item = LoopId> {
        std::iter::successors(self.innermost(block), |&inner| self[inner].parent)
    }

    /// How many loops a block is in.
    pub fn depth(&self, block: BlockId) -> u32 {
        self.innermost(block).map_or(0, |inner| self[inner].depth)
    }

    /// Whether a block is in a loop, or in one that is nested in it.
    pub fn contains(&self, outer: LoopId, block: BlockId) -> bool {
        self.around(block).find(|&inner| self[inner].depth <= self[outer].depth) == Some(outer)
    }

    /// Whether going from one block to the other enters or leaves a loop.
    pub fn is_boundary(&self, from: BlockId, to: BlockId) -> bool {
        self.innermost(from) != self.innermost(to)
    }
}

impl std::ops::Index<LoopId> for Loops {
    type Output = Loop;

    fn index(&self, id: LoopId) -> &Loop {
        &self.loops[id.index()]
    }
}

struct Search<'g> {
    graph: &'g Graph,
    found: Loops,
    /// A union-find forest whose roots are the headers of the outermost finished loops.
    collapsed: Vec<BlockId>,
    /// For a header, the blocks outside its loop that enter the loop somewhere else.
    side_entries: Vec<Vec<BlockId>>,
}

impl Search<'_> {
    fn try_header(&mut self, header: BlockId) {
        let graph = self.graph;
        let latches =
            graph.predecessors(header).iter().filter(|&&from| graph.is_ancestor(header, from));
        let mut pending: Vec<_> = latches.copied().collect();
        if pending.is_empty() {
            return;
        }
        let id = LoopId(self.found.loops.len() as u32);
        let mut side_entries = Vec::new();
        while let Some(block) = pending.pop() {
            let member = self.root(block);
            if !graph.is_ancestor(header, member) {
                side_entries.push(member);
            } else if member != header {
                self.absorb(member, header, id);
                pending.extend(
                    graph.predecessors(member).iter().filter(|&&from| graph.is_reachable(from)),
                );
                pending.append(&mut self.side_entries[member.index()]);
            }
        }
        let is_irreducible = !side_entries.is_empty();
        self.found.loops.push(Loop { header, parent: None, depth: 1, is_irreducible });
        self.found.innermost[header.index()] = Some(id);
        self.side_entries[header.index()] = side_entries;
    }

    /// Puts a block, or the finished loop that it heads, into the loop of `header`.
    fn absorb(&mut self, member: BlockId, header: BlockId, id: LoopId) {
        self.collapsed[member.index()] = header;
        match self.found.innermost(member) {
            Some(inner) => self.found.loops[inner.index()].parent = Some(id),
            None => self.found.innermost[member.index()] = Some(id),
        }
    }

    fn root(&mut self, mut block: BlockId) -> BlockId {
        while self.collapsed[block.index()] != block {
            let above = self.collapsed[self.collapsed[block.index()].index()];
            self.collapsed[block.index()] = above;
            block = above;
        }
        block
    }
}
