//! Named views of the nodes in a listing's chain.

use std::ops::Deref;

use rustc_hash::FxHashMap;

use super::{Code, Head};
use crate::model::{BlockId, Function};
use crate::syntax::parser::{after, contains, decimal, leading_number};
use crate::syntax::{Kind, Node, Tree};

/// An insn, a label, a note, a barrier or a jump table.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Item<'t>(pub Node<'t>);

impl<'t> Deref for Item<'t> {
    type Target = Node<'t>;

    fn deref(&self) -> &Node<'t> {
        &self.0
    }
}

/// The items among some of a tree's roots.
pub(crate) fn items<'t>(roots: impl Iterator<Item = Node<'t>>) -> impl Iterator<Item = Item<'t>> {
    roots.filter(|root| root.kind() == Kind::Insn).map(Item)
}

pub(crate) fn chain(tree: &Tree) -> impl Iterator<Item = Item<'_>> {
    items(tree.roots())
}

/// What is inside `("…")`.
pub(crate) fn unquoted(string: &[u8]) -> &[u8] {
    string.get(2..string.len().saturating_sub(2)).unwrap_or_default()
}

/// Whether the flags of a `symbol_ref` say that another unit defines it.
pub(crate) fn is_external(symbol: Node<'_>) -> bool {
    const EXTERNAL: u32 = 1 << 6;
    let digits = symbol.child(Kind::Flag).and_then(|flags| after(flags.text(), b"0x"));
    let flags = digits.and_then(|digits| nom::number::complete::hex_u32::<_, ()>(digits).ok());
    flags.is_some_and(|(_, flags)| flags & EXTERNAL != 0)
}

/// Whether a leaf is the name of an x87 register.
pub(crate) fn is_x87(leaf: Node<'_>) -> bool {
    leaf.kind() == Kind::HardRegister && matches!(leaf.text(), b"st" | [b's', b't', b'(', ..])
}

/// A block's first item with this code.
pub(crate) fn item_of(function: &Function, block: BlockId, code: Code) -> Option<Item<'_>> {
    items(function.roots_of(block)).find(|item| item.code() == code)
}

/// The operands of an expression that are expressions, those in its vectors too.
pub(crate) fn operands(expr: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let direct = expr.children().flat_map(|child| {
        let elements = (child.kind() == Kind::Vector).then(|| child.children());
        std::iter::once(child).chain(elements.into_iter().flatten())
    });
    direct.filter(|child| matches!(child.kind(), Kind::Expr | Kind::Insn))
}

/// The UID that a `label_ref` names.
pub(crate) fn label_of(expr: Node<'_>) -> Option<Node<'_>> {
    (Code::of(expr) == Code::LabelRef).then(|| expr.child(Kind::Label))?
}

/// How often the patterns name each label, by its UID.
pub(crate) fn label_uses(tree: &Tree) -> FxHashMap<Option<u32>, u32> {
    let mut uses = FxHashMap::default();
    for label in chain(tree).filter_map(Item::pattern).flat_map(Node::subtree).filter_map(label_of)
    {
        *uses.entry(label.number()).or_default() += 1;
    }
    uses
}

impl<'t> Item<'t> {
    #[inline]
    pub(crate) fn code(self) -> Code {
        Code::of(self.0)
    }

    #[inline]
    pub(crate) fn head(self) -> Head<'t> {
        Head::of(self.0)
    }

    /// The numbers that follow the head: the UID, the two links and the block, as far as they go.
    #[inline]
    pub(crate) fn fields(self) -> impl Iterator<Item = Node<'t>> {
        self.children()
            .skip(1)
            .take_while(|field| matches!(field.kind(), Kind::Uid | Kind::Link | Kind::Block))
    }

    #[inline]
    pub(crate) fn uid(self) -> Option<u32> {
        self.fields().next()?.number()
    }

    pub(crate) fn next_uid(self) -> Option<u32> {
        self.fields().nth(2)?.number()
    }

    /// The number in a label's `[2 uses]`.
    pub(crate) fn use_count(self) -> Option<u32> {
        leading_number(&self.child(Kind::UseCount)?.text()[1..])
    }

    /// The number in a block's note.
    pub(crate) fn block_number(self) -> Option<Node<'t>> {
        self.child(Kind::Integer).filter(|_| self.code() == Code::BlockNote)
    }

    #[inline]
    pub(crate) fn pattern(self) -> Option<Node<'t>> {
        self.child(Kind::Expr)
    }

    /// The entries of the insn's first list, its notes, or of its second, a call's usage.
    pub(crate) fn list(self, which: usize) -> impl Iterator<Item = Node<'t>> + Clone {
        self.children_of(Kind::List)
            .nth(which)
            .into_iter()
            .flat_map(|list| list.children_of(Kind::Entry))
    }

    /// The value of a note.
    pub(crate) fn note(self, kind: &[u8]) -> Option<Node<'t>> {
        self.list(0).find(|&entry| Head::of(entry).mode() == kind)?.children().nth(1)
    }

    /// The symbol that a call's pattern names, or else the one in its note.
    pub(crate) fn callee(self) -> Option<&'t [u8]> {
        let pattern = self.pattern().filter(|_| self.code() == Code::CallInsn)?;
        let call = pattern.subtree().find(|&node| Code::of(node) == Code::Call)?;
        let symbol = call.subtree().find(|&node| Code::of(node) == Code::SymbolRef);
        let name = symbol.or_else(|| self.note(b"REG_CALL_DECL"))?.child(Kind::String)?.text();
        Some(unquoted(name))
    }

    /// The insns in this one's delay slots, with the one that has the slots first; else itself.
    pub(crate) fn members(self) -> impl Iterator<Item = Item<'t>> {
        let sequence = self.pattern().filter(|&pattern| Code::of(pattern) == Code::Sequence);
        items(sequence.into_iter().flat_map(operands)).chain(sequence.is_none().then_some(self))
    }
}

/// One line of a `pred:` or `succ:` comment.
#[derive(Clone, Copy)]
pub(crate) struct Annotation<'t>(pub Node<'t>);

impl Annotation<'_> {
    /// The block at the other end. `ENTRY` and `EXIT` have no number.
    pub(crate) fn block(self) -> Option<u32> {
        decimal(self.0.child(Kind::Block)?.text())
    }

    pub(crate) fn has_flag(self, flag: &str) -> bool {
        self.0.text().split(|byte| b"(,)".contains(byte)).any(|word| word == flag.as_bytes())
    }

    /// Whether this is a line of `-blocks-details`, in which no flags means that the edge has none.
    pub(crate) fn is_detailed(self) -> bool {
        contains(self.0.text(), b"[") || contains(self.0.text(), b"(")
    }

    pub(crate) fn probability(self) -> Option<f32> {
        match after(self.0.text(), b" [")? {
            [b'a', ..] => Some(1.0),
            [b'n', ..] => Some(0.0),
            percent => {
                nom::number::complete::float::<_, ()>(percent).ok().map(|(_, value)| value / 100.0)
            }
        }
    }
}
