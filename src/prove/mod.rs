//! Checks of a function that share no logic with the passes.

mod equivalence;
mod ssa;
mod verify;

pub(crate) use equivalence::equivalent_if_well_formed;
pub use equivalence::{Finding, PROOF_CAP, Verdict, equivalent};
pub use verify::verify;
pub(crate) use verify::verify_code;
