//! The decisions about edits that both dialects share: where instructions and new blocks go.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{At, Edits, Inserted, NewInsn, Reg, Splices};
use crate::model::{BlockId, Edge, EdgeId, EdgeKind, Function, InsnId, OperandId, RegId};
use crate::source::{Fault, Span};

/// How a dialect writes things.
pub(crate) trait Spell {
    /// Makes the registers that [`Reg::New`] counts, each like an old one.
    fn declare(&mut self, likes: &[RegId], splices: &mut Splices) -> Result<(), Fault>;

    /// The change that makes an operand name another register.
    fn register(&self, operand: OperandId, register: Reg) -> (Span, Vec<u8>);

    /// A copy, as [`Spell::insn`] takes it. It may be told to read as an operand does.
    fn copy(&self, to: Reg, from: Reg, like: Option<OperandId>) -> Vec<u8>;

    fn undefine(&self, register: Reg) -> Vec<u8>;

    /// Withdraws any claim that the function is in SSA form.
    fn leave_ssa(&self, _: &mut Splices) {}

    /// The whole lines of an instruction. It takes its source location from the one `near` it.
    fn insn(
        &mut self,
        text: &[u8],
        identity: Identity,
        near: Option<InsnId>,
    ) -> Result<Vec<u8>, Fault>;

    /// The start of the line that an instruction at this place would take.
    fn block_start(&self, block: BlockId) -> u32;
    fn block_end(&self, block: BlockId) -> Result<u32, Fault>;

    /// Whether a jump can follow the last instruction of a block that falls through.
    fn can_append_jump(&self, block: BlockId) -> bool;

    /// Makes `from`, which fell into `to`, reach it from a distance.
    fn get_past(&mut self, from: BlockId, to: BlockId, splices: &mut Splices) -> Result<(), Fault>;

    /// The text of a new block, whose edge this sends through it. Only the last of those in front
    /// of a block can fall into it.
    fn bridge(
        &mut self,
        bridge: &Bridge,
        is_last: bool,
        splices: &mut Splices,
    ) -> Result<Vec<u8>, Fault>;
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Identity {
    Kept,
    Fresh,
}

/// A new block on an edge.
pub(crate) struct Bridge {
    pub edge: Edge,
    pub insns: Vec<u8>,
}

pub(crate) fn plan(
    function: &Function,
    edits: &Edits,
    spell: &mut dyn Spell,
) -> Result<Splices, Fault> {
    let mut planner =
        Planner { function, spell, splices: Splices::default(), operands: FxHashMap::default() };
    planner.spell.declare(&edits.registers, &mut planner.splices)?;
    if edits.leaves_ssa {
        planner.spell.leave_ssa(&mut planner.splices);
    }
    for &(operand, register) in &edits.operands {
        planner.operands.entry(function.owner(operand)).or_default().push((operand, register));
    }
    let mut bridges: BTreeMap<_, _> = edits.splits.iter().map(|&edge| (edge, Vec::new())).collect();
    let mut insertions: Vec<_> =
        edits.insertions.iter().map(|(at, insn)| (planner.settle(*at, &bridges), insn)).collect();
    // Where two places are one offset, what belongs to the earlier text goes first.
    insertions.sort_by_key(|(at, _)| matches!(at, At::Before(_) | At::BlockEnd(_)));
    for (at, insn) in insertions {
        let text = planner.insn(insn, planner.near(at))?;
        let offset = match at {
            At::Before(insn) => function.syntax(insn).lines().start,
            At::After(insn) => function.syntax(insn).lines().end,
            At::BlockStart(block) => planner.spell.block_start(block),
            At::BlockEnd(block) => planner.spell.block_end(block)?,
            At::Edge(edge) => {
                bridges.entry(edge).or_default().extend(text);
                continue;
            }
        };
        planner.splices.replace_code(Span::at(offset), text);
    }
    for &insn in &edits.deletions {
        planner.operands.remove(&insn);
        planner.splices.replace_code(function.syntax(insn).lines(), Vec::new());
    }
    for &(operand, register) in planner.operands.values().flatten() {
        let (span, text) = planner.spell.register(operand, register);
        planner.splices.replace_code(span, text);
    }
    planner.bridges(bridges)?;
    Ok(planner.splices)
}

struct Planner<'a> {
    function: &'a Function,
    spell: &'a mut dyn Spell,
    splices: Splices,
    operands: FxHashMap<InsnId, Vec<(OperandId, Reg)>>,
}

impl Planner<'_> {
    /// Moves a place on an edge into one of the edge's blocks, where that is the same thing.
    fn settle(&self, at: At, splits: &BTreeMap<EdgeId, Vec<u8>>) -> At {
        let function = self.function;
        let At::Edge(edge) = at else { return at };
        let Edge { from, to, kind, .. } = function[edge];
        let is_only_way_out = function[from].successors().len() == 1 && !function[from].exits;
        let just_goes = matches!(kind, EdgeKind::Fallthrough | EdgeKind::Branch)
            && function.terminators(from).all(|insn| function[insn].operands().len() == 0);
        match () {
            () if splits.contains_key(&edge) => at,
            () if is_only_way_out && just_goes => At::BlockEnd(from),
            () if function.predecessors(to).len() == 1
                && to.index() != 0
                && !function.has_phis(to) =>
            {
                At::BlockStart(to)
            }
            () => at,
        }
    }

    fn near(&self, at: At) -> Option<InsnId> {
        match at {
            At::Before(insn) | At::After(insn) => Some(insn),
            At::BlockStart(block) => self.function[block].insns().next(),
            At::BlockEnd(block) => self.function.last_insn(block),
            At::Edge(edge) => self.function.last_insn(self.function[edge].from),
        }
    }

    fn insn(&mut self, insn: &Inserted, near: Option<InsnId>) -> Result<Vec<u8>, Fault> {
        let (text, identity) = match insn {
            Inserted::New(NewInsn::Text(text)) => {
                (text.trim().as_bytes().to_vec(), Identity::Fresh)
            }
            Inserted::New(NewInsn::Copy { to, from }) => {
                (self.spell.copy(*to, *from, None), Identity::Fresh)
            }
            Inserted::New(NewInsn::CopyLike { to, from, like }) => {
                (self.spell.copy(*to, *from, Some(*like)), Identity::Fresh)
            }
            Inserted::New(NewInsn::Undefine(register)) => {
                (self.spell.undefine(*register), Identity::Fresh)
            }
            Inserted::New(NewInsn::Like(insn, operands)) => {
                (self.with_operands(*insn, operands)?, Identity::Fresh)
            }
            Inserted::Moved(insn) => {
                let operands = self.operands.get(insn).map_or(&[][..], Vec::as_slice);
                (self.with_operands(*insn, operands)?, Identity::Kept)
            }
        };
        self.spell.insn(&text, identity, near).map_err(|fault| {
            let offset = near.map_or(0, |near| self.function.syntax(near).span().start);
            Fault::new(
                offset,
                format!("cannot insert `{}`: {}", String::from_utf8_lossy(&text), fault.message),
            )
        })
    }

    fn with_operands(&self, insn: InsnId, operands: &[(OperandId, Reg)]) -> Result<Vec<u8>, Fault> {
        let mut splices = Splices::default();
        for &(operand, register) in operands {
            let (span, text) = self.spell.register(operand, register);
            splices.replace(span, text);
        }
        Ok(splices.apply_within(self.function.tree.text(), self.function.syntax(insn).span())?.0)
    }

    /// New blocks go directly before their destination, where they are in its text section.
    fn bridges(&mut self, bridges: BTreeMap<EdgeId, Vec<u8>>) -> Result<(), Fault> {
        let function = self.function;
        let mut entrances = BTreeMap::<_, Vec<_>>::new();
        for (edge, insns) in bridges {
            entrances
                .entry(function[edge].to)
                .or_default()
                .push(Bridge { edge: function[edge], insns });
        }
        for (to, mut bridges) in entrances {
            let is_adjacent = |edge: &Edge| {
                edge.kind == EdgeKind::Fallthrough && edge.from.index() + 1 == to.index()
            };
            let entering = function.predecessors(to).iter().map(|&edge| function[edge]);
            let mut displaced = entering
                .filter(|_| !bridges.iter().any(|bridge| is_adjacent(&bridge.edge)))
                .find(is_adjacent);
            if let Some(edge) = displaced.take_if(|edge| !self.spell.can_append_jump(edge.from)) {
                bridges.push(Bridge { edge, insns: Vec::new() });
            }
            bridges.sort_by_key(|bridge| !is_adjacent(&bridge.edge));
            if let Some(Bridge { edge, .. }) =
                bridges.iter().find(|bridge| !bridge.edge.is_editable)
            {
                let message = format!(
                    "the edge from {} to {} cannot be split",
                    function.block_name(edge.from),
                    function.block_name(to)
                );
                return Err(function.tree.node(function[to].first).fault(message));
            }
            if let Some(edge) = displaced {
                self.spell.get_past(edge.from, to, &mut self.splices)?;
            }
            let start = function.tree.node(function[to].first).lines().start;
            for (position, bridge) in bridges.iter().enumerate() {
                let text =
                    self.spell.bridge(bridge, position + 1 == bridges.len(), &mut self.splices)?;
                self.splices.insert(start, text);
            }
        }
        Ok(())
    }
}
