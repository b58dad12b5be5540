//! The edits to the keys above a function's body.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Script;
use super::blocks::{Blocks, LIMIT};
use crate::mir::document::{Keys, block_leaves, id};
use crate::mir::yaml::{field, unquoted};
use crate::model::Function;
use crate::source::{Fault, lossy};
use crate::syntax::{Canonical, Kind, Node};

/// The keys that may differ. Call sites go with their calls, whatever the text says.
const EDITABLE: [&str; 7] =
    ["body", "callSites", "constants", "isSSA", "jumpTable", "registers", "stack"];

pub(super) fn write(blocks: &Blocks<'_>, script: &mut Script) -> Result<(), Fault> {
    let (live, wanted) = (Keys::of(&blocks.live.tree), Keys::of(&blocks.wanted.tree));
    check_the_rest(blocks, &live, &wanted)?;
    match (live.flag("isSSA"), wanted.flag("isSSA").zip(wanted.get("isSSA"))) {
        (Some(true), Some((false, claim))) => _ = script.step("leave-ssa", claim),
        (Some(false), Some((true, claim))) => {
            return Err(claim.fault("a function cannot go back to SSA form"));
        }
        _ => {}
    }
    for (row, _) in changed_rows(&live, &wanted, "registers") {
        script.step("register", row).words([number(row, "id")?]);
        script.bytes(scalar(row, "class")).bytes(scalar(row, "preferred-register"));
    }
    for (row, is_new) in changed_rows(&live, &wanted, "stack") {
        let is_spill = scalar(row, "type") == b"spill-slot";
        if !is_new || !is_spill && !matches!(scalar(row, "type"), b"" | b"default") {
            return Err(
                row.fault("a stack object of a fixed size can be added, but none can be changed")
            );
        }
        if wanted
            .get("frameInfo")
            .is_some_and(|frame| scalar(frame, "isCalleeSavedInfoValid") == b"true")
        {
            return Err(
                row.fault("the frame has been laid out; add stack objects before `prologepilog`")
            );
        }
        let numbers = [number(row, "id")?, number(row, "size")?, alignment(row)?, is_spill.into()];
        script.step("slot", row).words(numbers);
    }
    for (row, _) in changed_rows(&live, &wanted, "constants") {
        script
            .step("constant", row)
            .words([number(row, "id")?, alignment(row)?])
            .bytes(scalar(row, "value"));
    }
    tables(blocks, &live, &wanted, script)
}

fn is_same(a: Node<'_>, b: Node<'_>) -> bool {
    a.text() == b.text() || Canonical::as_written(a) == Canonical::as_written(b)
}

/// An edit that would have no effect is refused. A key that is left out keeps its value.
fn check_the_rest<'t>(
    blocks: &Blocks<'t>,
    live: &Keys<'t>,
    wanted: &Keys<'t>,
) -> Result<(), Fault> {
    for entry in wanted.entries() {
        let key = entry.child(Kind::Head).map(Node::string).unwrap_or_default();
        let is_kept = || {
            live.get(&key)
                .zip(wanted.get(&key))
                .is_none_or(|(a, b)| is_same(a, b) || blocks.as_live(b) == a.text())
        };
        if !EDITABLE.contains(&&*key) && !is_kept() {
            return Err(
                entry.fault(format!("`{key}:` only describes the function, and cannot be edited"))
            );
        }
    }
    Ok(())
}

/// The wanted rows that differ from the live ones, and whether each is new.
fn changed_rows<'t>(
    live: &Keys<'t>,
    wanted: &Keys<'t>,
    key: &str,
) -> impl Iterator<Item = (Node<'t>, bool)> + use<'t> {
    let is_untouched = live.get(key).map(Node::text) == wanted.get(key).map(Node::text);
    let rows = |keys: &Keys<'t>| keys.rows(key).take_while(move |_| !is_untouched);
    let own: FxHashMap<_, _> = rows(live).map(|row| (id(row).map(Node::text), row)).collect();
    rows(wanted).filter_map(move |row| match own.get(&id(row).map(Node::text)) {
        Some(&own) => (!is_same(own, row)).then_some((row, false)),
        None => Some((row, true)),
    })
}

fn tables<'t>(
    blocks: &Blocks<'t>,
    live: &Keys<'t>,
    wanted: &Keys<'t>,
    script: &mut Script,
) -> Result<(), Fault> {
    let ids = |keys: &Keys<'t>| keys.rows("jumpTable").map(|table| id(table).map(Node::text));
    if !ids(live).eq(ids(wanted)) {
        return Err(Fault::new(0, "jump tables can be changed, but not added or deleted"));
    }
    for (own, table) in live.rows("jumpTable").zip(wanted.rows("jumpTable")) {
        if is_dispatched(blocks.live, own) && !is_dispatched(blocks.wanted, table) {
            return Err(
                table.fault("no block has all of this table's blocks among its `successors:`")
            );
        }
        if blocks.as_live(table) != own.text() {
            script.step("table", table).words([number(table, "id")?]);
            script
                .words([block_leaves(table).count()])
                .words(block_leaves(table).filter_map(Node::number));
        }
    }
    Ok(())
}

fn is_dispatched(function: &Function, table: Node<'_>) -> bool {
    let entries: FxHashSet<_> = block_leaves(table).map(Node::number).collect();
    function.blocks().filter(|&block| function[block].successors().len() >= entries.len()).any(
        |block| {
            let successors =
                function[block].successors().map(|edge| function[function[edge].to].number);
            entries.is_subset(&successors.collect())
        },
    )
}

fn scalar<'t>(row: Node<'t>, key: &str) -> &'t [u8] {
    field(row, key).map_or(&[], |value| unquoted(value.text()))
}

fn number(row: Node<'_>, key: &str) -> Result<u32, Fault> {
    let number = lossy(scalar(row, key)).parse().ok().filter(|&number| number < LIMIT);
    number.ok_or_else(|| row.fault(format!("`{key}:` must be a number below {LIMIT}")))
}

fn alignment(row: Node<'_>) -> Result<u32, Fault> {
    Some(number(row, "alignment")?)
        .filter(|bytes| bytes.is_power_of_two())
        .ok_or_else(|| row.fault("`alignment:` must be a power of two"))
}
