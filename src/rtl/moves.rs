//! Which insns only move one hard register to another.

use super::chain::Item;
use super::{Code, Head};
use crate::model::{Effects, Function, InsnId, Move, OperandId};
use crate::target::{Target, mode_size};

pub(crate) fn plain_move(function: &Function, target: &Target, insn: InsnId) -> Option<Move> {
    let (item, mut operands) = (Item(function.syntax(insn)), function[insn].operands());
    let [to, from] = [operands.next()?, operands.next()?];
    let is_plain = function[insn].effects == Effects::COPY
        && !item.head().has_flag(b'f')
        && item.list(0).all(|note| !note.role().matters())
        && item.pattern()?.children().skip(1).all(|operand| Code::of(operand) == Code::Reg);
    is_plain.then_some(())?;
    let bank = |operand: OperandId| {
        let &[unit] = function.units(function[operand].register) else { return None };
        let number = unit.index() as u32;
        let allocatable = function.facts.allocatable.as_ref();
        allocatable.is_none_or(|set| set.numbers().any(|other| other == number)).then_some(())?;
        target.gcc.movable.iter().position(|bank| bank.iter().any(|run| run.contains(&number)))
    };
    let bank = bank(to).filter(|&own| bank(from) == Some(own))?;
    Some(Move { insn, to, from, kind: Move::kind(bank, mode(function, to)) })
}

pub(crate) fn bits(function: &Function, target: &Target, operand: OperandId) -> Option<u32> {
    mode_size(mode(function, operand), target.word)?.checked_mul(8)
}

fn mode(function: &Function, operand: OperandId) -> &[u8] {
    Head::of(function.tree.node(function[operand].node)).mode()
}
