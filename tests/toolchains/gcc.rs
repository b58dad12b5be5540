//! The route through GCC's plugin.

use crate::common::{Sandbox, text};
use crate::scramble::scramble;
use crate::{TARGETS, Target, Tests, X86_64};

const POINTS: [&str; 5] = ["expand", "combine", "asmcons", "reload", "sched2"];
const FLAGS: &str = "-O2 -fchecking -c";

pub fn add(tests: &mut Tests) {
    for target in TARGETS {
        for (source, tool) in [("loops.c", "gcc"), ("exceptions.cpp", "g++")] {
            let compiler = target.tool(tool);
            tests.add(
                format!("gcc::round_trips::{source}::{}", target.0),
                &[&compiler, target.emulator()],
                move || {
                    round_trips(target, &target.tool(tool), source, "");
                },
            );
        }
    }
    let gcc = X86_64.tool("gcc");
    for (name, compiler, source, flags) in [
        ("version_11", "gcc-11", "loops.c", ""),
        ("debug", "gcc-12", "loops.c", "-g"),
        ("debug_exceptions", "g++-12", "exceptions.cpp", "-g -fnon-call-exceptions"),
    ] {
        tests.add(format!("gcc::round_trips::{name}"), &[compiler, &gcc], move || {
            round_trips(X86_64, compiler, source, flags)
        });
    }
    for (name, test) in [
        ("every_point_takes_a_rewrite", every_point_takes_a_rewrite as fn()),
        ("plain_dumps_go_in_at_their_suffix", plain_dumps_go_in_at_their_suffix),
        ("awkward_text_comes_back_unchanged", awkward_text_comes_back_unchanged),
        ("dump_records_facts", dump_records_facts),
        ("dump_chooses_a_run", dump_chooses_a_run),
        ("a_stored_capture_is_known_again", a_stored_capture_is_known_again),
        ("some_functions", some_functions),
        ("no_functions", no_functions),
        ("a_foreign_dump_is_refused", a_foreign_dump_is_refused),
        ("the_compilers_failure_is_passed_on", the_compilers_failure_is_passed_on),
    ] {
        tests.add(format!("gcc::{name}"), &["gcc-12", "g++-12"], test);
    }
}

/// At each point, an unedited dump changes no byte, and rewritten ones compute the same.
fn round_trips(target: Target, compiler: &str, source: &str, flags: &str) {
    let sandbox = Sandbox::with(&[&format!("src/{source}")]);
    let compile = format!("{compiler} {FLAGS} {flags} {source}");
    let linker = if source.ends_with(".c") { "gcc" } else { "g++" };
    sandbox.run(&format!("{compile} -o plain.o")).ok();
    let expected = target.run(&sandbox, linker, "plain.o");
    for point in POINTS {
        sandbox.run(&format!("regraft dump --after {point} -o same.rtl -- {compile}")).ok();
        sandbox
            .run(&format!("regraft inject same.rtl -- {compile} -o same.o"))
            .fails(0, &["0 of them edited"]);
        assert!(sandbox.read("same.o") == sandbox.read("plain.o"), "after {point}");

        sandbox
            .run("regraft opt -p split-critical-edges same.rtl -o split.rtl")
            .fails(0, &[" 0 skipped ("]);
        scramble(&sandbox, "same.rtl", "scrambled.rtl");
        for edited in ["split.rtl", "scrambled.rtl"] {
            let said = sandbox
                .run(&format!("regraft inject {edited} -- {compile} -o edited.o"))
                .ok()
                .stderr;
            assert!(
                !said.contains(" 0 of them edited")
                    || sandbox.read(edited) == sandbox.read("same.rtl")
            );
            assert_eq!(
                target.run(&sandbox, linker, "edited.o"),
                expected,
                "{edited} after {point}"
            );
        }
    }
}

fn every_point_takes_a_rewrite() {
    let sandbox = Sandbox::with(&["src/loops.c"]);
    let compile = format!("gcc-12 {FLAGS} loops.c");
    sandbox.run(&format!("{compile} -o plain.o")).ok();
    let expected = X86_64.run(&sandbox, "gcc", "plain.o");
    let passes = sandbox.run(&format!("regraft dump --list -- {compile}")).ok().stdout;
    assert!(passes.lines().count() > 50);
    for pass in passes.lines() {
        sandbox.run(&format!("regraft dump --after {pass} -o f.rtl -- {compile}")).ok();
        sandbox.run("regraft opt -p split-critical-edges f.rtl -o f.rtl").ok();
        let injected = sandbox.run(&format!("regraft inject f.rtl -- {compile} -o f.o"));
        if ["ira", "final", "dfinish"].contains(&pass) {
            injected.fails(2, &["GCC takes no edits"]);
        } else {
            injected.ok();
            assert_eq!(X86_64.run(&sandbox, "gcc", "f.o"), expected, "after {pass}");
        }
    }
}

fn plain_dumps_go_in_at_their_suffix() {
    for (source, compiler, style) in [
        ("loops.c", "gcc", ""),
        ("exceptions.cpp", "g++", ""),
        ("exceptions.cpp", "g++", "-blocks"),
    ] {
        let sandbox = Sandbox::with(&[&format!("src/{source}")]);
        let compile = format!("{compiler}-12 {FLAGS} {source}");
        sandbox.run(&format!("{compile} -o plain.o")).ok();
        let expected = X86_64.run(&sandbox, compiler, "plain.o");
        for point in POINTS {
            let dump = format!("f.1r.{point}");
            sandbox.run(&format!("{compile} -o /dev/null -fdump-rtl-{point}{style}={dump}")).ok();
            sandbox
                .run(&format!("regraft inject {dump} -- {compile} -o f.o"))
                .fails(0, &["0 of them edited"]);
            assert!(sandbox.read("f.o") == sandbox.read("plain.o"), "after {point}");
            sandbox.run(&format!("regraft opt -p split-critical-edges {dump} -o {dump}")).ok();
            sandbox.run(&format!("regraft inject {dump} -- {compile} -o f.o")).ok();
            assert_eq!(X86_64.run(&sandbox, compiler, "f.o"), expected, "after {point}");
        }
    }
}

/// Every insn is made anew, so its strings, NaN payloads and declarations must come from the live one.
fn awkward_text_comes_back_unchanged() {
    let sandbox = Sandbox::with(&["src/awkward-text.cpp"]);
    let compile = "g++-12 -O2 -fchecking -S awkward-text.cpp";
    sandbox.run(&format!("{compile} -o plain.s")).ok();
    sandbox.run(&format!("regraft dump --before shorten -o f.rtl -- {compile}")).ok();
    scramble(&sandbox, "f.rtl", "f.rtl");
    sandbox.run(&format!("regraft inject f.rtl -- {compile} -o f.s")).ok();
    assert_eq!(text(sandbox.read("f.s")), text(sandbox.read("plain.s")));
}

fn dump_records_facts() {
    let sandbox = Sandbox::with(&[]);
    sandbox.write(
        "f.c",
        r#"void g(char *, const char *, double); void f(void) { char b[100]; g(b, "hi\n", 1.5); }"#,
    );
    sandbox
        .run("regraft dump --after asmcons -o f.rtl -- gcc-12 -O2 -ffast-math -MD -c f.c -o f.o")
        .ok();
    assert!(!sandbox.path("f.o").exists() && !sandbox.path("f.d").exists());
    let dump = regraft::Dump::open(sandbox.path("f.rtl")).unwrap();
    assert_eq!(dump.target().unwrap().name, "x86-64");
    let facts = dump.listings().next().unwrap().function().unwrap().facts;
    assert!(facts.frame_size.unwrap() >= 100);
    assert!(facts.float.unwrap().contains(&"associative-math".to_owned()));
    assert!(facts.allocatable.unwrap().numbers().all(|register| register != 7));
    let one_and_a_half: String = 1.5_f64.to_le_bytes().into_iter().map(char::from).collect();
    let constants: Vec<_> = facts.constants.into_values().collect();
    assert!(
        constants.contains(&"hi\n\0".to_owned()) && constants.contains(&one_and_a_half),
        "{constants:?}"
    );
}

fn dump_chooses_a_run() {
    let sandbox = Sandbox::with(&["src/loops.c"]);
    let dump = |point: &str, level: &str| {
        sandbox.run(&format!("regraft dump {point} -o f.rtl -- gcc-12 {level} -c loops.c"))
    };
    dump("--after sched2", "-O0").fails(2, &["runs no pass `sched2`", "--list"]);
    dump("--after nonsense", "-O2").fails(2, &["runs no pass `nonsense`"]);
    dump("--after cprop,7", "-O2").fails(2, &["cprop1, cprop2, cprop3"]);
    dump("--before expand", "-O2").fails(2, &["no RTL before"]);
    dump("--after expand", "-O2 -flto").fails(2, &["-fno-lto"]);
    assert!(!sandbox.path("f.rtl").exists());
    dump("--after cprop", "-O2").fails(0, &["after `cprop3`", "cprop1, cprop2, cprop3"]);
    dump("--before cprop", "-O2").fails(0, &["before `cprop1`"]);
    dump("--after cprop,2", "-O2").fails(0, &["after `cprop2`"]);
    dump("--after jump", "-O2").fails(0, &["after `jump`"]);
}

/// The hash is part of the format.
fn a_stored_capture_is_known_again() {
    let sandbox = Sandbox::with(&["src/ipa-ra.c", "captured/format-1.rtl"]);
    sandbox
        .run("regraft inject format-1.rtl -- gcc-12 -O2 -c ipa-ra.c")
        .fails(0, &["0 of them edited"]);
}

fn some_functions() {
    let sandbox = Sandbox::with(&["src/loops.c"]);
    let compile = "gcc-12 -O2 -c loops.c";
    sandbox
        .run(&format!("regraft dump --after asmcons -f absent -o f.rtl -- {compile}"))
        .fails(1, &["no function matches"]);
    sandbox
        .run(&format!("regraft dump --after asmcons -f 'nested|critical' -o f.rtl -- {compile}"))
        .fails(0, &["2 functions"]);
    sandbox.run("regraft opt -p split-critical-edges f.rtl -o f.rtl").ok();
    sandbox.run(&format!("regraft inject f.rtl -- {compile}")).fails(0, &["2 of them edited"]);
    sandbox
        .run(&format!("regraft inject f.rtl -f nested -- {compile} -save-temps"))
        .fails(0, &["1 of them edited"]);
}

fn no_functions() {
    let sandbox = Sandbox::with(&["src/empty.c"]);
    sandbox.run("gcc-12 -O2 -c empty.c -o plain.o").ok();
    sandbox
        .run("regraft dump --after asmcons -o f.rtl -- gcc-12 -O2 -c empty.c")
        .fails(0, &["0 functions"]);
    sandbox.run("regraft opt -p split-critical-edges f.rtl -o new.rtl").ok();
    sandbox.run("regraft inject new.rtl -- gcc-12 -O2 -c empty.c -o f.o").ok();
    assert!(sandbox.read("f.o") == sandbox.read("plain.o"));
}

fn a_foreign_dump_is_refused() {
    let sandbox = Sandbox::with(&["src/loops.c", "src/ipa-ra.c"]);
    sandbox.run("regraft dump --after asmcons -o f.rtl -- gcc-12 -O2 -c loops.c").ok();
    sandbox.run("gcc-12 -O2 -c loops.c -fdump-rtl-asmcons=f.1r.asmcons").ok();
    sandbox.write("f.o", "old");
    let refused = |arguments: &str| {
        sandbox
            .run(&format!("regraft inject {arguments} -o f.o"))
            .fails(2, &["is not the function that gcc-12 compiled", "-->"])
    };
    for dump in ["f.rtl", "f.1r.asmcons"] {
        refused(&format!("{dump} -- gcc-12 -O1 -c loops.c"));
        refused(&format!("{dump} -- gcc-12 -O2 -c ipa-ra.c"));
    }
    refused("f.rtl --after sched2 -- gcc-12 -O2 -c loops.c");
    sandbox.edit("loops.c", "x * 5 + 1", "x * 5 + 2");
    refused("f.rtl -- gcc-12 -O2 -c loops.c");
    // An edit to the first function does not excuse a difference in a later one.
    sandbox.run("regraft opt -p split-critical-edges -f critical f.rtl -o f.rtl").ok();
    refused("f.rtl -- gcc-12 -O2 -c loops.c");
    assert_eq!(sandbox.read("f.o"), b"old");
}

fn the_compilers_failure_is_passed_on() {
    let sandbox = Sandbox::with(&["src/loops.c"]);
    sandbox.run("regraft dump --after asmcons -o f.rtl -- gcc-12 -O2 -c loops.c").ok();
    sandbox.edit("loops.c", "return x + y;", "return x + ;");
    sandbox.run("regraft inject f.rtl -- gcc-12 -O2 -c loops.c").fails(1, &["expected expression"]);
    sandbox
        .run("regraft dump --after asmcons -o g.rtl -- gcc-12 -O2 -c loops.c")
        .fails(2, &["expected expression", "failed"]);
    assert!(!sandbox.path("g.rtl").exists());
}
