//! Which hard registers LLVM may have reserved. MIR does not list them, and keeps none of them live.

use crate::model::{Access, Effects, Function, RegId, Unit};
use crate::syntax::Kind;
use crate::target::Llvm;

/// The registers that a copy writes, that calls keep, and that nothing shows to be allocatable.
pub(crate) fn reserved(function: &Function, llvm: &Llvm) -> Vec<RegId> {
    let copies = function.insns().filter(|&insn| function[insn].is(Effects::COPY));
    let written = copies.filter_map(|insn| function.operands_of(insn).next());
    let mut found: Vec<_> = written.map(|operand| operand.register).collect();
    found.retain(|&register| !function[register].is_virtual);
    found.sort_unstable();
    found.dedup();
    if found.is_empty() {
        return found;
    }
    let platform = llvm.anatomy.platform.iter().filter_map(|it| llvm.tables.units(it.as_bytes()));
    let mut kept = llvm.tables.preserved_units(llvm.convention.as_bytes());
    kept.extend(platform.flatten());
    let is_kept = |unit: &Unit| kept.contains(&(unit.index() as u32));
    found.retain(|&register| function.units(register).first().is_some_and(is_kept));
    // LLVM puts these flags only on registers that it tracks, and calls name their arguments.
    for operand in function.operands().map(|operand| &function[operand]) {
        let is_tracked = || {
            let mut flags = function.tree.node(operand.node).children_of(Kind::Flag);
            operand.access == Access::USE | Access::IMPLICIT
                || flags.any(|flag| matches!(flag.text(), b"renamable" | b"killed" | b"dead"))
        };
        found.retain(|&register| !(function.overlap(register, operand.register) && is_tracked()));
    }
    found
}
