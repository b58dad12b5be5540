//! The rules of well-formedness that only RTL has.

use rustc_hash::FxHashSet;

use super::chain::{Annotation, Item, chain, items};
use super::flow::{landing_pad, never_returns};
use super::{Code, Head};
use crate::model::{BlockId, EdgeKind, Effects, Form, Function};
use crate::source::Fault;
use crate::syntax::{Kind, Node};

pub(crate) fn verify(function: &Function, faults: &mut Vec<Fault>) {
    links(function, faults);
    for block in function.blocks() {
        membership(function, block, faults);
        comment(function, block, faults);
    }
    verify_code(function, faults);
}

/// The rules that an edit by hand must keep too. The others are about bookkeeping that GCC redoes.
pub(crate) fn verify_code(function: &Function, faults: &mut Vec<Fault>) {
    modes(function, faults);
    for block in function.blocks() {
        throws_last(function, block, faults);
        if !function.is_cfglayout {
            barrier(function, block, faults);
        }
    }
}

/// Once GCC has freed its CFG, passes no longer keep to the blocks that the notes mark.
fn has_cfg(function: &Function, block: BlockId) -> bool {
    function.tree.node(function[block].last).kind() == Kind::Successors
        || function.form == Form::Virtual
}

fn throws_last(function: &Function, block: BlockId, faults: &mut Vec<Fault>) {
    let last = function.last_insn(block);
    let early = function[block]
        .insns()
        .filter(|&insn| function[insn].is(Effects::CALL | Effects::MAY_TRAP) && Some(insn) != last);
    for insn in early.filter(|_| has_cfg(function, block)) {
        let item = Item(function.syntax(insn));
        if landing_pad(item).is_some() || never_returns(item, function[insn].effects) {
            faults.push(item.fault(
                "an insn that has a landing pad, or that never returns, must end its block",
            ));
        }
    }
}

fn links(function: &Function, faults: &mut Vec<Fault>) {
    let mut uids =
        FxHashSet::with_capacity_and_hasher(function.insns().len() * 2, Default::default());
    let mut check = |link: Option<Node<'_>>, neighbour: Option<Node<'_>>, which: &str| {
        let wanted = neighbour.map_or(&b"0"[..], Node::text);
        if let Some(link) = link.filter(|link| link.text() != wanted && link.text() != b"#") {
            let wanted = neighbour.map_or("none".into(), Node::string);
            faults.push(link.fault(format!(
                "the link to the {which} insn says {}, but that is {wanted}",
                link.string()
            )));
        }
    };
    let (mut previous, mut forward, mut repeated) = (None, None, Vec::new());
    for item in chain(&function.tree) {
        let mut fields = item.fields();
        let Some(uid) = fields.next() else { continue };
        check(forward, Some(uid), "next");
        check(fields.next(), previous, "previous");
        (previous, forward) = (Some(uid), fields.next());
        if uid.number().is_some_and(|number| !uids.insert(number)) && !is_canonical(item) {
            repeated.push(uid.fault(format!("UID {} is used twice", uid.string())));
        }
    }
    check(forward, None, "next");
    faults.append(&mut repeated);
}

fn is_canonical(item: Item<'_>) -> bool {
    item.fields().any(|field| field.text() == b"#")
}

fn modes(function: &Function, faults: &mut Vec<Fault>) {
    let mode = |node| Head::of(function.tree.node(node)).mode();
    let modes: Vec<_> =
        function.registers().map(|register| mode(function[register].node)).collect();
    for operand in function.operands().map(|operand| function[operand]) {
        let first = modes[operand.register.index()];
        if function[operand.register].is_virtual && mode(operand.node) != first {
            let (name, first) =
                (function.register_name(operand.register), String::from_utf8_lossy(first));
            faults.push(
                function.tree.node(operand.node).fault(format!(
                    "`{name}` has mode {first} elsewhere, and a pseudo has only one"
                )),
            );
        }
    }
}

fn membership(function: &Function, block: BlockId, faults: &mut Vec<Fault>) {
    let Some(number) = function[block].number.filter(|_| has_cfg(function, block)) else { return };
    for item in items(function.roots_of(block)).filter(|item| item.code().is_insn()) {
        if let Some(field) =
            item.fields().nth(3).filter(|field| field.number().is_some_and(|said| said != number))
        {
            faults.push(field.fault(format!(
                "the insn says that it is in block {}, but it is in block {number}",
                field.string()
            )));
        }
    }
}

/// A `succ:` comment must list the edges that the insns make, and no others.
fn comment(function: &Function, block: BlockId, faults: &mut Vec<Fault>) {
    let comment = function.tree.node(function[block].last);
    if comment.kind() != Kind::Successors || comment.role().matters() {
        return;
    }
    let mut listed: Vec<_> =
        comment.children_of(Kind::Edge).filter_map(|edge| Annotation(edge).block()).collect();
    let edges =
        function[block].successors().map(|edge| function[edge]).filter(|edge| !edge.is_guess);
    let mut made: Vec<_> = edges.filter_map(|edge| function[edge.to].number).collect();
    listed.sort_unstable();
    made.sort_unstable();
    if listed != made {
        faults.push(comment.fault(format!(
            "the comment lists successors {listed:?}, but the insns lead to {made:?}"
        )));
    }
}

fn barrier(function: &Function, block: BlockId, faults: &mut Vec<Fault>) {
    let Some(last) = function.last_insn(block) else { return };
    let stops = function[last].is(Effects::BARRIER)
        || never_returns(Item(function.syntax(last)), function[last].effects)
            && has_cfg(function, block);
    if !stops && !function[last].is(Effects::TERMINATOR) {
        return;
    }
    let following = items(function.tree.roots_from(function[last].node)).skip(1);
    let has_barrier = following
        .take_while(|item| !item.code().is_insn() && item.code() != Code::BlockNote)
        .any(|item| item.code() == Code::Barrier);
    let is_conditional = || {
        function[block].successors().all(|edge| function[edge].kind == EdgeKind::Branch)
            && !function[last].is(Effects::ASM)
            && function[block].successors().len() > 0
    };
    match (stops, has_barrier) {
        (true, false) => faults.push(
            function
                .syntax(last)
                .fault("a barrier must follow an insn that control never gets past"),
        ),
        (false, true) if is_conditional() => {
            faults.push(function.syntax(last).fault("a barrier follows a conditional jump"))
        }
        _ => {}
    }
}
