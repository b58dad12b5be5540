//! Stack objects and pool constants: which are cells, and what names the others go by.

use rustc_hash::{FxHashMap, FxHashSet};

use super::super::document::{Keys, id, spill_slots};
use super::super::yaml::field;
use crate::model::meaning::{Cell, Name};
use crate::model::{Effects, Function, InsnId};
use crate::syntax::parser::{after, contains, leading_number};
use crate::syntax::{Kind, Node, Role, Space};

const SLOT: Role = Role::Numbered(Space::Slot);

pub(super) struct Frame<'f> {
    function: &'f Function,
    /// The spill slots that are only ever loaded and stored by name, so that no pointer reaches them.
    cells: FxHashMap<&'f [u8], Slot>,
    names: Names<'f>,
    /// The arguments on the stack that nothing changes.
    immutable: FxHashSet<&'f [u8]>,
}

#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub cell: Cell,
    pub bytes: u32,
    pub alignment: u32,
}

impl<'f> Frame<'f> {
    pub(super) fn new(function: &'f Function, keys: &Keys<'f>) -> Self {
        let mut slots = spill_slots(&function.tree, keys);
        let code = function.insns().filter(|&insn| !function[insn].is(Effects::DEBUG));
        for insn in code.take(if slots.is_empty() { 0 } else { usize::MAX }) {
            let syntax = function.syntax(insn);
            let accessed = only_slot(function, insn).map(Node::text);
            for leaf in syntax.subtree().filter(|leaf| leaf.role() == SLOT) {
                if accessed != Some(leaf.text()) {
                    slots.remove(leaf.text());
                }
            }
        }
        let rows =
            keys.rows("stack").filter(|&row| id(row).is_some_and(|id| slots.contains(id.text())));
        let slot = |(row, cell): (Node<'f>, u32)| {
            let [bytes, alignment] =
                [("size", "size="), ("alignment", "align=")].map(|(key, in_log)| {
                    let text = field(row, key)
                        .map(Node::text)
                        .or_else(|| after(row.text(), in_log.as_bytes()));
                    text.and_then(leading_number).unwrap_or(0)
                });
            Some((id(row)?.text(), Slot { cell: Cell(cell), bytes, alignment }))
        };
        let cells =
            rows.take(slots.len()).zip(function.unit_count() as u32..).filter_map(slot).collect();

        let names = if function.is_logged { logged_names(keys) } else { names(keys) };
        let is_immutable =
            |&row: &Node<'f>| field(row, "isImmutable").is_some_and(|it| it.text() == b"true");
        let immutable =
            keys.rows("fixedStack").filter(is_immutable).filter_map(id).map(Node::text).collect();
        Self { function, cells, names, immutable }
    }

    /// One more than the highest cell of a slot.
    pub(super) fn cell_count(&self) -> usize {
        self.cells.values().map(|slot| slot.cell.0 as usize + 1).max().unwrap_or(0)
    }

    /// Adds a leaf to a name. A numbered one stands for what its table says of it.
    pub(super) fn extend(&self, name: Name, leaf: Node<'f>) -> Name {
        let is_numbered = matches!(leaf.role(), Role::Numbered(_));
        match is_numbered.then(|| self.names.get(&(leaf.role(), leaf.text()))).flatten() {
            Some(&described) => name.and(described),
            None => name.with(leaf.text()),
        }
    }

    /// The slot that an instruction loads or stores, if that is a cell.
    pub(super) fn slot(&self, insn: InsnId) -> Option<Slot> {
        self.function[insn].is(Effects::SPILL | Effects::RELOAD).then_some(())?;
        self.cells.get(only_slot(self.function, insn)?.text()).copied()
    }

    /// Whether an operand names a slot that is a cell.
    pub(super) fn names_cell(&self, operand: Node<'f>) -> bool {
        !self.cells.is_empty()
            && operand.children().any(|it| it.role() == SLOT && self.cells.contains_key(it.text()))
    }

    /// Whether a load gives the same wherever it stands.
    pub(super) fn is_constant(&self, memory: Node<'f>) -> bool {
        let marks =
            ["from constant-pool", "from got", "from jump-table", "dereferenceable invariant"];
        let is_argument = |leaf: Node<'f>| {
            leaf.role() == Role::Numbered(Space::FixedSlot) && self.immutable.contains(leaf.text())
        };
        let loads = memory
            .children()
            .filter(|it| it.text().starts_with(b"(") && contains(it.text(), b"load "));
        loads.count() == 1
            && !contains(memory.text(), b"into %fixed-stack.")
            && (marks.iter().any(|mark| contains(memory.text(), mark.as_bytes()))
                || memory.children().any(is_argument))
    }
}

type Names<'f> = FxHashMap<(Role, &'f [u8]), Name>;

/// An object goes by what its row says. One that is known only by being there also has its position.
fn names<'f>(keys: &Keys<'f>) -> Names<'f> {
    let mut names = Names::default();
    for (table, is_counted, described_by) in [
        ("stack", true, &["size", "alignment"][..]),
        ("jumpTable", true, &[]),
        ("fixedStack", false, &["size", "offset"]),
        ("constants", false, &["value"]),
    ] {
        for (row, position) in keys.rows(table).zip(0_u32..) {
            let start = Name::of(b"").and(if is_counted { position } else { 0 });
            let fields = described_by.iter().filter_map(|key| field(row, key));
            let name = fields.fold(start, |name, value| name.with(value.text()));
            names.extend(id(row).map(|id| ((id.role(), id.text()), name)));
        }
    }
    names
}

/// A log has a line of prose in the place of the fields, and its stack objects go by number.
fn logged_names<'f>(keys: &Keys<'f>) -> Names<'f> {
    let name = |row: Node<'f>| {
        let (id, value) = (id(row)?, after(row.text(), b": ")?);
        Some(((id.role(), id.text()), Name::of(value)))
    };
    let table = |(row, position): (Node<'f>, u32)| {
        id(row).map(|id| ((id.role(), id.text()), Name::of(b"").and(position)))
    };
    let tables = keys.rows("jumpTable").zip(0..).filter_map(table);
    keys.rows("constants").filter_map(name).chain(tables).collect()
}

/// How many accesses a memory annotation lists.
pub(super) fn accesses(memory: Node<'_>) -> usize {
    memory.children().filter(|leaf| leaf.text().starts_with(b"(")).count()
}

/// The one stack object that an instruction both has as an operand and says that it accesses.
fn only_slot(function: &Function, insn: InsnId) -> Option<Node<'_>> {
    let syntax = function.syntax(insn);
    let annotated = syntax.child(Kind::Memory)?.children().find(|leaf| leaf.role() == SLOT)?;
    let operands = syntax.children_of(Kind::Operand).flat_map(Node::children);
    let mut named = operands.filter(|leaf| leaf.role() == SLOT);
    named.next().filter(|leaf| leaf.text() == annotated.text() && named.next().is_none())
}
