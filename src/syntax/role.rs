//! What a node is, and how much it matters.

/// The shape of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// A MIR instruction, or anything in RTL's chain: an insn, a label, a note or a barrier.
    Insn,
    /// An RTL expression.
    Expr,
    /// An RTL vector, or a YAML sequence.
    Vector,
    /// An RTL list such as an insn's notes, or a YAML mapping.
    List,
    /// One element of an RTL list, or a YAML key with its value.
    Entry,
    /// An operand of a MIR instruction, or a YAML scalar.
    Operand,
    /// What the compiler knows of a memory access.
    Memory,
    /// The text that opens a block.
    BlockHeader,
    /// The text that lists a block's successors.
    Successors,
    /// The line that lists a MIR block's live-in registers.
    LiveIns,
    /// One predecessor or successor in such a list.
    Edge,
    /// An opcode, an RTL code with its flags and mode, or a YAML key.
    Head,
    /// The identity of an RTL insn.
    Uid,
    /// A mention of the previous or next insn or block.
    Link,
    /// The number of a block.
    Block,
    /// The UID of a label that an insn mentions.
    Label,
    /// The number of a register, or the name of a MIR virtual register.
    Register,
    /// The name of a hard register.
    HardRegister,
    /// A MIR sub-register index, with its dot.
    SubRegister,
    /// A MIR register class or bank, with its colon.
    Class,
    /// A flag on a MIR instruction or operand.
    Flag,
    /// An integer.
    Integer,
    /// Quoted text, with its quotes.
    String,
    /// A position in the source program.
    Location,
    /// How often a label is used.
    UseCount,
    /// A bracket that is not next to what it closes.
    Bracket,
    /// Any other token or run of free text.
    Word,
    /// Syntax that is well bracketed but unknown.
    Opaque,
}

/// How much a node matters to what the function computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// Changing it changes the code.
    Significant,
    /// A name whose only meaning is which other names in its space it equals.
    Numbered(Space),
    /// A fact that the compiler can work out again, such as a kill flag.
    Derived,
    /// It has no bearing on the code.
    Noise(Noise),
}

impl Role {
    /// Whether the node is significant or numbered.
    pub fn matters(self) -> bool {
        matches!(self, Self::Significant | Self::Numbered(_))
    }
}

/// A family of numbers that can be renamed together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// Pseudos and virtual registers.
    Register,
    /// Basic blocks.
    Block,
    /// RTL labels.
    Label,
    /// RTL alias sets other than 0.
    AliasSet,
    /// MIR stack objects.
    Slot,
    /// MIR fixed stack objects.
    FixedSlot,
    /// MIR constant-pool entries.
    Constant,
    /// MIR jump tables.
    JumpTable,
}

impl Space {
    pub(super) const COUNT: usize = Self::JumpTable as usize + 1;
}

/// A kind of text that has no bearing on the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Noise {
    /// A number that the syntax requires and nothing refers to, such as an insn's UID.
    Serial,
    /// An address in the compiler's own memory.
    HostPointer,
    /// A position in the source program.
    Location,
    /// A name or an expression of the source program.
    SourceName,
    /// Debug information.
    Debug,
    /// A comment, or the remains of something deleted.
    Comment,
}
