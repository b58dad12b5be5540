//! Named views of a function's tree.

use rustc_hash::FxHashSet;

use super::log;
use super::yaml::{field, rows, value_in};
use crate::syntax::parser::contains;
use crate::syntax::{Kind, Node, Role, Space, Tree};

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

    /// A log has the function's properties first, under no key.
    pub(crate) fn is_log(&self) -> bool {
        self.0
            .first()
            .and_then(|entry| entry.child(Kind::Head))
            .is_some_and(|key| key.text().is_empty())
    }

    /// Whether a log gives the function this property, such as `IsSSA`.
    pub(crate) fn has_property(&self, property: &str) -> bool {
        self.get("").is_some_and(|list| contains(list.text(), property.as_bytes()))
    }

    /// The mappings that a key lists, or the rows that a log has in their place.
    pub(crate) fn rows(&self, key: &str) -> impl Iterator<Item = Node<'t>> + use<'t> {
        let table = match key {
            "jumpTable" => self.get(key).and_then(|table| field(table, "entries")),
            _ => self.get(key),
        };
        rows(table.or_else(|| self.get(log::title(key)?)))
    }
}

/// The leaf with a row's number.
pub(crate) fn id(row: Node<'_>) -> Option<Node<'_>> {
    field(row, "id").unwrap_or(row).child(Kind::Integer)
}

/// The numbers of the stack objects that the register allocator made.
///
/// A log does not mark them. There they are those that a memory operand names, once the function
/// is out of SSA form: for a variable, it names the IR value instead.
pub(crate) fn spill_slots<'t>(tree: &'t Tree, keys: &Keys<'t>) -> FxHashSet<&'t [u8]> {
    if keys.is_log() && !keys.has_property("IsSSA") {
        let accesses = tree.roots().filter_map(|insn| insn.child(Kind::Memory));
        let slots = accesses.flat_map(Node::children);
        return slots
            .filter(|leaf| leaf.role() == Role::Numbered(Space::Slot))
            .map(Node::text)
            .collect();
    }
    let is_spill =
        |slot: &Node<'_>| field(*slot, "type").is_some_and(|kind| kind.text() == b"spill-slot");
    keys.rows("stack").filter(is_spill).filter_map(id).map(Node::text).collect()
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
