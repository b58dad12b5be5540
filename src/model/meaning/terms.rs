//! Values as expressions over strings of bits.
//!
//! A term has no width. Whoever uses it takes a [`Slice`], so what an instruction leaves above its
//! result is part of that result.

use std::ops::Index;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Cell;
use crate::model::OperandId;

/// More bits than any register has.
pub(crate) const WHOLE: u32 = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct TermId(pub u32);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Term {
    /// What a cell holds before the instruction.
    Read(Cell, Option<OperandId>),
    /// Any value will do.
    Undefined,
    /// An [`Effect`](super::Effect)'s token.
    Token,
    /// A constant plus multiples of the inputs, which wraps at 64 `bits` or fewer.
    Sum { bits: u32, constant: u64, inputs: Inputs },
    /// Any other function. Two with one name and equal inputs are equal.
    Apply { name: Name, inputs: Inputs, nature: Nature },
    /// `base`, with `part` in the place of its bits from `at` on.
    Splice { base: TermId, at: u32, part: Slice },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Nature {
    Operation,
    /// An operation whose first two inputs can change places.
    Commutative,
    /// What a call or the unwinder leaves in a register.
    Garbage,
    /// What may or may not be left there, for all that the text shows.
    Doubt,
}

/// Some bits of a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Slice {
    pub term: TermId,
    pub offset: u32,
    pub bits: u32,
}

impl Slice {
    pub(crate) fn whole(term: TermId) -> Self {
        Self::low(term, WHOLE)
    }

    pub(crate) fn low(term: TermId, bits: u32) -> Self {
        Self { term, offset: 0, bits }
    }

    pub(crate) fn part(self, offset: u32, bits: u32) -> Self {
        Self { offset: self.offset + offset, bits, ..self }
    }

    pub(crate) fn at_most(self, bits: u32) -> Self {
        self.part(0, self.bits.min(bits))
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Input {
    pub value: Slice,
    /// In a sum, what it is multiplied by.
    pub factor: u64,
}

/// A run of inputs in [`Terms`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Inputs(u32, u32);

/// A hash of all that identifies an operation or a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Name(u64);

impl Name {
    #[inline]
    pub(crate) fn of(text: &[u8]) -> Self {
        Self(xxh3_64(text))
    }

    #[inline]
    pub(crate) fn with(self, text: &[u8]) -> Self {
        Self(xxh3_64_with_seed(text, self.0))
    }

    #[inline]
    pub(crate) fn and(self, number: impl Into<u64>) -> Self {
        self.with(&number.into().to_le_bytes())
    }
}

impl From<Name> for u64 {
    fn from(name: Name) -> Self {
        name.0
    }
}

/// An arena of terms.
#[derive(Debug)]
pub(crate) struct Terms {
    terms: Vec<Term>,
    inputs: Vec<Input>,
}

impl Index<TermId> for Terms {
    type Output = Term;

    fn index(&self, id: TermId) -> &Term {
        &self.terms[id.0 as usize]
    }
}

impl Index<Inputs> for Terms {
    type Output = [Input];

    fn index(&self, Inputs(start, end): Inputs) -> &[Input] {
        &self.inputs[start as usize..end as usize]
    }
}

impl Terms {
    pub(crate) const UNDEFINED: TermId = TermId(0);
    pub(crate) const ZERO: TermId = TermId(1);

    pub(crate) fn with_capacity(terms: usize) -> Self {
        let mut new = Self { terms: Vec::with_capacity(terms), inputs: Vec::with_capacity(terms) };
        new.terms
            .extend([Term::Undefined, Term::Sum { bits: 64, constant: 0, inputs: Inputs(0, 0) }]);
        new
    }

    pub(crate) fn all(&self) -> &[Term] {
        &self.terms
    }

    #[inline]
    pub(crate) fn add(&mut self, term: Term) -> TermId {
        self.terms.push(term);
        TermId(self.terms.len() as u32 - 1)
    }

    #[inline]
    pub(crate) fn read(&mut self, cell: Cell, operand: Option<OperandId>) -> TermId {
        self.add(Term::Read(cell, operand))
    }

    #[inline]
    pub(crate) fn inputs(&mut self, values: impl IntoIterator<Item = Slice>) -> Inputs {
        self.multiples(values.into_iter().map(|value| (value, 1)))
    }

    #[inline]
    fn multiples(&mut self, values: impl IntoIterator<Item = (Slice, u64)>) -> Inputs {
        let start = self.inputs.len() as u32;
        self.inputs.extend(values.into_iter().map(|(value, factor)| Input { value, factor }));
        Inputs(start, self.inputs.len() as u32)
    }

    #[inline]
    pub(crate) fn apply(&mut self, name: Name, inputs: Inputs, nature: Nature) -> TermId {
        self.add(Term::Apply { name, inputs, nature })
    }

    pub(crate) fn operation(&mut self, name: Name, values: &[Slice]) -> TermId {
        let inputs = self.inputs(values.iter().copied());
        self.apply(name, inputs, Nature::Operation)
    }

    pub(crate) fn constant(&mut self, bits: u32, constant: u64) -> Slice {
        Slice::low(self.add(Term::Sum { bits, constant, inputs: Inputs(0, 0) }), bits)
    }

    /// The value of a slice that is the low end of a constant.
    pub(crate) fn as_constant(&self, value: Slice) -> Option<u64> {
        match self[value.term] {
            Term::Sum { constant, inputs, .. } if self[inputs].is_empty() && value.offset == 0 => {
                Some(constant)
            }
            _ => None,
        }
    }

    pub(crate) fn sum(&mut self, bits: u32, mut constant: u64, addends: &[(Slice, u64)]) -> Slice {
        let start = self.inputs.len() as u32;
        for &(value, factor) in addends {
            match self.as_constant(value) {
                Some(known) => constant = constant.wrapping_add(known.wrapping_mul(factor)),
                None => _ = self.multiples([(value, factor)]),
            }
        }
        let inputs = Inputs(start, self.inputs.len() as u32);
        Slice::low(self.add(Term::Sum { bits, constant, inputs }), bits)
    }

    #[inline]
    pub(crate) fn splice(&mut self, base: TermId, at: u32, part: Slice) -> TermId {
        self.add(Term::Splice { base, at, part })
    }

    /// A value at the low end of a term whose other bits are undefined.
    pub(crate) fn alone(&mut self, value: Slice) -> TermId {
        self.splice(Self::UNDEFINED, 0, value)
    }

    /// The same in a hard register, where a move may clear, copy or keep the other bits.
    pub(crate) fn moved(&mut self, value: Slice, source: Slice) -> TermId {
        let inputs = self.inputs([source]);
        let rest = self.apply(Name::of(b"rest"), inputs, Nature::Doubt);
        self.splice(rest, 0, value)
    }

    /// The value of a register that takes several cells, each an equal share of its bits.
    pub(crate) fn read_cells(
        &mut self,
        cells: impl ExactSizeIterator<Item = Cell>,
        bits: u32,
        operand: Option<OperandId>,
    ) -> TermId {
        let share = bits / cells.len().max(1) as u32;
        (0..).zip(cells).fold(Self::UNDEFINED, |base, (position, cell)| {
            let part = Slice::low(self.read(cell, operand), share);
            if share == bits { part.term } else { self.splice(base, position * share, part) }
        })
    }

    /// The writes that put a value in such a register.
    pub(crate) fn write_cells(
        &mut self,
        cells: impl ExactSizeIterator<Item = Cell>,
        value: Slice,
        writes: &mut Vec<(Cell, TermId)>,
    ) {
        let share = value.bits / cells.len().max(1) as u32;
        writes.extend((0..).zip(cells).map(|(position, cell)| match share == value.bits {
            true => (cell, value.term),
            false => (cell, self.alone(value.part(position * share, share))),
        }));
    }
}
