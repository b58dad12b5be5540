//! Writes the edit script that turns a live function into a wanted one.
//!
//! A script is words, each followed by a space. Live items go by UID and live blocks by number; new
//! ones have negative numbers. `PLACE` is the offset in the wanted text that a refusal will name.
//!
//! ```text
//! label|barrier|filler PLACE ID                          make an item
//! insn|jump_insn|call_insn|debug_insn PLACE ID NEAR BODY make an insn, with NEAR's location
//! change PLACE UID BODY                                  BODY is FLAGS MODE PATTERN NOTES USAGE
//! commit                                                 nothing after this can be refused
//! forget ID                                              strip the attributes of its mems
//! delete UID
//! chain COUNT ID…                                        the order of all items
//! blocks COUNT (BLOCK FIRST NOTE LAST)…                  the order and extent of all blocks
//! edge FROM OLD NEW FALLS                                0 for OLD adds an edge, and for NEW removes it
//! remove BLOCK
//! ```

mod blocks;
mod expr;
mod origins;
mod stale;

use super::live::Live;
use crate::model::Function;
use crate::rtl::chain::Item;
use crate::rtl::{self, Code, Head};
use crate::source::{Fault, lossy};
use crate::syntax::{Canonical, Node};
use crate::toolchain::session::Script;
use expr::Exprs;
use origins::{Origins, Wanted};
use stale::Stale;

/// The script, which is empty if the two functions are the same.
pub(super) fn write(live: &Live, wanted: &Function) -> Result<Vec<u8>, Fault> {
    let origins = Origins::new(&live.function, wanted);
    let edges = if live.has_cfg { blocks::edges(&origins)? } else { Script::default() };
    if origins.is_same_chain()
        && edges.0.is_empty()
        && origins.items.iter().all(Wanted::is_unchanged)
    {
        return Ok(Vec::new());
    }
    let mut faults = Vec::new();
    rtl::verify_code(wanted, &mut faults);
    faults.into_iter().next().map_or(Ok(()), Err)?;

    let mut script = Script::default();
    let (exprs, stale) = (Exprs::new(&origins), Stale::new(&origins));
    for each in origins.items.iter().filter(|each| each.is_new() && !each.item.code().is_insn()) {
        script
            .words([step_to_make(each.item)?])
            .words([i64::from(each.item.span().start), each.id]);
    }
    let fillers = blocks::fillers(&origins, &mut script);
    let mut near = 0;
    for each in origins
        .items
        .iter()
        .filter(|each| each.item.pattern().is_some() && each.item.code() != Code::Note)
    {
        near = each.origin.and_then(Item::uid).unwrap_or(near);
        insn(each, near, &exprs, &stale, &mut script)?;
    }
    script.words(["commit"]);
    for each in origins.items.iter().filter(|each| stale.has_stale_memory(each.item)) {
        script.words(["forget"]).words([each.id]);
    }
    for gone in origins.deleted().filter(|gone| gone.code() != Code::BlockNote) {
        if gone.code() == Code::Label && gone.head().has_flag(b's') {
            return Err(Fault::new(
                0,
                format!("label {} cannot be deleted: GCC has its address", gone.uid().unwrap_or(0)),
            ));
        }
        script.words(["delete"]).words(gone.uid());
    }
    blocks::arrange(&origins, &fillers, live.has_cfg, edges, &mut script);
    Ok(script.0)
}

fn step_to_make(item: Item<'_>) -> Result<&'static str, Fault> {
    match item.code() {
        Code::Label => Ok("label"),
        Code::Barrier => Ok("barrier"),
        Code::BlockNote => Ok("filler"),
        Code::Note if !item.role().matters() => Ok("filler"),
        _ => Err(item.fault(
            "GCC takes new insns, labels, barriers and blocks, but not a new note or table",
        )),
    }
}

fn insn<'a>(
    each: &Wanted<'a>,
    near: u32,
    exprs: &Exprs<'a>,
    stale: &Stale,
    script: &mut Script,
) -> Result<(), Fault> {
    let item = each.item;
    let has_new_pattern = each.is_new() || !each.has_same_pattern();
    let notes: Vec<_> =
        item.list(0).filter(|&note| !stale.is_stale(each, note, has_new_pattern)).collect();
    if let Some(note) = each.edited_constant_note().filter(|_| !has_new_pattern) {
        return Err(note.fault(
            "the note only describes what the insn loads; put the new \
            constant in the pattern, as the source of its `set`",
        ));
    }
    if each.is_unchanged() && notes.len() == item.list(0).count() {
        return Ok(());
    }
    match each.is_new() {
        true => script.words([lossy(item.head().name())]).words([
            item.span().start.into(),
            each.id,
            near.into(),
        ]),
        false => script.words(["change"]).words([item.span().start.into(), each.id]),
    };
    let has_new_callee = each
        .origin
        .is_some_and(|origin| origin.callee() != item.callee() && origin.head().0 == item.head().0);
    match has_new_callee {
        // That the old callee was const or pure says nothing of the new one.
        true => {
            script.words([if item.head().has_flag(b'j') { "-j" } else { "-" }]).mode(item.head())
        }
        false => script.head(item.head()),
    };
    match item.pattern().filter(|_| has_new_pattern) {
        Some(pattern) => exprs.write(pattern, each.origin, script)?,
        None => _ = script.words(["nil"]),
    }
    exprs.write_list(&notes, each.origin, script)?;
    exprs.write_list(&item.list(1).collect::<Vec<_>>(), each.origin, script)
}

/// Whether two nodes differ only in layout and noise.
fn same(a: Node<'_>, b: Node<'_>) -> bool {
    a.text() == b.text()
        || a.tag() == b.tag() && Canonical::as_written(a) == Canonical::as_written(b)
}

impl Script {
    fn head(&mut self, head: Head<'_>) -> &mut Self {
        self.words([format!("-{}", lossy(head.flags()))]).mode(head)
    }

    fn mode(&mut self, head: Head<'_>) -> &mut Self {
        self.words([lossy(if head.mode().is_empty() { b"VOID" } else { head.mode() })])
    }
}
