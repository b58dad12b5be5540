//! Facts about a function that take an algorithm to find. None of them asks which dialect it has.

mod dominators;
mod frequency;
mod graph;
mod liveness;
mod loops;
mod stats;

pub use dominators::Dominators;
pub use frequency::Frequencies;
pub use graph::Graph;
pub use liveness::{LiveSet, Liveness};
pub use loops::{Loop, LoopId, Loops};
pub use stats::Stats;
