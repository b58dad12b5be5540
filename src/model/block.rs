//! Blocks and the edges between them.

use std::ops::Range;

use serde::Serialize;

use super::{BlockId, EdgeId, Ids, InsnId};
use crate::syntax::NodeId;

/// A basic block.
#[derive(Clone, Debug)]
pub struct Block {
    /// The compiler's number for it. RTL from after GCC has freed its CFG may have none.
    pub number: Option<u32>,
    /// Whether the unwinder enters here.
    pub is_landing_pad: bool,
    /// Whether control can leave the function from here, by a return or a tail call.
    pub exits: bool,
    /// The first and last of the tree's roots that belong to the block.
    pub(crate) first: NodeId,
    pub(crate) last: NodeId,
    pub(super) insns: Range<u32>,
    pub(super) successors: Range<u32>,
    pub(super) predecessors: Range<u32>,
}

impl Block {
    /// The block's instructions in order, debug instructions among them.
    pub fn insns(&self) -> Ids<InsnId> {
        Ids::new(&self.insns)
    }

    /// The edges that leave the block. No two have the same destination.
    pub fn successors(&self) -> Ids<EdgeId> {
        Ids::new(&self.successors)
    }
}

/// How control passes along an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum EdgeKind {
    /// By running off the end of the block. In cfglayout mode the destination need not be next.
    Fallthrough,
    /// By an instruction that names the destination.
    Branch,
    /// Through a jump table.
    Table,
    /// By a jump to a computed address.
    Indirect,
    /// By an exception.
    Exception,
    /// In another way that no instruction shows, such as `longjmp` or a non-local goto.
    Abnormal,
}

/// A control-flow edge.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// The block that control leaves.
    pub from: BlockId,
    /// The block that control enters.
    pub to: BlockId,
    /// How control passes.
    pub kind: EdgeKind,
    /// The compiler's estimate, from 0 to 1, of how often `from` takes this edge.
    pub probability: Option<f32>,
    /// Whether the dump leaves the destination open, so that this is one of the possible ones.
    pub is_guess: bool,
    /// Whether the text can be made to send this edge, and no other, somewhere else.
    pub is_editable: bool,
}

impl Edge {
    pub(crate) fn new(from: BlockId, to: BlockId, kind: EdgeKind) -> Self {
        let is_editable =
            matches!(kind, EdgeKind::Fallthrough | EdgeKind::Branch | EdgeKind::Table);
        Self { from, to, kind, probability: None, is_guess: false, is_editable }
    }

    pub(crate) fn guessed(self) -> Self {
        Self { is_guess: true, ..self.fixed() }
    }

    pub(crate) fn fixed(self) -> Self {
        Self { is_editable: false, ..self }
    }

    pub(crate) fn with_probability(self, probability: Option<f32>) -> Self {
        Self { probability, ..self }
    }
}
