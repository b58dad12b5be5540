//! Named views of a function's tree.

use super::yaml::{field, rows, value_in};
use crate::syntax::{Kind, Node, Tree};

/// The top-level keys.
#[derive(Clone)]
pub(crate) struct Keys<'t>(Vec<Node<'t>>);

impl<'t> Keys<'t> {
    pub(crate) fn of(tree: &'t Tree) -> Self {
        Self(tree.roots().filter(|root| root.kind() == Kind::Entry).collect())
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = Node<'t>> {
        self.0.iter().copied()
    }

    pub(crate) fn get(&self, key: &str) -> Option<Node<'t>> {
        value_in(self.entries(), key)
    }

    pub(crate) fn flag(&self, key: &str) -> Option<bool> {
        self.get(key).map(|value| value.text() == b"true")
    }

    /// The mappings that a key lists.
    pub(crate) fn rows(&self, key: &str) -> impl Iterator<Item = Node<'t>> + use<'t> {
        match key {
            "jumpTable" => rows(self.get(key).and_then(|table| field(table, "entries"))),
            _ => rows(self.get(key)),
        }
    }
}

/// The leaf with a row's number.
pub(crate) fn id(row: Node<'_>) -> Option<Node<'_>> {
    field(row, "id")?.child(Kind::Integer)
}

/// The leaves under `node` that name blocks.
pub(crate) fn block_leaves(node: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    node.subtree().filter(|leaf| leaf.kind() == Kind::Block)
}

/// The attributes in a block's header, such as `landing-pad` or `align 16`.
pub(crate) fn attributes(header: Node<'_>) -> impl Iterator<Item = &[u8]> {
    let list =
        header.child(Kind::Flag).map_or(&[][..], |list| &list.text()[1..list.text().len() - 1]);
    list.split(|&byte| byte == b',').map(<[u8]>::trim_ascii)
}
