//! Instructions, their effects, and the registers that they mention.

use std::ops::Range;

use bitflags::bitflags;

use super::meaning::Name;
use super::{BlockId, Ids, InsnId, OperandId, RegId};
use crate::syntax::NodeId;

/// An instruction. RTL's notes, labels and barriers are not instructions.
#[derive(Clone, Debug)]
pub struct Insn {
    /// Its syntax.
    pub node: NodeId,
    /// The block that it is in.
    pub block: BlockId,
    /// What it does besides reading and writing its operands.
    pub effects: Effects,
    pub(super) operands: Range<u32>,
}

impl Insn {
    /// Every register that the instruction reads or writes, those in addresses too.
    pub fn operands(&self) -> Ids<OperandId> {
        Ids::new(&self.operands)
    }

    /// Whether the instruction has any of these effects.
    pub fn is(&self, effects: Effects) -> bool {
        self.effects.intersects(effects)
    }
}

bitflags! {
    /// What an instruction is and does.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Effects: u32 {
        /// It may read memory.
        const LOAD = 1;
        /// It may write memory.
        const STORE = 1 << 1;
        /// It calls a function, which may write [`Function::clobbers`](super::Function::clobbers).
        const CALL = 1 << 2;
        /// It does something that its operands do not show, so it may not be moved or deleted.
        const VOLATILE = 1 << 3;
        /// It may raise a floating-point exception or trap.
        const MAY_TRAP = 1 << 4;
        /// It is one of the instructions that end a block.
        const TERMINATOR = 1 << 5;
        /// Control never reaches the next instruction.
        const BARRIER = 1 << 6;
        /// It may leave the function.
        const RETURN = 1 << 7;
        /// It jumps to an address in a register or in memory.
        const INDIRECT = 1 << 8;
        /// It copies one register to another.
        const COPY = 1 << 9;
        /// It is a phi.
        const PHI = 1 << 10;
        /// It stores to a slot that the register allocator made.
        const SPILL = 1 << 11;
        /// It loads from a slot that the register allocator made.
        const RELOAD = 1 << 12;
        /// It is inline assembly.
        const ASM = 1 << 13;
        /// It only informs the debugger, and keeps nothing alive.
        const DEBUG = 1 << 14;
        /// It is a label or an unwinding directive, and takes no space.
        const MARKER = 1 << 15;
        /// It is in a bundle with the instruction before it.
        const BUNDLED = 1 << 16;
        /// No table has its opcode. It is also marked as a volatile load and store.
        const UNKNOWN = 1 << 17;
        /// Some of its syntax could not be read. It is also marked as a volatile load and store.
        const OPAQUE = 1 << 18;
    }
}

impl Effects {
    /// What must be assumed of an instruction that is not understood.
    pub(crate) const ANYTHING: Self = Self::LOAD.union(Self::STORE).union(Self::VOLATILE);
}

/// One mention of a register in an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    /// The register.
    pub register: RegId,
    /// What the instruction does with it.
    pub access: Access,
    /// Its syntax.
    pub node: NodeId,
    /// For a phi's input, the predecessor that it comes from.
    pub incoming: Option<BlockId>,
}

impl Operand {
    /// Whether the register's value before the instruction matters to the program.
    pub fn reads(&self) -> bool {
        self.access.intersects(Access::USE | Access::PARTIAL)
            && !self.access.intersects(Access::UNDEFINED | Access::DEBUG | Access::INTERNAL)
    }

    /// Whether the instruction may change the register.
    pub fn writes(&self) -> bool {
        self.access.contains(Access::DEF)
    }

    /// Whether nothing of the register's old value survives the instruction.
    pub fn overwrites(&self) -> bool {
        self.writes() && !self.access.contains(Access::CONDITIONAL) && !self.reads()
    }
}

bitflags! {
    /// What an instruction does with a register.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Access: u16 {
        /// It reads it.
        const USE = 1;
        /// It writes it.
        const DEF = 1 << 1;
        /// It writes a part, and keeps the rest.
        const PARTIAL = 1 << 2;
        /// The write may not happen.
        const CONDITIONAL = 1 << 3;
        /// What it writes is of no use.
        const CLOBBER = 1 << 4;
        /// It may write before it has read all its inputs.
        const EARLY = 1 << 5;
        /// The opcode or the calling convention fixes the register.
        const IMPLICIT = 1 << 6;
        /// It must be the same register as another operand.
        const TIED = 1 << 7;
        /// The value read does not matter.
        const UNDEFINED = 1 << 8;
        /// The value read was written earlier in the same bundle.
        const INTERNAL = 1 << 9;
        /// Only the debugger reads it.
        const DEBUG = 1 << 10;
    }
}

/// An instruction that copies one whole hard register to another, and does nothing else.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Move {
    pub insn: InsnId,
    pub to: OperandId,
    pub from: OperandId,
    /// Among moves of one kind, any register can take the place of any other.
    pub kind: Name,
}

impl Move {
    /// `spelling` is the opcode or the mode.
    pub(crate) fn kind(bank: usize, spelling: &[u8]) -> Name {
        Name::of(spelling).and(bank as u64)
    }
}

/// A register that a function mentions.
#[derive(Clone, Debug)]
pub struct Register {
    /// Whether it is a pseudo or a virtual register, and not one of the machine's.
    pub is_virtual: bool,
    /// The syntax of its first mention.
    pub(crate) node: NodeId,
    pub(super) units: Range<u32>,
}
