//! A function as its blocks and edges, with a readable line for each instruction.

use std::fmt::Write as _;

use super::printable;
use crate::analysis::{Graph, Loops};
use crate::dump::Listing;
use crate::model::{BlockId, Dialect, Edge, EdgeKind, Effects, Function};
use crate::syntax::Kind;

/// The `brief` format. Debug instructions are left out.
pub fn brief(listing: Listing<'_>, function: &Function) -> String {
    let mut text = printable(listing.name()).into_owned();
    if let Some(name) = listing.demangled() {
        _ = write!(text, "  {}", printable(&name));
    }
    if let Some(point) = listing.points().first() {
        _ = write!(text, "  ({} {})", point.side, printable(&point.name()));
    }
    text.push('\n');
    let loops = Loops::new(&Graph::new(function));
    for block in function.blocks() {
        _ = writeln!(text, "  {}:{}", function.block_name(block), remarks(function, &loops, block));
        for insn in function[block].insns().filter(|&insn| !function[insn].is(Effects::DEBUG)) {
            let uid = function
                .syntax(insn)
                .child(Kind::Uid)
                .map_or(String::new(), |uid| format!("{:>5}  ", uid.string()));
            _ = writeln!(text, "    {uid}{}", printable(&function.brief(insn)));
        }
        let edges = function[block].successors().map(|edge| destination(function, function[edge]));
        let destinations: Vec<_> =
            edges.chain(function[block].exits.then(|| "exit".to_owned())).collect();
        if !destinations.is_empty() {
            _ = writeln!(text, "    -> {}", destinations.join(", "));
        }
    }
    text + "\n"
}

fn remarks(function: &Function, loops: &Loops, block: BlockId) -> String {
    let mut remarks = Vec::new();
    let first =
        function.tree.roots_from(function[block].first).find(|root| root.kind() == Kind::Insn);
    if let Some(label) = first.filter(|first| {
        function.dialect == Dialect::Rtl && first.text().starts_with(b"(code_label")
    }) {
        remarks.extend(label.child(Kind::Uid).map(|uid| format!("L{}", uid.string())));
    }
    if function[block].is_landing_pad {
        remarks.push("landing pad".to_owned());
    }
    if let Some(inner) = loops.innermost(block).map(|id| loops[id]) {
        let what = match (inner.header == block, inner.is_irreducible) {
            (true, true) => "irreducible loop header, depth",
            (true, false) => "loop header, depth",
            (false, _) => "loop depth",
        };
        remarks.push(format!("{what} {}", inner.depth));
    }
    if remarks.is_empty() { String::new() } else { format!("  ({})", remarks.join(", ")) }
}

fn destination(function: &Function, edge: Edge) -> String {
    let mut text = function.block_name(edge.to);
    if edge.is_guess {
        text.push('?');
    }
    match (edge.kind, edge.probability.filter(|_| function[edge.from].successors().len() > 1)) {
        (EdgeKind::Exception, _) => text + " (exception)",
        (EdgeKind::Abnormal, _) => text + " (abnormal)",
        (_, Some(probability)) => format!("{text} ({:.0}%)", probability * 100.0),
        (_, None) => text,
    }
}
