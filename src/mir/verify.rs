//! The rules of well-formedness that only MIR has.

use rustc_hash::FxHashSet;

use super::document::{Keys, block_leaves, id};
use crate::model::{BlockId, EdgeKind, Effects, Function, InsnId};
use crate::source::Fault;
use crate::syntax::{Role, Space};

pub(crate) fn verify(function: &Function, faults: &mut Vec<Fault>) {
    let keys = Keys::of(&function.tree);
    declarations(function, &keys, faults);
    function.blocks().for_each(|block| successors(function, block, faults));
}

/// Whether the text promises that the function is in SSA form, rather than happening to be.
pub(crate) fn claims_ssa(function: &Function) -> bool {
    Keys::of(&function.tree).flag("isSSA") == Some(true)
}

fn declarations(function: &Function, keys: &Keys<'_>, faults: &mut Vec<Fault>) {
    let tables = [
        ("stack", Space::Slot),
        ("fixedStack", Space::FixedSlot),
        ("constants", Space::Constant),
        ("jumpTable", Space::JumpTable),
    ];
    let ids = tables.iter().flat_map(|&(key, _)| keys.rows(key)).filter_map(id);
    let declared: FxHashSet<_> = ids.map(|leaf| (leaf.role(), leaf.text())).collect();
    // A log numbers the fixed objects in another way in its table.
    let is_listed =
        |space| space != Space::Register && !(function.is_logged && space == Space::FixedSlot);
    let nodes = function.tree.nodes();
    for leaf in
        nodes.filter(|leaf| matches!(leaf.role(), Role::Numbered(space) if is_listed(space)))
    {
        let table = tables.iter().find(|&&(_, space)| leaf.role() == Role::Numbered(space));
        if let Some((key, _)) = table.filter(|_| !declared.contains(&(leaf.role(), leaf.text()))) {
            faults.push(leaf.fault(format!("`{key}:` has no entry {}", leaf.string())));
        }
    }
}

fn successors(function: &Function, block: BlockId, faults: &mut Vec<Fault>) {
    let edges = || function[block].successors().map(|edge| function[edge]);
    for leaf in function.terminators(block).flat_map(|insn| block_leaves(function.syntax(insn))) {
        if edges().all(|edge| function[edge.to].number != leaf.number()) {
            faults.push(leaf.fault(format!(
                "the branch leads to bb.{}, which `successors:` does not list",
                leaf.string()
            )));
        }
    }
    // A plain branch says all that there is to say of a block's edges, landing pads aside.
    let is_plain = |insn: InsnId| {
        !function[insn].is(Effects::INDIRECT | Effects::RETURN)
            && block_leaves(function.syntax(insn)).next().is_some()
    };
    let Some(last) =
        function.terminators(block).last().filter(|_| function.terminators(block).all(is_plain))
    else {
        return;
    };
    let has_odd_edges = || {
        function[block].insns().any(|insn| {
            function[insn].is(Effects::UNKNOWN | Effects::ASM)
                || function.opcode(insn).starts_with("EH_SjLj")
        })
    };
    if let Some(edge) =
        edges().find(|edge| edge.kind == EdgeKind::Abnormal).filter(|_| !has_odd_edges())
    {
        let name = function.block_name(edge.to);
        faults.push(
            function
                .syntax(last)
                .fault(format!("`successors:` lists {name}, but no branch leads there")),
        );
    }
    if !function[last].is(Effects::BARRIER)
        && edges().all(|edge| edge.to.index() != block.index() + 1)
        && !has_odd_edges()
    {
        faults.push(
            function
                .syntax(last)
                .fault("the block can fall through, but the next block is not a successor"),
        );
    }
}
