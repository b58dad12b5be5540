//! Gives RTL insns their meanings.

mod expr;
mod places;
mod statement;
mod ways;

use super::chain::{Item, operands};
use super::{Code, Head};
use crate::model::meaning::{self, Boundary, Cell, Meaning, Slice, Terms, Way};
use crate::model::{BlockId, EdgeId, EdgeKind, Effects, Function, InsnId, Unit};
use crate::target::Target;
use statement::Statement;
use ways::Labels;
pub(crate) use ways::hidden_cases;

pub(crate) struct Interpreter<'f> {
    function: &'f Function,
    target: &'static Target,
    labels: Labels<'f>,
    /// The hard registers that the function mentions and a call may change.
    clobbered: Vec<Unit>,
    /// A stack for the operands of the expressions at hand.
    values: Vec<Slice>,
}

impl<'f> Interpreter<'f> {
    pub(crate) fn new(function: &'f Function, target: &'static Target) -> Self {
        let units = function.registers().flat_map(|register| function.units(register)).copied();
        let hard: Vec<_> = units.filter(|&unit| Cell::from(unit).is_hard()).collect();
        let call = function.insns().find(|&insn| function[insn].is(Effects::CALL));
        let mut clobbered = call.and_then(|call| function.clobbers(call)).unwrap_or_default();
        clobbered.retain(|unit| hard.contains(unit));
        Self { function, target, labels: Labels::new(function), clobbered, values: Vec::new() }
    }

    /// The result registers that a `use` keeps alive, with their bits.
    fn results(&self) -> Vec<(Cell, u32)> {
        let (function, mut results) = (self.function, Vec::new());
        for insn in function.insns().filter(|&insn| function[insn].operands().len() == 1) {
            let pattern =
                Item(function.syntax(insn)).pattern().filter(|&it| Code::of(it) == Code::Use);
            let Some(used) = pattern.and_then(|pattern| operands(pattern).next()) else { continue };
            let units = function.operands_of(insn).flat_map(|it| function.units(it.register));
            let share = self.bits(Head::of(used).mode()) / units.clone().count().max(1) as u32;
            if Head::of(used).has_flag(b'i') {
                results.extend(units.map(|&unit| (Cell::from(unit), share)));
            } else {
                results
                    .extend(units.filter(|&&it| self.is_result(it)).map(|&it| (it.into(), share)));
            }
        }
        results.retain(|(cell, _)| cell.is_hard());
        results.sort_unstable();
        results.dedup_by_key(|&mut (cell, _)| cell);
        results
    }

    fn is_result(&self, unit: Unit) -> bool {
        self.target.gcc.results.iter().any(|numbers| numbers.contains(&(unit.index() as u32)))
    }

    fn bits(&self, mode: &[u8]) -> u32 {
        crate::target::mode_size(mode, self.target.word)
            .and_then(|bytes| bytes.checked_mul(8))
            .map_or(meaning::WHOLE, |bits| bits.min(meaning::WHOLE))
    }

    fn word(&self) -> u32 {
        8 * self.target.word
    }
}

impl meaning::Interpreter for Interpreter<'_> {
    fn cell_count(&self) -> usize {
        self.function.unit_count()
    }

    fn boundary(&self) -> Boundary {
        let function = self.function;
        // A global register variable shows as live at the exit, and out of the allocator's reach.
        let is_global = |&&unit: &&Unit| {
            let number = unit.index() as u32;
            let allocatable = function.facts.allocatable.as_ref();
            !self.is_result(unit)
                && allocatable.map_or(!function.form.is_allocated(), |set| {
                    set.numbers().all(|it| it != number)
                })
        };
        let shared = function.live_at_exit().iter().filter(is_global).chain(function.always_live());
        let shared = shared.map(|&unit| (unit.into(), self.word())).collect();
        let owed = function.owed_to_caller().into_iter().map(|number| {
            let unit = Unit::from(number as usize);
            let is_whole = self.target.gcc.is_vector(number)
                && self.target.gcc.clobbered.iter().all(|numbers| !numbers.contains(&number));
            (unit.into(), if is_whole { 128 } else { self.word() })
        });
        Boundary { shared, is_guess: false, owed: owed.collect(), results: self.results() }
    }

    fn insn(&mut self, insn: InsnId, terms: &mut Terms, meaning: &mut Meaning) {
        if !self.function[insn].is(Effects::DEBUG) {
            let mut values = std::mem::take(&mut self.values);
            Statement::interpret(self, insn, &mut values, terms, meaning);
            self.values = values;
        }
    }

    fn edge(&mut self, edge: EdgeId, terms: &mut Terms, meaning: &mut Meaning) {
        if self.function[edge].kind == EdgeKind::Exception {
            meaning.unwind(self.function.set_by_unwinder().iter().map(|&unit| unit.into()), terms);
        }
    }

    fn ways_on(&self, block: BlockId, ways: &mut Vec<Way>) {
        self.ways_from_end(block, ways);
    }
}
