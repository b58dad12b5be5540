//! Checks of a function that share no logic with the passes.

mod ssa;
mod verify;

pub use verify::verify;
