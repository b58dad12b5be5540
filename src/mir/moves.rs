//! Which instructions only move one hard register to another.

use crate::model::{Access, Effects, Function, InsnId, Move, OperandId};
use crate::syntax::{Kind, Node};
use crate::target::Llvm;

pub(crate) fn plain_move(function: &Function, llvm: &Llvm, insn: InsnId) -> Option<Move> {
    let (syntax, mut operands) = (function.syntax(insn), function[insn].operands());
    let [to, from] = [operands.next()?, operands.next()?];
    let is_plain = function[insn].effects == Effects::COPY
        && [to, from].map(|operand| function[operand].access) == [Access::DEF, Access::USE]
        && syntax.children().filter(|part| part.role().matters()).count() == 3;
    is_plain.then_some(())?;
    let bank = llvm.bank([name(function, to)?, name(function, from)?])?;
    Some(Move { insn, to, from, kind: Move::kind(bank, syntax.child(Kind::Head)?.text()) })
}

/// How many bits an operand that is a hard register has.
pub(crate) fn bits(function: &Function, llvm: &Llvm, operand: OperandId) -> Option<u32> {
    Some(llvm.layout(name(function, operand)?)?.bits)
}

fn name(function: &Function, operand: OperandId) -> Option<&[u8]> {
    let name = function.tree.node(function[operand].node).child(Kind::HardRegister).map(Node::text);
    name?.strip_prefix(b"$")
}
