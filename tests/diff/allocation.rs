//! Reassignments, and the values that tell them from changes.

use expect_test::expect;
use proptest::prelude::*;
use regraft::diff::{Differ, Options, Status};

use crate::common::{Sandbox, for_all, functions, json_lines, parse, text};
use crate::{NONE, differing, twice};

const BEFORE: &str = "pressure.x86_64.greedy.mir";
const AFTER: &str = "pressure.x86_64.virtregrewriter.mir";

fn pressure() -> Sandbox {
    Sandbox::with(&[&format!("mir/{BEFORE}"), &format!("mir/{AFTER}")])
}

#[test]
fn an_allocation_reads_as_moves_and_reassignments() {
    let ran = pressure().run(&format!("regraft diff --format json {BEFORE} {AFTER}")).fails(1, &[]);
    let function = &json_lines(&ran.stdout)[0];
    assert!(
        function["reassigned"].as_u64() > Some(30)
            && function["stats"]["new"]["spills"].as_u64() > Some(10)
    );
    for line in function["lines"].as_array().unwrap().iter().filter(|line| !line["block"].is_null())
    {
        let remark = line["remark"].as_str().unwrap_or_default();
        assert!(
            line["change"] == "reassigned"
                || ["copy", "spill", "reload"].iter().any(|word| remark.contains(word)),
            "{line}"
        );
    }
}

#[test]
fn ranges_follow_a_value_to_its_slot() {
    let ran = pressure().run(&format!("regraft diff --ranges {BEFORE} {AFTER}")).fails(1, &[]);
    let spilled = ran.stdout.lines().skip_while(|line| !line.contains(", %stack.")).take(9);
    expect![[r#"
        %62 → $rcx, %stack.14  ; %62:gr64 = COPY $rdi
            $rcx in bb.0
            %stack.14 in bb.0
          + spill in bb.0: MOV64mr %stack.14, 1, $noreg, 0, $noreg, $rcx :: (store (s64) into %stack.14)
          + reload in bb.0: $rcx = MOV64rm %stack.14, 1, $noreg, 0, $noreg :: (load (s64) from %stack.14)
          + reload in bb.0: $rcx = MOV64rm %stack.14, 1, $noreg, 0, $noreg :: (load (s64) from %stack.14)
          + reload in bb.0: $rcx = MOV64rm %stack.14, 1, $noreg, 0, $noreg :: (load (s64) from %stack.14)
          + reload in bb.0: $rcx = MOV64rm %stack.14, 1, $noreg, 0, $noreg :: (load (s64) from %stack.14)
          + reload in bb.0: $rcx = MOV64rm %stack.14, 1, $noreg, 0, $noreg :: (load (s64) from %stack.14)"#]].assert_eq(&spilled.collect::<Vec<_>>().join("\n"));
}

#[test]
fn exchanging_two_registers_throughout_is_only_an_assignment() {
    for (fixture, one, other) in [
        ("mir/pressure.x86_64.virtregrewriter.mir", "$r12d", "$r13d"),
        ("rtl/loops.x86_64.reload", " 36 r8", " 37 r9"),
    ] {
        let sandbox = twice(fixture);
        let exchanged =
            text(sandbox.read("old")).replace(one, "\0").replace(other, one).replace('\0', other);
        sandbox.write("new", exchanged);
        let lines =
            json_lines(&sandbox.run("regraft diff --format json old new").fails(1, &[]).stdout);
        assert!(lines.iter().any(|line| line["reassigned"] != 0), "{lines:?}");
        assert_eq!(differing(&sandbox, "--ignore assignment old new"), NONE);
    }
}

#[test]
fn a_spill_to_another_address_is_not_folded() {
    let sandbox = twice("rtl/pressure.x86_64.final");
    let spill = regex::Regex::new(r"(\(set \(mem/c:SI \(plus:DI \(reg/f:DI )7 sp").unwrap();
    sandbox.write("new", &*spill.replace(&text(sandbox.read("old")), "${1}5 di"));
    assert_eq!(differing(&sandbox, "--ignore assignment old new"), ["pressure changed"]);
}

fn function(body: &str) -> String {
    let lines = body
        .split("; ")
        .map(|line| format!("  {}{line}\n", if line.starts_with("bb.") { "" } else { "  " }));
    format!(
        "# RUN: llc -mtriple=x86_64\n---\nname: f\nbody: |\n  bb.0:\n{}",
        lines.collect::<String>()
    )
}

fn is_same_but_for_assignment(old: &str, new: &str) -> bool {
    let [old, new] =
        [old, new].map(|body| functions(&parse("f.mir", function(body)).unwrap()).next().unwrap());
    Differ::new(Options { ignores_assignment: true, ..Options::default() })
        .functions(&old, &new)
        .status
        == Status::Same
}

#[test]
fn a_wrong_assignment_is_not_folded() {
    for (why, old, right, wrong) in [
        (
            "a line that is unchanged reads another value",
            "$ecx = MOV32ri 1; $edx = MOV32ri 2; $eax = LZCNT32rr $ecx; RET 0, $eax",
            "$ecx = MOV32ri 1; $esi = MOV32ri 2; $eax = LZCNT32rr $ecx; RET 0, $eax",
            "$edx = MOV32ri 1; $ecx = MOV32ri 2; $eax = LZCNT32rr $ecx; RET 0, $eax",
        ),
        (
            "the result is not where the caller looks",
            "$ecx = LZCNT32rr $edi; $eax = TZCNT32rr $ecx; RET 0, $eax",
            "$edx = LZCNT32rr $edi; $eax = TZCNT32rr $edx; RET 0, $eax",
            "$edx = LZCNT32rr $edi; $ecx = TZCNT32rr $edx; RET 0, $ecx",
        ),
        (
            "a call destroys the value",
            "$ebx = LZCNT32rr $edi; CALL64pcrel32 @g, csr_64; $eax = TZCNT32rr $ebx; RET 0, $eax",
            "$ebp = LZCNT32rr $edi; CALL64pcrel32 @g, csr_64; $eax = TZCNT32rr $ebp; RET 0, $eax",
            "$ecx = LZCNT32rr $edi; CALL64pcrel32 @g, csr_64; $eax = TZCNT32rr $ecx; RET 0, $eax",
        ),
        (
            "a callee-saved register is not saved",
            "frame-setup NOOP; $ecx = LZCNT32rr $edi; $eax = TZCNT32rr $ecx; RET 0, $eax",
            "frame-setup NOOP; $edx = LZCNT32rr $edi; $eax = TZCNT32rr $edx; RET 0, $eax",
            "frame-setup NOOP; $ebx = LZCNT32rr $edi; $eax = TZCNT32rr $ebx; RET 0, $eax",
        ),
        (
            "an asm may need the very register",
            "$ecx = LZCNT32rr $edi; $eax = TZCNT32rr $ecx; INLINEASM &syscall, 1, 9, $eax",
            "$edx = LZCNT32rr $edi; $eax = TZCNT32rr $edx; INLINEASM &syscall, 1, 9, $eax",
            "$ecx = LZCNT32rr $edi; $edx = TZCNT32rr $ecx; INLINEASM &syscall, 1, 9, $edx",
        ),
        (
            "an exclusive or gives zero only of one register",
            "$ecx = XOR32rr undef $ecx, undef $ecx; $eax = TZCNT32rr $ecx; RET 0, $eax",
            "$edx = XOR32rr undef $edx, undef $edx; $eax = TZCNT32rr $edx; RET 0, $eax",
            "$ecx = XOR32rr undef $ecx, undef $edx; $eax = TZCNT32rr $ecx; RET 0, $eax",
        ),
        (
            "tied operands part",
            "$ecx = COPY $edi; $ecx = NEG32r $ecx; $eax = COPY $ecx; RET 0, $eax",
            "$edx = COPY $edi; $edx = NEG32r $edx; $eax = COPY $edx; RET 0, $eax",
            "$ecx = COPY $edi; $edx = NEG32r $ecx; $eax = COPY $edx; RET 0, $eax",
        ),
        (
            "the high byte is not the low one",
            "$ecx = LZCNT32rr $edi; $eax = MOVZX32rr8 $cl; RET 0, $eax",
            "$r8d = LZCNT32rr $edi; $eax = MOVZX32rr8 $r8b; RET 0, $eax",
            "$edx = LZCNT32rr $edi; $eax = MOVZX32rr8 $dh; RET 0, $eax",
        ),
        (
            "the copy holds the value of the iteration before",
            "$ecx = LZCNT32rr $edi; bb.1:; $edx = COPY $ecx; $ecx = TZCNT32rr $ecx; JCC_1 %bb.1, 4, implicit $eflags; bb.2:; $eax = LZCNT32rr $edx; RET 0, $eax",
            "$esi = LZCNT32rr $edi; bb.1:; $ecx = COPY $esi; $esi = TZCNT32rr $esi; JCC_1 %bb.1, 4, implicit $eflags; bb.2:; $eax = LZCNT32rr $ecx; RET 0, $eax",
            "$esi = LZCNT32rr $edi; bb.1:; $ecx = COPY $esi; $esi = TZCNT32rr $esi; JCC_1 %bb.1, 4, implicit $eflags; bb.2:; $eax = LZCNT32rr $esi; RET 0, $eax",
        ),
    ] {
        assert!(is_same_but_for_assignment(old, right), "{why}");
        assert!(!is_same_but_for_assignment(old, wrong), "{why}");
    }
}

const REGISTERS: [&str; 4] = ["$eax", "$ecx", "$edx", "$esi"];

/// For each instruction: whether it is a copy, and the positions of its result and its two inputs.
type Program = Vec<(bool, [usize; 3])>;

/// The second half of the program is a loop.
fn spell(program: &Program) -> String {
    let mut lines: Vec<_> = program
        .iter()
        .enumerate()
        .map(|(at, &(is_copy, registers))| {
            match (is_copy, registers.map(|register| REGISTERS[register])) {
                (true, [to, from, _]) => format!("{to} = COPY {from}"),
                (false, [to, base, index]) => {
                    format!("{to} = LEA32r {base}, 1, {index}, {at}, $noreg")
                }
            }
        })
        .collect();
    lines.insert(program.len() / 2, "bb.1:".to_owned());
    lines.join("; ") + "; JCC_1 %bb.1, 4, implicit $eflags; bb.2:; RET 0, $eax"
}

/// What every instruction reads, and the result, after each number of times round the loop.
fn trace(program: &Program) -> Vec<u64> {
    let (mut values, mut trace) = ([1_u64, 2, 3, 4], Vec::new());
    let looped = (program.len() / 2..program.len()).cycle().take(program.len() * 8);
    for at in (0..program.len() / 2).chain(looped) {
        let (is_copy, [to, base, index]) = program[at];
        trace.extend([values[base], if is_copy { 0 } else { values[index] }]);
        values[to] = if is_copy { values[base] } else { 100 + trace.len() as u64 };
        trace.extend((at + 1 == program.len()).then_some(values[0]));
    }
    trace
}

#[test]
fn what_is_folded_computes_the_same() {
    let insn = (prop::bool::weighted(0.3), prop::array::uniform3(0..REGISTERS.len()));
    let edits =
        prop::collection::vec((any::<prop::sample::Index>(), 0..3_usize, 0..REGISTERS.len()), 1..3);
    let folded = std::cell::Cell::new(0);
    for_all(prop::collection::vec((prop::collection::vec(insn, 2..7), edits), 12), |cases| {
        for (old, edits) in cases {
            let mut new: Program = old.clone();
            edits.iter().for_each(|&(at, operand, register)| {
                new[at.index(old.len())].1[operand] = register
            });
            if spell(&old) != spell(&new) && is_same_but_for_assignment(&spell(&old), &spell(&new))
            {
                assert_eq!(trace(&old), trace(&new), "\n{}\n{}", spell(&old), spell(&new));
                folded.set(folded.get() + 1);
            }
        }
    });
    assert!(folded.get() > 100, "only {} were folded", folded.get());
}
