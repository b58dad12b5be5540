//! The equivalence checker, parallel moves and the passes that use them, with no compiler at hand.

mod cases;
mod command;
#[path = "../common/mod.rs"]
mod common;
mod fixtures;
mod moves;
mod passes;
#[path = "../common/renumber.rs"]
mod renumber;

use regraft::Function;

/// A MIR function for x86-64, from its keys and then its body. `;` separates the body's lines.
fn mir(keys: &str, body: &str) -> Function {
    let line =
        |line: &str| format!("  {}{line}\n", if line.starts_with("bb.") { "" } else { "  " });
    let body = format!("{}{body}", if body.starts_with("bb.") { "" } else { "bb.0:;" });
    let lines: String = body.split(';').map(str::trim).map(line).collect();
    read(&format!("---\nname: f\n{keys}body: |\n{lines}...\n"))
}

/// An RTL function of one block for x86-64, from its patterns with `;` between them.
fn rtl(patterns: &str) -> Function {
    let item = |(uid, pattern): (u32, &str)| match pattern.trim().strip_prefix("call ") {
        Some(call) => format!("(call_insn {uid} 0 0 2 {call})\n"),
        None => format!("(insn {uid} 0 0 2 {pattern} -1 (nil))\n"),
    };
    let insns: String = (3..).zip(patterns.split(';')).map(item).collect();
    let notes = "(note 1 0 2 NOTE_INSN_DELETED)\n(note 2 1 3 2 [bb 2] NOTE_INSN_BASIC_BLOCK)\n";
    let linked = (3..).zip(insns.lines()).map(|(uid, line)| {
        let next = if uid - 2 == insns.lines().count() { 0 } else { uid + 1 };
        line.replacen(" 0 0 ", &format!(" {} {next} ", uid - 1), 1) + "\n"
    });
    read(&format!(";; Function f (f)\n\n{notes}{}", linked.collect::<String>()))
}

fn read(text: &str) -> Function {
    let mut dump = common::parse("f", text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    dump.set_target("x86-64".parse().unwrap());
    common::functions(&dump).next().unwrap()
}
