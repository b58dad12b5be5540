//! `regraft cc` and `regraft inject`, in Clang.

use crate::common::{Sandbox, json_lines, text};
use crate::scramble::scramble;
use crate::{TARGETS, Target, Tests, X86_64};

pub const NEEDS: [&str; 3] = ["clang-22", "llvm-config-22", "g++"];

pub const VERIFY: &str = "-mllvm -verify-machineinstrs";

pub fn add(tests: &mut Tests) {
    for target in TARGETS {
        let linker = target.tool("g++");
        let needs = [&NEEDS[..], &[&linker, target.emulator()]].concat();
        tests.add(format!("clang::passes::{}", target.0), &needs, move || passes(target));
        tests.add(format!("clang::inject::{}", target.0), &needs, move || inject(target));
    }
    for (name, test) in [
        ("a_pass_runs_at_any_point", a_pass_runs_at_any_point as fn()),
        ("edits_by_hand", edits_by_hand),
        ("late_edits", late_edits),
        ("calls_that_throw", calls_that_throw),
        ("nonsense_leaves_no_object", nonsense_leaves_no_object),
        ("inject_refuses_another_compilation", inject_refuses_another_compilation),
        ("says_what_it_did_not_do", says_what_it_did_not_do),
        ("tables_come_from_the_users_llvm", tables_come_from_the_users_llvm),
        ("dumps_are_kept", dumps_are_kept),
    ] {
        let needs = [&NEEDS[..], &["clang-19", "llvm-config-19", "gcc-12"]].concat();
        tests.add(format!("clang::{name}"), &needs, test);
    }
}

pub fn clang(target: Target, source: &str) -> (Sandbox, String) {
    // Debian 12's linker crashes on what relaxation leaves in the tables of a newer compiler.
    let flag = if target.0 == "riscv64" { "-mno-relax" } else { "" };
    let compile = format!("clang-22 --target={}-linux-gnu {flag} -c {source}", target.0);
    (Sandbox::with(&[&format!("src/{source}")]), compile)
}

fn passes(target: Target) {
    for (source, flags) in [("loops.c", "-O2 -g"), ("loops.c", "-O0"), ("exceptions.cpp", "-O2 -g")]
    {
        let (sandbox, compile) = clang(target, source);
        sandbox.run(&format!("{compile} {flags} -o plain.o")).ok();
        for options in ["", "--filter cat", "--filter \"sed '/^  bb/a\\    ; a remark'\""] {
            sandbox.run(&format!("regraft cc {options} -- {compile} {flags} -o same.o")).ok();
            assert!(sandbox.read("same.o") == sandbox.read("plain.o"), "{source} {options}");
        }
        let split = "regraft cc -p split-critical-edges --report r.json";
        sandbox.run(&format!("{split} -- {compile} {flags} {VERIFY} -o split.o")).ok();
        let reports = json_lines(&text(sandbox.read("r.json")));
        assert!(source != "loops.c" || reports.iter().any(|report| report["outcome"] == "changed"));
        assert_eq!(target.run(&sandbox, "g++", "split.o"), target.run(&sandbox, "g++", "plain.o"));
    }
}

/// llc can go on from neither landing pads nor pushed arguments.
fn inject(target: Target) {
    for (source, point) in [
        ("exceptions.cpp", "--after finalize-isel"),
        ("exceptions.cpp", "--before greedy"),
        ("pushes.c", "--before greedy"),
        ("loops.c", "--after prologepilog"),
    ] {
        let (sandbox, compile) = clang(target, source);
        let compile = format!("{compile} -O2 -g");
        sandbox.run(&format!("{compile} -o plain.o")).ok();
        sandbox.run(&format!("regraft dump {point} -o same.mir -- {compile}")).ok();
        let injected = sandbox.run(&format!("regraft inject same.mir -- {compile} -o same.o"));
        injected.fails(0, &["0 of them edited"]);
        assert!(sandbox.read("same.o") == sandbox.read("plain.o"), "{source} {point}");

        scramble(&sandbox, "same.mir", "new.mir");
        sandbox.run("regraft opt -p split-critical-edges new.mir -o new.mir").ok();
        let said =
            sandbox.run(&format!("regraft inject new.mir -- {compile} -o new.o")).ok().stderr;
        assert!(!said.contains(" 0 of them"), "{said}");
        let [new, plain] = ["new.o", "plain.o"].map(|object| target.run(&sandbox, "g++", object));
        assert_eq!(new, plain, "{source} {point}");
    }
}

/// Each point has other analyses alive, which the edit must not leave stale.
fn a_pass_runs_at_any_point() {
    let (sandbox, compile) = clang(X86_64, "loops.c");
    let compile = format!("{compile} -O2 -g {VERIFY}");
    sandbox.run(&format!("{compile} -o plain.o")).ok();
    let expected = X86_64.run(&sandbox, "gcc", "plain.o");
    let mut frozen = Vec::new();
    for pass in sandbox.run("regraft dump --list -- clang-22 -O2 -g -c loops.c").ok().stdout.lines()
    {
        let ran =
            sandbox.run(&format!("regraft cc -p split-critical-edges --after {pass} -- {compile}"));
        if ran.stderr.contains("its allocator has begun") {
            frozen.push(pass.to_owned());
            continue;
        }
        assert_eq!(ran.status, Some(0), "after {pass}: {}", ran.stderr);
        assert_eq!(X86_64.run(&sandbox, "gcc", "loops.o"), expected, "after {pass}");
    }
    assert_eq!(frozen, ["greedy,0", "x86-tile-config", "greedy,1"]);
}

const PROGRAM: &str = r#"int printf(const char *, ...);
void hello(void) { printf("hello "); }
__attribute__((noinline)) double scale(double x) { return x * 2.5; }
__attribute__((noinline)) int pick(int x) {
  switch (x) { case 0: return printf("a"); case 1: return printf("bb") + 3; case 2: return printf("%d", x) * 5;
               case 3: return printf("%x ", x) - 9; case 4: return printf("%o", x) ^ 6; }
  return 0;
}
volatile int one = 1;
int main(void) { pick(one); printf(" %d %g", 41, scale(one)); }"#;

fn filtered(sandbox: &Sandbox, options: &str, script: &str) -> crate::common::Ran {
    sandbox.write("edit.sed", script);
    sandbox.run(&format!(
        "regraft cc {options} --filter 'sed -E -f edit.sed' -- clang-22 -O2 -g -c f.c"
    ))
}

fn edits_by_hand() {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("f.c", PROGRAM);
    let through_the_stack = "/^name: +main/,$ s/^stack: .*/stack:\\n  - { id: 7, size: 4, alignment: 4 }/
        s/^( +\\$esi) = MOV32ri 41.*/    MOV32mi %stack.7, 1, $noreg, 0, $noreg, 43\\n\\1 = MOV32rm %stack.7, 1, $noreg, 0, $noreg/";
    let call = "/^name: +scale/,/^\\.\\.\\./ s/^ +\\$xmm0 = COPY.*/\
        ADJCALLSTACKDOWN64 0, 0, 0, implicit-def $rsp, implicit-def $eflags, implicit-def $ssp, implicit $rsp, implicit $ssp\\n\
        CALL64pcrel32 @hello, csr_64, implicit $rsp, implicit $ssp\\n\
        ADJCALLSTACKUP64 0, 0, implicit-def $rsp, implicit-def $eflags, implicit-def $ssp, implicit $rsp, implicit $ssp\\n&/
        s/(^|\\n)(ADJ|CALL)/\\1    \\2/g";
    for (script, expected) in [
        ("", "bb 41 2.5"),
        ("s/MOV32ri 41/MOV32ri 42/", "bb 42 2.5"),
        (
            "s/MOV32ri 41/MOV32ri 7/; s/\\$esi( = MOV32ri.*)/%value:gr32\\1\\n    $esi = COPY %value/",
            "bb 7 2.5",
        ),
        ("s/double 2.500000e\\+00/double 4.0/", "bb 41 4"),
        ("s/(blocks: +\\[ )('[^']*'), ('[^']*')/\\1\\3, \\2/", "a 41 2.5"),
        ("s/^(  bb.[1-9].*)\\):/\\1, align 16):/", "bb 41 2.5"),
        (through_the_stack, "bb 43 2.5"),
        (call, "bbhello  41 2.5"),
    ] {
        filtered(&sandbox, "", script).ok();
        assert_eq!(X86_64.run(&sandbox, "gcc", "f.o"), expected, "{script}");
    }
}

/// The passes that a new instruction depends on may have run.
fn late_edits() {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("f.c", "int printf(const char *, ...); int a; long double x, y;
        __attribute__((noinline)) int f(void) {
          if (__builtin_expect(a, 0)) { [[clang::nomerge]] printf(\"a\"); return printf(\"b\") + (x == y); }
          return 41; }
        int main(void) { printf(\"%d\", f()); }");
    let slot = "s/^stack: .*/stack:\\n  - { id: 0, size: 4, alignment: 4 }/
        /MOV32ri 41/i\\    MOV32mi %stack.0, 1, $noreg, 0, $noreg, 44";
    let last = "--after block-placement";
    for (point, script, expected) in [
        (last, "s/.*MOV32ri 41.*/    $ecx = MOV32ri 7\\n    $eax = COPY $ecx/", "7"),
        (last, "s/MOV32ri 41/MOV32r0 implicit-def $eflags/", "0"),
        (last, "s/(nomerge|UCOM_FIPr) /\\1  /", "41"),
        ("--before prologepilog", slot, "41"),
    ] {
        let said = filtered(&sandbox, &format!("-v {point}"), script).ok().stderr;
        assert!(!said.contains(" 0 changed"), "{script}");
        assert_eq!(X86_64.run(&sandbox, "gcc", "f.o"), expected, "{script}");
    }
    filtered(&sandbox, last, "s/RET64 /RET 0, /").fails(2, &["expands this pseudo-instruction"]);
    assert!(!sandbox.path("f.o").exists());
}

fn calls_that_throw() {
    let sandbox = Sandbox::with(&[]);
    sandbox.write(
        "f.cpp",
        "extern \"C\" int puts(const char *);
        [[gnu::noinline]] void t(int x) { if (x) throw x; }
        int main(int n, char **) { try { t(n); } catch (...) { puts(\"caught\"); } }",
    );
    // Moves the call, its labels and its edges to a new block, which it prints before `place`.
    let split = |place: &str| {
        let script = format!(
            r#"/^name:/ {{ is_main = $2 == "main" }}
            is_main && !state && /successors:/ {{ list = $0; $0 = "    successors: %bb.100"; state = 1 }}
            state == 1 && /EH_LABEL/ {{ print "    JMP_1 %bb.100"; moved = "  bb.100:\n" list; state = 2 }}
            state == 2 && /^  bb/ {{ state = 3 }}
            state == 2 {{ moved = moved "\n" $0; next }}
            state == 3 && /{place}/ {{ print moved; state = 4 }}
            {{ print }}"#
        );
        sandbox.write("split.awk", script);
        sandbox.run("regraft cc -v --filter 'awk -f split.awk' -- clang-22 -O2 -c f.cpp")
    };
    split("^  bb").fails(0, &["1 changed"]);
    assert_eq!(X86_64.run(&sandbox, "g++", "f.o"), "caught\n");
    split("^[.][.][.]").fails(2, &["directly after its own"]);
}

fn nonsense_leaves_no_object() {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("f.c", PROGRAM);
    for (options, script, cause) in [
        ("", "q1", "failed with exit status: 1"),
        ("", "d", "the function has no blocks"),
        ("", "s/MOV32ri 41/MOV33ri 41/", "unknown machine instruction name 'MOV33ri'"),
        ("", "s/MOV32ri 41, /MOV32ri /", "Too few operands"),
        ("", "s/MOV32ri 41/COPY %900:gr32/", "without a def"),
        ("", "s/MOV32ri 41/COPY %900/", "nothing gives `%900` a class"),
        ("", "s/MOV32ri 41/COPY %4294967295/", "too large"),
        ("", "s/(blocks: +\\[ )'[^']*'/\\1'%bb.0'/", "among its `successors:`"),
        ("", "s/@printf/@absent/", "undefined global value '@absent'"),
        ("", "s/^alignment: .*/alignment: 64/", "`alignment:` only describes the function"),
        ("--after greedy", "s/MOV32ri 41/MOV32ri 42/", "edit before `greedy`"),
    ] {
        let ran = filtered(&sandbox, options, script).fails(2, &[cause, "of `f.c`"]);
        assert!(ran.stderr.starts_with("error: "), "{}", ran.stderr);
        assert_eq!(sandbox.path("").read_dir().unwrap().count(), 2, "{script}");
    }
    let (sandbox, compile) = clang(X86_64, "exceptions.cpp");
    for (script, cause) in [
        ("/EH_LABEL/d", "is gone"),
        ("/EH_LABEL/p", "has no name"),
        ("s/, landing-pad//", "is gone"),
    ] {
        sandbox
            .run(&format!("regraft cc --filter \"sed '{script}'\" -- {compile} -O2"))
            .fails(2, &[cause]);
    }
}

fn inject_refuses_another_compilation() {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("f.c", PROGRAM);
    sandbox.run("clang-22 -O2 -S f.c -mllvm -stop-before=greedy -o f.mir").ok();
    sandbox.edit("f.mir", "MOV32ri 41", "MOV32ri 42");
    let inject = || sandbox.run("regraft inject f.mir --before greedy -- clang-22 -O2 -c f.c");
    inject().fails(0, &["1 of them edited"]);
    assert_eq!(X86_64.run(&sandbox, "gcc", "f.o"), "bb 42 2.5");

    sandbox.edit("f.mir", "MOV32ri 42", "MOV32ri");
    inject().fails(2, &["|     $esi = MOV32ri\n", "Too few operands"]);
    sandbox.edit("f.c", "hello ", "howdy ");
    inject().fails(2, &["f.mir:", "not that of the compilation", "howdy"]);
}

fn says_what_it_did_not_do() {
    let sandbox = Sandbox::with(&["src/loops.c"]);
    sandbox.write("options", "-flto=thin");
    let split =
        |rest: &str| sandbox.run(&format!("regraft cc -p split-critical-edges {rest} -c loops.c"));
    for flag in ["-flto", "-emit-llvm", "-fembed-bitcode", "@options"] {
        split(&format!("-- clang-22 {flag}")).fails(2, &["stops at LLVM IR"]);
    }
    split("-- clang-19").fails(2, &["Clang 22 or later", "regraft inject FILE -- llc-19"]);
    split("--after nothing -- clang-22").fails(2, &["runs no pass `nothing`"]);
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), 2);
    split("--before greedy -- clang-22 -O0").fails(0, &["nothing was done before `greedy`"]);
    split("-- clang-22 -O2 --target=armv7-linux-gnueabihf").fails(0, &["no description of armv7"]);
}

fn tables_come_from_the_users_llvm() {
    let (sandbox, compile) = clang(X86_64, "loops.c");
    let split =
        |rest: &str| sandbox.run(&format!("regraft cc -v -p split-critical-edges {rest} -O2"));
    let bundled = split(&format!("-- {compile} -o bundled.o")).ok();
    let own = split(&format!("--llvm-config llvm-config-22 -- {compile} -o own.o")).ok();
    assert!(own.stderr == bundled.stderr && sandbox.read("own.o") == sandbox.read("bundled.o"));
    split(&format!("--llvm-config llvm-config-19 -- {compile}")).fails(2, &["is of LLVM 19"]);
    split("--llvm-config llvm-config-22 -- gcc-12 -c loops.c").fails(2, &["is for Clang"]);
}

fn dumps_are_kept() {
    let (sandbox, compile) = clang(X86_64, "loops.c");
    let passes = "'split-critical-edges<only=loops;after=finalize-isel>,split-critical-edges'";
    sandbox.run(&format!("regraft cc -p {passes} --save-dumps kept -- {compile} -O2")).ok();
    sandbox.run("regraft check kept").fails(0, &["ok: 5 files, 35 functions"]);
    let timeline = sandbox.run("regraft passes -f ^nested$ kept").ok().stdout;
    assert!(timeline.contains("\n  split-critical-edges-at-finalize-isel"), "{timeline}");
}
