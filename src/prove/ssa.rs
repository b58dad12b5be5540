//! The rules of SSA form: one definition, which dominates its uses, and a phi input for each edge.

use crate::analysis::{Dominators, Graph};
use crate::model::{Effects, Function, InsnId, Operand};
use crate::source::Fault;

pub(super) fn verify(function: &Function, faults: &mut Vec<Fault>) {
    let mut report = |operand: &Operand, what: &str| {
        faults.push(
            function
                .tree
                .node(operand.node)
                .fault(format!("`{}` {what}", function.register_name(operand.register))),
        );
    };
    let virtual_operands = || {
        // A bundle's header repeats the operands of its members.
        let insns = function.insns().filter(|&insn| !function[insn].is(Effects::MARKER));
        let operands =
            insns.flat_map(|insn| function.operands_of(insn).map(move |operand| (insn, operand)));
        operands.filter(|(_, operand)| function[operand.register].is_virtual)
    };
    let mut definitions = vec![None; function.registers().len()];
    for (insn, operand) in virtual_operands().filter(|(_, operand)| operand.writes()) {
        if definitions[operand.register.index()].replace(insn).is_some() {
            report(operand, "is defined twice, but the function is in SSA form");
        }
    }
    let graph = Graph::new(function);
    let dominators = Dominators::new(&graph);
    for (insn, operand) in
        virtual_operands().filter(|(_, operand)| operand.reads() && !operand.writes())
    {
        let block = operand.incoming.unwrap_or(function[insn].block);
        let reaches = |definition: InsnId| match function[definition].block == block {
            true => operand.incoming.is_some() || definition < insn,
            false => dominators.dominates(function[definition].block, block),
        };
        match definitions[operand.register.index()] {
            _ if !graph.is_reachable(block) => {}
            None => report(operand, "is read but never defined"),
            Some(definition) if !reaches(definition) => {
                report(operand, "is read on a path that does not define it")
            }
            Some(_) => {}
        }
    }
    let phis = function.insns().filter(|&insn| {
        function[insn].is(Effects::PHI) && graph.is_reachable(function[insn].block)
    });
    phis.for_each(|phi| inputs(function, phi, faults));
}

fn inputs(function: &Function, phi: InsnId, faults: &mut Vec<Fault>) {
    let block = function[phi].block;
    let mut sources: Vec<_> =
        function.operands_of(phi).filter_map(|operand| operand.incoming).collect();
    sources.sort_unstable();
    let mut report = |message: String| faults.push(function.syntax(phi).fault(message));
    for &stranger in sources.iter().filter(|&&from| function.edge(from, block).is_none()) {
        report(format!(
            "the phi has an input from {}, which is not a predecessor",
            function.block_name(stranger)
        ));
    }
    let predecessors = function.predecessors(block).iter().map(|&edge| function[edge].from);
    for missing in predecessors.filter(|from| sources.binary_search(from).is_err()) {
        report(format!("the phi has no input from {}", function.block_name(missing)));
    }
}
