//! RTL without noise: an item a line, renumbered in order of appearance.

use super::Code;
use super::chain::{Item, chain};
use super::listing::FALLS_THROUGH;
use crate::model::{BlockId, EdgeKind, Effects, Function};
use crate::syntax::{Canonical, Kind, Space};

/// Above the hard registers of every target.
const FIRST_PSEUDO: u32 = 1000;
/// GCC keeps 0 and 1 for the entry and the exit.
const FIRST_BLOCK: u32 = 2;

pub(crate) fn canonical(function: &Function) -> Vec<u8> {
    let tree = &function.tree;
    let mut out = Canonical::new(tree.len() * 4);
    for (space, first) in [
        (Space::Register, FIRST_PSEUDO),
        (Space::Block, FIRST_BLOCK),
        (Space::Label, 1),
        (Space::AliasSet, 1),
    ] {
        out.start_at(space, first);
    }
    let mut numbers = vec![None; function.blocks().len()];
    let mut blocks = function.blocks().peekable();
    for item in chain(tree) {
        while blocks.next_if(|&block| function[block].last < item.id()).is_some() {}
        if let Some((number, block)) = item.block_number().zip(blocks.peek()) {
            numbers[block.index()] = Some(out.number(Space::Block, number.text()));
        } else if let (Code::Label, Some(uid)) = (item.code(), item.child(Kind::Uid)) {
            out.number(Space::Label, uid.text());
        }
    }

    out.text(format!(";; Function {}\n", function.name).as_bytes());
    let mut blocks = function.blocks().peekable();
    for (position, root) in tree.roots().enumerate() {
        // Whether the chain starts with a note tells the two layout modes apart.
        let is_first_note = position == 0 && Item(root).code() == Code::Note;
        if root.kind() == Kind::Insn && (root.role().matters() || is_first_note) {
            out.line(b"", root);
        }
        let ended = blocks.next_if(|&block| function[block].last == root.id());
        if let Some(number) = ended.and_then(|block| far_fallthrough(function, block, &numbers)) {
            out.text(format!("{FALLS_THROUGH}{number}\n").as_bytes());
        }
    }
    out.text(b"\n");
    out.out
}

/// The number of the block that `block` falls through to, unless it comes next.
fn far_fallthrough(function: &Function, block: BlockId, numbers: &[Option<u32>]) -> Option<u32> {
    let mut edges = function[block].successors().map(|edge| function[edge]);
    match edges.find(|edge| edge.kind == EdgeKind::Fallthrough && !edge.is_guess) {
        Some(edge) => numbers[edge.to.index()].filter(|_| edge.to.index() != block.index() + 1),
        None => {
            let falls_out = function[block].exits
                && function.terminators(block).all(|insn| !function[insn].is(Effects::RETURN));
            (falls_out && block.index() + 1 < numbers.len()).then_some(FIRST_BLOCK - 1)
        }
    }
}
