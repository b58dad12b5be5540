//! Gives everything in a dump that is only a number another one, by its text alone.

use regex::bytes::{Captures, Regex};
use regraft::Dump;
use regraft::model::Dialect;

/// In each, every group is a number that can be changed.
const RTL: &[&str] = &[
    r"\(reg[^ ]* (\d+)(?:\)| \[)",
    r"(?m)^ *\((?:insn|jump_insn|call_insn|debug_insn|note|barrier|code_label|jump_table_data)[^ ]* (\d+) (\d+) (\d+)",
    r"\(label_ref[^ ]* \[?(\d+)",
    r"(?m)^ -> (\d+)",
    r"\(insn_list:REG_LABEL_\w+ (\d+)",
    r"\[bb (\d+)\]",
    r"(\d+) NOTE_INSN_EH_REGION_",
    r"(?m)^(?:;; basic block| *; pc falls through to BB|;;  (?:pred|succ): +|;; {13}) (\d+)",
    r"\) \[(\d+) [^\n]*?A\d+\]",
    r#"\("(?:\*\.LC|CSWTCH\.|calls\.)(\d+)"\)"#,
];
const MIR: &[&str] = &[
    r"%(?:bb\.|stack\.|const\.|jump-table\.)?(\d+)",
    r"(?m)^(?:\d+B)?\s*bb\.(\d+)",
    r"(?:[{-] id: +|fi#|cp#)(\d+)",
    r"(?:!tbaa !|@\.str\.)(\d+)",
];

pub fn renumber(dump: &Dump) -> Vec<u8> {
    let is_rtl = dump.dialect() == Dialect::Rtl;
    // A log does not give the fixed objects their numbers in its table.
    let fixed = (!is_rtl && !dump.is_log()).then_some(r"%fixed-stack\.(\d+)");
    let patterns = if is_rtl { RTL } else { MIR }.iter().copied().chain(fixed);
    patterns.fold(dump.source().text().to_vec(), |text, pattern| {
        let replace = |found: &Captures<'_>| {
            let (mut new, mut done) = (Vec::new(), found.get_match().start());
            for number in found.iter().skip(1).flatten() {
                let old: u32 = std::str::from_utf8(number.as_bytes()).unwrap().parse().unwrap();
                // GCC's 0 means none, and its block 1 is the exit.
                let renumbered = if is_rtl && old < 2 { old } else { (old ^ 5) + 200 };
                new.extend(&text[done..number.start()]);
                new.extend(renumbered.to_string().bytes());
                done = number.end();
            }
            new.extend(&text[done..found.get_match().end()]);
            new
        };
        Regex::new(&format!("(?-u){pattern}")).unwrap().replace_all(&text, replace).into_owned()
    })
}
