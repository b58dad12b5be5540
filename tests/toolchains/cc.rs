//! `regraft cc` in GCC, and as a launcher of either compiler.

use crate::common::{Sandbox, json_lines, text};
use crate::{TARGETS, Target, Tests, X86_64, clang};

const SPLIT: &str = "regraft cc -p split-critical-edges";

pub fn add(tests: &mut Tests) {
    for target in TARGETS {
        let needs = [&target.tool("gcc"), &target.tool("g++"), target.emulator()];
        tests.add(format!("cc::passes_and_filters::{}", target.0), &needs, move || {
            passes_and_filters(target)
        });
    }
    tests.add("cc::version_11", &["gcc-11", "g++-11"], || {
        changes_no_byte(&Sandbox::with(&["src/exceptions.cpp"]), "g++-11 exceptions.cpp")
    });
    for (name, test) in [
        ("a_filter_changes_the_program", a_filter_changes_the_program as fn()),
        ("passes_run_at_several_points", passes_run_at_several_points),
        ("a_complex_register_can_be_copied", a_complex_register_can_be_copied),
        ("headers_may_be_elsewhere", headers_may_be_elsewhere),
        ("a_failure_leaves_no_object", a_failure_leaves_no_object),
        ("says_what_it_did_not_do", says_what_it_did_not_do),
        ("doctor", doctor),
    ] {
        tests.add(format!("cc::{name}"), &["gcc-12", "g++-12"], test);
    }
    for (compiler, needs) in [("gcc-12", &[][..]), ("clang-22", &clang::NEEDS)] {
        let needs = [needs, &["gcc-12", "make", "cmake"]].concat();
        for (name, test) in
            [("behaves_as", behaves_as as fn(&str)), ("make", make), ("cmake", cmake)]
        {
            tests.add(format!("cc::{name}::{compiler}"), &needs, move || test(compiler));
        }
    }
}

fn changes_no_byte(sandbox: &Sandbox, compile: &str) {
    sandbox.run(&format!("{compile} -O2 -g -c -o plain.o")).ok();
    for options in ["", "--filter cat", "--filter \"sed '/^;; Function/a; a remark'\""] {
        sandbox.run(&format!("regraft cc {options} -- {compile} -O2 -g -c -o same.o")).ok();
        assert!(sandbox.read("same.o") == sandbox.read("plain.o"), "{options}");
    }
}

fn passes_and_filters(target: Target) {
    for (source, driver) in [("loops.c", "gcc"), ("exceptions.cpp", "g++")] {
        let sandbox = Sandbox::with(&[&format!("src/{source}")]);
        let compile = format!("{} {source} -fchecking", target.tool(driver));
        changes_no_byte(&sandbox, &compile);
        let ran =
            sandbox.run(&format!("{SPLIT} --report r.json -- {compile} -O2 -g -c -o split.o")).ok();
        assert_eq!(ran.stderr, "");
        let reports = json_lines(&text(sandbox.read("r.json")));
        assert!(source != "loops.c" || reports.iter().any(|report| report["outcome"] == "changed"));
        assert_eq!(
            target.run(&sandbox, driver, "split.o"),
            target.run(&sandbox, driver, "plain.o")
        );
    }
}

const ANSWER: &str = "#include <stdio.h>\nint main(void) { printf(\"%d\\n\", 41); }\n";

fn a_filter_changes_the_program() {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("f.c", ANSWER);
    let filters = "--filter \"sed 's/const_int 41/const_int 42/'\" --filter 'tee \"$REGRAFT_SOURCE.$REGRAFT_FUNCTION\"'";
    sandbox.run(&format!("regraft cc {filters} -- gcc-12 -O2 -c f.c")).ok();
    assert_eq!(X86_64.run(&sandbox, "gcc", "f.o"), "42\n");
    assert!(text(sandbox.read("f.c.main")).contains("const_int 42"));
    sandbox.run("regraft check f.c.main").ok();
}

fn a_complex_register_can_be_copied() {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("f.c", ANSWER);
    let insns = "(insn (set (subreg:SI (reg:CHI 500) 0) (const_int 7)))\\n\
        (insn (set (reg:CHI 501) (reg:CHI 500)))\\n\
        (insn (set (reg:SI 502) (subreg:SI (reg:CHI 501) 0)))";
    let script = format!("/NOTE_INSN_FUNCTION_BEG/a {insns}\ns/(const_int 41 .*\\])/(reg:SI 502)/");
    sandbox.write("edit.sed", script);
    sandbox.run("regraft cc --filter 'sed -f edit.sed' -- gcc-12 -O2 -fchecking -c f.c").ok();
    assert_eq!(X86_64.run(&sandbox, "gcc", "f.o"), "7\n");
}

fn passes_run_at_several_points() {
    let sandbox = Sandbox::with(&["src/loops.c"]);
    let passes =
        "'split-critical-edges<after=sched2>,split-critical-edges<only=loops;before=cse,2>'";
    sandbox
        .run(&format!(
            "regraft cc -p {passes} --save-dumps kept -- gcc-12 -O2 -fchecking -c loops.c"
        ))
        .ok();
    let mut kept: Vec<_> =
        sandbox.path("kept").read_dir().unwrap().map(|file| file.unwrap().file_name()).collect();
    kept.sort();
    let names = [
        "001r.before-cse2",
        "002r.split-critical-edges-at-before-cse2",
        "003r.sched2",
        "004r.split-critical-edges-at-sched2",
        "005r.final",
    ];
    assert_eq!(kept, names.map(|name| std::ffi::OsString::from(format!("loops.c.{name}"))));
    let timeline = sandbox.run("regraft passes -f ^nested$ kept").ok().stdout;
    assert_eq!(timeline.matches("\n  split-critical-edges-at-").count(), 2, "{timeline}");
    sandbox.run("gcc-12 -O2 -c loops.c -o plain.o").ok();
    assert_eq!(X86_64.run(&sandbox, "gcc", "loops.o"), X86_64.run(&sandbox, "gcc", "plain.o"));
    sandbox
        .run(&format!("regraft opt -p {passes} kept/loops.c.003r.sched2"))
        .fails(2, &["a dump is of one point"]);
}

fn behaves_as(compiler: &str) {
    let sandbox = Sandbox::with(&["src/loops.c", "src/pressure.c"]);
    sandbox.write("warns.c", "int f(void) { int unused; }\n");
    sandbox.write("bad.c", "int f( {\n");
    sandbox.write("options", "-O2 -c pressure.c -o from-file.o");
    for arguments in [
        "--version",
        "-E warns.c",
        "-MM warns.c",
        "-Wall -S warns.c -o -",
        "-c bad.c",
        "-c bad.c warns.c -Wall",
        "-c missing.c",
        "-fno-such-option -c warns.c",
        "-O2 -MD -c loops.c pressure.c",
        "-save-temps -c warns.c",
        "@options",
        "loops.o -o linked",
        "warns.o -o unlinked -Wl,--no-such-option",
    ] {
        let ours = sandbox.run(&format!("{SPLIT} --report r.json -- {compiler} {arguments}"));
        let plain = sandbox.run(&format!("{compiler} {arguments}"));
        assert_eq!(
            (ours.status, ours.stdout, ours.stderr),
            (plain.status, plain.stdout, plain.stderr),
            "{arguments}"
        );
    }
    let reports = json_lines(&text(sandbox.read("r.json")));
    let of = |source: &str| reports.iter().filter(|report| report["file"] == source).count();
    // With `-save-temps`, Clang's back end is given a file of IR.
    assert_eq!([of("warns.c") + of("warns.bc"), of("pressure.c"), of("loops.c")], [3, 2, 7]);
}

fn a_failure_leaves_no_object() {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("f.c", ANSWER);
    for (options, cause) in [
        ("--filter false", "the filter `false` failed with exit status: 1"),
        ("--filter 'kill -9 $$'", "failed with signal: 9"),
        ("--filter true", "the function has no insns"),
        ("--filter 'head -n 12'", "--> the output of `head -n 12`:"),
        (
            "--filter \"sed 's/(const_int 41 .*\\])/(sqrt:SI (const_int 4))/'\"",
            "--> the output of `sed",
        ),
        ("--filter 'sed s/41/42/' --after ira", "GCC takes no edits after `ira`"),
    ] {
        let ran =
            sandbox.run(&format!("regraft cc {options} --save-dumps kept -- gcc-12 -O2 -c f.c"));
        ran.fails(2, &[cause, "in `main` of `f.c`"]);
        assert!(
            !sandbox.path("f.o").exists()
                && sandbox.path("kept").read_dir().unwrap().next().is_none(),
            "{options}"
        );
    }
    sandbox.run("regraft cc --filter 'kill -9 $PPID' -- gcc-12 -O2 -c f.c");
    sandbox
        .run(&format!("{SPLIT} --report none/r.json -- gcc-12 -O2 -c f.c"))
        .fails(2, &["cannot write"]);
    assert!(!sandbox.path("f.o").exists());
}

fn says_what_it_did_not_do() {
    let sandbox = Sandbox::with(&["src/loops.c"]);
    sandbox.run(&format!("{SPLIT} -- gcc-12 -flto -c loops.c")).fails(2, &["-fno-lto"]);
    sandbox
        .run(&format!("{SPLIT} --after nothing -- gcc-12 -c loops.c"))
        .fails(2, &["runs no pass `nothing`"]);
    sandbox
        .run(&format!("{SPLIT} --after combine -- gcc-12 -c loops.c"))
        .fails(0, &["nothing was done after `combine`"]);
    sandbox
        .run(&format!("{SPLIT} -v -- gcc-12 -O2 -c loops.c"))
        .fails(0, &["loops.c: split-critical-edges: ", " changed, "]);
}

fn headers_may_be_elsewhere() {
    let sandbox = Sandbox::with(&["src/loops.c"]);
    let installed = sandbox.run("gcc-12 -print-file-name=plugin").ok().stdout;
    let split = |folder: &str| {
        sandbox.run(&format!("{SPLIT} -v --gcc-plugin-dir {folder} -- gcc-12 -O2 -c loops.c"))
    };
    split(installed.trim()).fails(0, &[" changed, "]);
    split(".").fails(2, &["has no plugin headers"]);
}

fn doctor() {
    let sandbox = Sandbox::with(&[]);
    assert!(sandbox.run("regraft doctor").ok().stdout.contains("gcc 12."));
    let said = sandbox.run("regraft doctor gcc-12 gcc-99").fails(1, &[]).stdout;
    assert!(
        said.starts_with("ok  gcc-12  gcc 12.") && said.contains("install the package `gcc-99`"),
        "{said}"
    );
    let said = sandbox
        .run(&format!("env REGRAFT_CXX=g++-99 {} doctor gcc-12", env!("CARGO_BIN_EXE_regraft")))
        .fails(1, &[])
        .stdout;
    assert!(said.contains("install the package `g++-99`"), "{said}");
}

/// A program of sources in two folders that have the same names.
fn project() -> Sandbox {
    let sandbox = Sandbox::with(&["src/loops.c"]);
    for (folder, number) in
        ["a", "b"].into_iter().flat_map(|folder| (0..3).map(move |number| (folder, number)))
    {
        sandbox.write(
            &format!("{folder}/f{number}.c"),
            format!("int {folder}{number}(int x) {{ return x + {number}; }}\n"),
        );
    }
    sandbox.run("gcc-12 -O2 loops.c -o plain").ok();
    sandbox
}

#[track_caller]
fn check_built(sandbox: &Sandbox, program: &str) {
    assert_eq!(
        sandbox.run(&format!("env {program}")).ok().stdout,
        sandbox.run("env ./plain").ok().stdout
    );
    let reports = json_lines(&text(sandbox.read("r.json")));
    assert!(reports.len() == 13 && reports.iter().any(|report| report["outcome"] == "changed"));
}

/// The jobs start with an empty cache, and so race to build the plugin.
fn make(compiler: &str) {
    let sandbox = project();
    sandbox
        .write("Makefile", "CFLAGS = -O2\nloops: $(patsubst %.c,%.o,loops.c $(wildcard */*.c))\n");
    let regraft = env!("CARGO_BIN_EXE_regraft");
    sandbox.run(&format!("env REGRAFT_CACHE=cache make -j8 CC='{regraft} cc -p split-critical-edges --report r.json -- {compiler}'")).ok();
    check_built(&sandbox, "./loops");

    let pass = if compiler == "gcc-12" { "final" } else { "prologepilog" };
    sandbox
        .run(&format!(
            "make -B -j8 CC='{regraft} dump --after {pass} --out-dir dumps -- {compiler}'"
        ))
        .ok();
    sandbox.run("regraft check dumps").fails(0, &["ok: 7 files, 13 functions"]);
}

fn cmake(compiler: &str) {
    let sandbox = project();
    sandbox.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.16)\nproject(p C)\nfile(GLOB more [ab]/*.c)\nadd_executable(p loops.c ${more})\n");
    let (regraft, report) = (env!("CARGO_BIN_EXE_regraft"), sandbox.path("r.json"));
    let launcher = format!("{regraft};cc;-p;split-critical-edges;--report;{};--", report.display());
    let compiler = format!("-DCMAKE_C_COMPILER={compiler} -DCMAKE_BUILD_TYPE=Release");
    sandbox
        .run(&format!("cmake -B build {compiler} '-DCMAKE_C_COMPILER_LAUNCHER={launcher}'"))
        .ok();
    sandbox.run("cmake --build build -j8").ok();
    check_built(&sandbox, "build/p");
}
