//! What the lines of an outline read and write, in the terms of a [`Flow`].

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::flow::{Flow, ValueId, Variable, Write};
use crate::diff::outline::{Holder, Nature, Outline, Place};
use crate::model::{Access, BlockId, Builder, Effects, Function, Operand, Unit};

/// Where a new value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Origin {
    pub maker: Maker,
    /// Which of the instruction's results it is.
    pub result: u8,
    /// Which unit of the result it is.
    pub lane: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Maker {
    Line(u32),
    /// Any instruction with this key, wherever it stands.
    Constant(u64),
}

/// A place, as the variables that it is made of.
#[derive(Clone, Copy)]
pub(super) struct Use<'f> {
    units: &'f [Unit],
    slot: Option<Variable>,
    pub reads: bool,
    pub writes: bool,
    pub is_hard: bool,
    /// For a phi's input, the block at whose end it is read.
    incoming: Option<BlockId>,
}

impl<'f> Use<'f> {
    pub(super) fn of(outline: &Outline<'f>, line: u32, place: Place) -> Self {
        let function = outline.function;
        let none = Self {
            units: &[],
            slot: None,
            reads: false,
            writes: true,
            is_hard: false,
            incoming: None,
        };
        match (place.holder, outline.operand(line, place)) {
            (Holder::Slot { reads, writes }, _) => Self {
                slot: place.name.map(|name| function.unit_count() as Variable + name),
                reads,
                writes,
                ..none
            },
            (_, Some(operand)) => Self {
                units: function.units(operand.register),
                slot: None,
                reads: operand.reads() || operand.access.contains(Access::INTERNAL),
                writes: operand.writes(),
                is_hard: !function[operand.register].is_virtual,
                incoming: operand.incoming,
            },
            (_, None) => none,
        }
    }

    pub(super) fn all(outline: &Outline<'f>, line: u32) -> impl Iterator<Item = Self> + Clone {
        outline.places(line).iter().map(move |&place| Self::of(outline, line, place))
    }

    /// The value that a line reads in one of the place's variables.
    pub(super) fn value_read(
        self,
        outline: &Outline<'f>,
        line: u32,
        variable: Variable,
        flow: &mut Flow<'f, Origin>,
    ) -> ValueId {
        match (self.incoming, outline.insn(line)) {
            (None, Some(insn)) => flow.before(insn, variable),
            (from, _) => flow.at_end(from.unwrap_or(0.into()), variable),
        }
    }

    pub(super) fn variables(self) -> impl Iterator<Item = Variable> + Clone {
        self.units.iter().map(|unit| unit.index() as Variable).chain(self.slot)
    }
}

/// What a copy, a spill or a reload writes and reads.
pub(super) fn transfer<'f>(outline: &Outline<'f>, line: u32) -> Option<[Use<'f>; 2]> {
    let mut uses = Use::all(outline, line).filter(|_| outline.line(line).nature.is_move());
    Some([uses.clone().find(|used| used.writes)?, uses.find(|used| used.reads && !used.writes)?])
}

/// How the results of a line are to be taken.
#[derive(Clone, Copy)]
pub(super) enum Treatment {
    /// If it is a move, as the value that it reads.
    Transparent,
    Made(Maker),
}

pub(super) fn flow<'f>(
    outline: &Outline<'f>,
    treat: impl Fn(u32) -> Treatment,
) -> Flow<'f, Origin> {
    let function = outline.function;
    let mut writes = Vec::with_capacity(outline.body * 2);
    let mut clobbers = Clobbers::new(outline);
    for (line, insn) in
        (0..outline.body as u32).filter_map(|line| Some((line, outline.insn(line)?)))
    {
        let maker = match treat(line) {
            Treatment::Made(maker) => maker,
            Treatment::Transparent => {
                if let Some([to, from]) = transfer(outline, line) {
                    let last = from.variables().last().into_iter().cycle();
                    let sources = from.variables().chain(last).map(Write::Copy);
                    writes.extend(
                        to.variables()
                            .zip(sources)
                            .map(|(variable, write)| (variable, insn, write)),
                    );
                }
                Maker::Line(line)
            }
        };
        for (result, written) in
            (0..u8::MAX).zip(Use::all(outline, line).filter(|used| used.writes))
        {
            for (lane, variable) in (0..u8::MAX).zip(written.variables()) {
                let is_phi = function[insn].is(Effects::PHI);
                writes.push((
                    variable,
                    insn,
                    if is_phi { Write::Phi } else { Write::New(Origin { maker, result, lane }) },
                ));
            }
        }
        let garbage = Write::New(Origin { maker: Maker::Line(line), result: u8::MAX, lane: 0 });
        writes.extend(clobbers.of(outline, line).iter().map(|&variable| (variable, insn, garbage)));
    }
    Flow::new(function, writes)
}

/// The registers that calls destroy, among those that the function keeps values in. No convention
/// lists a control register or the program counter as preserved.
struct Clobbers<'f> {
    assigned: FxHashSet<Unit>,
    by_convention: FxHashMap<&'f [u8], Vec<Variable>>,
}

impl<'f> Clobbers<'f> {
    fn new(outline: &Outline<'f>) -> Self {
        let function = outline.function;
        let is_assigned = |operand: &&Operand| {
            operand.writes()
                && !operand.access.contains(Access::IMPLICIT)
                && !function[operand.register].is_virtual
        };
        let assigned = function.operands().map(|operand| &function[operand]).filter(is_assigned);
        let assigned =
            assigned.flat_map(|operand| function.units(operand.register)).copied().collect();
        Self { assigned, by_convention: FxHashMap::default() }
    }

    fn of(&mut self, outline: &Outline<'f>, line: u32) -> &[Variable] {
        let function = outline.function;
        let call = outline
            .insn(line)
            .filter(|&insn| function[insn].is(Effects::CALL) && !self.assigned.is_empty());
        let Some((call, convention)) =
            call.and_then(|call| Some((call, function.convention(call)?)))
        else {
            return &[];
        };
        self.by_convention.entry(convention).or_insert_with(|| {
            let clobbered = function.clobbers(call).into_iter().flatten();
            let destroyed = clobbered.filter(|unit| {
                self.assigned.contains(unit) && !function.is_partly_preserved(*unit)
            });
            destroyed.map(|unit| unit.index() as Variable).collect()
        })
    }
}

/// A function's hard registers.
pub(super) struct Machine {
    /// For each unit, a key that is the same in every function, and whether anything writes it.
    units: FxHashMap<Variable, (u64, bool)>,
}

impl Machine {
    pub(super) fn new(function: &Function) -> Self {
        let mut is_written = vec![false; function.registers().len()];
        for operand in
            function.operands().map(|operand| &function[operand]).filter(|operand| operand.writes())
        {
            is_written[operand.register.index()] = true;
        }
        let mut units = FxHashMap::<_, (u64, bool)>::default();
        for register in function.registers().filter(|&register| !function[register].is_virtual) {
            for unit in function.units(register).iter().map(|unit| unit.index() as Variable) {
                // A register that no table lists gets whichever unit is next.
                let key = || {
                    if unit < Builder::HARD_UNITS {
                        unit.into()
                    } else {
                        xxh3_64(function.register_name(register).as_bytes())
                    }
                };
                units.entry(unit).or_insert_with(|| (key(), false)).1 |=
                    is_written[register.index()];
            }
        }
        Self { units }
    }

    /// The key of a variable that is a hard register's unit.
    pub(super) fn key(&self, variable: Variable) -> Option<u64> {
        let listed = (variable < Builder::HARD_UNITS).then_some(variable.into());
        listed.or_else(|| self.units.get(&variable).map(|&(key, _)| key))
    }

    pub(super) fn is_written(&self, unit: Variable) -> bool {
        matches!(self.units.get(&unit), Some((_, true)))
    }

    /// The keys of the units that a line reads, if it gives the same result wherever it stands:
    /// that is, if they never change, as a zero register does not.
    pub(super) fn constant_inputs(
        &self,
        outline: &Outline<'_>,
        line: u32,
    ) -> Option<impl Iterator<Item = u64>> {
        (outline.line(line).nature == Nature::Pure).then_some(())?;
        let read = Use::all(outline, line).filter(|used| used.reads).flat_map(Use::variables);
        let is_constant =
            read.clone().all(|unit| matches!(self.units.get(&unit), Some((_, false))));
        is_constant.then(|| read.filter_map(|unit| self.key(unit)))
    }
}
