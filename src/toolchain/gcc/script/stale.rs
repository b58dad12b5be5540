//! The notes and memory attributes that an edit by hand may have made false.
//!
//! GCC trusts `REG_EQUAL`: left in place after an edit, it can bring the old value back. It trusts a
//! `mem`'s object too, wherever its address now points. So both go wherever the edit's effects can
//! reach, by way of registers or memory.

use rustc_hash::{FxHashMap, FxHashSet};

use super::origins::{Origins, Wanted};
use super::same;
use crate::model::{Effects, Function, InsnId};
use crate::rtl::chain::Item;
use crate::rtl::{Code, Head};
use crate::syntax::{Kind, Node, NodeId};

/// A register by its number, or memory.
type Location = Option<u32>;

pub(super) struct Stale {
    /// The wanted insns that may now compute something else.
    reached: FxHashSet<NodeId>,
    /// The registers that may now hold something else, other than the stack pointer and its kin.
    changed: FxHashSet<u32>,
    is_allocated: bool,
}

impl Stale {
    pub(super) fn new(origins: &Origins<'_>) -> Self {
        let (live, wanted) = (origins.live, origins.wanted);
        let places: FxHashMap<_, _> = runs(live)
            .map(|(insn, previous)| (Item(live.syntax(insn)).uid(), (insn, previous)))
            .collect();
        let deleted = origins.deleted().filter_map(|gone| places.get(&gone.uid()));
        let mut pending: Vec<_> =
            deleted.flat_map(|&(insn, _)| locations(live, insn, true)).collect();
        let mut users = FxHashMap::<_, Vec<_>>::default();
        let mut reached = FxHashSet::default();
        for (insn, previous) in runs(wanted) {
            let Some(each) = origins.of(wanted[insn].node) else { continue };
            let own = places.get(&each.item.uid()).filter(|_| !each.is_new());
            if !own.is_some_and(|&(_, own_previous)| {
                own_previous == previous && each.has_same_pattern()
            }) {
                reached.insert(wanted[insn].node);
                pending.extend(
                    locations(wanted, insn, true)
                        .chain(own.into_iter().flat_map(|&(own, _)| locations(live, own, true))),
                );
            }
            // `REG_EQUIV` speaks of every definition of a register, so writers count as well.
            let registers = locations(wanted, insn, true).filter(Option::is_some);
            locations(wanted, insn, false)
                .chain(registers)
                .for_each(|location| users.entry(location).or_default().push(insn));
        }
        let mut changed = FxHashSet::default();
        while let Some(location) = pending.pop() {
            changed.extend(location);
            for insn in users.remove(&location).unwrap_or_default() {
                if reached.insert(wanted[insn].node) {
                    pending.extend(locations(wanted, insn, true));
                }
            }
        }
        live.always_live().iter().for_each(|unit| _ = changed.remove(&(unit.index() as u32)));
        Self { reached, changed, is_allocated: live.form.is_allocated() }
    }

    /// Whether an insn's memory operands may now be somewhere else than their attributes say.
    pub(super) fn has_stale_memory(&self, insn: Item<'_>) -> bool {
        let is_changed = |node: Node<'_>| match node.kind() {
            Kind::Register => node.number().is_some_and(|number| self.changed.contains(&number)),
            _ => Code::of(node) == Code::Mem,
        };
        let mut mems = insn
            .pattern()
            .into_iter()
            .flat_map(Node::subtree)
            .filter(|&node| Code::of(node) == Code::Mem);
        self.reached.contains(&insn.id()) && mems.any(|mem| mem.subtree().skip(1).any(is_changed))
    }

    pub(super) fn is_stale(
        &self,
        each: &Wanted<'_>,
        note: Node<'_>,
        has_new_pattern: bool,
    ) -> bool {
        let is_reached = self.reached.contains(&each.item.id());
        let is_as_it_was =
            || each.origin.is_some_and(|origin| origin.list(0).any(|own| same(note, own)));
        let is_called = || {
            each.item.pattern().into_iter().flat_map(Node::subtree).any(|node| {
                Code::of(node) == Code::SymbolRef
                    && note.child(Kind::Expr).is_some_and(|callee| same(node, callee))
            })
        };
        match Head::of(note).mode() {
            _ if note.role().matters() => false,
            // One that was written along with the edit is meant.
            b"REG_EQUAL" | b"REG_EQUIV" => is_reached && is_as_it_was(),
            // After allocation, values may live across the call in registers that the callee keeps.
            b"REG_CALL_DECL" => {
                (has_new_pattern || is_reached && !self.is_allocated) && !is_called()
            }
            b"REG_INC" => {
                has_new_pattern
                    && !each
                        .item
                        .pattern()
                        .into_iter()
                        .flat_map(Node::subtree)
                        .any(|node| matches!(Code::of(node), Code::Step | Code::Modify))
            }
            _ => has_new_pattern || !is_as_it_was(),
        }
    }
}

/// The insns that compute, each with the UID of the one before it in its block, or else the block's number.
fn runs(function: &Function) -> impl Iterator<Item = (InsnId, (bool, Option<u32>))> {
    function.blocks().flat_map(move |block| {
        let insns = function[block].insns().filter(|&insn| !function[insn].is(Effects::DEBUG));
        insns.scan((false, function[block].number), |previous, insn| {
            Some((insn, std::mem::replace(previous, (true, Item(function.syntax(insn)).uid()))))
        })
    })
}

fn locations(function: &Function, insn: InsnId, written: bool) -> impl Iterator<Item = Location> {
    let operands = function
        .operands_of(insn)
        .filter(move |operand| if written { operand.writes() } else { operand.reads() });
    let numbers = operands
        .filter_map(|operand| function.tree.node(operand.node).child(Kind::Register)?.number());
    numbers.map(Some).chain(
        function[insn].is(if written { Effects::STORE } else { Effects::LOAD }).then_some(None),
    )
}
