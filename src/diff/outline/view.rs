//! What is compared of two functions.

use crate::diff::Hidden;
use crate::model::{Dialect, Function};
use crate::rtl::Code;
use crate::syntax::{Kind, Node, Noise, Role};

/// Some facts are in a dump only if it was made in a certain way. They are compared if both have
/// them, so that the way in which two dumps were made is not taken for a change in the code.
#[derive(Clone, Copy, Debug)]
pub(in crate::diff) struct View {
    /// The kinds that are compared after all.
    pub shown: Hidden,
    /// The hidden kinds of which it is still to be found out whether they differ.
    pub tallied: Hidden,
    /// The frame size and the constants, which `regraft dump` records.
    pub(super) has_facts: bool,
    /// The edges that no insn shows, which `-blocks` lists.
    pub(super) has_edges: bool,
    /// The unwinding directives. On some targets it takes `-g` to get any.
    pub(super) has_cfi: bool,
    /// Whether the machine may issue in bundles. None that is described does.
    pub(super) may_bundle: bool,
}

impl View {
    pub(in crate::diff) fn new([old, new]: [&Function; 2], shown: Hidden, tallied: Hidden) -> Self {
        let any = |function: &Function, test: fn(Node<'_>) -> bool| {
            function.dialect == Dialect::Rtl && function.tree.roots().any(test)
        };
        let lists_edges = |function| any(function, |root| root.kind() == Kind::BlockHeader);
        let has_debug = |function| any(function, |root| root.role() == Role::Noise(Noise::Debug));
        let only_for_debug = |one, other| {
            has_debug(one) && any(one, is_cfi) && !any(other, is_cfi) && !has_debug(other)
        };
        Self {
            shown,
            tallied: tallied - shown,
            has_facts: old.facts.frame_size.is_some() && new.facts.frame_size.is_some(),
            has_edges: lists_edges(old) && lists_edges(new),
            may_bundle: old.target.or(new.target).is_none(),
            has_cfi: !only_for_debug(old, new) && !only_for_debug(new, old),
        }
    }

    /// The view of two passes of one run. GCC's unwinding directives are in its dumps only from the
    /// pass that derives them until the one that writes them out.
    pub(in crate::diff) fn within_run(self, functions: [&Function; 2]) -> Self {
        let has_cfi = |function: &Function| {
            function.dialect == Dialect::Rtl && function.tree.roots().any(is_cfi)
        };
        Self { has_cfi: functions.into_iter().all(has_cfi), ..self }
    }
}

pub(super) fn is_cfi(root: Node<'_>) -> bool {
    let is_named = |kind: Node<'_>| kind.text().starts_with(b"NOTE_INSN_CFI");
    root.kind() == Kind::Insn
        && Code::of(root) == Code::Note
        && root.child(Kind::Word).is_some_and(is_named)
}
