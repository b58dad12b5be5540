//! LLVM's MIR: split, parse and lower; spell and repair.

mod body;
mod canonical;
pub(crate) mod document;
mod effects;
mod flow;
pub(crate) mod log;
mod lower;
pub(crate) mod operand;
mod repair;
mod spell;
pub(crate) mod split;
mod verify;
pub(crate) mod yaml;

pub(crate) use body::is_plain_name;
pub(crate) use canonical::canonical;
pub(crate) use lower::{read, read_logged};
pub(crate) use repair::repair;
pub(crate) use spell::Speller;
pub(crate) use verify::{claims_ssa, verify};
