//! Counts of a function's instructions by what they do.

use std::ops::AddAssign;

use serde::Serialize;

use crate::model::{BlockId, Effects, Function, Ids, InsnId};

/// The size of a function. One instruction may be counted under several headings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Stats {
    /// Basic blocks.
    pub blocks: usize,
    /// Instructions, without notes, labels and debug instructions.
    pub instructions: usize,
    /// Instructions whose syntax could not all be read.
    pub opaque: usize,
    /// Calls, tail calls among them.
    pub calls: usize,
    /// Instructions that read memory, other than calls and returns.
    pub loads: usize,
    /// Instructions that write memory, other than calls and returns.
    pub stores: usize,
    /// Copies from one register to another.
    pub copies: usize,
    /// Stores to the register allocator's stack slots.
    pub spills: usize,
    /// Loads from the register allocator's stack slots.
    pub reloads: usize,
}

impl Stats {
    /// Counts a function.
    pub fn new(function: &Function) -> Self {
        Self::count(function, function.blocks().len(), function.insns())
    }

    /// Counts one block.
    pub fn of_block(function: &Function, block: BlockId) -> Self {
        Self::count(function, 1, function[block].insns())
    }

    fn count(function: &Function, blocks: usize, insns: Ids<InsnId>) -> Self {
        let mut stats = Self { blocks, ..Self::default() };
        let insns = insns.map(|insn| &function[insn]);
        for insn in insns.filter(|insn| !insn.is(Effects::DEBUG | Effects::MARKER)) {
            let count = |effect| usize::from(insn.is(effect));
            stats.instructions += 1;
            stats.opaque += count(Effects::OPAQUE);
            stats.calls += count(Effects::CALL);
            stats.copies += count(Effects::COPY);
            stats.spills += count(Effects::SPILL);
            stats.reloads += count(Effects::RELOAD);
            // Of an instruction that is not understood, a load and a store are only assumed.
            if !insn.is(Effects::CALL | Effects::RETURN | Effects::OPAQUE | Effects::UNKNOWN) {
                stats.loads += count(Effects::LOAD);
                stats.stores += count(Effects::STORE);
            }
        }
        stats
    }

    /// Each count with its name.
    pub fn columns(&self) -> [(&'static str, usize); 9] {
        [
            ("blocks", self.blocks),
            ("instructions", self.instructions),
            ("opaque", self.opaque),
            ("calls", self.calls),
            ("loads", self.loads),
            ("stores", self.stores),
            ("copies", self.copies),
            ("spills", self.spills),
            ("reloads", self.reloads),
        ]
    }
}

impl AddAssign for Stats {
    fn add_assign(&mut self, other: Self) {
        self.blocks += other.blocks;
        self.instructions += other.instructions;
        self.opaque += other.opaque;
        self.calls += other.calls;
        self.loads += other.loads;
        self.stores += other.stores;
        self.copies += other.copies;
        self.spills += other.spills;
        self.reloads += other.reloads;
    }
}
