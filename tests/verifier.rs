//! Each rule of `check`, on a real dump that is damaged in one place.

mod common;

use common::{fixture, functions, parse, text};
use regraft::prove::verify;

/// The faults of a fixture once its first `from` is `to`.
fn faults(file: &str, from: &str, to: &str) -> Result<Vec<String>, String> {
    let whole = text(std::fs::read(fixture(file)).unwrap());
    assert!(whole.contains(from), "no `{from}` in {file}");
    let dump =
        parse(file, whole.replacen(from, to, 1)).map_err(|error| error.message().to_owned())?;
    dump.listings()
        .try_for_each(|listing| listing.function().map(drop))
        .map_err(|error| error.message().to_owned())?;
    Ok(functions(&dump).flat_map(|function| verify(&function)).map(|fault| fault.message).collect())
}

#[track_caller]
fn fails(file: &str, cases: &[(&str, &str, &str)]) {
    for (from, to, cause) in cases {
        let found = faults(file, from, to).unwrap();
        assert!(found.iter().any(|fault| fault.contains(cause)), "`{to}` gives {found:?}");
    }
}

#[track_caller]
fn is_unreadable(file: &str, cases: &[(&str, &str, &str)]) {
    for (from, to, cause) in cases {
        let found = faults(file, from, to).expect_err(to);
        assert!(found.contains(cause), "`{to}` gives {found:?}");
    }
}

const RTL: &str = "rtl/loops.x86_64-details.asmcons";
const MIR: &str = "mir/loops.x86_64.finalize-isel.mir";

#[test]
fn a_string_for_the_debugger_may_have_several_lines() {
    let string = "(debug_marker)";
    let lines = "(var_location:DI s (const_string:DI (\"\n\t(one\") two)\")))";
    assert_eq!(faults("rtl/ipa-ra.x86_64-debug.asmcons", string, lines), Ok(Vec::new()));
}

#[test]
fn ill_formed_rtl_fails() {
    fails(
        RTL,
        &[
            ("(insn 2 44 45 2", "(insn 2 44 46 2", "link to the next insn says 46"),
            ("(insn 2 44 45 2", "(insn 2 43 45 2", "link to the previous insn"),
            ("(insn 2 44 45 2", "(insn 44 44 45 2", "UID 44 is used twice"),
            ("(insn 2 44 45 2", "(insn 2 44 45 3", "says that it is in block 3"),
            ("(reg:SI 90)) ", "(reg:DI 90)) ", "`r90` has mode SI elsewhere"),
            (
                "(label_ref:DI 13)",
                "(label_ref:DI 21)",
                "lists successors [3, 4], but the insns lead to [3, 6]",
            ),
            ("\n(barrier", "\n;(barrier", "a barrier must follow"),
        ],
    );
    let throws = ";;  succ:       5 [never]  count:0 (precise) (ABNORMAL";
    let after_call = format!("(insn (use (const_int 0)))\n{throws}");
    fails("rtl/exceptions.x86_64-details.asmcons", &[(throws, &after_call, "must end its block")]);
}

#[test]
fn garbled_rtl_is_unreadable() {
    let deep = format!("{}(reg:SI 90){}) ", "(not:SI ".repeat(300), ")".repeat(300));
    is_unreadable(
        RTL,
        &[
            ("(label_ref:DI 13)", "(label_ref:DI 14)", "no label 14"),
            ("[bb 3]", "[bb 2]", "already a block 2"),
            ("(insn 2 44", "insn 2 44", "expected an insn"),
            ("(reg:SI 90)) ", "(reg:SI 90) (pc)) ", "expected `)`"),
            ("(reg:SI 90)) ", "(reg:SI 99999999999)) ", "too large"),
            ("(reg:SI 90)) ", &deep, "nested at most 200 deep"),
        ],
    );
}

#[test]
fn ill_formed_mir_fails() {
    fails(
        MIR,
        &[
            ("%0:gr32 = ADD32ri %12, 7", "%1:gr32 = ADD32ri %12, 7", "`%1` is defined twice"),
            (
                "%0:gr32 = ADD32ri %12, 7",
                "%0:gr32 = ADD32ri %9, 7",
                "on a path that does not define it",
            ),
            ("%0:gr32 = ADD32ri %12, 7", "%0:gr32 = ADD32ri %99, 7", "never defined"),
            ("PHI %12, %bb.9, %0, %bb.1", "PHI %12, %bb.9", "no input from bb.1"),
            (
                "PHI %12, %bb.9, %0, %bb.1",
                "PHI %12, %bb.9, %0, %bb.1, %12, %bb.0",
                "bb.0, which is not a predecessor",
            ),
            ("%1:gr32 = PHI %12, %bb.9", "NOOP\n    %1:gr32 = PHI %12, %bb.9", "a phi follows"),
            (
                "JMP64r killed %18",
                "JMP64r killed %18\n    NOOP",
                "follows the block's first branch",
            ),
            ("%jump-table.0", "%jump-table.1", "`jumpTable:` has no entry 1"),
            ("JCC_1 %bb.8, 7", "JCC_1 %bb.7, 7", "which `successors:` does not list"),
            ("JCC_1 %bb.8, 7", "JCC_1 %bb.7, 7", "lists bb.8, but no branch leads there"),
            ("%bb.8(0x0444443e), %bb.9(0x7bbbbbc2)", "%bb.8", "can fall through"),
        ],
    );
}

#[test]
fn garbled_mir_is_unreadable() {
    is_unreadable(
        MIR,
        &[
            ("JCC_1 %bb.8, 7", "JCC_1 %bb.88, 7", "no block 88"),
            ("bb.1.sw.bb:", "bb.0.sw.bb:", "already a block 0"),
            ("JCC_1 %bb.8, 7", "this is not an instruction", "expected `,`"),
            ("from jump-table)", "from jump-table", "closing bracket"),
            ("class: gr32, preferred", "class: gr32, ] preferred", "expected a key"),
        ],
    );
}
