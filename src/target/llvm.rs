//! A target as LLVM names it. `cargo xtask tables` generates the text that is indexed here.

use std::sync::OnceLock;

use bitflags::bitflags;
use memchr::{memchr, memchr_iter, memmem};
use rustc_hash::FxHashMap;

use super::layout::{Anatomy, Sizes};
use super::senses::Senses;

/// The newest version that the tables are made from.
pub(crate) const NEWEST_LLVM: &str = "22";

/// What MIR for one target needs that its text lacks.
#[derive(Debug)]
pub(crate) struct Llvm {
    pub tables: &'static Tables,
    pub anatomy: &'static Anatomy,
    pub senses: &'static Senses,
    /// The unconditional branch.
    pub jump: &'static str,
    /// The register mask of the default calling convention.
    pub convention: &'static str,
    /// Where the unwinder leaves its data for a landing pad.
    pub exception: [&'static str; 2],
    /// If other instructions can also take a stack slot as an operand, how the opcodes start that
    /// only load or store a register. Such a store has the register last, and not first.
    pub plain_moves: &'static [&'static str],
}

/// Rows of generated text by name. A section is indexed when it is first needed.
#[derive(Debug)]
pub(crate) struct Tables {
    pub(super) text: &'static str,
    registers: Section,
    masks: Section,
    classes: Section,
    opcodes: Section,
    pub(super) sizes: OnceLock<Sizes>,
}

type Section = OnceLock<FxHashMap<&'static [u8], &'static str>>;

impl Tables {
    pub(super) const fn new(text: &'static str) -> Self {
        Self {
            text,
            registers: OnceLock::new(),
            masks: OnceLock::new(),
            classes: OnceLock::new(),
            opcodes: OnceLock::new(),
            sizes: OnceLock::new(),
        }
    }

    fn section<'s>(
        &self,
        section: &'s Section,
        title: &str,
    ) -> &'s FxHashMap<&'static [u8], &'static str> {
        section.get_or_init(|| {
            // This runs at every start, on tens of thousands of rows.
            let start = memmem::find(self.text.as_bytes(), title.as_bytes());
            let rows = &self.text[start.map_or(self.text.len(), |start| start + title.len())..];
            let rows = &rows[..memmem::find(rows.as_bytes(), b"\n[").unwrap_or(rows.len())];
            let mut index = FxHashMap::default();
            index.reserve(memchr_iter(b'\n', rows.as_bytes()).count());
            let mut start = 0;
            for end in memchr_iter(b'\n', rows.as_bytes()) {
                let row = &rows[std::mem::replace(&mut start, end + 1)..end];
                let (name, rest) = row.split_at(memchr(b' ', row.as_bytes()).unwrap_or(row.len()));
                index.insert(name.as_bytes(), rest.get(1..).unwrap_or_default());
            }
            index
        })
    }

    /// The units of a register, which it shares with those that overlap it.
    pub(crate) fn units(&self, register: &[u8]) -> Option<impl Iterator<Item = u32> + use<>> {
        let row: &'static str = self.section(&self.registers, "[registers]\n").get(register)?;
        Some(row.split(' ').filter_map(|unit| unit.parse().ok()))
    }

    /// Each class's name, its bits, and its members with blanks between them.
    pub(super) fn classes(&self) -> impl Iterator<Item = (&'static [u8], u32, &'static str)> {
        self.section(&self.classes, "[classes]\n").iter().filter_map(|(&class, row)| {
            let (bits, members) = row.split_once(' ')?;
            Some((class, bits.parse().ok()?, members))
        })
    }

    /// The registers that a call with this register mask keeps.
    pub(super) fn preserved(&self, mask: &[u8]) -> impl Iterator<Item = &'static str> + use<> {
        self.section(&self.masks, "[masks]\n").get(mask).copied().unwrap_or("").split(' ')
    }

    pub(crate) fn preserved_units(&self, mask: &[u8]) -> Vec<u32> {
        self.preserved(mask).filter_map(|name| self.units(name.as_bytes())).flatten().collect()
    }

    /// The units that a call with this register mask may change, in order.
    pub(crate) fn clobbered_units(&self, mask: &[u8]) -> Vec<u32> {
        let all = self.section(&self.registers, "[registers]\n").keys();
        let kept = self.preserved_units(mask);
        let mut units: Vec<_> = all.filter_map(|name| self.units(name)).flatten().collect();
        units.retain(|unit| !kept.contains(unit));
        units.sort_unstable();
        units.dedup();
        units
    }

    pub(crate) fn opcode(&self, name: &[u8]) -> Option<Opcode> {
        let row = self.section(&self.opcodes, "[opcodes]\n").get(name)?;
        let (letters, ties) = row.split_once(' ').unwrap_or((row, ""));
        Some(Opcode { traits: letters.bytes().map(Traits::from_letter).collect(), ties })
    }
}

/// One row of the instruction table.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Opcode {
    pub traits: Traits,
    ties: &'static str,
}

impl Opcode {
    /// Pairs of operand positions, a use and a definition, that must be one register.
    pub(crate) fn ties(self) -> impl Iterator<Item = (usize, usize)> {
        self.ties.split(' ').filter_map(|tie| {
            let (used, defined) = tie.split_once('=')?;
            Some((used.parse().ok()?, defined.parse().ok()?))
        })
    }
}

bitflags! {
    /// The properties of an opcode.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Traits: u16 {
        const BRANCH = 1;
        const INDIRECT = 1 << 1;
        const TERMINATOR = 1 << 2;
        const BARRIER = 1 << 3;
        const RETURN = 1 << 4;
        const CALL = 1 << 5;
        const LOAD = 1 << 6;
        const STORE = 1 << 7;
        const SIDE_EFFECTS = 1 << 8;
        const MOVE = 1 << 9;
        const FLOAT_EXCEPTION = 1 << 10;
    }
}

impl Traits {
    fn from_letter(letter: u8) -> Self {
        let bit = b"bitxrclsemf".iter().position(|&known| known == letter);
        bit.map_or(Self::empty(), |bit| Self::from_bits_retain(1 << bit))
    }
}
