//! The passes and the checker inside real compilers.

use crate::common::{Sandbox, json_lines, text};
use crate::{TARGETS, Target, Tests, X86_64, clang};

pub fn add(tests: &mut Tests) {
    for target in TARGETS {
        let tools = [target.tool("gcc"), target.tool("g++")];
        let needs = [&clang::NEEDS[..], &[&tools[0], &tools[1], target.emulator()]].concat();
        tests.add(format!("passes::keep_behaviour::{}", target.0), &needs, move || {
            keep_behaviour(target)
        });
        let needs = ["clang-22", "llc-22"];
        tests.add(format!("passes::allocation_is_proven::{}", target.0), &needs, move || {
            allocation_is_proven(target)
        });
    }
    let needs = [&clang::NEEDS[..], &["gcc-12", "llc-22"]].concat();
    tests.add("passes::llc_finishes_lowered_phis", &needs, llc_finishes_lowered_phis);
    tests.add("passes::prove_guards_filters_and_inject", &needs, prove_guards_filters_and_inject);
}

fn keep_behaviour(target: Target) {
    let mut changed = std::collections::BTreeSet::new();
    for (source, driver) in [("shuffles.c", "gcc"), ("loops.c", "gcc"), ("exceptions.cpp", "g++")] {
        let (sandbox, clang) = clang::clang(target, source);
        let gcc = format!("{} -fchecking -c {source}", target.tool(driver));
        sandbox.run(&format!("{gcc} -O2 -o plain.o")).ok();
        let expected = target.run(&sandbox, driver, "plain.o");
        for (passes, compile) in [
            ("resequence-moves,resequence-moves<after=rtl_dce>", &gcc),
            (
                "lower-phis,resequence-moves,resequence-moves<before=postrapseudos>",
                &format!("{clang} {}", clang::VERIFY),
            ),
        ] {
            let ran = sandbox.run(&format!(
                "regraft cc -p '{passes}' --report r.json -- {compile} -O2 -g -o new.o"
            ));
            assert_eq!(ran.ok().stderr, "", "{compile}");
            assert_eq!(target.run(&sandbox, driver, "new.o"), expected, "{compile}");
        }
        let reports = json_lines(&text(sandbox.read("r.json")));
        assert!(reports.iter().all(|report| report["reason"].is_null()), "{reports:?}");
        let changes = reports.iter().filter(|report| report["outcome"] == "changed");
        changed.extend(changes.map(|report| report["function"].to_string()));
    }
    assert!(changed.len() > 10, "{changed:?}");
}

fn allocation_is_proven(target: Target) {
    for source in ["shuffles.c", "loops.c", "pressure.c", "exceptions.cpp"] {
        let (sandbox, compile) = clang::clang(target, source);
        // RISC-V allocates its vectors first.
        let run = if target.0 == "riscv64" { ",1" } else { "" };
        sandbox
            .run(&format!("regraft dump --before greedy{run} -o before.mir -- {compile} -O2"))
            .ok();
        sandbox
            .run(&format!("regraft dump --after virtregrewriter -o after.mir -- {compile} -O2"))
            .ok();
        let ran = sandbox.run("regraft check --against before.mir after.mir");
        assert_eq!((ran.status, &*ran.stdout), (Some(0), ""));
    }
}

fn llc_finishes_lowered_phis() {
    let (sandbox, compile) = clang::clang(X86_64, "shuffles.c");
    sandbox.run(&format!("{compile} -O2 -o plain.o")).ok();
    sandbox
        .run(&format!("regraft dump --before phi-node-elimination -o ssa.mir -- {compile} -O2"))
        .ok();
    sandbox.run("regraft opt -p lower-phis ssa.mir -o new.mir").ok();
    assert!(!text(sandbox.read("new.mir")).contains("= PHI"));
    sandbox
        .run("regraft inject new.mir -- llc-22 -verify-machineinstrs -filetype=obj -o new.o")
        .ok();
    assert_eq!(X86_64.run(&sandbox, "gcc", "new.o"), X86_64.run(&sandbox, "gcc", "plain.o"));

    for early in [
        "inject new.mir --after finalize-isel -- llc-22 -o early.s".to_owned(),
        format!("cc -p lower-phis --after finalize-isel -- {compile} -O2"),
    ] {
        sandbox
            .run(&format!("regraft {early}"))
            .fails(2, &["LLVM needs SSA form after finalize-isel"]);
    }
}

fn prove_guards_filters_and_inject() {
    for (compile, point, [constant, other], harmless) in [
        (
            "gcc-12",
            "--after asmcons",
            ["const_int 41", "const_int 42"],
            "/NOTE_INSN_FUNCTION_BEG/a (insn (set (reg:SI 900) (const_int 7)))",
        ),
        (
            "clang-22",
            "--before greedy",
            ["MOV32ri 41", "MOV32ri 42"],
            "s/^\\( *\\).esi = MOV32ri 41/\\1%90:gr32 = MOV32ri 41\\n\\1$esi = COPY %90/",
        ),
    ] {
        let (sandbox, compile) = (Sandbox::with(&[]), format!("{compile} -O2 -c f.c"));
        sandbox.write(
            "f.c",
            "int printf(const char *, ...);\nint main(void) { return printf(\"%d\", 41) == 0; }\n",
        );
        let prints = || X86_64.run(&sandbox, "gcc", "f.o");
        let filter = format!("--filter \"sed 's/{constant}/{other}/'\"");
        let ran = sandbox.run(&format!("regraft cc --prove {filter} -- {compile}")).ok();
        assert!(
            ran.stderr.contains("1 rejected") && ran.stderr.contains("differs"),
            "{}",
            ran.stderr
        );
        assert_eq!(prints(), "41");

        sandbox.write("edit.sed", harmless);
        let ran = sandbox
            .run(&format!("regraft cc -v --prove --filter 'sed -f edit.sed' -- {compile}"))
            .ok();
        assert!(ran.stderr.contains("filter: 1 changed"), "{}", ran.stderr);

        sandbox.run(&format!("regraft dump {point} -o f.dump -- {compile}")).ok();
        sandbox.run("sed -i -f edit.sed f.dump").ok();
        sandbox.run(&format!("regraft inject --prove f.dump -- {compile}")).ok();
        sandbox.edit("f.dump", constant, other);
        sandbox
            .run(&format!("regraft inject --prove f.dump -- {compile} -o wrong.o"))
            .fails(2, &["`main` differs"]);
        assert!(!sandbox.path("wrong.o").exists());
        sandbox.run(&format!("regraft inject f.dump -- {compile}")).ok();
        assert_eq!(prints(), "42");
    }
}
