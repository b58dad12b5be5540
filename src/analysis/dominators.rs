//! The dominator tree, by the Semi-NCA algorithm of Georgiadis, Tarjan and Werneck ("Finding
//! Dominators in Practice", 2006).
//!
//! Blocks are handled by their preorder positions, in which every dominator precedes what it
//! dominates. Nothing recurses, so a chain of a million blocks is fine.

use super::Graph;
use crate::model::BlockId;

/// Which blocks lie on every path from the entry to which others.
#[derive(Clone, Debug)]
pub struct Dominators {
    immediate: Vec<Option<BlockId>>,
    /// Each reachable block's range in a preorder of the dominator tree.
    ranges: Vec<std::ops::Range<u32>>,
}

impl Dominators {
    /// Finds the dominators of the reachable blocks.
    pub fn new(graph: &Graph) -> Self {
        let order = graph.preorder();
        let dominator = immediate_dominators(graph);
        let mut sizes = vec![1; order.len()];
        (1..order.len()).rev().for_each(|position| sizes[dominator[position]] += sizes[position]);

        let blocks = graph.blocks().len();
        let mut result = Self { immediate: vec![None; blocks], ranges: vec![0..0; blocks] };
        // For each block, where the range of its next child starts.
        let mut free = vec![0; order.len()];
        for (position, block) in order.iter().enumerate() {
            let start = free[dominator[position]];
            free[dominator[position]] += sizes[position];
            free[position] = start + 1;
            result.ranges[block.index()] = start..start + sizes[position];
            result.immediate[block.index()] = (position > 0).then(|| order[dominator[position]]);
        }
        result
    }

    /// The closest block that dominates `block`. The entry and unreachable blocks have none.
    pub fn immediate(&self, block: BlockId) -> Option<BlockId> {
        self.immediate[block.index()]
    }

    /// The positions of the blocks that `block` dominates, its own first, in a preorder of the tree.
    pub(crate) fn range(&self, block: BlockId) -> std::ops::Range<u32> {
        self.ranges[block.index()].clone()
    }

    /// Whether every path from the entry to `block` passes `dominator`. A reachable block dominates
    /// itself; an unreachable one neither dominates nor is dominated.
    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        let inner = &self.ranges[block.index()];
        !inner.is_empty() && self.ranges[dominator.index()].contains(&inner.start)
    }
}

fn immediate_dominators(graph: &Graph) -> Vec<usize> {
    let order = graph.preorder();
    let position_of = |block| graph.preorder_position(block);
    let parents: Vec<_> =
        order.iter().filter_map(|&block| position_of(graph.parent(block))).collect();
    let mut semi: Vec<_> = (0..order.len()).collect();
    let mut forest = Forest { ancestors: parents.clone(), lowest: semi.clone(), path: Vec::new() };
    for position in (1..order.len()).rev() {
        for from in graph.predecessors(order[position]).iter().filter_map(|&from| position_of(from))
        {
            semi[position] = semi[position].min(forest.lowest_semi(from, position));
        }
        forest.lowest[position] = semi[position];
    }
    // The dominator is the nearest ancestor, in the tree so far, that is no later than the semidominator.
    let mut dominator = parents;
    for position in 1..order.len() {
        while dominator[position] > semi[position] {
            dominator[position] = dominator[dominator[position]];
        }
    }
    dominator
}

/// The part of the search tree that has been handled, with path compression.
struct Forest {
    ancestors: Vec<usize>,
    lowest: Vec<usize>,
    path: Vec<usize>,
}

impl Forest {
    /// The lowest semidominator among `start` and its ancestors that come after `current`.
    fn lowest_semi(&mut self, start: usize, current: usize) -> usize {
        let mut top = start;
        while self.ancestors[top] > current {
            self.path.push(top);
            top = self.ancestors[top];
        }
        while let Some(below) = self.path.pop() {
            self.lowest[below] = self.lowest[below].min(self.lowest[top]);
            self.ancestors[below] = self.ancestors[top];
            top = below;
        }
        self.lowest[start]
    }
}
