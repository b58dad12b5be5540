//! A function before and after its splices: what a dialect needs in order to repair the second.

use rustc_hash::FxHashSet;

use super::Moves;
use crate::model::{Function, InsnId, RegId, Unit};
use crate::source::Span;

pub(crate) struct Change<'a> {
    pub old: &'a Function,
    pub new: &'a Function,
    moves: Moves,
    /// The new function's units whose reads or writes may have changed. What the compiler derived
    /// about any other unit still holds.
    touched: FxHashSet<Unit>,
}

impl<'a> Change<'a> {
    pub(crate) fn new(old: &'a Function, new: &'a Function, moves: Moves) -> Self {
        let mut names = FxHashSet::default();
        let mut touched = FxHashSet::default();
        for moved in moves.iter() {
            names.extend(
                registers_in(old, moved.old, moved.is_code)
                    .map(|register| old.register_name(register)),
            );
            touched.extend(
                registers_in(new, moved.new, moved.is_code)
                    .flat_map(|register| new.units(register)),
            );
        }
        if !names.is_empty() {
            let named =
                new.registers().filter(|&register| names.contains(&new.register_name(register)));
            touched.extend(named.flat_map(|register| new.units(register)));
        }
        Self { old, new, moves, touched }
    }

    pub(crate) fn touches_registers(&self) -> bool {
        !self.touched.is_empty()
    }

    pub(crate) fn touches(&self, units: &[Unit]) -> bool {
        units.iter().any(|unit| self.touched.contains(unit))
    }

    /// What became of an instruction that was neither deleted nor moved.
    pub(crate) fn survivor(&self, insn: InsnId) -> Option<InsnId> {
        let last_byte = self.moves.offset(self.old.syntax(insn).lines().end - 1)?;
        self.new.insns_in(Span::new(last_byte.checked_sub(1)?, last_byte)).next()
    }
}

/// The registers of the instructions that a splice changes. One that is not about code may still
/// hold whole instructions, as a new block does.
fn registers_in(function: &Function, span: Span, is_code: bool) -> impl Iterator<Item = RegId> {
    let insns = function
        .insns_in(span)
        .filter(move |&insn| is_code || span.start <= function.syntax(insn).span().start);
    insns.flat_map(|insn| function.operands_of(insn)).map(|operand| operand.register)
}
