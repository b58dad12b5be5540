//! Takes a function out of SSA form: the phis of a block become a parallel move on each edge into it.
//!
//! Sequencing the move solves the *swap problem* of Briggs et al. (1998). Their *lost copy* is a
//! move, made before a branch, that overwrites what the branch's other way still needs. Only then
//! is the edge split. Where that cannot be done, the moves write new registers, which nothing else
//! reads, and the block starts by copying from those.

use super::{Builtin, Counters, Pass, Skip};
use crate::analysis::Liveness;
use crate::edit::parallel::{Machine, Source, Step, sequence};
use crate::edit::{At, Edits, NewInsn, Reg};
use crate::model::{
    Access, BlockId, Dialect, EdgeId, EdgeKind, Effects, Form, Function, InsnId, OperandId, Point,
    RegId, Side,
};

pub(super) const BUILTIN: Builtin = Builtin {
    name: "lower-phis",
    summary: "Take MIR out of SSA form, with the fewest copies on each edge",
    options: &[],
    build: |_| Ok(Box::new(LowerPhis)),
};

/// Replaces phis with copies.
///
/// It counts the `phis`, the `copies`, the edges that it has `split`, and as `saved` how many more
/// copies there would be with one for each input and one for each phi, as LLVM makes them.
#[derive(Clone, Copy, Debug, Default)]
pub struct LowerPhis;

impl Pass for LowerPhis {
    fn name(&self) -> &str {
        BUILTIN.name
    }

    fn forms(&self) -> &[Form] {
        &[Form::Ssa]
    }

    fn point(&self, dialect: Dialect) -> Point {
        match dialect {
            Dialect::Mir => Point::new(Side::Before, "phi-node-elimination"),
            Dialect::Rtl => Point::before_allocation(dialect),
        }
    }

    fn is_exact(&self) -> bool {
        true
    }

    fn run(&self, function: &Function, counters: &mut Counters) -> Result<Edits, Skip> {
        if function.insns().all(|insn| !function[insn].is(Effects::PHI)) {
            return Ok(Edits::new());
        }
        if function.insns().any(|insn| function.opcode(insn) == "G_PHI") {
            return Err(Skip("instructions have not been selected".to_owned()));
        }
        let mut lowering = Lowering::new(function);
        function.blocks().try_for_each(|block| lowering.block(block))?;
        let Lowering { mut edits, phis, inputs, copies, split, .. } = lowering;
        let saved = (phis + inputs).saturating_sub(copies);
        for (name, count) in
            [("phis", phis), ("copies", copies), ("split", split), ("saved", saved)]
        {
            counters.add(name, count);
        }
        edits.leave_ssa();
        Ok(edits)
    }
}

struct Lowering<'f> {
    function: &'f Function,
    liveness: Liveness,
    /// If a call does, liveness does not show all that is needed.
    returns_twice: bool,
    /// For each edge, the inputs that phis take along it, in the order of the phis.
    inputs_on: Vec<Vec<OperandId>>,
    edits: Edits,
    /// For each new register, the old one that it is like.
    likes: Vec<RegId>,
    phis: usize,
    inputs: usize,
    copies: usize,
    split: usize,
}

/// An input that may be anything.
#[derive(Clone, Copy)]
struct Undefined;

impl Machine for Lowering<'_> {
    type Location = Reg;
    type Constant = Undefined;

    fn scratch(&mut self, like: Reg, _: &[Reg]) -> Option<Reg> {
        Some(self.new_register(like))
    }
}

impl<'f> Lowering<'f> {
    fn new(function: &'f Function) -> Self {
        let mut inputs_on = vec![Vec::new(); function.edges().len()];
        for phi in function.insns().filter(|&insn| function[insn].is(Effects::PHI)) {
            for input in function[phi].operands() {
                let edge = function[input]
                    .incoming
                    .and_then(|from| function.edge(from, function[phi].block));
                // A block that has two edges here is listed twice.
                let is_new = |&edge: &EdgeId| {
                    inputs_on[edge.index()].last().is_none_or(|&last| function.owner(last) != phi)
                };
                edge.filter(is_new)
                    .into_iter()
                    .for_each(|edge| inputs_on[edge.index()].push(input));
            }
        }
        let (liveness, edits, likes) = (Liveness::new(function), Edits::new(), Vec::new());
        Self {
            function,
            liveness,
            returns_twice: !function.returning_twice().is_empty(),
            inputs_on,
            edits,
            likes,
            phis: 0,
            inputs: 0,
            copies: 0,
            split: 0,
        }
    }

    fn new_register(&mut self, like: Reg) -> Reg {
        let like = match like {
            Reg::Old(register) => register,
            Reg::New(position) => self.likes[position as usize],
        };
        self.likes.push(like);
        self.edits.add_register(like)
    }

    fn block(&mut self, block: BlockId) -> Result<(), Skip> {
        let function = self.function;
        let phis = function[block].insns().filter(|&insn| function[insn].is(Effects::PHI));
        let phis: Vec<_> = phis.collect();
        let result = |&phi: &InsnId| function.operands_of(phi).next().map(|result| result.register);
        let results: Vec<_> = phis.iter().filter_map(result).collect();
        let edges = function.predecessors(block);
        if edges.iter().any(|edge| self.inputs_on[edge.index()].len() != results.len()) {
            return Err(Skip(format!("a phi of {} lacks an input", function.block_name(block))));
        } else if phis.is_empty() {
            return Ok(());
        }
        let is_lost: Vec<_> = edges.iter().map(|&edge| self.would_lose(edge, &results)).collect();
        let is_relayed = edges
            .iter()
            .zip(&is_lost)
            .any(|(&edge, &is_lost)| is_lost && !function[edge].is_editable);
        let mut targets: Vec<_> = results.iter().map(|&result| Reg::Old(result)).collect();
        for target in targets.iter_mut().filter(|_| is_relayed) {
            let relay = self.new_register(*target);
            self.insert(At::BlockStart(block), NewInsn::Copy { to: *target, from: relay });
            *target = relay;
        }
        for (&edge, is_lost) in edges.iter().zip(is_lost) {
            let at = match is_lost && !is_relayed {
                true => At::Edge(edge),
                false => self.departure(edge)?,
            };
            if at == At::Edge(edge) {
                self.edits.split_edge(edge);
                self.split += 1;
            }
            self.edge(edge, &targets, at)?;
        }
        self.phis += phis.len();
        phis.into_iter().for_each(|phi| self.edits.delete(phi));
        Ok(())
    }

    /// The instruction that an edge leaves from, if that is not among its block's branches.
    fn early_exit(&self, edge: EdgeId) -> Option<InsnId> {
        let (function, edge) = (self.function, self.function[edge]);
        let last = |effects| function[edge.from].insns().rfind(|&insn| function[insn].is(effects));
        match edge.kind {
            EdgeKind::Exception | EdgeKind::Abnormal => last(Effects::CALL | Effects::ASM),
            EdgeKind::Branch if !edge.is_editable => last(Effects::ASM),
            _ => None,
        }
    }

    /// The last place in an edge's block that comes before it is taken.
    fn departure(&self, edge: EdgeId) -> Result<At, Skip> {
        let (function, from) = (self.function, self.function[edge].from);
        let early = self.early_exit(edge);
        let first = early.or_else(|| function.terminators(from).next());
        let later = function[from].insns().filter(|&insn| first.is_some_and(|first| insn >= first));
        let mut written =
            later.flat_map(|insn| function.operands_of(insn)).filter(|it| it.writes());
        match written.any(|operand| self.is_input(edge, operand.register)) {
            true if function[edge].is_editable => Ok(At::Edge(edge)),
            true => {
                Err(Skip("a branch that cannot be redirected defines a phi's input".to_owned()))
            }
            false => Ok(early.map_or(At::BlockEnd(from), At::Before)),
        }
    }

    fn is_input(&self, edge: EdgeId, register: RegId) -> bool {
        self.function[register].is_virtual
            && self.inputs_on[edge.index()].iter().any(|&it| self.function[it].register == register)
    }

    /// Whether writing these registers before an edge is taken would destroy what is still needed.
    fn would_lose(&self, edge: EdgeId, results: &[RegId]) -> bool {
        let (function, from) = (self.function, self.function[edge].from);
        let is_result = |operand: OperandId| results.contains(&function[operand].register);
        let is_needed = |other: EdgeId| {
            let live = self.liveness.live_in(function[other].to);
            results.iter().any(|&result| live.binary_search(&function.units(result)[0]).is_ok())
                || self.inputs_on[other.index()].iter().copied().any(is_result)
        };
        // What throws has left before the end of the block.
        let mut others = function[from]
            .successors()
            .filter(|&other| other != edge && function[other].kind != EdgeKind::Exception);
        self.early_exit(edge).is_some()
            || self.returns_twice && function[from].successors().len() > 1
            || function.terminators(from).flat_map(|insn| function[insn].operands()).any(is_result)
            || others.any(is_needed)
    }

    fn edge(&mut self, edge: EdgeId, targets: &[Reg], at: At) -> Result<(), Skip> {
        let (function, mut moves) = (self.function, Vec::with_capacity(targets.len()));
        for (position, &to) in targets.iter().enumerate() {
            let input = self.inputs_on[edge.index()][position];
            let mut from = Reg::Old(function[input].register);
            if function[input].access.contains(Access::UNDEFINED) {
                moves.push((to, Source::Constant(Undefined)));
                continue;
            }
            // A part of a register is taken out first, since another move may write the whole.
            if function.names_part(input) {
                let part = self.new_register(to);
                self.insert(at, NewInsn::CopyLike { to: part, from, like: input });
                from = part;
            }
            moves.push((to, Source::Location(from)));
            self.inputs += 1;
        }
        let steps =
            sequence(&moves, self).map_err(|_| Skip("two phis define one register".to_owned()))?;
        for step in steps {
            match step {
                Step::Move(to, Source::Location(from)) => {
                    self.insert(at, NewInsn::Copy { to, from })
                }
                Step::Move(to, Source::Constant(Undefined)) => {
                    self.edits.insert(at, NewInsn::Undefine(to))
                }
                Step::Swap(..) => unreachable!("the machine has no swap"),
            }
        }
        Ok(())
    }

    fn insert(&mut self, at: At, copy: NewInsn) {
        self.copies += 1;
        self.edits.insert(at, copy);
    }
}
