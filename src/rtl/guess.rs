//! The edges that a dump without `-blocks` leaves open: where an exception, a computed goto or a
//! hidden jump table leads. Each gets every destination that the text allows.

use rustc_hash::FxHashSet;

use super::chain::{Item, chain, label_of, label_uses, operands};
use super::flow::{Flow, landing_pad};
use super::{Code, Head};
use crate::model::{BlockId, Builder, Edge, EdgeKind, Effects, Insn, OperandId};
use crate::syntax::Node;

impl Flow<'_> {
    pub(super) fn guess(&mut self, builder: &mut Builder) {
        let entered: FxHashSet<_> = builder.edges().iter().map(|edge| edge.to).collect();
        let taken = self.address_taken();
        self.preserved.sort_unstable();
        let preserved = self.preserved.iter().map(|&(_, block)| block);
        let pads: Vec<_> = preserved
            .clone()
            .filter(|block| !entered.contains(block) && !taken.contains(block))
            .collect();
        let has_hidden_table = self.open.iter().any(|&(_, kind)| kind == EdgeKind::Table);
        let cases = if has_hidden_table { self.used_unseen() } else { Vec::new() };
        let explained: FxHashSet<_> = preserved.clone().chain(cases.iter().copied()).collect();
        let has_orphans = builder
            .blocks()
            .skip(1)
            .any(|block| !entered.contains(&block) && !explained.contains(&block));
        let regions = self.regions(builder);
        for &(from, kind) in &self.open {
            let targets: Vec<_> = match kind {
                // GCC numbers landing pads and their labels in the same order.
                EdgeKind::Exception if regions.len() == pads.len() => {
                    let position = self
                        .region(builder, from)
                        .and_then(|region| regions.binary_search(&region).ok());
                    position.map(|position| pads[position]).into_iter().collect()
                }
                EdgeKind::Exception => pads.clone(),
                EdgeKind::Indirect => preserved.clone().chain(taken.iter().copied()).collect(),
                EdgeKind::Table => cases.clone(),
                _ => self.after_last_block(builder, from, has_orphans),
            };
            targets
                .into_iter()
                .for_each(|to| builder.add_edge(Edge::new(from, to, kind).guessed()));
        }
        self.guess_receivers(builder);
    }

    /// A preserved label that nothing enters is where `setjmp` returns to again, or the target of
    /// a non-local goto. Any call may lead there.
    fn guess_receivers(&self, builder: &mut Builder) {
        let preserved = self.preserved.iter().map(|&(_, block)| block);
        let entered: FxHashSet<_> = builder.edges().iter().map(|edge| edge.to).collect();
        let receivers: Vec<_> = preserved.filter(|block| !entered.contains(block)).collect();
        let ends_in_call = |&block: &BlockId| {
            builder
                .block(block)
                .insns()
                .next_back()
                .is_some_and(|insn| builder.insn(insn).is(Effects::CALL))
        };
        for from in builder.blocks().filter(ends_in_call).collect::<Vec<_>>() {
            receivers.iter().for_each(|&to| {
                builder.add_edge(Edge::new(from, to, EdgeKind::Abnormal).guessed())
            });
        }
    }

    /// In cfglayout mode GCC does not say where the last block falls to. It is taken to fall out of
    /// the function unless something speaks against that.
    fn after_last_block(
        &self,
        builder: &mut Builder,
        last: BlockId,
        has_orphans: bool,
    ) -> Vec<BlockId> {
        let insns = || builder.block(last).insns().map(|insn| builder.insn(insn));
        let pattern = insns()
            .rfind(|insn| !insn.is(Effects::DEBUG))
            .and_then(|insn| Item(self.tree.node(insn.node)).pattern());
        let uses_result = pattern
            .filter(|&pattern| Code::of(pattern) == Code::Use)
            .and_then(|used| operands(used).next());
        let is_unread = |operand: OperandId| {
            let (earlier, later) = builder.operands().split_at(operand.index() + 1);
            let written = earlier[operand.index()];
            written.writes()
                && builder.registers()[written.register.index()].is_virtual
                && later.iter().all(|other| other.register != written.register)
        };
        let others = || builder.blocks().filter(|&block| block != last);
        let may_go_on = has_orphans
            || others().any(|block| builder.block(block).exits)
            || insns().flat_map(Insn::operands).any(is_unread);
        if !may_go_on || uses_result.is_some_and(|register| Head::of(register).has_flag(b'i')) {
            return Vec::new();
        }
        // Only one block can fall out of a function.
        let may_exit = !others().any(|block| falls_out(builder, block));
        builder.block_mut(last).exits = may_exit;
        builder.blocks().skip(1).collect()
    }

    /// The blocks whose labels are operands of insns that do not jump.
    fn address_taken(&self) -> Vec<BlockId> {
        if self.preserved.is_empty() {
            return Vec::new();
        }
        let insns =
            chain(self.tree).filter(|item| item.code() == Code::Insn).filter_map(Item::pattern);
        let labels = insns.flat_map(Node::subtree).filter_map(label_of).filter_map(Node::number);
        labels.filter_map(|uid| self.labels.get(&uid)).copied().collect()
    }

    /// The blocks whose labels count more uses than the listing shows.
    fn used_unseen(&self) -> Vec<BlockId> {
        let seen = label_uses(self.tree);
        let is_used_unseen = |label: &Item<'_>| {
            label
                .use_count()
                .is_none_or(|count| count > seen.get(&label.uid()).copied().unwrap_or(0))
        };
        let labels =
            chain(self.tree).filter(|item| item.code() == Code::Label).filter(is_used_unseen);
        labels.filter_map(|label| self.labels.get(&label.uid()?)).copied().collect()
    }

    /// The landing pads that insns name, in order.
    fn regions(&self, builder: &Builder) -> Vec<u32> {
        let throwing = self.open.iter().filter(|(_, kind)| *kind == EdgeKind::Exception);
        let mut regions: Vec<_> =
            throwing.filter_map(|&(block, _)| self.region(builder, block)).collect();
        regions.sort_unstable();
        regions.dedup();
        regions
    }

    fn region(&self, builder: &Builder, block: BlockId) -> Option<u32> {
        let last = builder
            .block(block)
            .insns()
            .map(|insn| builder.insn(insn))
            .rfind(|insn| !insn.is(Effects::DEBUG))?;
        landing_pad(Item(self.tree.node(last.node)))
    }
}

fn falls_out(builder: &Builder, block: BlockId) -> bool {
    let block = builder.block(block);
    block.exits && block.insns().all(|insn| !builder.insn(insn).is(Effects::RETURN))
}
