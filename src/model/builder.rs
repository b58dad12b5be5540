//! How an importer assembles a [`Function`].

use std::ops::Range;

use super::function::Parts;
use super::{
    Access, Block, BlockId, Dialect, Edge, EdgeKind, Effects, Facts, Form, Function, Ids, Insn,
    InsnId, Operand, OperandId, RegId, Register, Unit,
};
use crate::syntax::{NodeId, Tree};
use crate::target::Target;

/// A function's parts, added in the order of the text. Edges may come in any order.
pub(crate) struct Builder(Parts);

impl Builder {
    /// Units below this belong to the target's hard registers. The others are handed out in turn.
    pub(crate) const HARD_UNITS: u32 = 512;

    /// Starts a function whose tree has `nodes` nodes.
    pub(crate) fn new(nodes: usize) -> Self {
        let (insns, operands) = (Vec::with_capacity(nodes / 24), Vec::with_capacity(nodes / 12));
        Self(Parts { insns, operands, unit_count: Self::HARD_UNITS as usize, ..Parts::default() })
    }

    pub(crate) fn blocks(&self) -> Ids<BlockId> {
        Ids::up_to(self.0.blocks.len())
    }

    pub(crate) fn block(&self, block: BlockId) -> &Block {
        &self.0.blocks[block.index()]
    }

    pub(crate) fn block_mut(&mut self, block: BlockId) -> &mut Block {
        &mut self.0.blocks[block.index()]
    }

    pub(crate) fn insn(&self, insn: InsnId) -> &Insn {
        &self.0.insns[insn.index()]
    }

    pub(crate) fn operands(&self) -> &[Operand] {
        &self.0.operands
    }

    pub(crate) fn operand_mut(&mut self, operand: OperandId) -> &mut Operand {
        &mut self.0.operands[operand.index()]
    }

    pub(crate) fn registers(&self) -> &[Register] {
        &self.0.registers
    }

    pub(crate) fn start_block(&mut self, number: Option<u32>, first: NodeId) -> BlockId {
        let next = self.0.insns.len() as u32;
        self.0.blocks.push(Block {
            number,
            is_landing_pad: false,
            exits: false,
            first,
            last: first,
            insns: next..next,
            successors: 0..0,
            predecessors: 0..0,
        });
        (self.0.blocks.len() - 1).into()
    }

    /// Adds an operand to the instruction that [`Builder::add_insn`] ends next.
    #[inline]
    pub(crate) fn add_operand(
        &mut self,
        register: RegId,
        access: Access,
        node: NodeId,
    ) -> OperandId {
        self.0.operands.push(Operand { register, access, node, incoming: None });
        (self.0.operands.len() - 1).into()
    }

    /// Appends an instruction to `block`, which must be the newest.
    pub(crate) fn add_insn(&mut self, block: BlockId, node: NodeId, effects: Effects) {
        let first = self.0.insns.last().map_or(0, |insn| insn.operands.end);
        let operands = first..self.0.operands.len() as u32;
        self.0.insns.push(Insn { node, block, effects, operands });
        self.block_mut(block).insns.end += 1;
    }

    /// Adds a register that overlaps no other.
    pub(crate) fn add_register(&mut self, is_virtual: bool, node: NodeId) -> RegId {
        self.0.unit_count += 1;
        self.push_register(is_virtual, node, [self.0.unit_count as u32 - 1])
    }

    /// Adds a hard register, given its units.
    pub(crate) fn add_hard_register(
        &mut self,
        node: NodeId,
        units: impl IntoIterator<Item = u32>,
    ) -> RegId {
        self.push_register(false, node, units)
    }

    fn push_register(
        &mut self,
        is_virtual: bool,
        node: NodeId,
        units: impl IntoIterator<Item = u32>,
    ) -> RegId {
        let first = self.0.units.len() as u32;
        self.0.units.extend(units.into_iter().map(|unit| Unit::from(unit as usize)));
        self.0.registers.push(Register {
            is_virtual,
            node,
            units: first..self.0.units.len() as u32,
        });
        (self.0.registers.len() - 1).into()
    }

    pub(crate) fn add_edge(&mut self, edge: Edge) {
        self.0.edges.push(edge);
    }

    pub(crate) fn edges(&self) -> &[Edge] {
        &self.0.edges
    }

    pub(crate) fn set_always_live(&mut self, units: impl IntoIterator<Item = u32>) {
        self.0.always_live = hard_units(units);
    }

    pub(crate) fn set_live_at_exit(&mut self, units: impl IntoIterator<Item = u32>) {
        self.0.live_at_exit = hard_units(units);
    }

    pub(crate) fn set_by_unwinder(&mut self, units: impl IntoIterator<Item = u32>) {
        self.0.set_by_unwinder = hard_units(units);
    }

    pub(crate) fn finish(
        mut self,
        name: &str,
        dialect: Dialect,
        target: Option<&'static Target>,
        form: Form,
        tree: Tree,
    ) -> Function {
        self.merge_parallel_edges();
        self.link_edges();
        let (name, facts) = (name.to_owned(), Facts::default());
        let (is_cfglayout, is_logged, parts) = (false, false, self.0);
        Function { name, dialect, target, form, is_cfglayout, is_logged, facts, tree, parts }
    }

    /// Leaves one edge between each pair of blocks, sorted by source and then destination.
    fn merge_parallel_edges(&mut self) {
        self.0.edges.sort_by_key(|edge| (edge.from, edge.to));
        self.0.edges.dedup_by(|other, kept| {
            let parallel = (other.from, other.to) == (kept.from, kept.to);
            if parallel && other.kind != kept.kind {
                kept.is_editable = false;
                kept.is_guess &= other.is_guess;
                kept.probability = kept.probability.zip(other.probability).map(|(a, b)| a + b);
                // What falls through pins the layout, so edits must know of it.
                if other.kind == EdgeKind::Fallthrough {
                    kept.kind = other.kind;
                }
            }
            parallel
        });
    }

    fn link_edges(&mut self) {
        let Parts { blocks, edges, predecessors, .. } = &mut self.0;
        let extend = |range: &mut Range<u32>, position: usize| {
            let start = if range.start == range.end { position as u32 } else { range.start };
            *range = start..position as u32 + 1;
        };
        for (position, edge) in edges.iter_mut().enumerate() {
            extend(&mut blocks[edge.from.index()].successors, position);
            // Nothing can be put in front of the entry without becoming the entry.
            edge.is_editable &= edge.to.index() != 0;
        }
        *predecessors = Ids::up_to(edges.len()).collect();
        predecessors.sort_by_key(|edge| edges[edge.index()].to);
        for (position, edge) in predecessors.iter().enumerate() {
            extend(&mut blocks[edges[edge.index()].to.index()].predecessors, position);
        }
    }
}

fn hard_units(units: impl IntoIterator<Item = u32>) -> Vec<Unit> {
    let units = units.into_iter().filter(|&unit| unit < Builder::HARD_UNITS);
    units.map(|unit| Unit::from(unit as usize)).collect()
}
