//! The kinds of difference that are not about the code.

use std::fmt;
use std::str::FromStr;

use bitflags::bitflags;

use crate::source::Error;

bitflags! {
    /// Kinds of text that a comparison passes over unless it is told to show them.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Hidden: u8 {
        /// The numbers of registers, blocks, insns, slots, constants and symbols.
        const NUMBERING = 1;
        /// Addresses in the compiler's own memory.
        const POINTERS = 1 << 1;
        /// Positions in the source program.
        const LOCATIONS = 1 << 2;
        /// Names of the source program's variables and blocks.
        const NAMES = 1 << 3;
        /// Debug instructions and notes.
        const DEBUG = 1 << 4;
        /// What the compiler can work out again, such as kill flags, dead notes and live-ins.
        const DERIVED = 1 << 5;
        /// What a pass logs, comments, and the remains of deleted insns.
        const LOGS = 1 << 6;
        /// The IR that a MIR file holds, apart from its data.
        const IR = 1 << 7;
    }
}

/// Lists the kinds, as in `numbering, debug`.
impl fmt::Display for Hidden {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.iter_names().map(|(name, _)| name.to_lowercase()).collect();
        f.write_str(&names.join(", "))
    }
}

/// Reads one kind.
impl FromStr for Hidden {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::from_name(&name.to_uppercase())
            .ok_or_else(|| Error::new(format!("the kinds are {}", Self::all())))
    }
}
