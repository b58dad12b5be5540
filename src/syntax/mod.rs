//! The flat syntax tree that both parsers fill.
//!
//! Nodes lie in one array in preorder, and each knows where its subtree ends, so a walk is a loop
//! over a slice. Leaves hold everything that matters; the bytes between them are blanks and
//! punctuation, or text that the compiler printed for people.

mod canonical;
pub(crate) mod parser;
mod role;

use std::borrow::Cow;
use std::fmt;

use bytes::Bytes;

use crate::source::{Fault, Span, lossy};
pub(crate) use canonical::Canonical;
pub use role::{Kind, Noise, Role, Space};

/// A node's position in its [`Tree`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);

#[derive(Clone, Copy, Debug)]
struct Data {
    span: Span,
    /// The index just past this node's subtree.
    after: u32,
    kind: Kind,
    role: Role,
    /// The dialect's own classification, such as an RTL code.
    tag: u8,
}

/// One function's text and its syntax.
#[derive(Clone, Debug)]
pub struct Tree {
    text: Bytes,
    nodes: Vec<Data>,
}

impl Tree {
    /// The listing's whole text.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    pub(crate) fn into_text(self) -> Bytes {
        self.text
    }

    /// The node with this id.
    pub fn node(&self, id: NodeId) -> Node<'_> {
        Node { tree: self, index: id.0 }
    }

    /// The outermost nodes, in the order of the text.
    pub fn roots(&self) -> Siblings<'_> {
        Siblings { tree: self, next: 0, end: self.nodes.len() as u32 }
    }

    /// The outermost nodes, from the root `first` on.
    pub(crate) fn roots_from(&self, first: NodeId) -> Siblings<'_> {
        Siblings { next: first.0, ..self.roots() }
    }

    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Every node, in the order of the text.
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        (0..self.nodes.len() as u32).map(|index| Node { tree: self, index })
    }
}

/// A node, with the tree that it is in.
#[derive(Clone, Copy)]
pub struct Node<'t> {
    tree: &'t Tree,
    index: u32,
}

impl<'t> Node<'t> {
    #[inline]
    fn data(self) -> &'t Data {
        &self.tree.nodes[self.index as usize]
    }

    /// The node's id, which does not borrow the tree.
    #[inline]
    pub fn id(self) -> NodeId {
        NodeId(self.index)
    }

    /// What the node is.
    #[inline]
    pub fn kind(self) -> Kind {
        self.data().kind
    }

    /// How much the node, with all that is under it, matters.
    #[inline]
    pub fn role(self) -> Role {
        self.data().role
    }

    #[inline]
    pub(crate) fn tag(self) -> u8 {
        self.data().tag
    }

    /// Where the node's text lies in the listing.
    #[inline]
    pub fn span(self) -> Span {
        self.data().span
    }

    /// The lines that the node touches, with the last one's line end.
    pub(crate) fn lines(self) -> Span {
        self.span().whole_lines(&self.tree.text)
    }

    /// The node's text.
    #[inline]
    pub fn text(self) -> &'t [u8] {
        &self.tree.text[self.span().range()]
    }

    /// The node's text, for showing.
    pub fn string(self) -> Cow<'t, str> {
        lossy(self.text())
    }

    /// The value of a leaf that is a decimal number.
    #[inline]
    pub fn number(self) -> Option<u32> {
        parser::decimal(self.text())
    }

    /// Whether nothing is under this node.
    pub fn is_leaf(self) -> bool {
        self.data().after == self.index + 1
    }

    /// The nodes directly under this one.
    #[inline]
    pub fn children(self) -> Siblings<'t> {
        Siblings { tree: self.tree, next: self.index + 1, end: self.data().after }
    }

    /// The children of one kind.
    pub fn children_of(self, kind: Kind) -> impl Iterator<Item = Node<'t>> + Clone {
        self.children().filter(move |child| child.kind() == kind)
    }

    /// The first child of one kind.
    #[inline]
    pub fn child(self, kind: Kind) -> Option<Node<'t>> {
        self.children_of(kind).next()
    }

    /// This node and all that is under it, in the order of the text.
    pub fn subtree(self) -> impl DoubleEndedIterator<Item = Node<'t>> + Clone {
        (self.index..self.data().after).map(move |index| Node { index, ..self })
    }

    /// The subtree, less the subtrees whose role `keep` rejects.
    pub fn subtree_where(self, keep: impl Fn(Role) -> bool) -> impl Iterator<Item = Node<'t>> {
        let (mut index, end) = (self.index, self.data().after);
        std::iter::from_fn(move || {
            while index < end {
                let node = Node { index, ..self };
                if keep(node.role()) {
                    index += 1;
                    return Some(node);
                }
                index = node.data().after;
            }
            None
        })
    }

    pub(crate) fn fault(self, message: impl Into<String>) -> Fault {
        Fault::new(self.span().start, message)
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {:?}", self.kind(), self.string())
    }
}

/// Nodes that have the same parent.
#[derive(Clone, Debug)]
pub struct Siblings<'t> {
    tree: &'t Tree,
    next: u32,
    end: u32,
}

impl<'t> Iterator for Siblings<'t> {
    type Item = Node<'t>;

    #[inline]
    fn next(&mut self) -> Option<Node<'t>> {
        let node = (self.next < self.end).then_some(Node { tree: self.tree, index: self.next })?;
        self.next = node.data().after;
        Some(node)
    }
}
