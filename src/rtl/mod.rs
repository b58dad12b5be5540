//! GCC's RTL dumps: split, parse and lower; spell and repair.

mod bridge;
mod brief;
mod canonical;
pub(crate) mod chain;
mod code;
mod effects;
mod expr;
mod flow;
mod free_text;
mod guess;
mod item;
mod jump;
mod layout;
mod listing;
mod lower;
mod meaning;
mod moves;
mod repair;
mod spell;
pub(crate) mod split;
mod verify;

pub(crate) use brief::brief;
pub(crate) use canonical::canonical;
pub(crate) use code::{Code, Head};
pub(crate) use listing::{FALLS_THROUGH, start};
pub(crate) use lower::{Context, FACTS, read};
pub(crate) use meaning::{Interpreter, hidden_cases};
pub(crate) use moves::{bits, plain_move};
pub(crate) use repair::repair;
pub(crate) use spell::Speller;
pub(crate) use verify::{verify, verify_code};
