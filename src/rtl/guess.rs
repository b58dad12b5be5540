//! The edges that a dump without `-blocks` leaves open: where an exception, a computed goto or a
//! hidden jump table leads. Each gets every destination that the text allows.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;

use super::Code;
use super::chain::{Item, chain, label_of, label_uses};
use super::flow::{Flow, landing_pad};
use crate::model::{BlockId, Builder, Edge, EdgeKind, Effects};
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
        let orphans: Vec<_> = builder
            .blocks()
            .skip(1)
            .filter(|block| !entered.contains(block) && !pads.contains(block))
            .collect();
        let (regions, cases) = (self.regions(builder), OnceCell::new());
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
                EdgeKind::Table => cases.get_or_init(|| self.used_unseen()).clone(),
                // GCC does not say where the last block falls to. Only one block can fall out of
                // the function, and if no other does, this one does unless it never returns.
                _ if builder.blocks().any(|block| block != from && falls_out(builder, block)) => {
                    builder.block_mut(from).exits = false;
                    builder.blocks().skip(1).collect()
                }
                _ if self.open.len() == 1 => orphans.clone(),
                _ => Vec::new(),
            };
            targets
                .into_iter()
                .for_each(|to| builder.add_edge(Edge::new(from, to, kind).guessed()));
        }
        // What is left is where `setjmp` returns to again, or the target of a non-local goto.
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
