//! The listings that LLVM logs under `-print-after`, `-print-before` and `-print-changed`.
//!
//! Their bodies are MIR with a few decorations, and the same parser reads them. The frame and the
//! tables come as lines of prose instead of YAML, and there is no IR module.

mod grammar;
mod split;

pub(super) use grammar::{after_slot_index, parse};
pub(crate) use split::{is_banner, sections, target};

/// Opens a listing. The function's name and properties follow.
pub(crate) const START: &str = "# Machine code for function ";
/// Closes a listing.
pub(crate) const END: &str = "# End machine code for function ";

/// The line that opens what a MIR file lists under `key`.
pub(super) fn title(key: &str) -> Option<&'static str> {
    Some(match key {
        "stack" => "Frame Objects",
        "jumpTable" => "Jump Tables",
        "constants" => "Constant Pool",
        _ => return None,
    })
}
