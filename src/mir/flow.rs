//! Finds each block's edges, and how control passes along them.

use super::document::{Keys, attributes, block_leaves};
use super::effects::Scanner;
use crate::model::{BlockId, Edge, EdgeKind, Effects};
use crate::source::Fault;
use crate::syntax::parser::{contains, decimal};
use crate::syntax::{Kind, Node};

/// How a block ends.
pub(super) struct Ending<'t> {
    header: Node<'t>,
    /// Its `successors:` lines.
    pub lists: Vec<Node<'t>>,
    /// The blocks that its branches name.
    pub named: Vec<BlockId>,
    /// The effects of its last instruction, or of all in its last bundle.
    last: Effects,
    terminators: Effects,
    /// The effects of the instructions that name blocks.
    branches: Effects,
}

impl<'t> Ending<'t> {
    pub(super) fn new(header: Node<'t>) -> Self {
        let (lists, named, last, terminators, branches) = Default::default();
        Self { header, lists, named, last, terminators, branches }
    }

    #[inline]
    pub(super) fn follow(&mut self, effects: Effects, names_block: bool) {
        if !effects.contains(Effects::DEBUG) {
            self.last =
                if effects.contains(Effects::BUNDLED) { self.last | effects } else { effects };
        }
        if effects.contains(Effects::TERMINATOR) {
            self.terminators |= effects;
        }
        if names_block {
            self.branches |= effects;
        }
    }

    /// Whether something other than a branch or a table can name the block.
    fn is_address_taken(&self) -> bool {
        attributes(self.header)
            .any(|word| contains(word, b"address-taken") || word == b"inlineasm-br-indirect-target")
    }
}

pub(super) fn connect<'t>(
    scanner: &mut Scanner<'t>,
    endings: &[Ending<'t>],
    keys: &Keys<'t>,
) -> Result<(), Fault> {
    // Unless it simplifies, LLVM leaves out only the lists that are empty. A file, unlike a log,
    // still has one where the block would seem to fall through.
    let is_complete = keys.get("exposesReturnsTwice").is_some();
    let is_log = keys.is_log();
    let mut edges = Vec::new();
    for (from, ending) in scanner.builder.blocks().zip(endings) {
        let next = (from.index() + 1 < endings.len() && !ending.last.contains(Effects::BARRIER))
            .then(|| BlockId::from(from.index() + 1));
        let is_unknown = ending.last.contains(Effects::UNKNOWN);
        let start = edges.len();
        for listed in ending.lists.iter().flat_map(|list| list.children_of(Kind::Edge)) {
            let to = scanner.block(listed.child(Kind::Block).unwrap_or(listed))?;
            edges.push(
                Edge::new(from, to, EdgeKind::Abnormal)
                    .with_probability(listed.child(Kind::Integer).and_then(weight)),
            );
        }
        let has_none = is_log || is_unknown && is_complete && ending.named.is_empty();
        if ending.lists.is_empty() && !has_none {
            edges.extend(
                ending
                    .named
                    .iter()
                    .copied()
                    .chain(next)
                    .map(|to| Edge::new(from, to, EdgeKind::Abnormal)),
            );
        }
        normalize(&mut edges[start..]);
        for edge in &mut edges[start..] {
            *edge = classify(
                *edge,
                ending,
                &endings[edge.to.index()],
                next,
                scanner.builder.block(edge.to).is_landing_pad,
            );
        }
        scanner.builder.block_mut(from).exits =
            ending.terminators.contains(Effects::RETURN) || is_unknown && edges.len() == start;
    }
    claim_tables(scanner, endings, keys, &mut edges)?;
    edges.into_iter().for_each(|edge| scanner.builder.add_edge(edge));
    Ok(())
}

fn weight(leaf: Node<'_>) -> Option<f32> {
    let value = match leaf.text() {
        [b'0', b'x', digits @ ..] => nom::number::complete::hex_u32::<_, ()>(digits).ok()?.1,
        digits => decimal(digits)?,
    };
    Some(value as f32)
}

/// LLVM prints fractions of 2³¹, and reads any weights.
fn normalize(edges: &mut [Edge]) {
    let total: Option<f32> = edges.iter().map(|edge| edge.probability).sum();
    for edge in edges {
        edge.probability = edge
            .probability
            .zip(total.filter(|&total| total > 0.0))
            .map(|(weight, total)| weight / total);
    }
}

fn classify(
    edge: Edge,
    from: &Ending<'_>,
    to: &Ending<'_>,
    next: Option<BlockId>,
    is_pad: bool,
) -> Edge {
    let is_named = from.named.contains(&edge.to);
    let falls = next == Some(edge.to) && !(is_named && from.last.contains(Effects::UNKNOWN));
    let kind = match () {
        () if is_pad => EdgeKind::Exception,
        () if falls => EdgeKind::Fallthrough,
        () if is_named => EdgeKind::Branch,
        () if from.terminators.contains(Effects::INDIRECT) => EdgeKind::Indirect,
        () => EdgeKind::Abnormal,
    };
    let edge = Edge::new(edge.from, edge.to, kind).with_probability(edge.probability);
    let is_asm_target = is_named && from.branches.contains(Effects::ASM) && to.is_address_taken();
    let is_also_indirect = is_named && from.terminators.contains(Effects::INDIRECT);
    match is_asm_target || is_also_indirect || from.branches.contains(Effects::UNKNOWN) {
        true => edge.fixed(),
        false if from.last.contains(Effects::UNKNOWN) && from.lists.is_empty() && falls => {
            edge.guessed()
        }
        false => edge,
    }
}

/// A jump need not mention its table, so a table goes with the indirect jumps whose successors
/// include all its entries. An entry can be changed only if exactly one jump uses the table.
fn claim_tables<'t>(
    scanner: &Scanner<'t>,
    endings: &[Ending<'t>],
    keys: &Keys<'t>,
    edges: &mut [Edge],
) -> Result<(), Fault> {
    let mut jumps: Vec<_> = edges
        .chunk_by_mut(|a, b| a.from == b.from)
        .filter(|edges| edges.iter().any(|edge| edge.kind == EdgeKind::Indirect))
        .collect();
    jumps.iter_mut().for_each(|edges| edges.sort_by_key(|edge| edge.to));
    let position =
        |edges: &[Edge], to: &BlockId| edges.binary_search_by_key(to, |edge| edge.to).ok();
    for table in keys.rows("jumpTable") {
        let entries =
            block_leaves(table).map(|leaf| scanner.block(leaf)).collect::<Result<Vec<_>, _>>()?;
        let users: Vec<_> = jumps
            .iter_mut()
            .filter(|edges| entries.iter().all(|to| position(edges, to).is_some()))
            .collect();
        let is_shared = users.len() > 1;
        for edges in users {
            for at in entries.iter().filter_map(|to| position(edges, to)).collect::<Vec<_>>() {
                let edge = &mut edges[at];
                if edge.kind == EdgeKind::Indirect {
                    (edge.kind, edge.is_editable) =
                        (EdgeKind::Table, !endings[edge.to.index()].is_address_taken());
                }
                edge.is_editable &= !is_shared;
            }
        }
    }
    Ok(())
}
