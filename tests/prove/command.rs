//! `regraft check --against`.

use crate::common::{Sandbox, json_lines};

const CHECK: &str = "regraft check --against pressure.x86_64.greedy.mir";
const AFTER: &str = "pressure.x86_64.virtregrewriter.mir";

fn sandbox() -> Sandbox {
    Sandbox::with(&[
        "mir/pressure.x86_64.greedy.mir",
        &format!("mir/{AFTER}"),
        "rtl/loops.x86_64.asmcons",
    ])
}

#[test]
fn only_equivalence_exits_with_0() {
    let sandbox = sandbox();
    let ran = sandbox.run(&format!("{CHECK} {AFTER}")).ok();
    assert_eq!(
        (&*ran.stdout, &*ran.stderr),
        ("", "1 function: 1 equivalent, 0 differ, 0 unknown\n")
    );

    sandbox.edit(AFTER, "$noreg, 76, $noreg", "$noreg, 80, $noreg");
    let ran = sandbox.run(&format!("{CHECK} {AFTER}")).fails(1, &["1 differs"]);
    expect_test::expect![[r#"
        `pressure` differs: this computes another value
         --> pressure.x86_64.virtregrewriter.mir:265:5
          |     renamable $ecx = MOV32rm killed renamable $rcx, 1, $noreg, 80, $noreg
          |     ^
          = note: before: a value from `%86:gr32 = MOV32rm %62, 1, $noreg, 76, $noreg :: (load (s32) from %ir.arrayidx19, !tbaa !5)`
          = note: after: a value from `renamable $ecx = MOV32rm renamable $rcx, 1, $noreg, 80, $noreg :: (load (s32) from %ir.arrayidx19, !tbaa !5)`
          = note: path: bb.0

    "#]].assert_eq(&ran.stdout);

    sandbox.edit(AFTER, "$noreg, 80, $noreg", "$noreg, 76, $noreg");
    sandbox.edit(AFTER, "TEST8ri", "CMP8ri");
    let ran = sandbox.run(&format!("{CHECK} {AFTER} --format json")).fails(1, &["1 unknown"]);
    let line = &json_lines(&ran.stdout)[0];
    assert_eq!(
        [&line["function"], &line["verdict"], &line["operand"]],
        ["pressure", "unknown", "$eflags"]
    );
}

#[test]
fn a_function_that_one_side_lacks_differs() {
    let sandbox = sandbox();
    sandbox.edit(AFTER, "name:            pressure", "name:            other");
    let ran = sandbox.run(&format!("{CHECK} {AFTER}")).fails(1, &["2 differ"]);
    assert!(ran.stdout.contains("`other` differs: it is not in `pressure.x86_64.greedy.mir`"));
    sandbox.run(&format!("{CHECK} loops.x86_64.asmcons")).fails(2, &["RTL"]);
}

#[test]
fn folders_are_paired_by_name() {
    let sandbox = sandbox();
    sandbox.write("old/f.rtl", sandbox.read("loops.x86_64.asmcons"));
    sandbox.run("regraft opt -p split-critical-edges old -o new").ok();
    assert!(sandbox.read("old/f.rtl") != sandbox.read("new/f.rtl"));
    sandbox.run("regraft check --against old new").ok();
    sandbox.write("old/g.rtl", sandbox.read("loops.x86_64.asmcons"));
    sandbox.run("regraft check --against old new").fails(1, &["7 equivalent, 7 differ"]);
    sandbox.run("regraft check --against old new/f.rtl").fails(2, &["only with a folder"]);
}
