//! Knows a function again in another compilation, and tells whether it has been edited.
//!
//! GCC counts pool constants, anchors, alias sets and debug temporaries across the whole unit, so
//! an edit to one function can renumber those of the next. The hash sees only the order in which
//! they appear, and their names are kept beside it.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::edit::Splices;
use crate::model::{Facts, Function};
use crate::rtl::Head;
use crate::rtl::chain::chain;
use crate::source::Fault;
use crate::syntax::{Kind, Node, Role, Space};

pub(super) struct Fingerprint {
    pub hash: String,
    pub numbered: Vec<String>,
}

fn is_numbered(leaf: Node<'_>) -> bool {
    match leaf.kind() {
        Kind::String => leaf.text().starts_with(b"(\"*.L"),
        Kind::Word => matches!(leaf.text(), [b'D', b'#' | b'.', ..]),
        _ => leaf.role() == Role::Numbered(Space::AliasSet),
    }
}

/// `("*.LC1")` is kept as `LC 1`, so that replacing the label all through a file leaves its record.
fn name(leaf: Node<'_>) -> String {
    let text = leaf.string();
    let text = text.trim_matches(['(', '"', '*', '.', ')']);
    let (prefix, number) = text.split_at(text.trim_end_matches(|c: char| c.is_ascii_digit()).len());
    format!("{prefix} {number}").trim_start().to_owned()
}

impl Fingerprint {
    /// Covers the UIDs, which edits refer to, and all that an edit can change.
    pub(super) fn of(function: &Function) -> Self {
        let (mut bytes, mut positions, mut numbered) =
            (Vec::new(), FxHashMap::default(), Vec::new());
        for item in chain(&function.tree) {
            bytes.extend(item.uid().unwrap_or(0).to_le_bytes());
            let equivalences = item
                .list(0)
                .filter(|&note| Head::of(note).mode().starts_with(b"REG_EQU"))
                .flat_map(Node::children);
            let parts = item
                .children()
                .filter(|_| item.role().matters() || item.code().is_insn())
                .chain(equivalences);
            for node in parts.flat_map(|part| part.subtree_where(Role::matters)) {
                // Stored captures hold this hash, so it uses nothing but the text and its shape.
                bytes.extend(
                    (node.children().filter(|child| child.role().matters()).count() as u32)
                        .to_le_bytes(),
                );
                if is_numbered(node) {
                    let position = *positions.entry(node.text()).or_insert_with(|| {
                        numbered.push(name(node));
                        numbered.len() as u32
                    });
                    bytes.extend(position.to_le_bytes());
                } else if node.is_leaf() {
                    bytes.extend(node.text());
                }
            }
        }
        for edge in function.edges().map(|edge| function[edge]).filter(|edge| !edge.is_guess) {
            bytes.extend(
                [edge.from, edge.to]
                    .into_iter()
                    .flat_map(|block| (block.index() as u32).to_le_bytes()),
            );
        }
        Self { hash: format!("{:016x}", xxh3_64(&bytes)), numbered }
    }

    pub(super) fn is_recorded_in(&self, facts: &Facts) -> bool {
        facts.hash.as_ref() == Some(&self.hash) && facts.numbered == self.numbered
    }
}

/// A live function's text with the numbers that it had when it was captured, if those differ.
pub(super) fn renumber(live: &Function, captured: &Facts) -> Result<Option<Vec<u8>>, Fault> {
    if live.facts.numbered == captured.numbered {
        return Ok(None);
    }
    let names: FxHashMap<_, _> = live.facts.numbered.iter().zip(&captured.numbered).collect();
    let mut splices = Splices::default();
    for leaf in live.tree.nodes().filter(|&leaf| is_numbered(leaf)) {
        if let Some(old) = names.get(&name(leaf)) {
            splices.replace(
                leaf.span(),
                if leaf.kind() == Kind::String {
                    format!("(\"*.{}\")", old.replace(' ', ""))
                } else {
                    old.replace(' ', "")
                },
            );
        }
    }
    Ok(Some(splices.apply(live.text())?.0))
}

/// A label of GCC's that an edit has brought in from another function.
pub(super) fn borrowed_label<'f>(wanted: &'f Function, captured: &Facts) -> Option<Node<'f>> {
    let patterns =
        chain(&wanted.tree).filter_map(|item| item.pattern().filter(|_| item.code().is_insn()));
    patterns.flat_map(Node::subtree).find(|&leaf| {
        leaf.kind() == Kind::String && is_numbered(leaf) && !captured.numbered.contains(&name(leaf))
    })
}
