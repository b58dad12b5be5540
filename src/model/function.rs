//! A function, and the questions that can be asked of it without an analysis.

use std::borrow::Cow;
use std::ops::Index;

use super::{
    Block, BlockId, Dialect, Edge, EdgeId, EdgeKind, Effects, Facts, Form, Ids, Insn, InsnId,
    Operand, OperandId, RegId, Register, Unit,
};
use crate::source::{Span, lossy};
use crate::syntax::parser::contains;
use crate::syntax::{Kind, Node, Role, Tree};
use crate::target::Target;

/// One function at one point of a compiler's pipeline.
///
/// Index it with an id to get the entity: `function[block]`, `function[edge]`. It has at least one
/// block unless it is a MIR function with no body, and the first block is the entry.
#[derive(Clone, Debug)]
pub struct Function {
    /// The symbol name.
    pub name: String,
    /// The syntax that it was read from.
    pub dialect: Dialect,
    /// The machine, if there is a description of it.
    pub target: Option<&'static Target>,
    /// How it names its values.
    pub form: Form,
    /// Whether it is RTL in cfglayout mode, where a block may fall through to any other.
    pub is_cfglayout: bool,
    /// Whether it is from a log of LLVM's passes, which cannot be edited or compiled.
    pub is_logged: bool,
    /// What was recorded beside it.
    pub facts: Facts,
    /// Its text and syntax.
    pub tree: Tree,
    pub(super) parts: Parts,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Parts {
    pub blocks: Vec<Block>,
    pub edges: Vec<Edge>,
    pub predecessors: Vec<EdgeId>,
    pub insns: Vec<Insn>,
    pub operands: Vec<Operand>,
    pub registers: Vec<Register>,
    pub units: Vec<Unit>,
    pub unit_count: usize,
    pub always_live: Vec<Unit>,
    pub live_at_exit: Vec<Unit>,
    pub set_by_unwinder: Vec<Unit>,
}

macro_rules! index {
    ($($id:ty => $entity:ty, $field:ident;)*) => {$(
        impl Index<$id> for Function {
            type Output = $entity;

            #[inline]
            fn index(&self, id: $id) -> &$entity {
                &self.parts.$field[id.index()]
            }
        }

        impl Function {
            #[doc = concat!("All the ", stringify!($field), ", in order.")]
            pub fn $field(&self) -> Ids<$id> {
                Ids::up_to(self.parts.$field.len())
            }
        }
    )*};
}

index! {
    BlockId => Block, blocks;
    EdgeId => Edge, edges;
    InsnId => Insn, insns;
    OperandId => Operand, operands;
    RegId => Register, registers;
}

impl Function {
    /// The edges that enter a block, in the order of their sources.
    pub fn predecessors(&self, block: BlockId) -> &[EdgeId] {
        let range = &self[block].predecessors;
        &self.parts.predecessors[range.start as usize..range.end as usize]
    }

    /// The edge between two blocks.
    pub fn edge(&self, from: BlockId, to: BlockId) -> Option<EdgeId> {
        let entering = self.predecessors(to);
        let found = entering.binary_search_by_key(&from, |&edge| self[edge].from);
        found.ok().map(|position| entering[position])
    }

    /// Whether an edge leaves a block that has other successors and enters one that has other
    /// predecessors, so that no block runs exactly when the edge is taken.
    pub fn is_critical(&self, edge: EdgeId) -> bool {
        let Edge { from, to, .. } = self[edge];
        let ways_out = self[from].successors().len() + usize::from(self[from].exits);
        // Of all the blocks that a fallthrough is guessed to enter, it enters only one.
        let is_likely = |&&other: &&EdgeId| {
            !(self[other].is_guess && self[other].kind == EdgeKind::Fallthrough)
        };
        let ways_in = self.predecessors(to).iter().filter(is_likely).take(2).count()
            + usize::from(to.index() == 0);
        ways_out > 1 && ways_in > 1
    }

    /// A block's name in messages: `bb.5`, or its position if the compiler gave it no number.
    pub fn block_name(&self, block: BlockId) -> String {
        match self[block].number {
            Some(number) => format!("bb.{number}"),
            None => format!("block{}", block.index()),
        }
    }

    /// The branches and returns that end a block.
    pub fn terminators(&self, block: BlockId) -> impl Iterator<Item = InsnId> {
        self[block].insns().filter(|&insn| self[insn].is(Effects::TERMINATOR))
    }

    /// A block's last instruction that is not for the debugger.
    pub fn last_insn(&self, block: BlockId) -> Option<InsnId> {
        self[block].insns().rfind(|&insn| !self[insn].is(Effects::DEBUG))
    }

    /// Whether a block starts with phis.
    pub fn has_phis(&self, block: BlockId) -> bool {
        self[block].insns().next().is_some_and(|insn| self[insn].is(Effects::PHI))
    }

    /// The instruction that an operand belongs to.
    pub fn owner(&self, operand: OperandId) -> InsnId {
        self.parts
            .insns
            .partition_point(|insn| insn.operands.end as usize <= operand.index())
            .into()
    }

    /// The instructions whose text overlaps a span.
    pub(crate) fn insns_in(&self, span: Span) -> Ids<InsnId> {
        let span_of = |insn: &Insn| self.tree.node(insn.node).span();
        let first = self.parts.insns.partition_point(|insn| span_of(insn).end <= span.start);
        let end = self.parts.insns.partition_point(|insn| span_of(insn).start < span.end);
        Ids::new(&(first as u32..end as u32))
    }

    /// The tree's roots that belong to a block, from its header on.
    pub(crate) fn roots_of(&self, block: BlockId) -> impl Iterator<Item = Node<'_>> {
        let Block { first, last, .. } = self[block];
        self.tree.roots_from(first).take_while(move |root| root.id() <= last)
    }

    /// An instruction's syntax.
    pub fn syntax(&self, insn: InsnId) -> Node<'_> {
        self.tree.node(self[insn].node)
    }

    /// MIR's opcode, or the code of an RTL insn's pattern.
    pub fn opcode(&self, insn: InsnId) -> Cow<'_, str> {
        let syntax = self.syntax(insn);
        let named = syntax.child(Kind::Expr).unwrap_or(syntax);
        let head = named.child(Kind::Head).map_or(&[][..], Node::text);
        lossy(head.split(|&byte| matches!(byte, b'/' | b':')).next().unwrap_or(head))
    }

    /// An RTL insn's position in the source program, as `file:line:column`.
    pub fn location(&self, insn: InsnId) -> Option<String> {
        let location = self.syntax(insn).child(Kind::Location)?.string().replace('"', "");
        Some(location.split(" discrim ").next()?.to_owned())
    }

    /// The first position in the source program that an instruction has.
    pub fn first_location(&self) -> Option<String> {
        self.insns()
            .take_while(|_| self.dialect == Dialect::Rtl)
            .find_map(|insn| self.location(insn))
    }

    /// The operands of an instruction.
    pub fn operands_of(&self, insn: InsnId) -> impl DoubleEndedIterator<Item = &Operand> + Clone {
        self[insn].operands().map(|operand| &self[operand])
    }

    /// Whether an operand names a sub-register in MIR.
    pub(crate) fn names_part(&self, operand: OperandId) -> bool {
        self.tree.node(self[operand].node).child(Kind::SubRegister).is_some()
    }

    /// A register's name: `%5` or `$eax` in MIR, `r84` or `ax` in RTL.
    pub fn register_name(&self, register: RegId) -> String {
        let node = self.tree.node(self[register].node);
        let leaf = |kind| node.child(kind).map(Node::string);
        // PowerPC's registers are named by bare numbers that several of them share.
        let name = leaf(Kind::HardRegister).filter(|name| name.parse::<u32>().is_err());
        let prefix = if self.dialect == Dialect::Mir { '%' } else { 'r' };
        name.map_or_else(
            || format!("{prefix}{}", leaf(Kind::Register).unwrap_or_default()),
            Cow::into_owned,
        )
    }

    /// The pieces of a register. In MIR, the least significant comes first.
    pub fn units(&self, register: RegId) -> &[Unit] {
        let range = &self[register].units;
        &self.parts.units[range.start as usize..range.end as usize]
    }

    /// The size of a table that is indexed by [`Unit`]. In RTL, a hard register's unit is its number.
    pub fn unit_count(&self) -> usize {
        self.parts.unit_count
    }

    /// Whether a call keeps a part of a unit that it [clobbers](Self::clobbers).
    pub(crate) fn is_partly_preserved(&self, unit: Unit) -> bool {
        let gcc = self.target.filter(|_| self.dialect == Dialect::Rtl).map(|target| &target.gcc);
        gcc.is_some_and(|gcc| {
            gcc.preserved.iter().any(|numbers| numbers.contains(&(unit.index() as u32)))
        })
    }

    /// The name of a MIR call's register mask.
    pub(crate) fn register_mask(&self, call: InsnId) -> Option<&[u8]> {
        let mut words = self.syntax(call).subtree_where(Role::matters).map(Node::text);
        words.find(|word| word.starts_with(b"csr_"))
    }

    /// Whether writing one register changes the other.
    pub fn overlap(&self, a: RegId, b: RegId) -> bool {
        self.units(a).iter().any(|unit| self.units(b).contains(unit))
    }

    /// The units that the compiler keeps live everywhere, such as the stack pointer's.
    pub fn always_live(&self) -> &[Unit] {
        &self.parts.always_live
    }

    /// The units that the caller may read after a return, besides the return's own operands.
    pub fn live_at_exit(&self) -> &[Unit] {
        &self.parts.live_at_exit
    }

    pub(crate) fn has_prologue(&self) -> bool {
        let says = |words: &str| contains(self.tree.text(), words.as_bytes());
        match self.dialect {
            Dialect::Rtl => says("NOTE_INSN_PROLOGUE_END"),
            Dialect::Mir => says("isCalleeSavedInfoValid: true") || says("frame-setup "),
        }
    }

    /// The units that must be as the caller left them at each return. Until a function has its
    /// prologue there are none: it will save those that it uses.
    pub(crate) fn owed_to_caller(&self) -> Vec<u32> {
        match (self.target.filter(|_| self.has_prologue()), self.dialect) {
            (Some(target), Dialect::Rtl) => {
                target.gcc.preserved.iter().cloned().flatten().collect()
            }
            (Some(target), Dialect::Mir) => {
                target.llvm.tables.preserved_units(target.llvm.convention.as_bytes())
            }
            _ => Vec::new(),
        }
    }

    /// The units that hold new values when a landing pad is entered.
    pub fn set_by_unwinder(&self) -> &[Unit] {
        &self.parts.set_by_unwinder
    }

    /// The units that a call may change besides its operands, or `None` if the target is unknown.
    ///
    /// These are possible writes only. Under `-fipa-ra` a value survives in such a register, so
    /// liveness goes through the call; yet a pass must not put a new value there.
    pub fn clobbers(&self, insn: InsnId) -> Option<Vec<Unit>> {
        if !self[insn].is(Effects::CALL) {
            return Some(Vec::new());
        }
        let numbers: Vec<u32> = match (self.dialect, &self.facts.clobbered) {
            (Dialect::Rtl, Some(recorded)) => recorded.numbers().collect(),
            (Dialect::Rtl, None) => self.target?.gcc.clobbered.iter().cloned().flatten().collect(),
            (Dialect::Mir, _) => self
                .target?
                .llvm
                .tables
                .clobbered_units(self.register_mask(insn).unwrap_or_default()),
        };
        Some(numbers.into_iter().map(|number| Unit::from(number as usize)).collect())
    }
}
