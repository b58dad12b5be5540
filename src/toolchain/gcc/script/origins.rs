//! Which live item each wanted item came from.
//!
//! An item with a live UID is that item. Where a line was copied, so that a UID occurs again, the
//! one that is still as it was is the original, and the others are new insns made like it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::same;
use crate::model::Function;
use crate::rtl::Code;
use crate::rtl::chain::{Item, chain};
use crate::syntax::{Kind, Node, NodeId};

pub(super) struct Origins<'a> {
    pub live: &'a Function,
    pub wanted: &'a Function,
    pub items: Vec<Wanted<'a>>,
    /// The UIDs of the live items that remain.
    kept: FxHashSet<u32>,
}

pub(super) struct Wanted<'a> {
    pub item: Item<'a>,
    /// The live item that it is, or that it is a copy of.
    pub origin: Option<Item<'a>>,
    /// Its name in the script.
    pub id: i64,
}

impl<'a> Origins<'a> {
    pub(super) fn new(live: &'a Function, wanted: &'a Function) -> Self {
        let by_uid: FxHashMap<_, _> =
            chain(&live.tree).filter_map(|item| Some((item.uid()?, item))).collect();
        let origin = |item: Item<'a>| {
            by_uid.get(&item.uid()?).copied().filter(|own| own.code() == item.code())
        };
        let mut items: Vec<_> = chain(&wanted.tree)
            .zip(1..)
            .map(|(item, position): (_, i64)| Wanted { item, origin: origin(item), id: -position })
            .collect();
        let mut kept = FxHashSet::default();
        for needs_same_text in [true, false] {
            for each in items.iter_mut().filter(|each| each.is_new()) {
                let uid = each
                    .origin
                    .and_then(Item::uid)
                    .filter(|_| !needs_same_text || each.has_same_pattern());
                each.id = uid.filter(|&uid| kept.insert(uid)).map_or(each.id, i64::from);
            }
        }
        Self { live, wanted, items, kept }
    }

    /// The live items that the wanted function lacks.
    pub(super) fn deleted(&self) -> impl Iterator<Item = Item<'a>> {
        chain(&self.live.tree)
            .filter(|item| item.uid().is_some_and(|uid| !self.kept.contains(&uid)))
    }

    pub(super) fn is_same_chain(&self) -> bool {
        self.items
            .iter()
            .map(|each| each.id)
            .eq(chain(&self.live.tree).filter_map(Item::uid).map(i64::from))
    }

    /// The wanted item that is this root of the tree.
    pub(super) fn of(&self, root: NodeId) -> Option<&Wanted<'a>> {
        self.items
            .binary_search_by_key(&root, |each| each.item.id())
            .ok()
            .map(|position| &self.items[position])
    }
}

impl<'a> Wanted<'a> {
    /// A `REG_EQUAL` or `REG_EQUIV` note whose floating-point constant is not what it was.
    pub(super) fn edited_constant_note(&self) -> Option<Node<'a>> {
        let is_constant = |note: &Node<'_>| {
            is_edit(*note)
                && note.child(Kind::Expr).is_some_and(|value| Code::of(value) == Code::Number)
        };
        let origin = self.origin?;
        self.item
            .list(0)
            .filter(is_constant)
            .find(|&note| origin.list(0).all(|own| !same(note, own)))
    }

    pub(super) fn is_new(&self) -> bool {
        self.id < 0
    }

    pub(super) fn has_same_pattern(&self) -> bool {
        match (self.item.pattern(), self.origin.map(Item::pattern)) {
            (Some(pattern), Some(Some(own))) => {
                self.item.code() == Code::Note || same(pattern, own)
            }
            (pattern, own) => pattern.is_none() && own.is_some(),
        }
    }

    pub(super) fn is_unchanged(&self) -> bool {
        let Some(origin) = self.origin.filter(|_| !self.is_new()) else { return false };
        let has_same_list = |which| {
            let mut own = origin.list(which).filter(|&entry| is_edit(entry));
            self.item
                .list(which)
                .filter(|&entry| is_edit(entry))
                .all(|entry| own.next().is_some_and(|own| same(entry, own)))
                && own.next().is_none()
        };
        self.item.text() == origin.text()
            || self.has_same_pattern()
                && (!origin.code().is_insn() || self.item.head().0 == origin.head().0)
                && has_same_list(0)
                && has_same_list(1)
    }
}

/// Whether changing a note is an edit. GCC works out the others again.
fn is_edit(note: Node<'_>) -> bool {
    note.role().matters() || note.text().starts_with(b"(expr_list:REG_EQU")
}
