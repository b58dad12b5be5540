//! What is hidden, and how it is brought back.

use crate::common::{Sandbox, text};
use crate::{NONE, differing, twice};

#[test]
fn debug_information_changes_no_function() {
    let sandbox = Sandbox::with(&["rtl/ipa-ra.x86_64.asmcons", "rtl/ipa-ra.x86_64-debug.asmcons"]);
    let files = "ipa-ra.x86_64.asmcons ipa-ra.x86_64-debug.asmcons";
    let ran = sandbox.run(&format!("regraft diff {files}")).ok();
    assert_eq!(ran.stdout, "");
    assert!(
        ran.stderr.contains("\nhidden: numbering, ") && ran.stderr.contains("debug"),
        "{}",
        ran.stderr
    );
    assert_ne!(differing(&sandbox, &format!("--show debug {files}")), NONE);
}

#[test]
fn the_way_in_which_a_dump_was_made_changes_no_function() {
    for source in ["loops", "exceptions"] {
        let [plain, details] = ["", "-details"].map(|how| format!("{source}.x86_64{how}.asmcons"));
        let sandbox = Sandbox::with(&[&format!("rtl/{plain}"), &format!("rtl/{details}")]);
        assert_eq!(differing(&sandbox, &format!("{plain} {details}")), NONE);
    }
}

#[test]
fn an_added_function_is_reported_alone() {
    for [old, new] in [
        ["rtl/data.x86_64.combine", "rtl/data.x86_64-extra.combine"],
        ["mir/data.x86_64.finalize-isel.mir", "mir/data.x86_64-extra.finalize-isel.mir"],
    ] {
        let sandbox = Sandbox::with(&[old, new]);
        assert_eq!(differing(&sandbox, &format!("{} {}", &old[4..], &new[4..])), ["extra added"]);
        assert_eq!(differing(&sandbox, &format!("{} {}", &new[4..], &old[4..])), ["extra removed"]);
    }
}

#[test]
fn each_kind_is_named_and_comes_back_alone() {
    const RTL: &str = "rtl/calls.x86_64-pointers.expand";
    const MIR: &str = "mir/ipa-ra.x86_64-debug.finalize-isel.mir";
    for (kind, fixture, from, to) in [
        ("numbering", RTL, "(insn 2 ", "(insn 9999 "),
        ("pointers", RTL, "<function_decl 0x", "<function_decl 0x1"),
        ("locations", RTL, "\"calls.c\":5:", "\"calls.c\":6:"),
        ("names", RTL, "[ x ]", "[ y ]"),
        ("derived", RTL, " -1\n", " 7\n"),
        ("logs", RTL, ";; Full RTL generated", ";; Whole RTL generated"),
        ("locations", MIR, "COPY %3, debug-location !", "COPY %3, debug-location !1"),
        ("names", MIR, "bb.0.entry", "bb.0.start"),
        ("debug", MIR, "DBG_VALUE $edi", "DBG_VALUE $esi"),
        ("derived", MIR, "implicit-def dead $eflags", "implicit-def $eflags"),
        ("ir", MIR, "nounwind", "cold nounwind"),
    ] {
        let sandbox = twice(fixture);
        sandbox.edit("new", from, to);
        let ran = sandbox.run("regraft diff old new").ok();
        assert!(ran.stderr.contains(&format!("\nhidden: {kind} (")), "{kind}: {}", ran.stderr);
        for option in [format!("--show {kind}"), "--exact".to_owned()] {
            let ran = sandbox.run(&format!("regraft diff {option} -U0 old new")).fails(1, &[]);
            assert!(option != "--exact" || !ran.stderr.contains("hidden"), "{}", ran.stderr);
            let signed = |sign| {
                ran.stdout
                    .lines()
                    .filter_map(move |line| line.strip_prefix(sign))
                    .collect::<Vec<_>>()
            };
            assert!(
                signed("- ").len() == 1 && signed("- ") != signed("+ "),
                "{kind}: {}",
                ran.stdout
            );
        }
    }
}

#[test]
fn another_string_is_not_taken_for_another_number() {
    let sandbox = twice("rtl/data.x86_64.combine");
    // `goodbye` becomes `HELLO`, which only another function has.
    sandbox.write("new", text(sandbox.read("old")).replace(".LC4", ".LC2"));
    assert_eq!(differing(&sandbox, "old new"), ["part changed"]);
}

#[test]
fn the_data_in_a_module_is_compared() {
    for (from, to, expected) in [
        ("c\"goodbye", "c\"goodBye", &["part changed"][..]),
        ("c\"hello", "c\"hullo", &["greet changed", "part changed"]),
        ("i32 77", "i32 78", &["weight changed"]),
        ("i32 30]", "i32 31]", &["(module) changed"]),
        ("  @limits", "  module asm \"nop\"\n  @limits", &["(module) changed"]),
    ] {
        let sandbox = twice("mir/data.x86_64.finalize-isel.mir");
        sandbox.edit("new", from, to);
        assert_eq!(differing(&sandbox, "old new"), expected);
        assert!(
            sandbox.run("regraft diff old new").stdout.contains(to.trim().lines().next().unwrap())
        );
    }
}

/// Two clones of `f`, and a caller of each.
fn clones(bodies: [(&str, u32); 2], callees: [&str; 2]) -> String {
    let function = |name: &str, insn: String| {
        format!("---\nname: {name}\nbody: |\n  bb.0:\n    {insn}\n    RET 0\n...\n")
    };
    let clones = bodies.map(|(name, value)| function(name, format!("$eax = MOV32ri {value}")));
    let callers = [0, 1]
        .map(|at| function(&format!("caller{at}"), format!("CALL64pcrel32 @{}", callees[at])));
    [clones, callers].concat().concat()
}

#[test]
fn clones_are_paired_by_their_code() {
    let sandbox = Sandbox::with(&[]);
    let (zero, one) = ("f.constprop.0", "f.constprop.1");
    sandbox.write("old", clones([(zero, 3), (one, 4)], [zero, one]));
    sandbox.write("exchanged", clones([(zero, 4), (one, 3)], [one, zero]));
    sandbox.write("miscalled", clones([(zero, 3), (one, 4)], [one, zero]));
    sandbox.write("other", clones([(zero, 3), ("f.isra.0", 4)], [zero, "f.isra.0"]));
    assert_eq!(differing(&sandbox, "old exchanged"), NONE);
    assert_eq!(differing(&sandbox, "old miscalled"), ["caller0 changed", "caller1 changed"]);
    assert_eq!(differing(&sandbox, "old other"), ["f.isra.0 changed", "caller1 changed"]);
}

#[test]
fn knowing_the_target_on_one_side_changes_no_function() {
    let sandbox = twice("mir/loops.aarch64.prologepilog.mir");
    sandbox.edit("new", "target triple", "; target");
    assert_eq!(differing(&sandbox, "old new"), NONE);
}

#[test]
fn how_a_function_is_linked_is_compared() {
    for (from, to) in [
        ("catch ptr @_ZTIi", "catch ptr @_ZTIl"),
        ("define dso_local noundef i32 @main", "define weak dso_local noundef i32 @main"),
        (" personality ptr", " section \".hot\" personality ptr"),
        (" personality ptr", " align 64 personality ptr"),
    ] {
        let sandbox = twice("mir/exceptions.x86_64.greedy.mir");
        sandbox.edit("new", from, to);
        assert_eq!(differing(&sandbox, "old new").len(), 1, "{to}");
    }
}

#[test]
fn the_number_in_a_public_symbol_is_part_of_its_name() {
    let sandbox = twice("mir/data.x86_64.finalize-isel.mir");
    for (file, name) in [("old", "@puts.1"), ("new", "@puts.2")] {
        sandbox.write(file, text(sandbox.read(file)).replace("@puts", name));
    }
    assert_eq!(differing(&sandbox, "old new"), ["greet changed", "part changed"]);
}
