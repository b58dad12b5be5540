//! The lines of what a MIR function has besides its body: settings, stack objects, constants, jump
//! tables, and the data that it names.

use super::names::Name;
use super::pen::{Pen, Sink, numbered};
use super::{Family, Subject};
use crate::diff::Hidden;
use crate::mir::document::{Keys, id};
use crate::syntax::{Kind, Node, Space};

/// The keys of the tables, and how the body names their rows.
const TABLES: [(&str, Space, &str); 4] = [
    ("fixedStack", Space::FixedSlot, "%fixed-stack."),
    ("stack", Space::Slot, "%stack."),
    ("constants", Space::Constant, "%const."),
    ("jumpTable", Space::JumpTable, "%jump-table."),
];

fn key(entry: Node<'_>) -> &[u8] {
    entry.child(Kind::Head).map_or(&[], Node::text)
}

/// The kind that hides a key, if one does.
fn kind_of_key(key: &[u8]) -> Option<Hidden> {
    match key {
        b"name" => Some(Hidden::NAMES),
        [b'd', b'e', b'b', b'u', b'g', ..] | b"tracksDebugUserValues" => Some(Hidden::DEBUG),
        // The classes are compared where registers are defined, and the allocator makes its hints.
        b"registers" | b"liveins" | b"Function Live Ins" => Some(Hidden::DERIVED),
        // These say how far the pipeline has come.
        b"legalized"
        | b"regBankSelected"
        | b"selected"
        | b"tracksRegLiveness"
        | b"noPhis"
        | b"isSSA"
        | b"noVRegs"
        | b"isCalleeSavedInfoValid" => Some(Hidden::DERIVED),
        _ => None,
    }
}

/// Whether a key says no more than its absence would. Which keys are printed changes with each
/// version of LLVM, and with `-simplify-mir`.
fn is_default(entry: Node<'_>) -> bool {
    let value = entry.children().nth(1).map(Node::text);
    match (key(entry), value) {
        (b"callee-saved-restored", _) => value == Some(b"true"),
        (b"maxCallFrameSize", _) => value == Some(b"4294967295"),
        (b"save/restore points" | b"save points are empty" | b"restore points are empty", None) => {
            true
        }
        (_, None) => false,
        (_, Some(value)) => matches!(
            value,
            b"false" | b"0" | b"''" | b"[]" | b"[  ]" | b"{}" | b"default" | b"None"
        ),
    }
}

impl<'f, S: Sink<'f>> Pen<'_, 'f, S> {
    pub(super) fn mir_declarations(&mut self) {
        let keys = Keys::of(&self.function.tree);
        let first_rows = TABLES.map(|(table, ..)| keys.rows(table).next().map(Node::id));
        let holds_rows = |entry: Node<'f>| {
            let first = entry.child(Kind::Vector).and_then(|rows| rows.child(Kind::List));
            first.is_some_and(|first| first_rows.contains(&Some(first.id())))
        };
        for entry in keys.entries().filter(|&entry| !matches!(key(entry), b"name" | b"body")) {
            let kind = self.kind_of(entry).or(kind_of_key(key(entry)));
            if kind.is_some_and(|kind| !(self.view.shown | self.view.tallied).contains(kind)) {
                continue;
            }
            // A mapping, or a table that has no rows of its own kind, has a line for each element.
            let list =
                entry.child(Kind::List).or(entry.child(Kind::Vector).filter(|_| kind.is_some()));
            let settings =
                list.into_iter().flat_map(Node::children).chain(list.is_none().then_some(entry));
            for setting in settings.filter(|&setting| !holds_rows(setting) && !is_default(setting))
            {
                let kind = kind.or(self.kind_of(setting));
                self.line_of(kind, Subject::Setting(setting.id()));
            }
        }
        if !self.speller.module.linking(&self.function.name).is_empty() {
            self.line(Subject::Linking);
        }
        for (table, space, _) in TABLES {
            for (position, row) in keys.rows(table).enumerate() {
                let is_fixed = id(row).is_some_and(|id| id.text().starts_with(b"-"));
                let space = if is_fixed { Space::FixedSlot } else { space };
                self.line(Subject::Row(row.id(), Family::Numbered(space), position as u32));
            }
        }
    }

    pub(super) fn mir_linking(&mut self) {
        for (position, part) in
            self.speller.module.linking(&self.function.name).into_iter().enumerate()
        {
            self.gap(if position == 0 { b"in the IR: " } else { b", " });
            self.text(part);
        }
    }

    pub(super) fn mir_row(&mut self, row: Node<'f>, family: Family, position: u32) {
        let table = TABLES.iter().find(|&&(_, space, _)| Family::Numbered(space) == family);
        self.gap(table.map_or("", |&(.., prefix)| prefix).as_bytes());
        // In a log, the fixed objects come first.
        self.name(id(row).and_then(numbered).unwrap_or(Name::number(family, position)));
        self.gap(b":");
        if self.function.is_logged {
            return row.children().skip(2).for_each(|part| {
                self.gap(
                    if part.text().starts_with(b"%") || part.is_leaf() && part.kind() == Kind::Word
                    {
                        b" "
                    } else {
                        b""
                    },
                );
                self.node(part);
            });
        }
        let fields =
            row.children_of(Kind::Entry).filter(|&field| key(field) != b"id" && !is_default(field));
        let mut separator = &b" "[..];
        for field in fields {
            let mut write = |pen: &mut Self| {
                pen.gap(std::mem::replace(&mut separator, b", "));
                pen.content(field);
            };
            match kind_of_key(key(field)) {
                Some(kind) => self.aside(kind, write),
                None => write(self),
            }
        }
    }

    pub(super) fn mir_datum(&mut self, name: Name<'f>) {
        let module = self.speller.module;
        self.gap(b"@");
        self.name(name);
        self.gap(b" = ");
        self.sink.digest(module.digest(name.symbol()));
        self.gap(module.definition(name.symbol()).unwrap_or_default());
        if S::IS_TEXT && self.view.shown.contains(Hidden::DERIVED) {
            for (symbol, definition) in module.reached(name.symbol()).into_iter().skip(1) {
                self.gap(&[b"; @", symbol, b" = ", definition].concat());
            }
        }
    }
}
