//! What an instruction does, in terms that do not depend on the dialect.
//!
//! The machine's state is a set of [`Cell`]s. An instruction assigns [`Term`]s to some of them, all
//! at once. If the world outside can tell that it ran, it also has an [`Effect`].

mod terms;

use super::{BlockId, EdgeId, InsnId, Unit};
pub(crate) use terms::{Inputs, Name, Nature, Slice, Term, TermId, Terms, WHOLE};

/// A virtual register, a spill slot, memory, or a hard register that is no part of a larger one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Cell(pub u32);

impl Cell {
    /// The last of the units that are kept for hard registers. No target has so many.
    pub(crate) const MEMORY: Self = Self(super::Builder::HARD_UNITS - 1);

    /// Whether the cell is the same one in every function.
    pub(crate) fn is_hard(self) -> bool {
        self <= Self::MEMORY
    }
}

impl From<Unit> for Cell {
    fn from(unit: Unit) -> Self {
        Self(unit.index() as u32)
    }
}

/// What one instruction does.
#[derive(Debug, Default)]
pub(crate) struct Meaning {
    /// Of two for one cell, the later counts.
    pub writes: Vec<(Cell, TermId)>,
    pub effect: Option<Effect>,
    /// What it computes that may trap, although it has no effect and can go if it is not needed.
    pub risks: Vec<Slice>,
    /// Where control may go, unless that is only to the next instruction.
    pub ways: Vec<Way>,
}

impl Meaning {
    pub(crate) fn clear(&mut self) {
        self.writes.clear();
        self.effect = None;
        self.risks.clear();
        self.ways.clear();
    }

    /// Makes this what happens when a block runs out of instructions: it falls into one of `ways`,
    /// out of the function, or nowhere.
    pub(crate) fn run_out(&mut self, terms: &mut Terms) {
        let kind = match self.ways[..] {
            [Way { to: Goal::Edge(_), .. }] => return,
            [Way { to: Goal::Caller, .. }] => EffectKind::Return,
            [] => EffectKind::DeadEnd,
            _ => EffectKind::Branch,
        };
        let (name, inputs) = (Name::of(b"end"), terms.inputs([]));
        self.effect = Some(Effect { kind, name, inputs, token: terms.add(Term::Token) });
    }

    /// Lets a call change a cell, above its lowest `kept` bits. It may not, so what is left there
    /// depends on what was.
    pub(crate) fn clobber(&mut self, cell: Cell, kept: u32, nature: Nature, terms: &mut Terms) {
        let Some(Effect { token, .. }) = self.effect else { return };
        let was = terms.read(cell, None);
        let inputs = terms.inputs([token, was].map(Slice::whole));
        let left = terms.apply(Name::of(b"left").and(cell.0), inputs, nature);
        let value = if kept == 0 { left } else { terms.splice(left, 0, Slice::low(was, kept)) };
        self.writes.push((cell, value));
    }

    /// Has the unwinder set these cells. Memory stands for the effect that threw.
    pub(crate) fn unwind(&mut self, cells: impl Iterator<Item = Cell>, terms: &mut Terms) {
        let thrower = Slice::whole(terms.read(Cell::MEMORY, None));
        let inputs = terms.inputs([thrower]);
        let name = |cell: Cell| Name::of(b"unwound").and(cell.0);
        self.writes
            .extend(cells.map(|cell| (cell, terms.apply(name(cell), inputs, Nature::Garbage))));
    }
}

/// Something that must happen in its turn. Two with one name and equal inputs do the same.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Effect {
    pub kind: EffectKind,
    pub name: Name,
    pub inputs: Inputs,
    /// Stands for this occurrence. Its results, and memory after it, are made from this.
    pub token: TermId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EffectKind {
    Branch,
    Return,
    Call,
    Store,
    Other,
    /// The compiler knows that control does not come here.
    DeadEnd,
}

impl EffectKind {
    pub(crate) fn of(effects: super::Effects) -> Self {
        use super::Effects as E;
        match () {
            () if effects.intersects(E::CALL | E::ASM) => Self::Call,
            () if effects.contains(E::RETURN | E::BARRIER) => Self::Return,
            () if effects.contains(E::TERMINATOR) => Self::Branch,
            () if effects.contains(E::STORE) => Self::Store,
            () => Self::Other,
        }
    }
}

/// One way for control to go. Two effects that do the same take ways with the same sign.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Way {
    pub sign: Sign,
    pub to: Goal,
}

impl Way {
    pub(crate) fn nth(position: usize, to: Goal) -> Self {
        Self { sign: Sign::Position(position as u32), to }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sign {
    /// Which of the instruction's outcomes it is.
    Position(u32),
    /// What the program knows the destination by, such as a case or a label's address.
    Named(Name),
    /// The text does not show what selects it, so it goes by the destination's number.
    Hidden,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Goal {
    Next,
    Edge(EdgeId),
    Caller,
    /// To just after a call that returns a second time.
    Again(InsnId),
}

/// The cells that code outside a function reads although no operand says so, each with its bits.
#[derive(Debug, Default)]
pub(crate) struct Boundary {
    /// What callees and the caller may read at any time, such as the stack pointer.
    pub shared: Vec<(Cell, u32)>,
    /// Whether those are only the ones that may be so.
    pub is_guess: bool,
    /// What the caller expects back unchanged.
    pub owed: Vec<(Cell, u32)>,
    pub results: Vec<(Cell, u32)>,
}

/// How a dialect gives meanings. Each method adds to a cleared [`Meaning`].
pub(crate) trait Interpreter {
    /// One more than the highest cell.
    fn cell_count(&self) -> usize;

    fn boundary(&self) -> Boundary;

    fn insn(&mut self, insn: InsnId, terms: &mut Terms, meaning: &mut Meaning);

    /// What taking an edge does: phis, and what the unwinder sets.
    fn edge(&mut self, edge: EdgeId, terms: &mut Terms, meaning: &mut Meaning);

    /// The ways on from the end of a block's instructions.
    fn ways_on(&self, block: BlockId, ways: &mut Vec<Way>);
}
