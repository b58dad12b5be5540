//! Gives MIR instructions their meanings.

mod bypass;
mod frame;
mod operands;
mod operation;
mod registers;
mod ways;

use rustc_hash::FxHashMap;

use super::document::Keys;
use crate::model::meaning::{self, Boundary, Cell, Meaning, Name, Nature, Slice, Terms, Way};
use crate::model::{BlockId, EdgeId, EdgeKind, Effects, Function, InsnId};
use crate::syntax::{Kind, Node};
use crate::target::Llvm;
use frame::Frame;
use operands::Operands;
use registers::Registers;

pub(crate) struct Interpreter<'f> {
    function: &'f Function,
    llvm: &'static Llvm,
    keys: Keys<'f>,
    registers: Registers<'f>,
    frame: Frame<'f>,
    /// For each register mask, the function's cells that it lets a call change, with the bits kept.
    clobbers: FxHashMap<&'f [u8], Vec<(Cell, u32)>>,
    /// Those of the instruction at hand.
    operands: Operands,
}

impl<'f> Interpreter<'f> {
    pub(crate) fn new(function: &'f Function, llvm: &'static Llvm) -> Self {
        let keys = Keys::of(&function.tree);
        let registers = Registers::new(function, llvm, &keys);
        let frame = Frame::new(function, &keys);
        let (clobbers, operands) = Default::default();
        Self { function, llvm, keys, registers, frame, clobbers, operands }
    }

    /// The opcodes that every target shares, and that only move values. Returns whether it is one.
    fn transfer(&self, insn: InsnId, terms: &mut Terms, meaning: &mut Meaning) -> Option<()> {
        let (function, registers) = (self.function, &self.registers);
        let syntax = function.syntax(insn);
        let opcode = syntax.child(Kind::Head)?.text();
        let mut operands = function[insn].operands();
        let to = operands.next().filter(|&to| function[to].writes())?;
        let index = || {
            let last = syntax.children_of(Kind::Operand).filter(|it| it.role().matters()).last()?;
            self.llvm.part(last.text().strip_prefix(b"%subreg.")?)
        };
        let value = match opcode {
            b"IMPLICIT_DEF" => Terms::UNDEFINED,
            // No code comes of these.
            b"KILL" if !function[function[to].register].is_virtual => return Some(()),
            b"COPY" | b"KILL" | b"SUBREG_TO_REG"
                if registers.are_one(to, operands.clone().next()?) =>
            {
                return Some(());
            }
            b"COPY" | b"KILL" => registers.copy(to, operands.next()?, terms),
            // It relies on what the source's own instruction left above its result.
            b"SUBREG_TO_REG" if index()?.0 == 0 => {
                let from = operands.next()?;
                let source = registers.read(from, terms);
                match function[function[from].register].is_virtual {
                    true if source.offset == 0 => source.term,
                    _ => terms.splice(Terms::ZERO, 0, source),
                }
            }
            b"INSERT_SUBREG" => {
                let (at, bits, _) = index()?;
                let base = registers.read(operands.next()?, terms);
                let part = registers.read(operands.next()?, terms).at_most(bits);
                let base = terms.alone(base);
                terms.splice(base, at, part)
            }
            _ => return None,
        };
        registers.write(to, value, terms, meaning);
        if registers.is_ordered(to) {
            let inputs = terms.inputs([Slice::low(value, registers.bits(to))]);
            let (name, token) = (Name::of(b"COPY"), terms.add(meaning::Term::Token));
            let kind = meaning::EffectKind::Other;
            meaning.effect = Some(meaning::Effect { kind, name, inputs, token });
        }
        Some(())
    }

    fn clobber(&mut self, call: InsnId, terms: &mut Terms, meaning: &mut Meaning) {
        let mask = self.function.register_mask(call).unwrap_or_default();
        let clobbered = self.clobbers.entry(mask).or_insert_with(|| {
            let kept = self.llvm.kept_bits(mask);
            let cells = self.registers.hard_cells().into_iter();
            cells
                .map(|(cell, used)| (cell, used, kept.get(&cell.0).copied().unwrap_or(0)))
                .filter_map(|(cell, used, kept)| (kept < used).then_some((cell, kept)))
                .collect()
        });
        // Interprocedural allocation gives a call a mask of its own, which has no name.
        let nature = if mask.is_empty() { Nature::Doubt } else { Nature::Garbage };
        clobbered.iter().for_each(|&(cell, kept)| meaning.clobber(cell, kept, nature, terms));
    }
}

impl meaning::Interpreter for Interpreter<'_> {
    fn cell_count(&self) -> usize {
        self.function.unit_count().max(self.frame.cell_count())
    }

    fn boundary(&self) -> Boundary {
        let mut owed = Vec::new();
        if self.function.has_prologue() {
            let kept = self.llvm.kept_bits(self.llvm.convention.as_bytes());
            owed.extend(kept.into_iter().map(|(cell, bits)| (Cell(cell), bits)));
            owed.sort_unstable();
        }
        let reserved = super::reserved(self.function, self.llvm).into_iter();
        let shared = reserved.flat_map(|register| self.registers.cells(register)).collect();
        Boundary { shared, is_guess: true, owed, results: Vec::new() }
    }

    fn insn(&mut self, insn: InsnId, terms: &mut Terms, meaning: &mut Meaning) {
        let opcode = self.function.syntax(insn).child(Kind::Head).map_or(&[][..], Node::text);
        let is_silent =
            self.function[insn].is(Effects::DEBUG | Effects::PHI) || opcode == b"BUNDLE";
        if is_silent || self.transfer(insn, terms, meaning).is_some() {
            return;
        }
        self.ways(insn, &mut meaning.ways);
        if !self.is_jump(insn, &meaning.ways) {
            self.operation(insn, opcode, terms, meaning);
        }
    }

    fn edge(&mut self, edge: EdgeId, terms: &mut Terms, meaning: &mut Meaning) {
        let (function, edge) = (self.function, self.function[edge]);
        let leading = function[edge.to].insns();
        for phi in leading.take_while(|&insn| function[insn].is(Effects::PHI | Effects::DEBUG)) {
            let mut operands = function[phi].operands();
            let Some(to) = operands.next().filter(|_| function[phi].is(Effects::PHI)) else {
                continue;
            };
            let from = operands.find(|&input| function[input].incoming == Some(edge.from));
            let value = from.map_or(Terms::UNDEFINED, |from| self.registers.copy(to, from, terms));
            self.registers.write(to, value, terms, meaning);
        }
        if edge.kind == EdgeKind::Exception {
            let units = function.set_by_unwinder().iter();
            meaning.unwind(units.map(|unit| Cell(self.llvm.cell_of(unit.index() as u32))), terms);
        }
    }

    fn ways_on(&self, block: BlockId, ways: &mut Vec<Way>) {
        self.ways_from_end(block, ways);
    }
}
