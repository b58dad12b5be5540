//! Which register units hold a value that may still be read.
//!
//! Each unit is followed backwards from the blocks that read it to those that overwrite it, as in
//! Brandner et al. ("Computing Liveness Sets for SSA-Form Programs", 2011), which needs no SSA form.
//! There is no fixed point to iterate to, and time and memory grow with the size of the answer.

use rustc_hash::FxHashSet;

use super::graph::Adjacency;
use crate::model::{BlockId, Function, InsnId, RegId, Unit};

/// The units that are live at the start and end of each block.
///
/// A phi reads its inputs at the end of their blocks. A debug instruction reads nothing, and a
/// call's [clobbers](Function::clobbers) end nothing.
#[derive(Clone, Debug)]
pub struct Liveness {
    live_in: Adjacency<Unit>,
    live_out: Adjacency<Unit>,
}

impl Liveness {
    /// Analyses a function.
    pub fn new(function: &Function) -> Self {
        let local = Local::new(function);
        let blocks = function.blocks().len();
        let (mut live_in, mut live_out) = (Vec::new(), Vec::new());
        // Each holds the last unit for which it was true of the block, so nothing is ever cleared.
        let [mut is_in, mut is_out, mut overwrites] = [(); 3].map(|()| vec![None; blocks]);
        let mut ends = Vec::new();
        for unit in (0..function.unit_count()).map(Unit::from) {
            let mark = |marks: &mut [Option<Unit>], block: BlockId| {
                marks[block.index()].replace(unit) != Some(unit)
            };
            for &block in local.overwritten.get(unit.index()) {
                mark(&mut overwrites, block);
            }
            let mut enter = |block: BlockId, ends: &mut Vec<BlockId>| {
                if mark(&mut is_in, block) {
                    live_in.push((block.index() as u32, unit));
                    ends.extend(
                        function.predecessors(block).iter().map(|&edge| function[edge].from),
                    );
                }
            };
            ends.extend(local.read_at_end.get(unit.index()));
            local.read_first.get(unit.index()).iter().for_each(|&block| enter(block, &mut ends));
            while let Some(block) = ends.pop() {
                if mark(&mut is_out, block) {
                    live_out.push((block.index() as u32, unit));
                    if overwrites[block.index()] != Some(unit) {
                        enter(block, &mut ends);
                    }
                }
            }
        }
        let by_block = |pairs: Vec<(u32, Unit)>| {
            Adjacency::group(blocks, pairs.iter().map(|&(block, unit)| (block as usize, unit)))
        };
        Self { live_in: by_block(live_in), live_out: by_block(live_out) }
    }

    /// The units that are live on entry to a block, in order.
    pub fn live_in(&self, block: BlockId) -> &[Unit] {
        self.live_in.of(block)
    }

    /// The units that are live when a block ends, in order.
    pub fn live_out(&self, block: BlockId) -> &[Unit] {
        self.live_out.of(block)
    }

    /// Calls `visit` with each instruction of a block, last first, and what is live just after it.
    pub fn walk_back(
        &self,
        function: &Function,
        block: BlockId,
        mut visit: impl FnMut(InsnId, &LiveSet),
    ) {
        let mut live = LiveSet::from(self.live_out(block));
        for insn in function[block].insns().rev() {
            visit(insn, &live);
            overwritten(function, insn).for_each(|unit| _ = live.0.remove(&unit));
            live.0.extend(read(function, insn).chain(function.always_live().iter().copied()));
        }
    }
}

/// The units that are live at one point.
#[derive(Clone, Debug, Default)]
pub struct LiveSet(FxHashSet<Unit>);

impl From<&[Unit]> for LiveSet {
    fn from(units: &[Unit]) -> Self {
        Self(units.iter().copied().collect())
    }
}

impl LiveSet {
    /// Whether any part of a register is live.
    pub fn touches(&self, function: &Function, register: RegId) -> bool {
        function.units(register).iter().any(|unit| self.0.contains(unit))
    }

    /// The function's registers that are wholly live, less those that are part of another such.
    pub fn registers(&self, function: &Function) -> Vec<RegId> {
        let is_live =
            |&register: &RegId| function.units(register).iter().all(|unit| self.0.contains(unit));
        let (mut live, hard): (Vec<_>, Vec<_>) = function
            .registers()
            .filter(is_live)
            .partition(|&register| function[register].is_virtual);
        let is_part = |part: RegId, whole: RegId| {
            let (inner, outer) = (function.units(part), function.units(whole));
            (inner.len(), whole) < (outer.len(), part)
                && inner.iter().all(|unit| outer.contains(unit))
        };
        live.extend(hard.iter().filter(|&&part| !hard.iter().any(|&whole| is_part(part, whole))));
        live
    }
}

fn read(function: &Function, insn: InsnId) -> impl Iterator<Item = Unit> {
    let operands =
        function.operands_of(insn).filter(|operand| operand.reads() && operand.incoming.is_none());
    operands.flat_map(|operand| function.units(operand.register)).copied()
}

fn overwritten(function: &Function, insn: InsnId) -> impl Iterator<Item = Unit> {
    let operands = function.operands_of(insn).filter(|operand| operand.overwrites());
    operands.flat_map(|operand| function.units(operand.register)).copied()
}

/// For each unit, the blocks that do something to it.
struct Local {
    read_first: Adjacency,
    read_at_end: Adjacency,
    overwritten: Adjacency,
}

impl Local {
    fn new(function: &Function) -> Self {
        let [mut first, mut at_end, mut written] = [(); 3].map(|()| Vec::new());
        let mut written_in = vec![None; function.unit_count()];
        for block in function.blocks() {
            let here = |unit: &Unit| (unit.index(), block);
            first.extend(function.always_live().iter().map(here));
            at_end.extend(function.always_live().iter().map(here));
            if function[block].exits {
                at_end.extend(function.live_at_exit().iter().map(here));
            }
            let mut write = |unit: Unit, written_in: &mut [Option<BlockId>]| {
                if written_in[unit.index()].replace(block) != Some(block) {
                    written.push(here(&unit));
                }
            };
            if function[block].is_landing_pad {
                function.set_by_unwinder().iter().for_each(|&unit| write(unit, &mut written_in));
            }
            for insn in function[block].insns() {
                let exposed =
                    read(function, insn).filter(|unit| written_in[unit.index()] != Some(block));
                first.extend(exposed.map(|unit| here(&unit)));
                overwritten(function, insn).for_each(|unit| write(unit, &mut written_in));
            }
        }
        for operand in
            function.operands().map(|operand| function[operand]).filter(|operand| operand.reads())
        {
            if let Some(from) = operand.incoming {
                at_end.extend(
                    function.units(operand.register).iter().map(|unit| (unit.index(), from)),
                );
            }
        }
        let by_unit =
            |pairs: Vec<_>| Adjacency::group(function.unit_count(), pairs.iter().copied());
        Self {
            read_first: by_unit(first),
            read_at_end: by_unit(at_end),
            overwritten: by_unit(written),
        }
    }
}
