//! The text that edits leave. Real compilers judge its meaning, in `toolchains`.

mod common;

use common::{function, text};
use expect_test::{Expect, expect};
use regraft::edit::{At, NewInsn};
use regraft::model::{InsnId, RegId};
use regraft::prove::verify;
use regraft::{Edits, Function};

fn insn(function: &Function, part: &str) -> InsnId {
    function.insns().find(|&insn| function.brief(insn).contains(part)).unwrap()
}

fn register(function: &Function, name: &str) -> RegId {
    function.registers().find(|&register| function.register_name(register) == name).unwrap()
}

/// Checks the lines that the edits remove and add.
fn check(function: &Function, edits: &Edits, expected: &Expect) {
    let result = function.apply(edits).unwrap();
    assert_eq!(verify(&result), []);
    let (old, new) = (text(function.text()), text(result.text()));
    let diff = similar::TextDiff::from_lines(&old, &new);
    let changes =
        diff.iter_all_changes().filter(|change| change.tag() != similar::ChangeTag::Equal);
    expected.assert_eq(
        &changes
            .map(|change| format!("{}{}\n", change.tag(), change.value().trim_end()))
            .collect::<String>(),
    );
}

fn split_first(function: &Function) -> Edits {
    let mut edits = Edits::new();
    function
        .edges()
        .filter(|&edge| function.is_critical(edge))
        .take(1)
        .for_each(|edge| edits.split_edge(edge));
    edits
}

#[test]
fn rtl_gets_a_block_with_its_links_labels_and_comments() {
    let function = function("rtl/loops.x86_64-details.asmcons", "critical");
    check(
        &function,
        &split_first(&function),
        &expect![[r#"
        -            (label_ref:DI 13)
        +            (label_ref:DI 50)
        - -> 13)
        + -> 50)
        -;;              4 [50.0% (guessed)]  count:536870912 (estimated locally)
        +;;              7 [50.0% (guessed)]  count:536870912 (estimated locally)
        -;;  prev block 2, next block 4, flags: (HOT_PARTITION, RTL)
        +;;  prev block 2, next block 7, flags: (HOT_PARTITION, RTL)
        -(insn 12 11 13 3 (set (mem/v/c:SI (symbol_ref:DI ("sink") [flags 0x2]  <var_decl # sink>) [1 sink+0 S4 A32])
        +(insn 12 11 48 3 (set (mem/v/c:SI (symbol_ref:DI ("sink") [flags 0x2]  <var_decl # sink>) [1 sink+0 S4 A32])
        -;;  succ:       4 [always]  count:536870913 (estimated locally) (FALLTHRU)
        +(jump_insn 48 12 49 3 (set (pc)
        +        (label_ref 13)) -1
        +     (nil)
        + -> 13)
        +;;  succ:       4 [always]  count:536870913 (estimated locally)
        +(barrier 49 48 50)
        +;; basic block 7, loop depth 0, count 536870912 (estimated locally)
        +;;  prev block 3, next block 4, flags: (NEW, RTL)
        +;;  pred:       2 [50.0% (guessed)]  count:536870912 (estimated locally)
        +(code_label 50 49 51 7 4 (nil) [1 uses])
        +(note 51 50 13 7 [bb 7] NOTE_INSN_BASIC_BLOCK)
        +;;  succ:       4 [always]  count:536870912 (estimated locally) (FALLTHRU)
        +
        -;;  prev block 3, next block 5, flags: (HOT_PARTITION, RTL, MODIFIED)
        -;;  pred:       2 [50.0% (guessed)]  count:536870912 (estimated locally)
        -;;              3 [always]  count:536870913 (estimated locally) (FALLTHRU)
        +;;  prev block 7, next block 5, flags: (HOT_PARTITION, RTL, MODIFIED)
        +;;  pred:       7 [always]  count:536870912 (estimated locally) (FALLTHRU)
        +;;              3 [always]  count:536870913 (estimated locally)
        -(code_label 13 12 14 4 2 (nil) [1 uses])
        +(code_label 13 51 14 4 2 (nil) [1 uses])
    "#]],
    );
}

#[test]
fn cfglayout_gets_no_jumps() {
    let function = function("rtl/loops.x86_64.combine", "critical");
    check(
        &function,
        &split_first(&function),
        &expect![[r#"
        -            (label_ref:DI 13)
        +            (label_ref:DI 46)
        - -> 13)
        + -> 46)
        -(insn 12 11 13 3 (set (mem/v/c:SI (symbol_ref:DI ("sink") [flags 0x2]  <var_decl # sink>) [1 sink+0 S4 A32])
        +(insn 12 11 46 3 (set (mem/v/c:SI (symbol_ref:DI ("sink") [flags 0x2]  <var_decl # sink>) [1 sink+0 S4 A32])
        -(code_label 13 12 14 4 2 (nil) [1 uses])
        +      ; pc falls through to BB 4
        +(code_label 46 12 47 7 4 (nil) [1 uses])
        +(note 47 46 13 7 [bb 7] NOTE_INSN_BASIC_BLOCK)
        +(code_label 13 47 14 4 2 (nil) [0 uses])
    "#]],
    );
}

#[test]
fn mir_gets_a_block_with_its_phi_inputs() {
    let function = function("mir/loops.x86_64.finalize-isel.mir", "asm_goto");
    check(
        &function,
        &split_first(&function),
        &expect![[r#"
        -    successors: %bb.1(0x40000000), %bb.3(0x40000000)
        +    successors: %bb.1(0x40000000), %bb.4(0x40000000)
        -    JCC_1 %bb.3, 5, implicit $eflags
        +    JCC_1 %bb.4, 5, implicit $eflags
        +    JMP_1 %bb.3
        +
        +  bb.4:
        +    successors: %bb.3(0x80000000)
        -    %1:gr32 = PHI %2, %bb.0, %2, %bb.1, %0, %bb.2
        +    %1:gr32 = PHI %2, %bb.4, %2, %bb.1, %0, %bb.2
    "#]],
    );
}

#[test]
fn a_later_read_ends_a_dead_note() {
    let function = function("rtl/loops.x86_64.asmcons", "critical");
    let mut edits = Edits::new();
    let old = register(&function, "r90");
    let to = edits.add_register(old);
    edits
        .insert(At::After(insn(&function, "r85:SI = r90")), NewInsn::Copy { to, from: old.into() });
    check(
        &function,
        &edits,
        &expect![[r#"
        -(insn 2 44 45 2 (set (reg/v:SI 85 [ x ])
        +(insn 2 44 48 2 (set (reg/v:SI 85 [ x ])
        -     (expr_list:REG_DEAD (reg:SI 90)
        -        (nil)))
        -(insn 45 2 3 2 (set (reg:SI 91)
        +     (nil))
        +(insn 48 2 45 2 (set (reg:SI 92)
        +        (reg:SI 90)) "loops.c":8:49 -1
        +     (nil))
        +(insn 45 48 3 2 (set (reg:SI 91)
    "#]],
    );
}

#[test]
fn a_later_read_ends_a_kill_and_extends_the_live_ins() {
    let function = function("mir/ipa-ra.x86_64-debug.prologepilog.mir", "leaf");
    let mut edits = Edits::new();
    edits.insert(
        At::BlockEnd(0.into()),
        NewInsn::Text("$rcx = LEA64r $rdi, 1, $rsi, 0, $noreg".to_owned()),
    );
    let result = function.apply(&edits).unwrap();
    assert!(!text(result.text()).contains("killed"));
    check(
        &function,
        &edits,
        &expect![[r#"
        -    liveins: $edi
        +    liveins: $edi, $rsi
        -    renamable $eax = nsw LEA64_32r killed renamable $rdi, 2, renamable $rdi, 1, $noreg, debug-location !47
        +    renamable $eax = nsw LEA64_32r renamable $rdi, 2, renamable $rdi, 1, $noreg, debug-location !47
        +    $rcx = LEA64r $rdi, 1, $rsi, 0, $noreg
    "#]],
    );
}

#[test]
fn call_sites_follow_their_calls() {
    let function = function("mir/ipa-ra.x86_64-debug.prologepilog.mir", "across");
    let mut edits = Edits::new();
    edits.insert(At::BlockStart(0.into()), NewInsn::Text("NOOP".to_owned()));
    check(
        &function,
        &edits,
        &expect![[r#"
        -  - { bb: 0, offset: 12, fwdArgRegs:
        +  - { bb: 0, offset: 13, fwdArgRegs:
        -  - { bb: 1, offset: 1, fwdArgRegs:
        +  - { bb: 2, offset: 1, fwdArgRegs:
        -    successors: %bb.3(0x40000000), %bb.1(0x40000000)
        +    successors: %bb.1(0x40000000), %bb.2(0x40000000)
        +    NOOP
        -    JCC_1 %bb.1, 5, implicit killed $eflags, debug-location !34
        +    JCC_1 %bb.2, 5, implicit killed $eflags, debug-location !34
        -  bb.3:
        -    successors: %bb.2(0x80000000)
        +  bb.1:
        +    successors: %bb.3(0x80000000)
        -    JMP_1 %bb.2, debug-location !34
        +    JMP_1 %bb.3, debug-location !34
        -  bb.1.if.then:
        -    successors: %bb.2(0x80000000)
        +  bb.2.if.then:
        +    successors: %bb.3(0x80000000)
        -  bb.2.if.end:
        +  bb.3.if.end:
    "#]],
    );
}

#[test]
fn edits_that_cannot_be_made_say_why() {
    let function = function("rtl/loops.x86_64.asmcons", "computed");
    let why = |edit: &dyn Fn(&mut Edits)| {
        let mut edits = Edits::new();
        edit(&mut edits);
        function.apply(&edits).unwrap_err().message + "\n"
    };
    let computed = function.edges().find(|&edge| !function[edge].is_editable).unwrap();
    let causes = [
        why(&|edits| edits.split_edge(computed)),
        why(&|edits| edits.insert(At::BlockStart(0.into()), NewInsn::Text("(set (pc)".to_owned()))),
        why(&|edits| [0, 0].into_iter().for_each(|insn| edits.delete(insn.into()))),
    ];
    expect![[r#"
        the edge from bb.4 to bb.3 cannot be split
        cannot insert `(set (pc)`: the text is cut short: expected an expression in parentheses
        two edits change the same text
    "#]]
    .assert_eq(&causes.concat());
}
