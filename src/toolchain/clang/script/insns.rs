//! Which live instruction each wanted one is. MIR gives them no identity, so they go by their text.

use std::borrow::Cow;
use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::Script;
use super::blocks::{Blocks, LIMIT, header};
use crate::edit::Splices;
use crate::model::{BlockId, Effects, Function, InsnId};
use crate::source::{Fault, lossy};
use crate::syntax::parser::contains;
use crate::syntax::{Kind, Node};
use crate::toolchain::llvm::mend::x87_compare;

/// How LLVM prints a label that has no name, such as those around a call that may throw.
const NAMELESS: &[u8] = b"<mcsymbol >";

pub(super) struct Insns<'b, 'f> {
    blocks: &'b Blocks<'f>,
    /// By wanted instruction: the position of a live one, or of a new one after those.
    positions: Vec<usize>,
    new: Vec<New<'f>>,
}

/// What the text says of memory and of the source is not always enough to make them again. So
/// they are taken from a live instruction that says the same.
struct New<'f> {
    node: Node<'f>,
    text: Vec<u8>,
    location: Option<usize>,
    memory: Option<usize>,
    is_nomerge: bool,
}

/// The operand with the location, and the location alone.
fn location(insn: Node<'_>) -> Option<(Node<'_>, &[u8])> {
    let is_location = |operand: &Node<'_>| {
        operand.children().next().is_some_and(|word| word.text() == b"debug-location")
    };
    let operand = insn.children_of(Kind::Operand).find(is_location)?;
    let start = (operand.children().next()?.span().start - operand.span().start) as usize;
    Some((operand, &operand.text()[start..]))
}

/// The live instruction to copy each location and each list of memory operands from.
fn donors(live: &Function) -> FxHashMap<&[u8], usize> {
    let parts = |insn: InsnId| {
        let node = live.syntax(insn);
        let parts =
            [location(node).map(|(_, text)| text), node.child(Kind::Memory).map(Node::text)];
        parts.into_iter().flatten().map(move |text| (text, insn.index()))
    };
    live.insns().flat_map(parts).collect()
}

impl<'f> New<'f> {
    fn of(
        function: &Function,
        node: Node<'f>,
        donors: &FxHashMap<&[u8], usize>,
    ) -> Result<Self, Fault> {
        if contains(node.text(), NAMELESS) {
            return Err(
                node.fault("this label has no name, so it can be neither copied, changed nor moved to another block")
            );
        }
        let is_large =
            |leaf: &Node<'_>| leaf.kind() == Kind::Register && leaf.number() >= Some(LIMIT);
        if let Some(register) = node.subtree().find(is_large) {
            return Err(register.fault("the register's number is too large"));
        }
        let location =
            location(node).and_then(|(operand, text)| Some((operand, *donors.get(text)?)));
        let memory =
            node.child(Kind::Memory).and_then(|list| Some((list, *donors.get(list.text())?)));
        // LLVM prints this flag, and does not read it.
        let nomerge = node.children_of(Kind::Flag).find(|flag| flag.text() == b"nomerge");
        let taken = [location, memory].map(|part| part.map(|(node, _)| node));
        let mut splices = Splices::default();
        let opcode = node.child(Kind::Head).map(Node::string).unwrap_or_default();
        x87_compare(node, &opcode, &mut splices);
        for part in taken.into_iter().chain([nomerge, node.child(Kind::Bracket)]).flatten() {
            splices.replace(part.span(), "");
        }
        let (text, _) = splices.apply_within(function.text(), node.span())?;
        let [location, memory] = [location, memory].map(|part| part.map(|(_, donor)| donor));
        Ok(Self { node, text, location, memory, is_nomerge: nomerge.is_some() })
    }
}

impl<'b, 'f> Insns<'b, 'f> {
    pub(super) fn new(blocks: &'b Blocks<'f>) -> Result<Self, Fault> {
        let Blocks { live, wanted, homes, .. } = blocks;
        // Instructions of one text are paired in order. Nameless labels differ in nothing else, so
        // they must keep to their block.
        let scope = |node: Node<'_>, home| contains(node.text(), NAMELESS).then_some(home);
        let mut free = FxHashMap::<_, VecDeque<_>>::default();
        for insn in live.insns() {
            let node = live.syntax(insn);
            let key = (scope(node, Some(live[insn].block)), Cow::Borrowed(node.text()));
            free.entry(key).or_default().push_back(insn.index());
        }
        let mut insns = Self { blocks, positions: vec![0; wanted.insns().len()], new: Vec::new() };
        let mut known_donors = None;
        for insn in wanted.insns() {
            let node = wanted.syntax(insn);
            let key = (scope(node, homes[wanted[insn].block.index()]), blocks.as_live(node));
            let same = free.get_mut(&key).and_then(VecDeque::pop_front);
            insns.positions[insn.index()] = same.unwrap_or(live.insns().len() + insns.new.len());
            if same.is_none() {
                insns.new.push(New::of(
                    wanted,
                    node,
                    known_donors.get_or_insert_with(|| donors(live)),
                )?);
            }
        }
        match free.iter().find(|((scope, _), left)| scope.is_some() && !left.is_empty()) {
            Some(((_, text), _)) => Err(Fault::new(
                0,
                format!("a `{}` is gone, and LLVM refers to its label", lossy(text)),
            )),
            None => Ok(insns),
        }
    }

    pub(super) fn are_as_they_were(&self) -> bool {
        let Blocks { live, wanted, .. } = self.blocks;
        let shape = |function: &'f Function| {
            function
                .insns()
                .map(move |insn| (function[insn].block, function[insn].is(Effects::BUNDLED)))
        };
        self.positions.iter().copied().eq(0..live.insns().len()) && shape(live).eq(shape(wanted))
    }

    /// These steps take time, so each is asked for only if some new text needs it.
    pub(super) fn write_numberings(&self, script: &mut Script) {
        for (sigil, step) in [(b'!', "metadata"), (b'@', "globals")] {
            let mut pairs = self.new.iter().flat_map(|new| new.text.windows(2));
            if pairs.any(|pair| pair[0] == sigil && pair[1].is_ascii_digit()) {
                script.words([step, "0"]);
            }
        }
        if self.new.iter().any(|new| contains(&new.text, b"<mcsymbol ")) {
            script.words(["symbols", "0"]);
        }
    }

    pub(super) fn write(&self, script: &mut Script) {
        for New { node, text, location, memory, is_nomerge } in &self.new {
            let donors = [location, memory].map(|donor| donor.map_or(-1, |donor| donor as i64));
            script.step("insn", *node).words(donors).words([u8::from(*is_nomerge)]).bytes(text);
        }
        self.blocks.wanted.blocks().for_each(|block| self.write_block(block, script));
    }

    fn write_block(&self, block: BlockId, script: &mut Script) {
        let wanted = self.blocks.wanted;
        script.step("block", header(wanted, block)).words(wanted[block].number);
        script.words([wanted[block].insns().len()]);
        for insn in wanted[block].insns() {
            script.words([self.positions[insn.index()], wanted[insn].is(Effects::BUNDLED).into()]);
        }
    }
}
