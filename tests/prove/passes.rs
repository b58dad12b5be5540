//! `lower-phis` and `resequence-moves` on small functions, and what the runner does with a wrong pass.

use regraft::model::{BlockId, Effects};
use regraft::passes::{Counters, Outcome, Proving, Skip};
use regraft::{Edits, Function, Pass, Pipeline};

use crate::{mir, rtl};

/// The function's instructions after a pass, with a bar between blocks.
#[track_caller]
fn after(pass: &str, function: &Function) -> String {
    let (result, reports) = pass.parse::<Pipeline>().unwrap().run(function);
    assert_eq!(reports[0].reason, None);
    let function = result.as_ref().unwrap_or(function);
    let block = |block: BlockId| {
        Vec::from_iter(function[block].insns().map(|it| function.brief(it))).join("; ")
    };
    Vec::from_iter(function.blocks().map(block)).join(" | ").replace(":gr32", "")
}

fn looping(phis: &str, result: &str) -> Function {
    mir(
        "",
        &format!(
        "bb.0:; %0:gr32 = COPY $edi; %1:gr32 = COPY $esi; bb.1:; successors: %bb.1, %bb.2; {phis};
        JCC_1 %bb.1, 4, implicit $eflags; bb.2:; RET 0, implicit {result}"
    ),
    )
}

#[test]
fn phis_that_swap_take_one_more_copy() {
    let phis = "%2:gr32 = PHI %0, %bb.0, %3, %bb.1; %3:gr32 = PHI %1, %bb.0, %2, %bb.1;
        %4:gr32 = ANDN32rr %2, %3, implicit-def $eflags";
    let lowered = after("lower-phis", &looping(phis, "%4"));
    assert!(
        lowered.contains("$eflags; %5 = COPY %2; %2 = COPY %3; %3 = COPY %5; JCC_1"),
        "{lowered}"
    );
}

#[test]
fn an_edge_is_split_only_for_a_lost_copy() {
    let phis =
        "%2:gr32 = PHI undef %0, %bb.0, %3, %bb.1; %3:gr32 = INC32r %2, implicit-def $eflags";
    let [kept, lost] = ["%3", "%2"].map(|result| after("lower-phis", &looping(phis, result)));
    assert!(
        kept.contains(
            "%2 = IMPLICIT_DEF | %3 = INC32r %2, implicit-def $eflags; %2 = COPY %3; JCC_1"
        ),
        "{kept}"
    );
    assert!(
        lost.contains("| %2 = COPY %3 | %3 = INC32r %2, implicit-def $eflags; JCC_1 %bb.3"),
        "{lost}"
    );
}

#[test]
fn runs_of_copies_are_shortened() {
    for (run, live, expected) in [
        ("$rcx = COPY $rdi; $rax = COPY $rcx", "$rax", "$rax = COPY $rdi; "),
        ("$ecx = COPY $eax; $eax = COPY $ecx", "$eax", ""),
        (
            "$rcx = COPY $rdi; $rdi = COPY $rsi; $rsi = COPY $rcx; $rax = COPY $rcx",
            "$rax, $rdi, $rsi",
            "$rax = COPY $rdi; $rdi = COPY $rsi; $rsi = COPY $rax; ",
        ),
        (
            "$rcx = COPY $rdi; $r8 = COPY $rsi; $rsi = COPY $rcx; $rdi = COPY $r8",
            "$rdi, $rsi",
            "$rcx = COPY $rsi; $rsi = COPY $rdi; $rdi = COPY $rcx; ",
        ),
    ] {
        let function = mir("", &format!("{run}; RET 0, {live}"));
        assert_eq!(after("resequence-moves", &function), format!("{expected}RET 0, {live}"));
    }
    let function = rtl(
        "(set (reg:SI 2 cx) (reg:SI 5 di)); (set (reg:SI 0 ax) (reg:SI 2 cx)); (use (reg/i:SI 0 ax))",
    );
    assert_eq!(after("resequence-moves", &function), "ax:SI = di:SI; use ax:SI");
}

#[test]
fn a_copy_that_does_more_than_it_seems_to_stays() {
    for code in [
        // It clears the upper half.
        "$eax = MOV32rr $eax; RET 0, $rax",
        // These may be reserved.
        "$r15 = COPY $rdi; RET 0",
        "$rsp = COPY $rdi; RET 0",
        "$ecx = COPY $edi; $rax = COPY $rcx; RET 0, $rax",
    ] {
        assert_eq!(after("resequence-moves", &mir("", code)), code);
    }
}

struct DropCopies {
    is_exact: bool,
}

impl Pass for DropCopies {
    fn name(&self) -> &str {
        "drop-copies"
    }

    fn is_exact(&self) -> bool {
        self.is_exact
    }

    fn run(&self, function: &Function, _: &mut Counters) -> Result<Edits, Skip> {
        let mut edits = Edits::new();
        function
            .insns()
            .filter(|&it| function[it].is(Effects::COPY))
            .for_each(|it| edits.delete(it));
        Ok(edits)
    }
}

#[test]
fn what_is_not_proven_is_rejected() {
    let function = mir("", "$rax = COPY $rdi; RET 0, $rax");
    for (is_exact, proving, outcome) in [
        (true, Proving::Exact, Outcome::Rejected),
        (true, Proving::Nothing, Outcome::Changed),
        (false, Proving::Exact, Outcome::Changed),
        (false, Proving::Everything, Outcome::Rejected),
    ] {
        let (result, reports) =
            Pipeline::default().with(DropCopies { is_exact }).proving(proving).run(&function);
        assert_eq!((reports[0].outcome, result.is_some()), (outcome, outcome == Outcome::Changed));
    }
}
