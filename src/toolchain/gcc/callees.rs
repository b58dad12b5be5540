//! Keeps a function right when an edit has made one of its callees use more registers.
//!
//! Under `-fipa-ra`, the captured insns may leave a value in a register across a call, because that
//! callee did not touch it.

use crate::analysis::Liveness;
use crate::edit::{At, Edits, NewInsn};
use crate::model::{EdgeKind, Effects, Facts, Function, InsnId, RegId};
use crate::rtl::chain::Item;
use crate::source::Fault;
use crate::syntax::Kind;

/// Edits that save and restore each register that a call no longer keeps.
pub(super) fn saves(wanted: &Function, captured: &Facts, now: &Facts) -> Result<Edits, Fault> {
    let mut edits = Edits::new();
    if captured.callees == now.callees {
        return Ok(edits);
    }
    for (call, callee, register) in lost(wanted, captured, now) {
        if wanted.form.is_allocated() {
            let (name, register) = (&wanted.name, wanted.register_name(register));
            let message = format!(
                "`{name}` keeps `{register}` across this call, but as edited `{callee}` overwrites it"
            );
            return Err(wanted.syntax(call).fault(message));
        }
        let block = wanted[call].block;
        let onward =
            wanted[block].successors().find(|&edge| wanted[edge].kind == EdgeKind::Fallthrough);
        let after = onward
            .filter(|_| wanted.last_insn(block) == Some(call))
            .map_or(At::After(call), At::Edge);
        let copy = edits.add_register(register);
        edits.insert(At::Before(call), NewInsn::Copy { to: copy, from: register.into() });
        edits.insert(after, NewInsn::Copy { to: register.into(), from: copy });
    }
    Ok(edits)
}

fn lost(function: &Function, captured: &Facts, now: &Facts) -> Vec<(InsnId, String, RegId)> {
    let liveness = Liveness::new(function);
    let mut lost = Vec::new();
    for block in function.blocks() {
        liveness.walk_back(function, block, |call, live| {
            let Some(callee) = callee(function, call) else { return };
            let uses = |facts: &Facts, unit: usize| {
                facts
                    .callees
                    .get(&callee)
                    .is_none_or(|used| used.numbers().any(|number| number as usize == unit))
            };
            let may_clobber = function.clobbers(call).unwrap_or_default();
            let is_lost = |&register: &RegId| {
                function.units(register).iter().any(|unit| {
                    may_clobber.contains(unit)
                        && uses(now, unit.index())
                        && !uses(captured, unit.index())
                }) && function.operands_of(call).all(|operand| {
                    !operand.writes() || !function.overlap(operand.register, register)
                })
            };
            lost.extend(
                live.registers(function)
                    .into_iter()
                    .filter(is_lost)
                    .map(|register| (call, callee.clone(), register)),
            );
        });
    }
    lost
}

fn callee(function: &Function, insn: InsnId) -> Option<String> {
    let symbol = function[insn]
        .is(Effects::CALL)
        .then(|| Item(function.syntax(insn)).note(b"REG_CALL_DECL"))??;
    Some(symbol.child(Kind::String)?.string().trim_matches(['(', '"', ')']).to_owned())
}
