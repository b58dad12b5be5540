//! MIR without noise, renumbered in order of appearance. `llc` reads the result,
//! unless it is of a log.

use super::document::{Keys, id};
use super::log;
use super::yaml::BLOCK_STYLE;
use crate::model::Function;
use crate::syntax::{Canonical, Kind, Node, Role, Space};

pub(crate) fn canonical(function: &Function) -> Vec<u8> {
    let tree = &function.tree;
    let keys = Keys::of(tree);
    let mut out = Canonical::new(tree.text().len());
    let headers =
        function.blocks().filter_map(|block| tree.node(function[block].first).child(Kind::Block));
    // The order of these tables is part of their meaning.
    let ids = ["stack", "fixedStack", "constants", "jumpTable"]
        .into_iter()
        .flat_map(|key| keys.rows(key))
        .filter_map(id);
    for leaf in headers.chain(ids) {
        if let Role::Numbered(space) = leaf.role() {
            out.number(space, leaf.text());
        }
    }

    if function.is_logged {
        // The table gives these by position.
        out.keep(Space::FixedSlot);
    }

    // The body numbers the registers, and so is printed first.
    for root in tree.roots().filter(|root| root.role().matters()) {
        match root.kind() {
            Kind::Entry => {}
            Kind::BlockHeader => out.line(b"  ", root),
            _ => out.line(b"    ", root),
        }
    }
    let body = std::mem::take(&mut out.out);
    out.out.reserve(tree.text().len());
    match function.is_logged {
        true => logged(function, &keys, &body, &mut out),
        false => document(&keys, &body, &mut out),
    }
    out.out
}

fn logged<'t>(function: &Function, keys: &Keys<'t>, body: &[u8], out: &mut Canonical<'t>) {
    let properties = keys.get("").map(Node::string).unwrap_or_default();
    out.text(format!("{}{}: {properties}\n", log::START, function.name).as_bytes());
    for entry in keys.entries().skip(1) {
        let Some((title, rows)) = entry.child(Kind::Head).zip(entry.child(Kind::Vector)) else {
            out.line(b"", entry);
            continue;
        };
        out.text(&[title.text(), b":\n"].concat());
        for row in rows.children() {
            match id(row).is_some_and(|id| id.role().matters()) {
                true => out.line(b"  ", row),
                false => out.text(&[b"  ", row.text(), b"\n"].concat()),
            }
        }
    }
    out.text(body);
    out.text(format!("{}{}.\n", log::END, function.name).as_bytes());
}

fn document<'t>(keys: &Keys<'t>, body: &[u8], out: &mut Canonical<'t>) {
    let registers = used_registers(keys, out);
    out.text(b"---\n");
    for entry in keys.entries().filter(|entry| entry.role().matters()) {
        match entry.child(Kind::Head).map(Node::text) {
            Some(b"body") => {}
            Some(b"registers") if registers.is_empty() => {}
            Some(b"registers") => {
                out.text(b"registers:\n");
                registers.iter().for_each(|&(_, row)| element(out, row, 2));
            }
            _ => value(out, entry, 0),
        }
    }
    if !body.is_empty() {
        out.text(b"body: |\n");
    }
    out.text(body);
    out.text(b"...\n");
}

/// The rows of the registers that something mentions, in the order of their new numbers.
fn used_registers<'t>(keys: &Keys<'t>, out: &mut Canonical<'t>) -> Vec<(u32, Node<'t>)> {
    let mention = |node: Node<'t>, out: &mut Canonical<'t>| {
        node.subtree()
            .filter(|leaf| leaf.kind() == Kind::Register)
            .for_each(|leaf| _ = out.number(Space::Register, leaf.text()));
    };
    keys.get("liveins").into_iter().for_each(|list| mention(list, out));
    let mut unused: Vec<_> =
        keys.rows("registers").filter_map(|row| Some((id(row)?.text(), row))).collect();
    let mut used = Vec::with_capacity(unused.len());
    loop {
        let done = used.len();
        unused.retain(|&(name, row)| {
            out.known(Space::Register, name).map(|number| used.push((number, row))).is_none()
        });
        if used.len() == done {
            return used;
        }
        // A row may prefer a register that nothing else mentions.
        used[done..].sort_unstable_by_key(|&(number, _)| number);
        used[done..].iter().for_each(|&(_, row)| mention(row, out));
    }
}

fn indent(out: &mut Canonical<'_>, width: usize) {
    out.out.resize(out.out.len() + width, b' ');
}

fn is_block_style(node: Node<'_>) -> bool {
    matches!(node.kind(), Kind::List | Kind::Vector) && node.tag() == BLOCK_STYLE
}

/// Prints a node from the current column on. Its further lines are indented by `width`.
fn value<'t>(out: &mut Canonical<'t>, node: Node<'t>, width: usize) {
    let nested =
        node.children().nth(1).filter(|&value| node.kind() == Kind::Entry && is_block_style(value));
    if let Some((key, nested)) = node.child(Kind::Head).zip(nested) {
        out.text(key.text());
        out.text(b":\n");
        indent(out, width + 2);
        value(out, nested, width + 2);
    } else if is_block_style(node) {
        for (position, child) in node.children().enumerate() {
            indent(out, if position == 0 { 0 } else { width });
            if node.kind() == Kind::Vector {
                out.text(b"- ");
            }
            value(out, child, if node.kind() == Kind::Vector { width + 2 } else { width });
        }
    } else {
        out.line(b"", node);
    }
}

fn element<'t>(out: &mut Canonical<'t>, row: Node<'t>, width: usize) {
    indent(out, width);
    out.text(b"- ");
    value(out, row, width + 2);
}
