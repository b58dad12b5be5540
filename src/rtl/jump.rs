//! Where a jump insn can go, as far as its own text says.

use super::Code;
use super::chain::{Item, label_of, operands};
use crate::syntax::{Kind, Node};

#[derive(Default)]
pub(crate) struct Jump<'t> {
    /// The label leaves that it branches to.
    pub labels: Vec<Node<'t>>,
    pub falls_through: bool,
    pub returns: bool,
    pub is_computed: bool,
    /// For a computed jump, the UID of its table's label.
    pub table: Option<u32>,
}

impl<'t> Jump<'t> {
    pub(crate) fn of(item: Item<'t>) -> Option<Self> {
        let item = item.members().find(|member| member.code() == Code::JumpInsn)?;
        let pattern = item.pattern()?;
        let mut jump = Self::default();
        jump.part(pattern);
        if jump.is_computed {
            jump.table =
                jump.table.or_else(|| item.child(Kind::Edge)?.child(Kind::Label)?.number());
        } else if jump.labels.is_empty() && !jump.returns {
            // An `asm goto`, or a pattern that hides its jump in an unspec.
            jump.labels = pattern.subtree().filter_map(label_of).collect();
            jump.falls_through = true;
        }
        Some(jump)
    }

    fn part(&mut self, part: Node<'t>) {
        let mut operands = operands(part);
        match Code::of(part) {
            Code::Parallel => operands.for_each(|part| self.part(part)),
            Code::CondExec => {
                self.falls_through = true;
                operands.skip(1).for_each(|part| self.part(part));
            }
            Code::Set
                if operands.next().is_some_and(|destination| Code::of(destination) == Code::Pc) =>
            {
                operands.for_each(|source| self.destination(source));
            }
            Code::Return | Code::EhReturn => self.returns = true,
            Code::Use => {
                self.table = operands.find_map(label_of).and_then(Node::number).or(self.table)
            }
            _ => {}
        }
    }

    fn destination(&mut self, expr: Node<'t>) {
        match Code::of(expr) {
            Code::Pc => self.falls_through = true,
            Code::Return => self.returns = true,
            Code::LabelRef => self.labels.extend(label_of(expr)),
            Code::IfThenElse => operands(expr).skip(1).for_each(|arm| self.destination(arm)),
            _ => self.is_computed = true,
        }
    }
}

/// The label leaves of a jump table's entries.
pub(crate) fn table_entries(table: Item<'_>) -> impl Iterator<Item = Node<'_>> {
    let entries = table.pattern().and_then(|addresses| addresses.child(Kind::Vector));
    entries.into_iter().flat_map(Node::children).filter_map(label_of)
}
