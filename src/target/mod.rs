//! What dumps leave unsaid about a machine, as data. Adding a target is adding a row.
//!
//! Reading and printing need none of this. Passes do: without it they cannot tell which registers
//! overlap or which instructions branch.

mod gcc;
mod layout;
mod llvm;
mod senses;
mod table;

use std::fmt;
use std::str::FromStr;
use std::sync::{Mutex, PoisonError};

pub(crate) use gcc::{Gcc, mode_size};
pub(crate) use layout::Layout;
pub(crate) use llvm::{Llvm, NEWEST_LLVM, Opcode, Tables, Traits};
pub(crate) use senses::{Atom, Formula, Scale, Sense};

use crate::source::Error;

/// A machine that regraft has a description of.
#[derive(Debug)]
pub struct Target {
    /// The name that `--target` takes.
    pub name: &'static str,
    /// How the first field of a target triple spells it.
    architectures: &'static [&'static str],
    /// The size of a general register, in bytes.
    pub word: u32,
    pub(crate) gcc: Gcc,
    pub(crate) llvm: Llvm,
}

impl Target {
    /// Every described target.
    pub fn all() -> impl Iterator<Item = &'static Target> + Clone {
        table::TARGETS.iter()
    }

    /// The target that a triple such as `aarch64-linux-gnu`, or its first field alone, names.
    pub fn from_triple(triple: &str) -> Option<&'static Target> {
        let architecture = triple.split('-').next()?;
        Self::all().find(|target| {
            [triple, architecture].contains(&target.name)
                || target.architectures.contains(&architecture)
        })
    }

    /// The same machine, as a running LLVM describes it. Each description is kept for good.
    pub(crate) fn with_llvm_tables(&self, text: String) -> &'static Target {
        static MADE: Mutex<Vec<&Target>> = Mutex::new(Vec::new());
        let mut made = MADE.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = made.iter().find(|&&it| it == self && it.llvm.tables.text == text) {
            return known;
        }
        let llvm = Llvm { tables: Box::leak(Box::new(Tables::new(text.leak()))), ..self.llvm };
        let target = Box::leak(Box::new(Target { llvm, gcc: self.gcc.clone(), ..*self }));
        made.push(target);
        target
    }
}

impl PartialEq for Target {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl FromStr for &'static Target {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Target::from_triple(name).ok_or_else(|| {
            let known: Vec<_> = Target::all().map(|target| target.name).collect();
            Error::new(format!("the described targets are {}", known.join(", ")))
        })
    }
}
