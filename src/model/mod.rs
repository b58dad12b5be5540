//! One model of a function for both dialects: blocks, edges, instructions and their effects.
//!
//! A [`Function`] never changes. Entities are typed indexes, numbered in the order of the text, and
//! analyses keep their results in side tables.

mod block;
mod builder;
mod facts;
mod function;
mod id;
mod insn;
pub(crate) mod meaning;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use block::{Block, Edge, EdgeKind};
pub(crate) use builder::Builder;
pub use facts::{Capture, Facts, Point, RegisterSet, Side};
pub use function::Function;
pub use id::{BlockId, EdgeId, Ids, InsnId, OperandId, RegId, Unit};
pub(crate) use insn::Move;
pub use insn::{Access, Effects, Insn, Operand, Register};

/// The compiler whose syntax a dump is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    /// GCC's register transfer language.
    Rtl,
    /// LLVM's machine IR.
    Mir,
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Rtl => "RTL",
            Self::Mir => "MIR",
        })
    }
}

/// How a function names its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    /// Each virtual register has one definition.
    Ssa,
    /// Virtual registers may have several definitions.
    Virtual,
    /// Only hard registers remain.
    Allocated,
    /// Allocated, and x87 registers are positions on a stack.
    Stack,
}

impl Form {
    /// Every form, for a pass that takes them all.
    pub const ALL: &[Form] = &[Self::Ssa, Self::Virtual, Self::Allocated, Self::Stack];

    /// Whether the register allocator has run.
    pub fn is_allocated(self) -> bool {
        matches!(self, Self::Allocated | Self::Stack)
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Ssa => "SSA",
            Self::Virtual => "virtual",
            Self::Allocated => "allocated",
            Self::Stack => "x87 stack",
        })
    }
}

/// One function's part of a file.
#[derive(Clone, Debug)]
pub(crate) struct Section {
    /// The function's symbol.
    pub name: String,
    pub range: std::ops::Range<usize>,
    /// In a log, where in the pipeline it was printed, and the later places where it still held.
    pub points: Vec<Point>,
}

impl Section {
    pub(crate) fn new(name: String, range: std::ops::Range<usize>) -> Self {
        Self { name, range, points: Vec::new() }
    }
}
