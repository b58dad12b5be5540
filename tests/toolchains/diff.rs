//! `diff` and `passes` on what the compilers write today.

use crate::common::{Sandbox, json_lines};
use crate::{TARGETS, Target, Tests};

const SOURCES: [&str; 4] = ["src/loops.c", "src/data.c", "src/exceptions.cpp", "src/pressure.c"];

pub fn add(tests: &mut Tests) {
    for target in TARGETS {
        let gcc = [target.tool("gcc"), target.tool("g++")];
        let needs = gcc.each_ref().map(String::as_str);
        tests.add(format!("diff::gcc_noise::{}", target.0), &needs, move || gcc_noise(target));
        // On i686 the arguments are on the stack, and their loads change with the frame.
        if target.0 != "i686" {
            tests.add(format!("diff::gcc_allocators::{}", target.0), &needs, move || {
                gcc_allocators(target)
            });
        }
        tests.add(format!("diff::greedy::{}", target.0), &["clang-22"], move || greedy(target));
    }
    for clang in ["clang-14", "clang-19", "clang-22"] {
        tests.add(format!("diff::logs::{clang}"), &[clang], move || logs(clang));
    }
    tests.add("diff::added_function", &["gcc-12"], added_function);
    tests.add("diff::exchanged_cases", &["gcc-12"], exchanged_cases);
    tests.add("diff::changed_constants", &["gcc-12"], changed_constants);
    tests.add("diff::gcc_divergence", &["gcc-12"], gcc_divergence);
    tests.add("diff::llvm_divergence", &["clang-22"], llvm_divergence);
    tests.add("diff::git_difftool", &["git"], git_difftool);
}

fn dump_all(sandbox: &Sandbox, command: &str, folder: &str) {
    std::fs::create_dir_all(sandbox.path(folder)).unwrap();
    sandbox.run(&format!("{command} -O2 -S -o /dev/null -fdump-rtl-all -dumpdir {folder}/")).ok();
}

fn log(sandbox: &Sandbox, command: &str, options: &str, file: &str) {
    let options: String = options.split(' ').flat_map(|option| [" -mllvm ", option]).collect();
    sandbox
        .write(file, sandbox.run(&format!("{command} -O2 -S -o /dev/null {options}")).ok().stderr);
}

/// At every pass, neither a second compilation nor `-g` changes a function.
fn gcc_noise(target: Target) {
    let sandbox = Sandbox::with(&SOURCES);
    for (driver, source) in [("gcc", "data.c"), ("g++", "exceptions.cpp")] {
        for (folder, flags) in [("first", ""), ("second", ""), ("debug", "-g")] {
            dump_all(&sandbox, &format!("{} {source} {flags}", target.tool(driver)), folder);
        }
    }
    for other in ["second", "debug"] {
        assert_eq!(sandbox.run(&format!("regraft diff first {other}")).ok().stdout, "");
        assert_eq!(sandbox.run(&format!("regraft passes first {other}")).ok().stdout, "");
    }
    sandbox.run("regraft diff --exact --pass expand first debug").fails(1, &[]);
    assert!(!sandbox.run("regraft passes first").ok().stdout.contains("\n  final "));
}

fn added_function() {
    let sandbox = Sandbox::with(&SOURCES);
    dump_all(&sandbox, "gcc-12 data.c", "old");
    dump_all(&sandbox, "gcc-12 data.c -DEXTRA", "new");
    let lines = json_lines(&sandbox.run("regraft diff --format json old new").fails(1, &[]).stdout);
    assert!(lines.len() > 300);
    lines.iter().for_each(|line| {
        assert_eq!(line["status"] == "same", line["function"] != "extra", "{line}")
    });
}

/// A capture holds the strings and tables that a plain dump leaves out.
fn changed_constants() {
    let sandbox = Sandbox::with(&SOURCES);
    let capture = |file: &str| {
        sandbox.run(&format!("regraft dump --after combine -o {file} -- gcc-12 -O2 -c data.c")).ok()
    };
    capture("old");
    for (from, to, function) in
        [("1.5", "2.5", "half_again"), ("goodbye", "so long", "part"), ("77", "78", "weight")]
    {
        sandbox.edit("data.c", from, to);
        capture("new");
        let lines =
            json_lines(&sandbox.run("regraft diff --format json old new").fails(1, &[]).stdout);
        lines.iter().for_each(|line| {
            assert_eq!(line["status"] == "same", line["function"] != function, "{line}")
        });
        sandbox.edit("data.c", to, from);
    }
}

/// In cfglayout mode, only a capture holds the order of a jump table.
fn exchanged_cases() {
    let sandbox = Sandbox::with(&[]);
    for (file, order) in [("old", [0, 1, 2, 3, 4]), ("new", [0, 2, 1, 3, 4])] {
        let cases = order
            .iter()
            .zip("abcde".chars())
            .map(|(case, name)| format!("case {case}: return {name}();"));
        let switch =
            format!("int f(int x) {{ switch (x) {{ {} }} return 0; }}", cases.collect::<String>());
        sandbox.write("f.c", format!("int a(), b(), c(), d(), e();\n{switch}\n"));
        sandbox.run(&format!("regraft dump --after combine -o {file} -- gcc-12 -O2 -c f.c")).ok();
    }
    assert!(sandbox.run("regraft diff old new").fails(1, &[]).stdout.contains("\n+ table: bb."));
}

/// Checks that nine in ten of the instructions that differ are the allocator's own work.
fn reads_as_allocation(json: &str) {
    let functions = json_lines(json);
    let rows = functions.iter().filter_map(|function| function["lines"].as_array()).flatten();
    let (known, unknown): (Vec<_>, Vec<_>) =
        rows.filter(|row| !row["block"].is_null()).partition(|row| {
            let remark = row["remark"].as_str().unwrap_or_default();
            row["change"] == "reassigned"
                || ["copy", "spill", "reload", "computed", "moved"]
                    .iter()
                    .any(|word| remark.contains(word))
        });
    assert!(
        known.len() >= 20 && known.len() >= 9 * unknown.len(),
        "{} against {}: {}",
        known.len(),
        unknown.len(),
        unknown.first().unwrap_or(&known[0])
    );
}

fn gcc_allocators(target: Target) {
    let sandbox = Sandbox::with(&SOURCES);
    for (file, flags) in
        [("old", ""), ("new", "-fira-algorithm=priority -ffixed-20 -ffixed-21 -ffixed-40")]
    {
        let gcc = target.tool("gcc");
        sandbox.run(&format!("{gcc} -O2 -S pressure.c {flags} -fdump-rtl-reload={file}")).ok();
    }
    reads_as_allocation(&sandbox.run("regraft diff --format json old new").fails(1, &[]).stdout);
}

fn greedy(target: Target) {
    let sandbox = Sandbox::with(&SOURCES);
    let clang = format!("clang-22 --target={}-linux-gnu pressure.c", target.0);
    log(&sandbox, &clang, "-print-before=greedy -print-after=greedy,virtregrewriter", "greedy.log");
    let steps = sandbox.run("regraft diff --format json greedy.log").fails(1, &[]).stdout;
    reads_as_allocation(&steps);

    for allocator in ["greedy", "basic"] {
        let options =
            format!("-mllvm -regalloc={allocator} -mllvm -stop-before=stack-slot-coloring");
        sandbox.run(&format!("{clang} -O2 -S {options} -o {allocator}.mir")).ok();
    }
    reads_as_allocation(
        &sandbox.run("regraft diff --format json greedy.mir basic.mir").fails(1, &[]).stdout,
    );
}

/// However a run is logged, the same passes are found to have changed it.
fn logs(clang: &str) {
    let sandbox = Sandbox::with(&SOURCES);
    let timeline = |options: &str, flags: &str| {
        log(&sandbox, &format!("{clang} exceptions.cpp {flags}"), options, "run.log");
        let steps = json_lines(&sandbox.run("regraft passes --format json run.log").ok().stdout);
        let step = |line: &serde_json::Value| {
            ["function", "pass", "added", "removed", "changed"].map(|key| line[key].to_string())
        };
        steps.iter().map(step).collect::<Vec<_>>()
    };
    let after = timeline("-print-after-all", "");
    assert!(after.len() > 30 && after.iter().any(|step| step[1] == "\"prologepilog\""));
    assert_eq!(
        timeline("-print-before-all -print-after-all", "")
            .iter()
            .filter(|step| after.contains(step))
            .count(),
        after.len()
    );
    // Older versions do not log the back end under this option.
    if clang != "clang-14" {
        let changed = timeline("-print-changed", "");
        assert_eq!(
            changed.iter().filter(|step| step[1] == "\"prologepilog\"").collect::<Vec<_>>(),
            after.iter().filter(|step| step[1] == "\"prologepilog\"").collect::<Vec<_>>()
        );
    }
    assert_eq!(
        timeline("-print-before-all", "").iter().find(|step| step[1] == "\"prologepilog\""),
        after.iter().find(|step| step[1] == "\"prologepilog\"")
    );
}

fn gcc_divergence() {
    let sandbox = Sandbox::with(&SOURCES);
    dump_all(&sandbox, "gcc-12 loops.c", "old");
    dump_all(&sandbox, "gcc-12 loops.c -fdisable-rtl-combine", "new");
    let found = sandbox.run("regraft passes old new").fails(1, &["at combine (old only)"]).stdout;
    assert!(
        found.lines().all(|line| line.contains(": diverges at combine (old only): ")),
        "{found}"
    );
}

fn llvm_divergence() {
    let sandbox = Sandbox::with(&SOURCES);
    log(&sandbox, "clang-22 loops.c", "-print-after-all", "old");
    log(&sandbox, "clang-22 loops.c", "-print-after-all -enable-misched=false", "new");
    let found = sandbox.run("regraft passes old new").fails(1, &[]).stdout;
    assert!(
        found.lines().all(|line| line.contains(": diverges at machine-scheduler: ")),
        "{found}"
    );
}

fn git_difftool() {
    let sandbox = Sandbox::with(&["mir/loops.x86_64.greedy.mir"]);
    sandbox.run("git init -q").ok();
    sandbox.run("git add .").ok();
    sandbox.edit("loops.x86_64.greedy.mir", "RET 0", "RET 8");
    let tool = format!("{} diff \"$LOCAL\" \"$REMOTE\"", env!("CARGO_BIN_EXE_regraft"));
    sandbox.run(&format!("git config difftool.regraft.cmd '{tool}'")).ok();
    for mode in ["--no-prompt", "--dir-diff"] {
        assert!(
            sandbox.run(&format!("git difftool -t regraft {mode}")).stdout.contains("\n+ RET 8")
        );
    }
}
