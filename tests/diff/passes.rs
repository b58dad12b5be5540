//! `passes`, and logs in the other commands.

use expect_test::expect;

use crate::common::{Sandbox, fixture, json_lines, text};
use crate::twice;

const CHANGED: &str = "log/ipa-ra.x86_64.changed.log";
const GREEDY: &str = "log/pressure.x86_64.greedy.log";

/// Two runs of GCC. In `b`, `asmcons` did not run.
fn folders() -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    for (number, pass) in
        [(99, "expand"), (285, "combine"), (296, "asmcons"), (302, "reload"), (322, "sched2")]
    {
        let dump = std::fs::read(fixture(&format!("rtl/loops.x86_64.{pass}"))).unwrap();
        sandbox.write(&format!("a/loops.c.{number}r.{pass}"), &dump);
        if pass != "asmcons" {
            sandbox.write(&format!("b/loops.c.{}r.{pass}", number + 7), &dump);
        }
    }
    sandbox
}

#[test]
fn a_folder_has_a_timeline() {
    let sandbox = folders();
    expect![[r#"
        critical: changed by 4 of 4 later passes
          expand       16  instructions
          combine      15  2 added, 3 removed, 2 changed, 3 reassigned; copies +1
          asmcons      15  2 changed
          reload       10  5 removed, 7 reassigned; copies -5
          sched2       11  1 added, 3 changed
    "#]]
    .assert_eq(&sandbox.run("regraft passes a -f ^critical$").ok().stdout);
    let one = sandbox.run("regraft passes a --pass reload").ok().stdout;
    let apart = sandbox
        .run("regraft diff a/loops.c.296r.asmcons a/loops.c.302r.reload")
        .fails(1, &[])
        .stdout;
    assert_eq!(one.replace(", reload: ", ": "), apart);
    sandbox
        .run("regraft passes a --pass greedy")
        .fails(2, &["no dump of `greedy`", "it has: expand, combine"]);
}

#[test]
fn a_log_has_a_timeline() {
    let sandbox = twice(CHANGED);
    expect![[r#"
        leaf: changed by 6 of 139 later passes
          x86-isel                    6  instructions
          processimpdefs              5  1 removed, 1 changed
          twoaddressinstruction       5  1 changed; copies +1
          register-coalescer          4  1 removed, 1 reassigned; copies -1
          virtregrewriter             3  1 removed, 2 reassigned; copies -2
          x86-expand-pseudo           3  1 changed
          x86-fixup-leas              4  1 added, 1 changed
    "#]]
    .assert_eq(&sandbox.run("regraft passes old -f ^leaf$").ok().stdout);
    let lines = json_lines(&sandbox.run("regraft passes old --format json").ok().stdout);
    assert!(lines.iter().any(|line| line["pass"] == "prologepilog" && line["added"] != 0));
}

#[test]
fn one_log_has_before_and_after() {
    let ran = twice(GREEDY).run("regraft diff old").fails(1, &[]);
    let titles: Vec<_> = ran.stdout.lines().filter(|line| line.starts_with("===")).collect();
    expect![[r#"
        === pressure, greedy,1: 56 added, 8 reassigned, 15 other; copies +13, spills +22, reloads +21
        === pressure, virtregrewriter: 3 removed, 99 reassigned; copies -3"#]].assert_eq(&titles.join("\n"));
}

#[test]
fn a_difference_that_goes_away_is_no_divergence() {
    let sandbox = folders();
    sandbox.edit("b/loops.c.106r.expand", "(const_int 1 ", "(const_int 9 ");
    assert_eq!(sandbox.run("regraft passes a b").ok().stdout, "");
    sandbox.edit("b/loops.c.329r.sched2", "(const_int 1 ", "(const_int 9 ");
    expect![[r#"
        critical: diverges at sched2: 1 changed
    "#]]
    .assert_eq(&sandbox.run("regraft passes a b").fails(1, &["1 at sched2"]).stdout);
}

#[test]
fn two_logs_are_compared_at_every_pass() {
    let sandbox = twice(CHANGED);
    let log = text(sandbox.read("old"));
    let from = log.find("(virtregrewriter) on leaf").unwrap();
    sandbox.write("new", format!("{}{}", &log[..from], log[from..].replacen("RET 0", "RET 8", 1)));
    assert!(
        sandbox
            .run("regraft diff old new")
            .fails(1, &[])
            .stdout
            .contains("=== leaf, virtregrewriter: 1 changed")
    );
    sandbox.run("regraft diff old new --pass x86-isel").ok();
    sandbox.run("regraft passes old new").ok();
}

#[test]
fn a_log_against_a_file_takes_the_pass_that_is_named() {
    let sandbox = Sandbox::with(&[GREEDY, "mir/pressure.x86_64.virtregrewriter.mir"]);
    let added = |pass: &str| {
        let files = "pressure.x86_64.greedy.log pressure.x86_64.virtregrewriter.mir";
        let ran = sandbox.run(&format!("regraft diff --format json --pass {pass} {files}"));
        json_lines(&ran.stdout)[0]["added"].as_u64().unwrap()
    };
    assert!(added("greedy,0") > 40 && added("virtregrewriter") == 0);
}

#[test]
fn a_run_that_was_cut_short_says_where_it_ends() {
    let sandbox = folders();
    std::fs::remove_file(sandbox.path("b/loops.c.329r.sched2")).unwrap();
    sandbox.run("regraft passes a b").fails(1, &["at the end (old: sched2, new: reload)"]);
}

#[test]
fn a_log_can_be_read_but_not_edited() {
    let sandbox = twice(GREEDY);
    let spills = |pass: &str| {
        json_lines(
            &sandbox.run(&format!("regraft show stats --format json {pass} old")).ok().stdout,
        )
        .remove(0)["spills"]
            .as_u64()
            .unwrap()
    };
    assert!(spills("--pass greedy,0") == 0 && spills("--pass greedy") > 10 && spills("") > 10);
    assert!(
        sandbox
            .run("regraft print --format brief old")
            .ok()
            .stdout
            .starts_with("pressure  (before greedy)\n")
    );
    sandbox
        .run("regraft opt -p split-critical-edges old")
        .fails(2, &["cannot be edited", "regraft dump"]);

    sandbox.write("cut", &sandbox.read("old")[..20_000]);
    sandbox.run("regraft passes cut").fails(2, &["this listing does not end", "--> cut:"]);
    sandbox.write("ir", "*** IR Dump After SROAPass on f ***\ndefine void @f() {\n  ret void\n}\n");
    sandbox.run("regraft passes ir").fails(2, &["lists no machine code"]);
}
