//! The route through `llc`.

use crate::common::{Sandbox, text};
use crate::scramble::scramble;
use crate::{TARGETS, Target, Tests, X86_64};

const POINTS: [&str; 5] = [
    "--after finalize-isel",
    "--after phi-node-elimination",
    "--before greedy",
    "--after virtregrewriter",
    "--after prologepilog",
];

/// For older versions, which have no other route, `dump` adds this itself.
const NO_PUSHES: &str = "-mllvm -no-x86-call-frame-opt";

pub fn add(tests: &mut Tests) {
    // llc cannot go on with PowerPC's TOC, which Power10 does without.
    let versions = TARGETS
        .map(|target| (target, 22, if target.0 == "powerpc64le" { "-mcpu=pwr10" } else { "" }))
        .into_iter();
    for (target, version, flags) in
        versions.chain([(X86_64, 14, ""), (X86_64, 19, ""), (X86_64, 22, "-g")])
    {
        let needs = [
            format!("clang-{version}"),
            format!("llc-{version}"),
            target.tool("gcc"),
            target.emulator().to_owned(),
        ];
        tests.add(
            format!("llvm::round_trips::{}::{version}{flags}", target.0),
            &needs.each_ref().map(String::as_str),
            move || {
                POINTS.iter().for_each(|point| {
                    round_trip(target, version, &format!("{flags} loops.c"), point)
                });
            },
        );
    }
    for (name, test) in [
        ("global_isel", global_isel as fn()),
        ("simplified_mir", simplified_mir),
        ("canonical_mir_compiles", canonical_mir_compiles),
        ("what_llvm_cannot_read_back_is_mended", what_llvm_cannot_read_back_is_mended),
        ("a_function_may_be_cut_out", a_function_may_be_cut_out),
        ("options_are_replayed", options_are_replayed),
        ("what_would_be_miscompiled_is_refused", what_would_be_miscompiled_is_refused),
        ("dump_chooses_a_run", dump_chooses_a_run),
        ("no_functions", no_functions),
        ("llc_reports_the_dumps_own_line", llc_reports_the_dumps_own_line),
    ] {
        let needs = [
            "clang-19",
            "llc-19",
            "clang-22",
            "llc-22",
            &X86_64.tool("gcc"),
            &TARGETS[2].tool("gcc"),
            "qemu-aarch64",
        ];
        tests.add(format!("llvm::{name}"), &needs, test);
    }
}

/// The dump, split and scrambled, passes LLVM's verifier and computes what the source does.
fn round_trip(target: Target, version: u32, arguments: &str, point: &str) {
    let sandbox = Sandbox::with(&["src/loops.c"]);
    let compile = format!("clang-{version} --target={}-linux-gnu -O2 -c {arguments}", target.0);
    let compile = if version < 22 { compile } else { format!("{compile} {NO_PUSHES}") };
    sandbox.run(&format!("{compile} -o plain.o")).ok();
    let expected = target.run(&sandbox, "gcc", "plain.o");
    sandbox.run(&format!("regraft dump {point} -o same.mir -- {compile}")).ok();
    sandbox
        .run("regraft opt -p split-critical-edges same.mir -o split.mir")
        .fails(0, &[" 0 skipped (split "]);
    scramble(&sandbox, "same.mir", "scrambled.mir");
    let inject = |dump: &str, flag: &str| {
        sandbox.run(&format!("regraft inject {dump} -- llc-{version} {flag} -filetype=obj -o f.o"))
    };
    let verify = if inject("same.mir", "-verify-machineinstrs").status == Some(0) {
        "-verify-machineinstrs"
    } else {
        ""
    };
    for dump in ["same.mir", "split.mir", "scrambled.mir"] {
        let injected = inject(dump, verify);
        assert_eq!(injected.status, Some(0), "{dump} {point}: {}", injected.stderr);
        assert_eq!(target.run(&sandbox, "gcc", "f.o"), expected, "{dump} {point}");
    }
}

fn global_isel() {
    ["--after irtranslator", "--after legalizer"]
        .iter()
        .for_each(|point| round_trip(TARGETS[2], 22, "-fglobal-isel loops.c", point));
}

fn simplified_mir() {
    POINTS.iter().for_each(|point| round_trip(X86_64, 22, "-mllvm -simplify-mir loops.c", point));
}

fn canonical_mir_compiles() {
    let sandbox = Sandbox::with(&["src/loops.c"]);
    sandbox.run("clang-22 -O2 -c loops.c -o plain.o").ok();
    for point in POINTS {
        sandbox.run(&format!("regraft dump {point} -o f.mir -- clang-22 -O2 -c loops.c")).ok();
        sandbox.run("regraft print --format canonical f.mir -o f.mir").ok();
        sandbox
            .run(&format!(
                "regraft inject f.mir {point} -- llc-22 -relocation-model=pic -filetype=obj -o f.o"
            ))
            .ok();
        assert_eq!(
            X86_64.run(&sandbox, "gcc", "f.o"),
            X86_64.run(&sandbox, "gcc", "plain.o"),
            "{point}"
        );
    }
}

const AWKWARD: &str = r#"int printf(const char *, ...);
typedef int v4 __attribute__((vector_size(16)));
__attribute__((noinline)) void fill(int *p, int n) { for (int i = 0; i < n; i++) p[i] = i * n; }
__attribute__((noinline)) int slots(int x) {
  if (x & 1) { int a[40]; fill(a, 40); x += a[x]; } else { int b[30]; fill(b, 30); x -= b[x]; }
  return x;
}
__attribute__((noinline)) int less(long double a, long double b) { return a == b ? 7 : a < b; }
__attribute__((noinline)) v4 pick(v4 a, v4 b, int c) { return c ? (v4){0} : a + b; }
int main(void) { printf("%d %d %d %d", slots(3), slots(4), less(1, 2), pick((v4){1}, (v4){2}, 0)[0]); }"#;

/// These dumps are Clang's own, without the care that `regraft dump` takes.
fn what_llvm_cannot_read_back_is_mended() {
    for (version, side, pass) in [
        (22, "after", "finalize-isel"),
        (22, "before", "greedy"),
        (22, "after", "prologepilog"),
        (19, "after", "prologepilog"),
    ] {
        let sandbox = Sandbox::with(&[]);
        sandbox.write("f.c", AWKWARD);
        sandbox
            .run(&format!("clang-{version} -O2 -g -S f.c -mllvm -stop-{side}={pass} -o f.mir"))
            .ok();
        sandbox.run(&format!("regraft inject f.mir --{side} {pass} -- llc-{version} -relocation-model=pic -filetype=obj -o f.o")).ok();
        assert_eq!(X86_64.run(&sandbox, "gcc", "f.o"), "123 -116 1 3", "{side} {pass}");
    }
    let sandbox = Sandbox::with(&[]);
    sandbox.write("f.c", "int main(void) { volatile int a[4] = {0}; return a[0]; }");
    sandbox.run("regraft dump --after prologepilog -o f.mir -- clang-22 --target=aarch64-linux-gnu -O2 -c f.c").ok();
    sandbox.run("regraft inject f.mir -- llc-22 -filetype=obj -o f.o").ok();
    TARGETS[2].run(&sandbox, "gcc", "f.o");

    sandbox.write("f.ll", "define i32 @main() {\n\"a, b\":\n  %\"c, d\" = alloca i32\n  store volatile i32 0, ptr %\"c, d\"\n  ret i32 0\n}\n");
    sandbox.run("regraft dump --after finalize-isel -o f.mir -- llc-22 f.ll").ok();
    sandbox.run("regraft inject f.mir -- llc-22 -filetype=obj -o f.o").ok();
    X86_64.run(&sandbox, "gcc", "f.o");
}

fn a_function_may_be_cut_out() {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("f.c", "int printf(const char *, ...); __attribute__((weak)) int g(int x) { return x; } int main(void) { printf(\"%d\", g(1)); }");
    sandbox.write("g.c", "int g(int x) { return 42; }");
    sandbox.run("regraft dump --before greedy -o f.mir -- clang-22 -O2 -c f.c").ok();
    sandbox.edit("f.mir", &sandbox.run("regraft print -f ^g$ f.mir").ok().stdout, "");
    sandbox.run("regraft inject f.mir -- llc-22 -filetype=obj -o f.o").ok();
    assert_eq!(X86_64.run(&sandbox, "gcc", "f.o g.c"), "42");
}

fn options_are_replayed() {
    let sandbox = Sandbox::with(&["src/loops.c"]);
    sandbox
        .run("regraft dump --before greedy -o f.mir -- clang-22 -O2 -ffunction-sections -c loops.c")
        .ok();
    sandbox.run("regraft inject f.mir -- llc-22").ok();
    assert!(text(sandbox.read("f.s")).contains(".text.nested"));
    sandbox.run("regraft inject f.mir -- llc-22 -function-sections=false").ok();
    assert!(!text(sandbox.read("f.s")).contains(".text.nested"));
    sandbox.edit("f.mir", "-function-sections", "-load=evil.so");
    sandbox.run("regraft inject f.mir -- llc-22").fails(2, &["-load=evil.so"]);
}

fn what_would_be_miscompiled_is_refused() {
    let sandbox = Sandbox::with(&[
        "src/exceptions.cpp",
        "src/pushes.c",
        "src/loops.c",
        "mir/pushes.x86_64.greedy.mir",
        "mir/exceptions.x86_64.greedy.mir",
        "mir/loops.powerpc64le.greedy.mir",
    ]);
    let inject = |dump: &str| {
        sandbox.run(&format!(
            "regraft inject {dump} -- llc-22 -relocation-model=pic -filetype=obj -o f.o"
        ))
    };
    inject("--before greedy exceptions.x86_64.greedy.mir")
        .fails(2, &["`_Z9cleans_upi`", "landing pad", ".mir:"]);
    inject("--before greedy pushes.x86_64.greedy.mir").fails(2, &["pushes its arguments"]);
    inject("--before greedy loops.powerpc64le.greedy.mir").fails(2, &["`critical`", "TOC"]);
    sandbox.run("regraft dump --after greedy -o f.mir -- clang-22 -O2 -c loops.c").ok();
    inject("f.mir").fails(2, &["after `greedy,1`"]);
    sandbox.run("regraft dump --before greedy -o f.mir -- clang-19 -O2 -c loops.c").ok();
    inject("f.mir").fails(2, &["use llc-19"]);
    sandbox.run("regraft inject f.mir -- clang-19 -O2 -c loops.c").fails(2, &["-- llc"]);
    assert!(!sandbox.path("f.o").exists());

    sandbox.run("regraft dump --before greedy -o f.mir -- clang-19 -O2 -c pushes.c").ok();
    sandbox.run("regraft inject f.mir -- llc-19 -filetype=obj -o f.o").ok();
    sandbox.run("clang-22 -O2 -c pushes.c -o plain.o").ok();
    assert_eq!(X86_64.run(&sandbox, "gcc", "f.o"), X86_64.run(&sandbox, "gcc", "plain.o"));
}

fn dump_chooses_a_run() {
    let sandbox = Sandbox::with(&["src/loops.c"]);
    let dump = |point: &str, level: &str| {
        sandbox.run(&format!("regraft dump {point} -o f.mir -- clang-22 {level} -c loops.c"))
    };
    dump("--before greedy", "-O0").fails(2, &["runs no pass `greedy`"]);
    dump("--before greedy,2", "-O2").fails(2, &["greedy,0, greedy,1"]);
    assert!(!sandbox.path("f.mir").exists());
    dump("--before greedy", "-O2").fails(0, &["before `greedy,0`", "greedy,1"]);
    dump("--after machine-cp", "-O2").fails(0, &["after `machine-cp,1`"]);
    assert!(!sandbox.path("loops.o").exists());
}

fn no_functions() {
    let sandbox = Sandbox::with(&["src/empty.c"]);
    sandbox
        .run("regraft dump --before greedy -o f.mir -- clang-22 -O2 -c empty.c")
        .fails(0, &["0 functions"]);
    sandbox.run("regraft opt -p split-critical-edges f.mir -o new.mir").ok();
    sandbox.run("regraft inject new.mir -- llc-22 -o f.s").ok();
    assert!(text(sandbox.read("f.s")).contains("primes:"));
}

fn llc_reports_the_dumps_own_line() {
    let sandbox = Sandbox::with(&["src/loops.c"]);
    sandbox.run("regraft dump --before greedy -o f.mir -- clang-22 -O2 -g -c loops.c").ok();
    sandbox.edit("f.mir", "= XOR32rr", "= XOR33rr");
    let line =
        text(sandbox.read("f.mir")).lines().position(|line| line.contains("XOR33rr")).unwrap() + 1;
    sandbox
        .run("regraft inject f.mir -- llc-22 -o f.s")
        .fails(1, &[&format!("f.mir:{line}:"), "XOR33rr"]);
}
