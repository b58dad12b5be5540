//! The control-flow graph alone, with a depth-first search of it.

use crate::model::{BlockId, Function, Ids};

/// A directed graph whose entry is block 0: all that dominators and loops need of a function.
#[derive(Clone, Debug)]
pub struct Graph {
    successors: Adjacency,
    predecessors: Adjacency,
    /// For each block, its position in preorder and the position just past its descendants.
    intervals: Vec<Option<(u32, u32)>>,
    parents: Vec<BlockId>,
    preorder: Vec<BlockId>,
    reverse_postorder: Vec<BlockId>,
}

impl Graph {
    /// A function's graph, with edges of every kind.
    pub fn new(function: &Function) -> Self {
        let edges = function.edges().map(|edge| (function[edge].from, function[edge].to));
        Self::from_edges(function.blocks().len(), edges)
    }

    /// The graph of `blocks` blocks with these edges.
    pub fn from_edges(
        blocks: usize,
        edges: impl Iterator<Item = (BlockId, BlockId)> + Clone,
    ) -> Self {
        let mut graph = Self {
            successors: Adjacency::new(blocks, edges.clone()),
            predecessors: Adjacency::new(blocks, edges.map(|(from, to)| (to, from))),
            intervals: vec![None; blocks],
            parents: vec![0.into(); blocks],
            preorder: Vec::with_capacity(blocks),
            reverse_postorder: Vec::with_capacity(blocks),
        };
        if blocks > 0 {
            graph.search();
        }
        graph
    }

    fn search(&mut self) {
        let entry = BlockId::from(0);
        let mut path = vec![(entry, 0)];
        self.intervals[0] = Some((0, 0));
        self.preorder.push(entry);
        while let Some((block, tried)) = path.last_mut() {
            let (block, next) = (*block, self.successors.of(*block).get(*tried).copied());
            *tried += 1;
            let position = self.preorder.len() as u32;
            match next {
                Some(next) if self.is_reachable(next) => {}
                Some(next) => {
                    self.intervals[next.index()] = Some((position, 0));
                    self.parents[next.index()] = block;
                    self.preorder.push(next);
                    path.push((next, 0));
                }
                None => {
                    let interval = &mut self.intervals[block.index()];
                    *interval = interval.map(|(start, _)| (start, position));
                    self.reverse_postorder.push(block);
                    path.pop();
                }
            }
        }
        self.reverse_postorder.reverse();
    }

    /// Every block, reachable or not.
    pub fn blocks(&self) -> Ids<BlockId> {
        Ids::up_to(self.intervals.len())
    }

    /// The blocks that `block` has an edge to.
    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        self.successors.of(block)
    }

    /// The blocks that have an edge to `block`.
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        self.predecessors.of(block)
    }

    /// Whether a path leads from the entry to `block`.
    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.intervals[block.index()].is_some()
    }

    /// The reachable blocks, each before its successors except along an edge that closes a loop.
    pub fn reverse_postorder(&self) -> &[BlockId] {
        &self.reverse_postorder
    }

    pub(super) fn preorder(&self) -> &[BlockId] {
        &self.preorder
    }

    pub(super) fn preorder_position(&self, block: BlockId) -> Option<usize> {
        self.intervals[block.index()].map(|(start, _)| start as usize)
    }

    /// The block from which the search first reached `block`.
    pub(super) fn parent(&self, block: BlockId) -> BlockId {
        self.parents[block.index()]
    }

    /// Whether the search reached `block` by way of `ancestor`, or they are one block.
    pub(super) fn is_ancestor(&self, ancestor: BlockId, block: BlockId) -> bool {
        let intervals = self.intervals[ancestor.index()].zip(self.intervals[block.index()]);
        intervals.is_some_and(|((start, end), (position, _))| (start..end).contains(&position))
    }
}

/// A list of values for each key, all in one array.
#[derive(Clone, Debug)]
pub(super) struct Adjacency<T = BlockId> {
    starts: Vec<u32>,
    values: Vec<T>,
}

impl Adjacency {
    fn new(keys: usize, pairs: impl Iterator<Item = (BlockId, BlockId)> + Clone) -> Self {
        Self::group(keys, pairs.map(|(key, value)| (key.index(), value)))
    }
}

impl<T: Copy + From<usize>> Adjacency<T> {
    /// A counting sort, which keeps the order of each key's values.
    pub(super) fn group(keys: usize, pairs: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let mut starts = vec![0; keys + 2];
        pairs.clone().for_each(|(key, _)| starts[key + 2] += 1);
        (2..starts.len()).for_each(|key| starts[key] += starts[key - 1]);
        let mut values = vec![T::from(0); starts[keys + 1] as usize];
        for (key, value) in pairs {
            values[starts[key + 1] as usize] = value;
            starts[key + 1] += 1;
        }
        Self { starts, values }
    }

    pub(super) fn get(&self, key: usize) -> &[T] {
        &self.values[self.starts[key] as usize..self.starts[key + 1] as usize]
    }

    pub(super) fn of(&self, block: BlockId) -> &[T] {
        self.get(block.index())
    }
}
