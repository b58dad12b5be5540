//! LLVM's MIR: split, parse and lower; spell and repair.

mod body;
mod canonical;
pub(crate) mod document;
mod effects;
mod flow;
pub(crate) mod log;
mod lower;
mod meaning;
mod moves;
pub(crate) mod operand;
mod repair;
mod reserved;
mod spell;
pub(crate) mod split;
mod verify;
pub(crate) mod yaml;

pub(crate) use body::is_plain_name;
pub(crate) use canonical::canonical;
pub(crate) use lower::{read, read_logged};
pub(crate) use meaning::Interpreter;
pub(crate) use moves::{bits, plain_move};
pub(crate) use repair::repair;
pub(crate) use reserved::reserved;
pub(crate) use spell::Speller;
pub(crate) use verify::{claims_ssa, verify};
