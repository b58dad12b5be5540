//! Files, folders, and what cannot be compared.

use std::fmt::Write as _;

use crate::common::{Sandbox, fixture, json_lines, text};
use crate::{NONE, differing, twice};

const RTL: &str = "rtl/loops.x86_64.combine";
const MIR: &str = "mir/loops.x86_64.greedy.mir";

fn with_files(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    files
        .iter()
        .for_each(|(name, source)| sandbox.write(name, std::fs::read(fixture(source)).unwrap()));
    sandbox
}

#[test]
fn folders_pair_by_source_and_pass() {
    let sandbox = with_files(&[
        ("old/a-loops.c.285r.combine", RTL),
        ("old/a-loops.c.302r.reload", "rtl/loops.x86_64.reload"),
        ("old/sub/f.mir", MIR),
        ("old/notes.txt", "src/loops.c"),
        ("new/b-loops.c.301r.combine", RTL),
        ("new/b-loops.c.320r.reload", "rtl/loops.x86_64.reload"),
        ("new/b-loops.c.340r.vartrack", "rtl/loops.x86_64.final"),
        ("new/sub/f.mir", MIR),
    ]);
    assert_eq!(differing(&sandbox, "old new"), NONE);
    assert!(sandbox.run("regraft diff old new").stderr.contains("only `new` has vartrack"));

    sandbox.edit("new/b-loops.c.320r.reload", "(const_int 1 ", "(const_int 9 ");
    let changed = sandbox.run("regraft diff old new").fails(1, &[]).stdout;
    assert!(
        changed.starts_with("--- old/a-loops.c.302r.reload\n")
            && changed.contains(", reload: 1 changed"),
        "{changed}"
    );
    assert_eq!(differing(&sandbox, "--pass combine old new"), NONE);
    sandbox.run("regraft diff --stat old new").fails(1, &["taking `reload`, the last pass"]);
    assert_eq!(differing(&sandbox, "old/a-loops.c.302r.reload new").len(), 1);

    sandbox.write(
        "old/gone.c.285r.combine",
        std::fs::read(fixture("rtl/data.x86_64.combine")).unwrap(),
    );
    assert!(differing(&sandbox, "--pass combine old new").contains(&"greet removed".to_owned()));
}

#[test]
fn what_cannot_be_compared_is_an_error() {
    let sandbox = with_files(&[
        ("f.rtl", RTL),
        ("f.mir", MIR),
        ("none/f.c", "src/loops.c"),
        ("a/f.c.1r.x", RTL),
        ("b/f.c.2r.y", RTL),
    ]);
    sandbox.write("cut.rtl", &sandbox.read("f.rtl")[..9000]);
    for (arguments, cause) in [
        ("f.rtl f.mir", "`f.rtl` is RTL, but `f.mir` is MIR"),
        ("none a", "there is no RTL dump or MIR file in `none`"),
        ("a b", "have no pass in common"),
        ("a a --pass y", "no dump of `y`"),
        ("f.rtl missing", "cannot read `missing`"),
        ("f.rtl cut.rtl", "--> cut.rtl:"),
        ("f.rtl", "has no function at two passes"),
        ("f.rtl f.rtl --pass x", "neither of these is one"),
        ("f.rtl f.rtl --html f.mir", "it is a dump"),
        ("- -", "only one side"),
        ("f.rtl f.rtl --html f.rtl", "would be overwritten"),
        ("f.rtl f.rtl --show everything", "the kinds are numbering, "),
    ] {
        sandbox.run(&format!("regraft diff {arguments}")).fails(2, &[cause]);
    }
    sandbox.write("page.html", "old");
    sandbox.run("regraft diff f.rtl cut.rtl --html page.html").fails(2, &[]);
    assert_eq!(sandbox.read("page.html"), b"old");
    sandbox.run("regraft diff f.rtl f.rtl -f absent").fails(1, &["no function matches"]);
}

#[test]
fn the_way_in_which_a_file_was_saved_changes_nothing() {
    for fixture in [RTL, MIR, "log/pressure.x86_64.greedy.log"] {
        let sandbox = twice(fixture);
        sandbox.write(
            "new",
            format!("\u{feff}$ cat new\n{}", text(sandbox.read("old"))).replace('\n', "\r\n"),
        );
        assert_eq!(differing(&sandbox, "old new"), NONE);
        sandbox.write("new", text(sandbox.read("old")).replace('\n', " \n"));
        assert_eq!(differing(&sandbox, "old new"), NONE);
    }
}

#[test]
fn a_file_that_git_added_is_all_new() {
    let added = differing(&twice(MIR), "/dev/null new");
    assert!(added.len() > 3 && added.iter().all(|function| function.ends_with(" added")));
}

#[test]
fn past_the_cap_every_change_is_still_reported() {
    const LINES: usize = 60_000;
    let sandbox = Sandbox::with(&[]);
    let mut totals = [0; 2];
    for (side, name) in ["old", "new"].into_iter().enumerate() {
        let mut text = "---\nname: huge\nbody: |\n  bb.0:\n".to_owned();
        let mut random = side as u64 + 1;
        for _ in 0..LINES {
            random = random.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            totals[side] += (random >> 60) as i64;
            _ = writeln!(text, "    OP {}", random >> 60);
        }
        sandbox.write(name, text);
    }
    let function =
        &json_lines(&sandbox.run("regraft diff --format json old new").fails(1, &[]).stdout)[0];
    assert_eq!(function["coarse"], true);
    let operand = |line: &serde_json::Value| {
        line["text"].as_str().map_or(0, |text| text[3..].parse::<i64>().unwrap())
    };
    let gained: i64 = function["lines"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| operand(&row["new"]) - operand(&row["old"]))
        .sum();
    assert_eq!(gained, totals[1] - totals[0]);
}
