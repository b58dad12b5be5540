//! How differences are printed.

use expect_test::expect;
use regraft::Dump;
use regraft::diff::{Detail, Differ, Options};

use crate::common::{Sandbox, fixture, json_lines, text};
use crate::twice;

/// A function with a changed operand, a moved instruction, a new block and a new stack object.
fn edited() -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    let head = "# RUN: llc -mtriple=x86_64\n---\nname: f\n";
    let old = "body: |
  bb.0:
    %0:gr32 = COPY $edi
  bb.1:
    %1:gr32 = MOV32ri 7
    %0:gr32 = ADD32rr %0, %1, implicit-def dead $eflags
    CMP32ri %0, 100, implicit-def $eflags
    JCC_1 %bb.1, 12, implicit $eflags
  bb.2:
    $eax = COPY %0
    RET 0, $eax
";
    let new = "stack:
  - { id: 0, type: spill-slot, size: 4 }
body: |
  bb.0:
    %5:gr32 = COPY $edi
    %6:gr32 = MOV32ri 7
  bb.3:
    %5:gr32 = ADD32rr %5, killed %6, implicit-def $eflags
    CMP32ri %5, 200, implicit-def $eflags
    JCC_1 %bb.3, 12, implicit $eflags
  bb.4:
    MOV32mr %stack.0, 1, $noreg, 0, $noreg, %5 :: (store (s32) into %stack.0)
    %1:gr32 = COPY %5
    $eax = COPY %1
    RET 0, $eax
";
    sandbox.write("old", format!("{head}{old}"));
    sandbox.write("new", format!("{head}{new}"));
    sandbox
}

fn printed(options: &str) -> String {
    edited().run(&format!("regraft diff {options} old new")).fails(1, &[]).stdout
}

#[test]
fn unified() {
    expect![[r#"
        --- old
        +++ new
        === f: 2 added, 1 changed, 1 moved, 1 reassigned, 1 other; copies +1, spills +1
        @@ +5 @@ outside the blocks
        + %stack.0: type: spill-slot, size: 4
        @@ -6 +8 @@ bb.0
          %0:gr32 = COPY $edi
        > %1:gr32 = MOV32ri 7  ; moved from bb.1
        @@ -8 +11 @@ bb.1, loop depth 1
        < %1:gr32 = MOV32ri 7  ; moved to bb.0
          %0:gr32 = ADD32rr %0, %1, implicit-def $eflags
        - CMP32ri %0, 100, implicit-def $eflags
        + CMP32ri %0, 200, implicit-def $eflags
          JCC_1 %bb.1, 12, implicit $eflags
        @@ -13 +15 @@ bb.2
        + MOV32mr %stack.0, 1, $noreg, 0, $noreg, %0 :: (store (s32) into %stack.0)  ; spill
        + %1':gr32 = COPY %0  ; copy
        ~ $eax = COPY %1'  ; %0 → %1'
          RET 0, $eax
    "#]]
    .assert_eq(&printed(""));
}

#[test]
fn side_by_side() {
    expect![[r#"
        --- old
        +++ new
        === f: 2 added, 1 changed, 1 moved, 1 reassigned, 1 other; copies +1, spills +1
        @@ +5 @@ outside the blocks
                                                    │ + %stack.0: type: spill-slot, size: 4
        @@ +9 @@ bb.0
                                                    │ > %1:gr32 = MOV32ri 7  ; moved from bb.1
        @@ -8 @@ bb.1, loop depth 1
        < %1:gr32 = MOV32ri 7  ; moved to bb.0      │
        @@ -10 +12 @@ bb.1, loop depth 1
        - CMP32ri %0, 100, implicit-def $eflags     │ + CMP32ri %0, 200, implicit-def $eflags
        @@ -13 +15 @@ bb.2
                                                    │ + MOV32mr %stack.0, 1, $noreg, 0, $noreg,
                                                    │     %0 :: (store (s32) into %stack.0)  ;
                                                    │     spill
                                                    │ + %1':gr32 = COPY %0  ; copy
        ~ $eax = COPY %0                            │ ~ $eax = COPY %1'  ; %0 → %1'
    "#]]
    .assert_eq(&printed("-y -W 90 -U0"));
}

#[test]
fn stat() {
    expect![[r#"
        instructions  weighted  copies  weighted  spills  weighted  reloads  weighted  differing  function
                  +2      -5.0      +1      +1.0      +1      +1.0        0         0          6  f
    "#]].assert_eq(&printed("--stat"));
}

#[test]
fn json() {
    let function = json_lines(&printed("--format json")).remove(0);
    let counts = ["added", "removed", "changed", "moved", "reassigned", "other"]
        .map(|key| function[key].as_u64().unwrap());
    assert_eq!(counts, [2, 0, 1, 1, 1, 1]);
    let changed =
        function["lines"].as_array().unwrap().iter().find(|line| line["change"] == "changed");
    expect![[r#"{"block":"bb.1","change":"changed","loop_depth":1,"new":{"line":12,"text":"CMP32ri %0, 200, implicit-def $eflags"},"old":{"line":10,"text":"CMP32ri %0, 100, implicit-def $eflags"}}"#]].assert_eq(&changed.unwrap().to_string());
}

#[test]
fn colour_marks_the_operand() {
    assert!(!printed("").contains('\x1b'));
    assert!(printed("--color always").contains("\x1b[7m\x1b[32m200\x1b[0m"));
}

#[test]
fn rtl_is_brief_unless_that_would_hide_the_change() {
    let sandbox = twice("rtl/ipa-ra.x86_64.asmcons");
    sandbox.edit("new", "(const_int 1 ", "(const_int 2 ");
    sandbox.edit("new", " S1 A8]", " S1 A16]");
    expect![[r#"
        --- old
        +++ new
        === leaf: 1 changed
        @@ -28 +28 @@ bb.2
        - r85:SI = ((r89:SI << 1) + r89:SI) + 1
        + r85:SI = ((r89:SI << 2) + r89:SI) + 1
        === across: 1 changed
        @@ -80 +80 @@ bb.2
        - (call_insn/u (set (reg:SI 0 ax) (call (mem:QI (symbol_ref:DI ("leaf") [flags 0x3]) [0 leaf S1 A8]) (const_int 0))) (expr_list:REG_EH_REGION (const_int 0) (nil)) (expr_list:SI (use (reg:SI 5 di)) (nil)))
        + (call_insn/u (set (reg:SI 0 ax) (call (mem:QI (symbol_ref:DI ("leaf") [flags 0x3]) [0 leaf S1 A16]) (const_int 0))) (expr_list:REG_EH_REGION (const_int 0) (nil)) (expr_list:SI (use (reg:SI 5 di)) (nil)))
    "#]].assert_eq(&sandbox.run("regraft diff -U0 old new").stdout);
}

#[test]
fn names_stay_text() {
    let sandbox = edited();
    sandbox.edit("old", "name: f", "name: '</script><!--\x1b[2J'");
    sandbox.edit("new", "name: f", "name: '</script><!--\x1b[2J'");
    sandbox.edit("new", "RET 0", "INLINEASM &\"</script><img src=x>\x07\", 1\n    RET 0");
    let ran = sandbox.run("regraft diff old new --stat --html page.html").fails(1, &[]);
    assert!(!(ran.stdout + &sandbox.run("regraft diff old new").stdout).contains(['\x1b', '\x07']));
    let page = text(sandbox.read("page.html"));
    assert!(page.contains("img src=x") && !page.contains("<img") && !page.contains("<!--"));
    assert_eq!(page.matches("<script").count(), page.matches("</script").count());
}

/// Whatever is moved, each side's lines are all there, once, at the lines that they claim.
#[test]
fn the_whole_has_every_instruction_of_both_sides() {
    for files in [
        ["rtl/loops.x86_64.expand", "rtl/loops.x86_64.final"],
        ["rtl/loops.x86_64.reload", "rtl/loops.x86_64.sched2"],
        ["rtl/loops.x86_64-gcc11.asmcons", "rtl/loops.x86_64-gcc16.asmcons"],
        ["rtl/loops.aarch64-details.asmcons", "rtl/loops.riscv64-details.asmcons"],
        ["mir/loops.x86_64.finalize-isel.mir", "mir/loops.x86_64.prologepilog.mir"],
        ["mir/loops.x86_64-llvm14.finalize-isel.mir", "mir/loops.x86_64.finalize-isel.mir"],
    ] {
        let dumps = files.map(|file| Dump::open(fixture(file)).unwrap());
        let differ = Differ::new(Options { detail: Detail::Whole, ..Options::default() });
        let functions = differ.dumps(&dumps[0], &dumps[1]).unwrap();
        for (side, dump) in dumps.iter().enumerate() {
            for diff in functions.iter().filter(|diff| !diff.hunks.is_empty()) {
                let Some(listing) = dump
                    .listings()
                    .find(|listing| Some(listing.name()) == diff.names[side].as_deref())
                else {
                    continue;
                };
                let function = listing.function().unwrap();
                let rows = diff
                    .hunks
                    .iter()
                    .filter(|hunk| hunk.block.is_some())
                    .flat_map(|hunk| &hunk.rows);
                let lines: Vec<_> = rows
                    .filter_map(|row| row.lines[side].as_ref())
                    .filter(|line| {
                        line.block.is_none()
                            && !line.text.starts_with("falls ")
                            && !line.text.starts_with("never ")
                            && !line.text.starts_with("may ")
                    })
                    .collect();
                for insn in function.insns() {
                    let before = &function.text()[..function.syntax(insn).span().start as usize];
                    let number = listing.line() + text(before).matches('\n').count();
                    assert_eq!(
                        lines.iter().filter(|line| line.number == number).count(),
                        1,
                        "{}:{number}",
                        files[side]
                    );
                }
            }
        }
    }
}
