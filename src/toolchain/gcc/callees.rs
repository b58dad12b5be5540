//! Keeps a function right when an edit has changed a callee, or made one use more registers.
//!
//! Under `-fipa-ra`, the captured insns may leave a value in a register across a call, because that
//! callee did not touch it.

use rustc_hash::FxHashMap;

use crate::analysis::Liveness;
use crate::edit::{At, Edits, NewInsn};
use crate::model::{EdgeKind, Effects, Facts, Function, InsnId, RegId, RegisterSet, Unit};
use crate::rtl::chain::Item;
use crate::source::{Fault, lossy};

/// Edits that save and restore each register that a call no longer keeps.
pub(super) fn saves(wanted: &Function, captured: &Facts, live: &Function) -> Result<Edits, Fault> {
    let mut edits = Edits::new();
    if live.facts.callees.is_empty() {
        return Ok(edits);
    }
    for (call, callee, register) in lost(wanted, captured, live) {
        if wanted.form.is_allocated() {
            let (name, register) = (&wanted.name, wanted.register_name(register));
            let message = format!(
                "`{name}` keeps `{register}` across this call, but `{callee}` may now overwrite it"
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

/// Each register that is live across a call, that the old callee kept and that the new one may not.
fn lost(wanted: &Function, captured: &Facts, live: &Function) -> Vec<(InsnId, String, RegId)> {
    let calls = live.insns().map(|insn| Item(live.syntax(insn)));
    let old_callees: FxHashMap<_, _> =
        calls.filter_map(|call| Some((call.uid(), lossy(call.callee()?)))).collect();
    let now = &live.facts.callees;
    let liveness = Liveness::new(wanted);
    let mut lost = Vec::new();
    for block in wanted.blocks() {
        liveness.walk_back(wanted, block, |call, across| {
            let item = Item(wanted.syntax(call));
            let Some(old) = old_callees.get(&item.uid()).filter(|_| wanted[call].is(Effects::CALL))
            else {
                return;
            };
            let new = lossy(item.callee().unwrap_or(b"the callee"));
            let (before, after) = (
                captured.callees.get(&**old).or(now.get(&**old)),
                now.get(&*new).filter(|_| *old == new),
            );
            if before == after {
                return;
            }
            let uses = |set: Option<&RegisterSet>, unit: &Unit| {
                set.is_none_or(|set| set.numbers().any(|number| number as usize == unit.index()))
            };
            let clobbers = wanted.clobbers(call).unwrap_or_default();
            let is_lost =
                |&register: &RegId| {
                    wanted.units(register).iter().any(|unit| {
                        clobbers.contains(unit) && uses(after, unit) && !uses(before, unit)
                    }) && wanted.operands_of(call).all(|operand| {
                        !operand.writes() || !wanted.overlap(operand.register, register)
                    })
                };
            let registers = across.registers(wanted).into_iter().filter(is_lost);
            lost.extend(registers.map(|register| (call, new.to_string(), register)));
        });
    }
    lost
}
