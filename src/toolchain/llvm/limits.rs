//! What `llc` would miscompile or crash on if it went on from MIR text.

use super::super::{Compiler, major};
use crate::dump::Dump;
use crate::mir::document::Keys;
use crate::model::{Function, InsnId, Operand, Point, Side};
use crate::source::{Error, Fault, Result};
use crate::syntax::{Kind, Node};

pub(super) fn check_resumable(llc: &Compiler, dump: &Dump, point: &Point) -> Result<()> {
    if let Some(capture) =
        dump.capture().filter(|capture| major(&capture.compiler) != major(&llc.version))
    {
        let error = Error::new(format!(
            "the dump is from {}, and this is {}",
            capture.compiler, llc.version
        ));
        return Err(error
            .note("MIR changes with each version of LLVM")
            .help(format!("use llc-{}", major(&capture.compiler))));
    }
    let is_in_allocation = match point.side {
        Side::After => matches!(point.pass.as_str(), "greedy" | "regallocbasic" | "regallocpbqp"),
        Side::Before => point.pass == "virtregrewriter",
    };
    if is_in_allocation {
        let error = Error::new(format!("llc cannot go on from {point}"))
            .note("MIR does not hold the registers that the allocator has chosen");
        return Err(error.help("capture before `greedy` or after `virtregrewriter`"));
    }
    Ok(())
}

/// Refuses a function that has left SSA form at a point, such as `after finalize-isel`, from which
/// LLVM's passes rely on that form.
pub(in super::super) fn check_form(function: &Function, point: &str) -> Result<(), Fault> {
    let keys = Keys::of(&function.tree);
    let has_left = keys.flag("isSSA") == Some(false) && keys.flag("noPhis") == Some(false);
    let is_late = matches!(point, "before phi-node-elimination" | "after livevars");
    match keys.get("isSSA").filter(|_| has_left && !is_late) {
        Some(claim) => Err(claim.fault(format!(
            "LLVM needs SSA form {point}; a function can leave it only before `phi-node-elimination`"
        ))),
        None => Ok(()),
    }
}

/// The first thing in a function that does not survive as text, and the way around it.
pub(super) fn obstacle(function: &Function) -> Option<(Fault, &'static str)> {
    let refuse = |node: Node<'_>, cause: &str| {
        node.fault(format!("llc cannot go on with `{}`: {cause}", function.name))
    };
    if let Some(pad) = function.blocks().find(|&block| function[block].is_landing_pad) {
        let fault = refuse(
            function.tree.node(function[pad].first),
            "it has a landing pad, and MIR loses which calls throw to it",
        );
        return Some((fault, "inject into Clang 22 itself, or compile with `-fno-exceptions`"));
    }
    if let Some(call) = function.insns().find(|&insn| pushes_arguments(function, insn)) {
        let fault = refuse(
            function.syntax(call),
            "a call pushes its arguments, and llc would lay out the frame as if it did not",
        );
        return Some((
            fault,
            "inject into Clang 22 itself, or capture with `-mllvm -no-x86-call-frame-opt`",
        ));
    }
    let fault = refuse(
        toc_use(function)?,
        "it uses the TOC, and MIR does not say that `$x2` is reserved for it",
    );
    Some((fault, "inject into Clang 22 itself, or compile with `-mcpu=pwr10`, which needs no TOC"))
}

/// The third operand of x86's `ADJCALLSTACKDOWN` is how many bytes are pushed.
fn pushes_arguments(function: &Function, insn: InsnId) -> bool {
    let pushed = || {
        function
            .syntax(insn)
            .children_of(Kind::Operand)
            .nth(2)
            .is_some_and(|bytes| bytes.text() != b"0")
    };
    matches!(&*function.opcode(insn), "ADJCALLSTACKDOWN32" | "ADJCALLSTACKDOWN64") && pushed()
}

fn toc_use(function: &Function) -> Option<Node<'_>> {
    function.target.filter(|target| target.name == "powerpc64")?;
    let mut reads = function.operands().map(|operand| function[operand]).filter(Operand::reads);
    reads
        .find(|operand| function.register_name(operand.register) == "$x2")
        .map(|operand| function.tree.node(operand.node))
}
