//! What a pass may ask for, in terms of the function that it read.
//!
//! [`Function::apply`](crate::Function::apply) turns the edits into changes of the text, repairs
//! what depends on them, and reads the result again.

mod change;
pub mod parallel;
mod plan;
mod splice;

use crate::model::{BlockId, EdgeId, InsnId, OperandId, RegId};
pub(crate) use change::Change;
pub(crate) use plan::{Bridge, Identity, Spell, plan};
pub(crate) use splice::{Moves, Splices};

/// A set of changes to one function. They are made together, so no id goes stale.
#[derive(Clone, Debug, Default)]
pub struct Edits {
    insertions: Vec<(At, Inserted)>,
    deletions: Vec<InsnId>,
    operands: Vec<(OperandId, Reg)>,
    /// For each new register, an old one of its kind.
    registers: Vec<RegId>,
    splits: Vec<EdgeId>,
    leaves_ssa: bool,
}

/// What an edited function is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Finish {
    /// To be read: it is as the compiler would print it.
    Text,
    /// Only to go into the compiler, which redoes RTL's links and counts. That saves parsing it again.
    Code,
}

/// A place for instructions. Several at one place keep the order in which they were given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum At {
    /// Just before an instruction.
    Before(InsnId),
    /// Just after an instruction.
    After(InsnId),
    /// First in a block, after its labels and phis.
    BlockStart(BlockId),
    /// Last in a block, before its branches.
    BlockEnd(BlockId),
    /// Where they run exactly when an edge is taken. The edge is split if it has to be.
    Edge(EdgeId),
}

/// A register of the function, or one from [`Edits::add_register`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reg {
    /// One that the function mentions.
    Old(RegId),
    /// A new virtual register, by its position among the new ones.
    New(u32),
}

impl From<RegId> for Reg {
    fn from(register: RegId) -> Self {
        Self::Old(register)
    }
}

/// An instruction to be spelled in the function's dialect.
#[derive(Clone, Debug)]
pub enum NewInsn {
    /// A copy between two registers of one size.
    Copy {
        /// The register to write.
        to: Reg,
        /// The register to read.
        from: Reg,
    },
    /// A copy that reads as the operand `like` does: in its mode, of its sub-register, and by its
    /// opcode if that is a move's.
    CopyLike {
        /// The register to write.
        to: Reg,
        /// The register to read.
        from: Reg,
        /// An operand that is read.
        like: OperandId,
    },
    /// No code, after which a register may hold anything.
    Undefine(Reg),
    /// Another instruction like an existing one, with some of its operands replaced.
    Like(InsnId, Vec<(OperandId, Reg)>),
    /// A line of MIR, or an RTL pattern or insn.
    Text(String),
}

#[derive(Clone, Debug)]
enum Inserted {
    New(NewInsn),
    Moved(InsnId),
}

impl Edits {
    /// No changes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether applying these would change nothing.
    pub fn is_empty(&self) -> bool {
        self.insertions.is_empty()
            && self.deletions.is_empty()
            && self.operands.is_empty()
            && self.splits.is_empty()
    }

    /// Adds an instruction.
    pub fn insert(&mut self, at: At, insn: NewInsn) {
        self.insertions.push((at, Inserted::New(insn)));
    }

    /// Removes an instruction.
    pub fn delete(&mut self, insn: InsnId) {
        self.deletions.push(insn);
    }

    /// Puts a new instruction in the place of an old one.
    pub fn replace(&mut self, old: InsnId, new: NewInsn) {
        self.insert(At::Before(old), new);
        self.delete(old);
    }

    /// Moves an instruction. It keeps its identity, and so all that the compiler knows about it.
    pub fn move_to(&mut self, insn: InsnId, at: At) {
        self.insertions.push((at, Inserted::Moved(insn)));
        self.delete(insn);
    }

    /// Makes an operand name another register.
    pub fn replace_register(&mut self, operand: OperandId, register: impl Into<Reg>) {
        self.operands.push((operand, register.into()));
    }

    /// Adds a virtual register with the mode, class or type of `like`.
    pub fn add_register(&mut self, like: RegId) -> Reg {
        self.registers.push(like);
        Reg::New(self.registers.len() as u32 - 1)
    }

    /// Declares that a register may now have several definitions.
    pub fn leave_ssa(&mut self) {
        self.leaves_ssa = true;
    }

    /// Puts a new block on an [editable](crate::model::Edge::is_editable) edge.
    pub fn split_edge(&mut self, edge: EdgeId) {
        self.splits.push(edge);
    }
}
