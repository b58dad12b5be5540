//! The commands that need no compiler.

mod common;

use std::fs::File;

use common::{Sandbox, finish, json_lines, text};
use expect_test::expect;

const RTL: &str = "loops.x86_64.asmcons";
const MIR: &str = "loops.x86_64.greedy.mir";

fn sandbox() -> Sandbox {
    Sandbox::with(&[&format!("rtl/{RTL}"), &format!("mir/{MIR}")])
}

#[test]
fn brief_is_readable() {
    let printed = sandbox().run(&format!("regraft print --format brief -f ^critical$ {RTL}")).ok();
    expect![[r#"
        critical
          bb.2:
               44  r90:SI = di:SI
                2  r85:SI = r90:SI
               45  r91:SI = si:SI
                3  r86:SI = r91:SI
               47  flags:CCZ = compare:CCZ(r85:SI & 1, 0)
                9  pc = flags:CCZ == 0 ? L13 : pc
            -> bb.3 (50%), bb.4 (50%)
          bb.3:
               11  r86:SI = r86:SI + r85:SI; clobber flags:CC
               12  volatile [&sink]:SI = r86:SI
            -> bb.4
          bb.4:  (L13)
               46  flags:CCZ = compare:CCZ(r86:SI & 2, 0)
               17  pc = flags:CCZ == 0 ? L21 : pc
            -> bb.5 (50%), bb.6 (50%)
          bb.5:
               19  r85:SI = r85:SI ^ r86:SI; clobber flags:CC
               20  volatile [&sink]:SI = r85:SI
            -> bb.6
          bb.6:  (L21)
               23  r89:SI = r85:SI + r86:SI; clobber flags:CC
               28  ax:SI = r89:SI
               29  use ax:SI
            -> exit

    "#]]
    .assert_eq(&printed.stdout);
}

#[test]
fn stats_are_a_table() {
    let sandbox =
        Sandbox::with(&["rtl/pressure.x86_64.final", "mir/pressure.x86_64.virtregrewriter.mir"]);
    let printed = sandbox.run("regraft show stats .").ok();
    expect![[r#"
        ./pressure.x86_64.final:
        blocks  instructions  opaque  calls  loads  stores  copies  spills  reloads  function
             3           106       0      1     49      31      13      23       23  pressure

        ./pressure.x86_64.virtregrewriter.mir:
        blocks  instructions  opaque  calls  loads  stores  copies  spills  reloads  function
             3           105       0      1     41      22      15      22       21  pressure

    "#]]
    .assert_eq(&printed.stdout);
}

#[test]
fn json_has_the_documented_fields() {
    let sandbox = sandbox();
    for file in [RTL, MIR] {
        let stats = json_lines(
            &sandbox.run(&format!("regraft show stats --format json {file}")).ok().stdout,
        );
        assert_eq!(
            (stats.len(), &stats[6]["function"], &stats[6]["file"], &stats[6]["calls"]),
            (7, &"main".into(), &file.into(), &7.into())
        );
        for field in
            ["blocks", "instructions", "opaque", "loads", "stores", "copies", "spills", "reloads"]
        {
            assert!(stats[0][field].is_u64(), "{field}");
        }

        let model = json_lines(
            &sandbox.run(&format!("regraft print --format json -f nested {file}")).ok().stdout,
        );
        let blocks = model[0]["blocks"].as_array().unwrap();
        assert_eq!(blocks.iter().map(|block| block["loop_depth"].as_u64()).max(), Some(Some(2)));
        let insn = &blocks[0]["instructions"][0];
        let line = text(sandbox.read(file))
            .lines()
            .nth(insn["line"].as_u64().unwrap() as usize - 1)
            .unwrap()
            .to_owned();
        assert!(line.contains(insn["opcode"].as_str().unwrap()), "{line}");

        sandbox
            .run(&format!("regraft opt -p split-critical-edges {file} -o out --report report"))
            .ok();
        let report = json_lines(&text(sandbox.read("report")));
        assert_eq!(
            (&report[1]["function"], &report[1]["pass"], &report[1]["outcome"]),
            (&"nested".into(), &"split-critical-edges".into(), &"changed".into())
        );
        assert!(report[1]["reason"].is_null() && report[1]["counters"]["split"].as_u64() > Some(0));
    }
}

#[test]
fn functions_are_chosen_by_symbol_or_demangled_name() {
    let sandbox = Sandbox::with(&["rtl/awkward-text.x86_64.expand"]);
    let names = |pattern: &str| {
        sandbox.run(&format!(
            "regraft show stats --format json -f '{pattern}' awkward-text.x86_64.expand"
        ))
    };
    assert_eq!(
        json_lines(&names(r"^use_box\(Box\*\)$").ok().stdout)[0]["function"],
        "_Z7use_boxP3Box"
    );
    assert_eq!(json_lines(&names("^_Z7use_box").ok().stdout).len(), 1);
    names("absent").fails(1, &["no function matches"]);
}

#[test]
fn canonical_text_does_not_depend_on_debug_information_or_dump_options() {
    let sandbox = Sandbox::with(&[
        "rtl/ipa-ra.x86_64.asmcons",
        "rtl/ipa-ra.x86_64-debug.asmcons",
        "rtl/ipa-ra.x86_64-details.asmcons",
    ]);
    let canonical = |variant: &str| {
        sandbox
            .run(&format!("regraft print --format canonical ipa-ra.x86_64{variant}.asmcons"))
            .ok()
            .stdout
    };
    assert_eq!(canonical("-debug"), canonical(""));
    assert_eq!(canonical("-details"), canonical(""));
    sandbox.edit("ipa-ra.x86_64-details.asmcons", "(const_int 1 ", "(const_int 2 ");
    assert_ne!(canonical("-details"), canonical(""));
}

#[test]
fn only_loops_splits_fewer_edges() {
    let split = |passes: &str| {
        sandbox()
            .run(&format!("regraft opt -p '{passes}' -f 'critical|nested' {RTL} -o out"))
            .ok()
            .stderr
    };
    expect![[r#"
        split-critical-edges: 2 changed, 0 unchanged, 0 skipped (split 7)
        split-critical-edges: 1 changed, 1 unchanged, 0 skipped (split 2)
        split-critical-edges: 2 changed, 0 unchanged, 0 skipped (split 4)
    "#]]
    .assert_eq(
        &(split("split-critical-edges")
            + &split("split-critical-edges<only=loops>,split-critical-edges")),
    );
}

#[test]
fn mistakes_in_a_list_of_passes_are_named() {
    let sandbox = sandbox();
    for (passes, cause) in [
        ("nope", "the passes are: split-critical-edges"),
        ("split-critical-edges<only=all>", "it can be loops"),
        ("split-critical-edges<fast>", "option `fast`"),
        ("split-critical-edges<only=loops", "no `>`"),
    ] {
        sandbox.run(&format!("regraft opt -p '{passes}' {RTL}")).fails(2, &[cause]);
    }
    assert!(sandbox.run("regraft opt --list").ok().stdout.contains("<only=loops>"));
}

#[test]
fn opt_prints_the_diff_of_its_input_and_its_output() {
    let sandbox = sandbox();
    for file in [RTL, MIR] {
        let ours =
            sandbox.run(&format!("regraft opt -p split-critical-edges {file} -o out --diff")).ok();
        let apart = sandbox.run(&format!("regraft diff {file} out")).fails(1, &[]);
        assert!(ours.stdout.contains("\n+ bb."), "{}", ours.stdout);
        assert_eq!(ours.stdout, apart.stdout.replace("+++ out", &format!("+++ {file}")));
    }
}

#[test]
fn the_output_may_be_the_input_and_is_never_partial() {
    let sandbox = sandbox();
    let expected = sandbox.run(&format!("regraft opt -p split-critical-edges {RTL}")).ok().stdout;
    sandbox.run(&format!("regraft opt -p split-critical-edges {RTL} -o {RTL}")).ok();
    assert_eq!(text(sandbox.read(RTL)), expected);

    sandbox.edit(MIR, "CALL64pcrel32 @nested,", "CALL64pcrel32 (@nested,");
    let damaged = sandbox.read(MIR);
    sandbox
        .run(&format!("regraft opt -p split-critical-edges {MIR} -o {MIR} --report report"))
        .fails(2, &[MIR]);
    assert!(sandbox.read(MIR) == damaged);
    assert_eq!(std::fs::read_dir(sandbox.path(".")).unwrap().count(), 2);
}

#[test]
fn no_other_output_replaces_an_input() {
    let sandbox = Sandbox::with(&["src/loops.c", &format!("rtl/{RTL}")]);
    for line in [
        "dump --after expand -o loops.c -- gcc -c ./loops.c".to_owned(),
        format!("inject {RTL} -- gcc -c loops.c -o {RTL}"),
        format!("opt -p split-critical-edges {RTL} -o out --report {RTL}"),
        format!("opt -p split-critical-edges {RTL} -o out --report out"),
        format!("show stats {RTL} -o {RTL}"),
    ] {
        sandbox.run(&format!("regraft {line}")).fails(2, &["would be overwritten"]);
    }
}

#[test]
fn folders_are_searched_and_standard_input_is_read() {
    let sandbox =
        Sandbox::with(&["rtl/loops.x86_64.expand", "rtl/loops.x86_64.sched2", "src/loops.c"]);
    sandbox.write("build/a/loops.c.253r.expand", sandbox.read("loops.x86_64.expand"));
    sandbox.write("build/a/loops.c.322r.sched2", sandbox.read("loops.x86_64.sched2"));
    sandbox.write("build/a/loops.c.300r.empty", "");
    sandbox.write("build/loops.c", sandbox.read("loops.c"));
    sandbox.run("regraft check build").fails(0, &["2 files, 14 functions"]);
    let stats =
        sandbox.run("regraft show stats --format json build").fails(0, &["taking `sched2`"]);
    assert_eq!(json_lines(&stats.stdout)[0]["pass"], "sched2");
    assert_eq!(
        json_lines(
            &sandbox.run("regraft show stats --format json --pass expand build").ok().stdout
        )[0]["pass"],
        "expand"
    );
    sandbox.run("regraft show stats --pass combine build").fails(2, &["expand, sched2"]);

    sandbox.run("regraft opt -p split-critical-edges build -o out").ok();
    let from_stdin = finish(
        sandbox
            .command("regraft opt -p split-critical-edges -")
            .stdin(File::open(sandbox.path("loops.x86_64.expand")).unwrap()),
    );
    assert_eq!(from_stdin.ok().stdout, text(sandbox.read("out/a/loops.c.253r.expand")));
}

#[test]
fn files_as_people_save_them_give_the_same_result() {
    let sandbox = sandbox();
    let utf16 = |text: &str| {
        format!("\u{feff}{}", text.replace('\n', "\r\n"))
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect()
    };
    let forms: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.replace('\n', "\r").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("$ cat dump\n{text}").into(),
        utf16,
    ];
    for file in [RTL, MIR] {
        let clean = sandbox.run(&format!("regraft opt -p split-critical-edges {file}")).ok().stdout;
        for save in forms {
            sandbox.write("saved", save(&text(sandbox.read(file))));
            sandbox.run("regraft print saved -o same").ok();
            assert!(sandbox.read("same") == sandbox.read("saved"));
            sandbox.run("regraft opt -p split-critical-edges saved -o out").ok();
            assert!(sandbox.read("out") == save(&clean));
        }
    }
}

#[test]
fn what_is_not_a_dump_is_named() {
    let sandbox = Sandbox::with(&[
        "bad/gimple.optimized",
        "bad/graph.dot",
        "bad/llvm-ir.ll",
        "bad/slim.asmcons",
        "src/loops.c",
    ]);
    sandbox.write("empty", "");
    for (file, cause) in [
        ("gimple.optimized", "GIMPLE"),
        ("graph.dot", "Graphviz"),
        ("llvm-ir.ll", "LLVM IR"),
        ("slim.asmcons", "slim"),
        ("loops.c", "neither"),
        ("empty", "empty"),
    ] {
        for command in ["check", "print", "show stats", "opt -p split-critical-edges"] {
            sandbox
                .run(&format!("regraft {command} {file}"))
                .fails(2, &[cause, &format!("--> {file}:")]);
        }
    }
    sandbox.run("regraft check absent").fails(2, &["cannot read `absent`"]);
}

#[test]
fn an_error_shows_its_place() {
    let sandbox = sandbox();
    sandbox.edit(RTL, "(xor:SI (reg/v:SI 85 [ x ])", "(xor:SI reg/v:SI 85 [ x ])");
    expect![[r#"
        error: expected an expression in parentheses
         --> loops.x86_64.asmcons:82:25
          |                 (xor:SI reg/v:SI 85 [ x ])
          |                         ^
    "#]]
    .assert_eq(&sandbox.run(&format!("regraft check {RTL}")).fails(2, &[]).stderr);
}

#[test]
fn a_missing_compiler_names_its_package() {
    let sandbox = sandbox();
    sandbox.run("regraft dump --after expand -- gcc-99 -c f.c").fails(2, &["package `gcc-99`"]);
    sandbox
        .run(&format!("regraft inject {MIR} --before greedy -- llc-99"))
        .fails(2, &["package `llvm-99`"]);
}

/// These fixtures are never made again: they are what users have stored.
#[test]
fn captures_in_format_1_open_whole() {
    let open = |name: &str| {
        regraft::Dump::open(common::fixture(&format!("captured/format-1.{name}"))).unwrap()
    };
    let (rtl, mir) = (open("rtl"), open("mir"));
    assert_eq!(
        (rtl.pass(), mir.capture().unwrap().point.name().as_str()),
        (Some("asmcons"), "greedy,0")
    );
    assert!(mir.capture().unwrap().options.contains(&"-relocation-model=pic".to_owned()));
    assert_eq!(common::functions(&mir).count(), 3);
    let across = common::functions(&rtl).find(|function| function.name == "across").unwrap();
    assert!(across.facts.hash.is_some() && across.facts.callees.contains_key("leaf"));
}

#[test]
fn a_capture_from_a_newer_version_is_refused() {
    let sandbox = sandbox();
    sandbox.write("f.rtl", ";; regraft capture {\"format\":999}\n;; regraft end\n");
    sandbox.run("regraft check f.rtl").fails(2, &["format 999", "upgrade"]);
}
