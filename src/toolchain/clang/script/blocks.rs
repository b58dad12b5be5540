//! Which live block each wanted block is.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Script;
use crate::mir::document::{Keys, attributes, block_leaves};
use crate::model::{BlockId, Effects, Function};
use crate::source::Fault;
use crate::syntax::{Kind, Node};

/// LLVM keeps the numbers from here on for itself.
pub(super) const LIMIT: u32 = 1 << 30;

pub(super) struct Blocks<'f> {
    pub live: &'f Function,
    pub wanted: &'f Function,
    /// By wanted block.
    pub origins: Vec<Option<BlockId>>,
    /// By wanted block: its origin, or for a new one that of the block which it follows.
    pub homes: Vec<Option<BlockId>>,
    /// The live number for each wanted one that has an origin.
    numbers: FxHashMap<u32, u32>,
}

pub(super) fn header(function: &Function, block: BlockId) -> Node<'_> {
    function.tree.node(function[block].first)
}

/// A block's `successors:` and `liveins:`.
fn lists(function: &Function, block: BlockId) -> impl Iterator<Item = Node<'_>> + Clone {
    let lines: Vec<_> =
        function.roots_of(block).skip(1).take_while(|line| line.kind() != Kind::Insn).collect();
    lines.into_iter()
}

impl<'f> Blocks<'f> {
    pub(super) fn new(live: &'f Function, wanted: &'f Function) -> Result<Self, Fault> {
        // An edit numbers the blocks afresh if there are call sites. Then blocks with one header
        // are paired in order. A wrong guess only makes the script longer: those that LLVM refers
        // to from elsewhere name their own IR block in the header.
        let may_be_renumbered = Keys::of(&live.tree).rows("callSites").next().is_some()
            && wanted.blocks().all(|block| wanted[block].number == Some(block.index() as u32));
        let key = |function: &'f Function, block: BlockId| {
            let parts =
                header(function, block).children().filter(|part| part.kind() != Kind::Block);
            (
                function[block].number.filter(|_| !may_be_renumbered),
                parts.map(Node::text).collect::<Vec<_>>(),
            )
        };
        let mut free = FxHashMap::<_, VecDeque<_>>::default();
        live.blocks().for_each(|block| free.entry(key(live, block)).or_default().push_back(block));
        let origins: Vec<_> =
            wanted.blocks().map(|block| free.get_mut(&key(wanted, block))?.pop_front()).collect();

        let is_special = |function: &Function, block: BlockId| {
            attributes(header(function, block)).any(|word| {
                word.starts_with(b"landing-pad")
                    || word.starts_with(b"ehfunclet")
                    || word.ends_with(b"-target")
                    || memchr::memmem::find(word, b"address-taken").is_some()
            })
        };
        let cause = "LLVM has its address, so it cannot be added, deleted or given another number or header";
        if let Some(lost) =
            free.into_values().flatten().filter(|&block| is_special(live, block)).min()
        {
            return Err(Fault::new(0, format!("{} is gone: {cause}", live.block_name(lost))));
        }
        for block in wanted.blocks().filter(|block| origins[block.index()].is_none()) {
            if is_special(wanted, block) {
                return Err(header(wanted, block).fault(format!("this block is new: {cause}")));
            }
            if wanted[block].number >= Some(LIMIT) {
                return Err(header(wanted, block).fault("the block's number is too large"));
            }
        }
        if origins.is_empty() && live.blocks().len() > 0 {
            return Err(Fault::new(0, "the function has no blocks"));
        }
        let pairs = wanted.blocks().zip(&origins);
        let numbers =
            pairs.filter_map(|(block, &origin)| wanted[block].number.zip(live[origin?].number));
        let homes = origins.iter().scan(None, |home, origin| {
            *home = origin.or(*home);
            Some(*home)
        });
        let blocks =
            Self { live, wanted, numbers: numbers.collect(), homes: homes.collect(), origins };
        blocks.check_unwinding().map(|()| blocks)
    }

    /// The table of exceptions will not change, so the edges that it stands for must not.
    fn check_unwinding(&self) -> Result<(), Fault> {
        let unwinding = |function: &'f Function| {
            function
                .edges()
                .map(move |edge| function[edge])
                .filter(move |edge| function[edge.to].is_landing_pad)
        };
        let own: FxHashSet<_> =
            unwinding(self.live).map(|edge| (Some(edge.from), Some(edge.to))).collect();
        let mut kept = FxHashSet::default();
        for edge in unwinding(self.wanted) {
            let pair = (self.homes[edge.from.index()], self.origins[edge.to.index()]);
            if !own.contains(&pair) {
                return Err(header(self.wanted, edge.from).fault(
                    "an edge to a landing pad can only move to a new block directly after its own",
                ));
            }
            kept.insert(pair);
        }
        match kept.len() == own.len() {
            true => Ok(()),
            false => {
                Err(Fault::new(0, "an edge to a landing pad is gone, and its call may still throw"))
            }
        }
    }

    pub(super) fn are_as_they_were(&self) -> bool {
        self.origins.iter().copied().eq(self.live.blocks().map(Some))
    }

    /// Some wanted text with the live numbers of the blocks that it names. A new block has none.
    pub(super) fn as_live(&self, node: Node<'f>) -> Cow<'f, [u8]> {
        let mut text = Cow::Borrowed(node.text());
        let leaves: Vec<_> = block_leaves(node).collect();
        for leaf in leaves.into_iter().rev() {
            let live = leaf.number().and_then(|number| self.numbers.get(&number)).copied();
            if live != leaf.number() {
                let start = (leaf.span().start - node.span().start) as usize;
                let number = live.map_or("?".to_owned(), |number| number.to_string());
                text.to_mut().splice(start..start + leaf.text().len(), number.bytes());
            }
        }
        text
    }

    pub(super) fn write_order(&self, script: &mut Script) {
        script.words(["blocks", "0"]).words([self.origins.len()]);
        for (block, origin) in self.wanted.blocks().zip(&self.origins) {
            let header = header(self.wanted, block);
            script.words([header.span().start]).words(self.wanted[block].number);
            match origin {
                Some(origin) => script.words([origin.index()]),
                None => script.words([-1]).bytes(&[header.text(), b"\n"].concat()),
            };
        }
    }

    pub(super) fn write_lists(&self, script: &mut Script) {
        let (live, wanted) = (self.live, self.wanted);
        for (block, origin) in wanted.blocks().zip(&self.origins) {
            let lines = lists(wanted, block);
            let is_implied = lines.clone().all(|line| line.kind() != Kind::Successors);
            let mut text = String::new();
            // A block that ended the function in a call that never returns has only been moved.
            let is_dead_end = origin.is_some_and(|origin| live[origin].successors().len() == 0)
                && wanted.last_insn(block).is_some_and(|last| wanted[last].is(Effects::CALL));
            for edge in wanted[block].successors().filter(|_| is_implied && !is_dead_end) {
                _ = writeln!(text, "successors: %{}", wanted.block_name(wanted[edge].to));
            }
            let is_same = |origin| {
                lines.clone().map(|line| self.as_live(line)).eq(lists(live, origin).map(Node::text))
            };
            if !text.is_empty() || !origin.is_some_and(is_same) {
                lines.for_each(|line| _ = writeln!(text, "{}", line.string()));
                script
                    .step("lists", header(wanted, block))
                    .words(wanted[block].number)
                    .bytes(text.as_bytes());
            }
        }
    }
}
