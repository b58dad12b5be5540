//! What it does to assign to a register, a part of one, or memory.

use super::super::chain::operands;
use super::super::{Code, Head};
use super::statement::Statement;
use crate::model::meaning::{Cell, Name, Slice, TermId, Terms};
use crate::model::{Access, OperandId};
use crate::syntax::{Kind, Node};

impl<'f> Statement<'_, 'f> {
    /// Assigns a value that starts at its term's lowest bit.
    pub(super) fn write(&mut self, to: Node<'f>, value: Slice) {
        let inner = to.child(Kind::Expr);
        match (Code::of(to), inner) {
            (Code::Reg, _) => self.write_register(to, value.term),
            (Code::Mem, Some(_)) => {
                let address = self.address(to);
                self.values.push(address);
                self.name =
                    self.memory_name(self.name.and(u8::from(value.term == Terms::UNDEFINED)), to);
            }
            (Code::StrictLowPart, Some(part)) => {
                let whole =
                    if Code::of(part) == Code::Subreg { part.child(Kind::Expr) } else { None };
                let offset = whole.map_or(Some(0), |_| self.subreg_offset(part));
                self.write_bits(to, whole.unwrap_or(part), offset, value);
            }
            (Code::Subreg, Some(whole)) => {
                let is_partial = self.operand(whole).is_none_or(|operand| {
                    self.owner.function[operand].access.contains(Access::PARTIAL)
                });
                match self.subreg_offset(to) {
                    Some(0) if !is_partial => self.write(whole, value),
                    // The rest of the word goes too.
                    offset => self.write_bits(
                        to,
                        whole,
                        offset,
                        value.part(0, value.bits.max(self.owner.word())),
                    ),
                }
            }
            (Code::Extract, Some(whole)) => self.write_bits(to, whole, None, value),
            // A call returns its value in several places.
            (Code::Parallel, _) => {
                for place in operands(to).filter_map(|entry| entry.child(Kind::Expr)) {
                    self.values.push(Slice::low(Terms::ZERO, 64));
                    let part = Slice::whole(self.outcome());
                    self.write(place, part);
                }
            }
            _ => {}
        }
    }

    /// Assigns to the part `to` of `whole`, which starts at `offset` if that is known.
    fn write_bits(&mut self, to: Node<'f>, whole: Node<'f>, offset: Option<u32>, value: Slice) {
        let bits = self.owner.bits(mode_of(whole));
        let was = self.value(whole, bits);
        let term = match offset {
            Some(offset) if was.offset == 0 => self.terms.splice(was.term, offset, value),
            _ => {
                let place = self.opaque(to);
                self.terms.operation(Name::of(b"insert"), &[place, was, value])
            }
        };
        let term = Slice::low(term, bits);
        // Memory is written by the effect, whose inputs must show how.
        self.values.extend((Code::of(whole) == Code::Mem).then_some(term));
        self.write(whole, term);
    }

    pub(super) fn write_register(&mut self, register: Node<'f>, value: TermId) {
        let (function, bits) = (self.owner.function, self.owner.bits(mode_of(register)));
        let Some(operand) = self.operand(register) else { return };
        self.fix(register);
        let cells = function.units(function[operand].register).iter().map(|&unit| Cell::from(unit));
        self.terms.write_cells(cells, Slice::low(value, bits), &mut self.meaning.writes);
    }

    pub(super) fn fix(&mut self, register: Node<'f>) {
        if let Some(name) = register.child(Kind::HardRegister).filter(|_| self.is_fixed) {
            let number = register.child(Kind::Register).unwrap_or(name);
            self.name = self.name.with(number.text());
        }
    }

    pub(super) fn operand(&self, register: Node<'f>) -> Option<OperandId> {
        let function = self.owner.function;
        function[self.insn].operands().find(|&operand| function[operand].node == register.id())
    }
}

/// The mode of what is assigned to.
pub(super) fn mode_of(place: Node<'_>) -> &[u8] {
    let inner = (Code::of(place) == Code::StrictLowPart).then(|| place.child(Kind::Expr)).flatten();
    Head::of(inner.unwrap_or(place)).mode()
}
