//! The names whose spelling means nothing: all that matters is where else each one stands.

use rustc_hash::FxHashMap;

use crate::model::{BlockId, Function};
use crate::syntax::Space;

/// A set of names that can be exchanged for each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::diff) enum Family {
    /// One that the syntax tree knows.
    Numbered(Space),
    /// Symbols with a number of the compiler's. Only those with one [`stem`] can be exchanged.
    Symbol,
    /// Symbols of the compiler's or the unit's own, whose contents the dump holds.
    Datum,
    /// What a memory access is said to be an access to.
    Object,
    /// LLVM's metadata.
    Metadata,
    /// GCC's spill slots, by their offsets in the frame.
    Spill,
    /// GCC's ranges of calls that share a landing pad.
    Region,
}

impl Family {
    pub(in crate::diff) const BLOCK: Self = Self::Numbered(Space::Block);

    /// A number of its own, for hashes.
    pub(super) fn code(self) -> u8 {
        match self {
            Self::Numbered(space) => space as u8,
            Self::Symbol => 32,
            Self::Datum => 33,
            Self::Object => 34,
            Self::Metadata => 35,
            Self::Spill => 36,
            Self::Region => 37,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::diff) struct Name<'f> {
    pub family: Family,
    pub spelling: Spelling<'f>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::diff) enum Spelling<'f> {
    Number(u32),
    Text(&'f [u8]),
    /// The position of a block that has no number.
    Position(u32),
}

impl<'f> Name<'f> {
    pub(super) fn text(family: Family, text: &'f [u8]) -> Self {
        Self { family, spelling: Spelling::Text(text) }
    }

    pub(super) fn number(family: Family, number: u32) -> Self {
        Self { family, spelling: Spelling::Number(number) }
    }

    pub(super) fn block(function: &Function, block: BlockId) -> Self {
        let position = Spelling::Position(block.index() as u32);
        Self {
            family: Family::BLOCK,
            spelling: function[block].number.map_or(position, Spelling::Number),
        }
    }

    /// The text of a symbol.
    pub(in crate::diff) fn symbol(self) -> &'f [u8] {
        match self.spelling {
            Spelling::Text(text) => text,
            _ => &[],
        }
    }

    pub(in crate::diff) fn write(self, out: &mut Vec<u8>) {
        match self.spelling {
            // A star says that a symbol is not to get the target's prefix.
            Spelling::Text([b'*', text @ ..]) if self.family != Family::Object => out.extend(text),
            Spelling::Text(text) => out.extend(text),
            Spelling::Number(number) => out.extend(itoa::Buffer::new().format(number).bytes()),
            Spelling::Position(position) => out.extend(format!("at{position}").bytes()),
        }
    }
}

/// A function's names, each with a small number of its own. Its blocks come first, in order.
pub(in crate::diff) struct Names<'f> {
    all: Vec<Name<'f>>,
    ids: FxHashMap<Name<'f>, u32>,
}

impl<'f> Names<'f> {
    pub(super) fn new(function: &Function) -> Self {
        let expected = function.blocks().len() + function.registers().len() * 3 / 2;
        let ids = FxHashMap::with_capacity_and_hasher(expected, Default::default());
        let mut names = Self { all: Vec::with_capacity(expected), ids };
        function.blocks().for_each(|block| _ = names.add(Name::block(function, block)));
        names
    }

    #[inline]
    pub(super) fn add(&mut self, name: Name<'f>) -> u32 {
        *self.ids.entry(name).or_insert_with(|| {
            self.all.push(name);
            self.all.len() as u32 - 1
        })
    }

    pub(in crate::diff) fn find(&self, name: Name<'f>) -> Option<u32> {
        self.ids.get(&name).copied()
    }

    pub(in crate::diff) fn get(&self, id: u32) -> Name<'f> {
        self.all[id as usize]
    }

    pub(in crate::diff) fn len(&self) -> usize {
        self.all.len()
    }

    pub(in crate::diff) fn of(&self, family: Family) -> impl Iterator<Item = u32> {
        (0..self.all.len() as u32).filter(move |&id| self.get(id).family == family)
    }
}

/// The pieces of a symbol that are not a compiler's numbers: `f` and `part` of `f.part.0`, and
/// `LC` of `*.LC3`.
pub(in crate::diff) fn stem(symbol: &[u8]) -> impl Iterator<Item = &[u8]> {
    let digits = symbol.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let is_label =
        matches!(symbol, [b'*', b'.' | b'$', b'L', ..] | [b'*', b'L', b'C', ..] | [b'.', b'L', ..]);
    let numberless = if is_label { &symbol[..symbol.len() - digits] } else { symbol };
    // Rust names its constants by a digest of the unit.
    let is_digest = |piece: &[u8]| piece.len() == 32 && piece.iter().all(u8::is_ascii_hexdigit);
    let is_number = move |piece: &[u8]| piece.iter().all(u8::is_ascii_digit) || is_digest(piece);
    numberless.split(|&byte| byte == b'.').filter(move |piece| !is_number(piece))
}

/// Whether a symbol has a number that [`stem`] leaves out. A version's is not the compiler's.
pub(super) fn is_numbered(symbol: &[u8]) -> bool {
    let digits = |text: &[u8]| text.iter().filter(|byte| byte.is_ascii_digit()).count();
    stem(symbol).map(digits).sum::<usize>() < digits(symbol) && !symbol.contains(&b'@')
}
