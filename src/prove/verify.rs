//! Whether a function is well formed.

use super::ssa;
use crate::model::{BlockId, Dialect, Effects, Function};
use crate::source::Fault;
use crate::{mir, rtl};

/// Every rule of well-formedness that a function breaks, in the order of the text.
pub fn verify(function: &Function) -> Vec<Fault> {
    faults(function, rtl::verify)
}

/// The same, less the links and counts in RTL that an editor need not keep up to date.
pub(crate) fn verify_code(function: &Function) -> Vec<Fault> {
    faults(function, rtl::verify_code)
}

fn faults(function: &Function, verify_rtl: fn(&Function, &mut Vec<Fault>)) -> Vec<Fault> {
    let mut faults = Vec::new();
    match function.dialect {
        Dialect::Rtl => verify_rtl(function, &mut faults),
        Dialect::Mir => {
            mir::verify(function, &mut faults);
            function.blocks().for_each(|block| order(function, block, &mut faults));
            let is_ssa = mir::claims_ssa(function)
                || function.blocks().any(|block| function.has_phis(block));
            if is_ssa && function.edges().all(|edge| !function[edge].is_guess) {
                ssa::verify(function, &mut faults);
            }
        }
    }
    if function.form.is_allocated() {
        allocation(function, &mut faults);
    }
    faults.sort_by_key(|fault| fault.offset);
    faults
}

/// Phis come first in a block, and terminators last.
fn order(function: &Function, block: BlockId, faults: &mut Vec<Fault>) {
    let (mut past_phis, mut in_terminators) = (false, false);
    for insn in function[block].insns().filter(|&insn| !function[insn].is(Effects::DEBUG)) {
        let is = |effects| function[insn].is(effects);
        if is(Effects::PHI) && past_phis {
            faults
                .push(function.syntax(insn).fault("a phi follows an instruction that is not one"));
        }
        if in_terminators
            && !is(Effects::TERMINATOR | Effects::BUNDLED | Effects::UNKNOWN | Effects::MARKER)
        {
            faults.push(
                function
                    .syntax(insn)
                    .fault("an instruction follows the block's first branch or return"),
            );
        }
        past_phis |= !is(Effects::PHI);
        // This one only marks where the setting up of a call that may throw begins.
        in_terminators |=
            is(Effects::TERMINATOR) && function.opcode(insn) != "G_INVOKE_REGION_START";
    }
}

fn allocation(function: &Function, faults: &mut Vec<Fault>) {
    let operands = function.operands().map(|operand| function[operand]);
    for operand in operands.filter(|operand| {
        function[operand.register].is_virtual && (operand.reads() || operand.writes())
    }) {
        let message = format!(
            "`{}` is not a hard register, but registers are allocated",
            function.register_name(operand.register)
        );
        faults.push(function.tree.node(operand.node).fault(message));
    }
}
