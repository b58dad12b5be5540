//! Brings what an edited listing derives from its insns up to date.

use rustc_hash::FxHashMap;

use super::chain::{Item, chain, items, label_uses};
use super::layout::lay_out;
use super::{Code, Head};
use crate::analysis::{LiveSet, Liveness};
use crate::edit::{Change, Finish, Splices};
use crate::model::{Function, InsnId, RegId};
use crate::source::{Fault, Span};
use crate::syntax::parser::next_line;
use crate::syntax::{Kind, Node};

pub(crate) fn repair(change: &Change<'_>, finish: Finish) -> Result<Splices, Fault> {
    let mut splices = Splices::default();
    if finish == Finish::Text {
        links(change.new, &mut splices);
        blocks(change.new, &mut splices);
        use_counts(change, &mut splices);
    }
    if change.touches_registers() {
        notes(change, &mut splices)?;
        dataflow_comments(change.new, &mut splices);
    }
    Ok(splices)
}

fn set(field: Option<Node<'_>>, value: &[u8], splices: &mut Splices) {
    if let Some(field) = field.filter(|field| field.text() != value && field.text() != b"#") {
        splices.replace(field.span(), value);
    }
}

fn links(function: &Function, splices: &mut Splices) {
    let (mut previous, mut forward) = (&b"0"[..], None);
    for item in chain(&function.tree) {
        let mut fields = item.fields();
        let Some(uid) = fields.next() else { continue };
        set(forward, uid.text(), splices);
        set(fields.next(), previous, splices);
        (previous, forward) = (uid.text(), fields.next());
    }
    set(forward, b"0", splices);
}

/// Sets the block that each item says it is in, and the neighbours that each header names.
fn blocks(function: &Function, splices: &mut Splices) {
    // GCC's entry and exit, 0 and 1, stand at the two ends.
    let numbers = function.blocks().map(|block| function[block].number.unwrap_or(0));
    let numbers: Vec<_> =
        [0].into_iter().chain(numbers).chain([1]).map(|number| number.to_string()).collect();
    for (block, around) in function
        .blocks()
        .zip(numbers.windows(3))
        .filter(|&(block, _)| function[block].number.is_some())
    {
        for item in items(function.roots_of(block)) {
            set(item.fields().nth(3), around[1].as_bytes(), splices);
        }
        let header = function.tree.node(function[block].first);
        if header.kind() == Kind::BlockHeader {
            let mut links = header.children_of(Kind::Link);
            set(links.next(), around[0].as_bytes(), splices);
            set(links.next(), around[2].as_bytes(), splices);
        }
    }
}

/// A count includes uses that the listing does not show, so only the difference is applied.
fn use_counts(change: &Change<'_>, splices: &mut Splices) {
    let [old, new] = [change.old, change.new].map(|function| label_uses(&function.tree));
    for label in chain(&change.new.tree).filter(|item| item.code() == Code::Label) {
        let [old, new] = [&old, &new].map(|uses| uses.get(&label.uid()).copied().unwrap_or(0));
        if let Some((leaf, count)) =
            label.child(Kind::UseCount).zip(label.use_count()).filter(|_| old != new)
        {
            splices.replace(
                leaf.span(),
                format!("[{} uses]", count.saturating_add(new).saturating_sub(old)),
            );
        }
    }
}

/// Removes the notes that an edit may have made false. GCC puts back the ones that it needs.
fn notes(change: &Change<'_>, splices: &mut Splices) -> Result<(), Fault> {
    let function = change.new;
    let liveness = Liveness::new(function);
    let mut registers = FxHashMap::<_, Vec<RegId>>::default();
    for register in function.registers() {
        registers
            .entry(number(function.tree.node(function[register].node)))
            .or_default()
            .push(register);
    }
    let mut stale = Vec::new();
    for block in function.blocks() {
        liveness.walk_back(function, block, |insn, live| {
            let judge = Judge { change, registers: &registers, insn, live };
            let notes: Vec<_> =
                Item(function.syntax(insn)).list(0).filter(|&note| judge.is_stale(note)).collect();
            stale.extend((!notes.is_empty()).then_some((insn, notes)));
        });
    }
    stale.into_iter().try_for_each(|(insn, notes)| remove_notes(function, insn, &notes, splices))
}

fn number(reg: Node<'_>) -> Option<u32> {
    reg.child(Kind::Register)?.number()
}

struct Judge<'a> {
    change: &'a Change<'a>,
    registers: &'a FxHashMap<Option<u32>, Vec<RegId>>,
    insn: InsnId,
    live: &'a LiveSet,
}

impl Judge<'_> {
    fn is_stale(&self, note: Node<'_>) -> bool {
        let function = self.change.new;
        let is_touched = |register: RegId| self.change.touches(function.units(register));
        let regs = || note.subtree().filter(|&node| Code::of(node) == Code::Reg);
        let noted = || regs().filter_map(|reg| self.registers.get(&number(reg))).flatten().copied();
        let operands = || function.operands_of(self.insn);
        let is_gone = || {
            noted().all(|register| {
                operands().all(|operand| !function.overlap(operand.register, register))
            })
        };
        match Head::of(note).mode() {
            _ if note.role().matters() => false,
            b"REG_DEAD" | b"REG_UNUSED" => {
                noted().next().is_none()
                    || noted().any(is_touched)
                        && (is_gone()
                            || noted().any(|register| self.live.touches(function, register)))
            }
            b"REG_EQUAL" | b"REG_EQUIV" => {
                let written = operands()
                    .filter(|operand| operand.writes() && function[operand.register].is_virtual);
                noted().chain(written.map(|operand| operand.register)).any(is_touched)
                    || regs().any(|reg| !self.registers.contains_key(&number(reg)))
            }
            _ => false,
        }
    }
}

fn remove_notes(
    function: &Function,
    insn: InsnId,
    notes: &[Node<'_>],
    splices: &mut Splices,
) -> Result<(), Fault> {
    let (item, text) = (function.syntax(insn), function.tree.text());
    let Some(list) = item.child(Kind::List) else { return Ok(()) };
    let mut removals = Splices::default();
    for (note, bracket) in notes.iter().zip(list.children_of(Kind::Bracket)) {
        removals.replace(note.span(), "");
        removals.replace(bracket.span(), "");
    }
    let kept = removals.apply_within(text, list.span())?.0;
    // The entries that remain move outwards. Laying them out takes an insn around them.
    const BEFORE: &[u8] = b"(insn (pc) -1\n     ";
    let laid_out = lay_out(&[BEFORE, &kept, b")"].concat())?;
    splices.replace(list.span(), &laid_out[BEFORE.len()..laid_out.len() - 1]);
    Ok(())
}

/// Removes GCC's live sets, as in a dump from a pass that has no dataflow information.
fn dataflow_comments(function: &Function, splices: &mut Splices) {
    let text = function.tree.text();
    for comment in function.tree.roots().filter(|root| root.kind() != Kind::Insn) {
        let mut start = comment.span().start as usize;
        while start < comment.span().end as usize {
            let end = text.len() - next_line(&text[start..]).len();
            if text[start..].starts_with(b";; lr ") || text[start..].starts_with(b";; live ") {
                splices.replace(Span::new(start as u32, end as u32), "");
            }
            start = end;
        }
    }
}
