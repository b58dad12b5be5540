//! What the checker sees through and what it respects, a small function for each.

use regraft::Function;
use regraft::prove::{Verdict, equivalent};

use crate::{mir, rtl};

const SAME: &str = "equivalent";
const DIFFERS: &str = "differs";
const UNKNOWN: &str = "unknown";

/// Each change is what to replace, its replacement, and the verdict.
#[track_caller]
fn check(read: impl Fn(&str) -> Function, code: &str, changes: &[(&str, &str, &str)]) {
    for &(from, to, expected) in changes {
        assert!(code.contains(from), "no `{from}` in `{code}`");
        let verdict = equivalent(&read(code), &read(&code.replace(from, to))).to_string();
        assert!(verdict.starts_with(expected), "`{from}` as `{to}` gives {verdict}");
    }
}

fn body(code: &str) -> Function {
    mir("", code)
}

#[test]
fn copies_names_and_dead_code_do_not_matter() {
    let code =
        "%0:gr64 = COPY $rdi; %1:gr64 = COPY $rsi; %2:gr64 = ANDN64rr %0, %1, implicit-def $eflags;
        $rax = COPY %2; RET 0, $rax";
    check(
        body,
        code,
        &[
            ("%1", "%7", SAME),
            ("%2:gr64 = ANDN64rr %0", "%5:gr64 = COPY %0; %2:gr64 = ANDN64rr %5", SAME),
            ("$rax = COPY", "%9:gr64 = NOT64r %2; $rax = COPY", SAME),
            ("%0, %1", "$rdi, $rsi", SAME),
            ("%0, %1", "%1, %0", DIFFERS),
            ("$rax = COPY %2;", "", DIFFERS),
            ("ANDN64rr", "BZHI64rr", UNKNOWN),
            ("$rax", "$rdx", DIFFERS),
        ],
    );
}

#[test]
fn a_swap_is_seen_through() {
    let code = "$rcx = COPY $rdi; $rdi = COPY $rsi; $rsi = COPY $rcx; RET 0, $rdi, $rsi";
    check(
        body,
        code,
        &[
            ("$rcx", "$r8", SAME),
            (
                "$rcx = COPY $rdi; $rdi = COPY $rsi; $rsi = COPY $rcx",
                "$rdi, $rsi = XCHG64rr $rdi, $rsi",
                SAME,
            ),
            ("$rsi = COPY $rcx", "$rsi = COPY $rdi", DIFFERS),
        ],
    );
    let code = "(set (reg:DI 2 cx) (reg:DI 0 ax)); (set (reg:DI 0 ax) (reg:DI 1 dx));
        (set (reg:DI 1 dx) (reg:DI 2 cx)); (use (reg/i:TI 0 ax))";
    let swap = "(parallel [(set (reg:DI 0 ax) (reg:DI 1 dx)) (set (reg:DI 1 dx) (reg:DI 0 ax))])";
    check(
        rtl,
        code,
        &[
            (code.rsplit_once(';').unwrap().0, swap, SAME),
            ("(reg:DI 1 dx) (reg:DI 2 cx)", "(reg:DI 1 dx) (reg:DI 0 ax)", DIFFERS),
        ],
    );
}

#[test]
fn parts_of_registers_count_to_the_bit() {
    let code = "$rax = COPY $rdi; $al = COPY $cl; RET 0, $rax";
    check(
        body,
        code,
        &[
            ("$rax = COPY $rdi", "$rdx = COPY $rdi; $rax = COPY $rdx", SAME),
            ("$rax = COPY $rdi", "$rax = COPY $rdi; $al = COPY $bl", SAME),
            ("$rax = COPY $rdi", "$rax = COPY $rdi; $ah = COPY $bl", DIFFERS),
            ("$al = COPY $cl", "$ax = COPY $cx", DIFFERS),
            ("$cl", "$ch", DIFFERS),
            ("$rax = COPY $rdi", "$eax = MOV32rr $edi", DIFFERS),
        ],
    );
    let code = "%0:gr64 = COPY $rdi; %1:gr32 = MOV32rr %0.sub_32bit;
        %2:gr64 = SUBREG_TO_REG 0, %1, %subreg.sub_32bit; $rax = COPY %2; RET 0, $rax";
    check(body, code, &[("MOV32rr", "COPY", DIFFERS)]);

    let code = "(set (reg:TI 90) (reg:TI 4 si)); (set (subreg:DI (reg:TI 90) 8) (reg:DI 2 cx));
        (set (reg:TI 0 ax) (reg:TI 90)); (use (reg/i:TI 0 ax))";
    check(
        rtl,
        code,
        &[
            (
                "(set (reg:TI 90) (reg:TI 4 si))",
                "(set (subreg:DI (reg:TI 90) 0) (reg:DI 4 si))",
                SAME,
            ),
            ("90) 8)", "90) 0)", DIFFERS),
            ("(use", "(set (strict_low_part (reg:QI 1 dx)) (const_int 0)); (use", DIFFERS),
        ],
    );
}

#[test]
fn constants_can_be_made_again_but_flags_are_a_value() {
    let code = "$ecx = MOV32r0 implicit-def $eflags; CMP32rr $edi, $esi, implicit-def $eflags;
        $eax = COPY $ecx; $dl = SETCCr 4, implicit $eflags; RET 0, $eax, $dl";
    check(
        body,
        code,
        &[
            ("$eax = COPY $ecx", "$eax = MOV32ri 0", SAME),
            ("$eax = COPY $ecx", "$eax = MOV32ri 1", DIFFERS),
            ("$eax = COPY $ecx", "$eax = MOV32r0 implicit-def $eflags", DIFFERS),
            ("$ecx = MOV32r0", "$ecx = XOR32rr undef $ecx, undef $ecx,", SAME),
            ("$ecx = MOV32r0", "$ecx = XOR32rr undef $ecx, undef $edx,", UNKNOWN),
            ("SETCCr 4", "SETCCr 5", DIFFERS),
        ],
    );
    let clobber = "(parallel [(set (reg:SI 91) (const_int 0)) (clobber (reg:CC 17 flags))])";
    let compare = "(set (reg:CCZ 17 flags) (compare:CCZ (reg:SI 5 di) (const_int 7)))";
    let test =
        "(set (reg:QI 0 ax) (eq:QI (reg:CCZ 17 flags) (const_int 0))); (use (reg/i:QI 0 ax))";
    check(
        rtl,
        &format!("{compare}; {test}"),
        &[
            (compare, &format!("{clobber}; {compare}"), SAME),
            (compare, &format!("{compare}; {clobber}"), DIFFERS),
        ],
    );
}

#[test]
fn addresses_are_compared_as_sums() {
    let code = "%0:gr64 = COPY $rdi; %1:gr64_nosp = COPY $rsi;
        $eax = MOV32rm %0, 4, %1, 24, $noreg; RET 0, $eax";
    let load = "$eax = MOV32rm %0, 4, %1, 24";
    check(
        body,
        code,
        &[
            (load, "%2:gr64 = LEA64r %0, 4, %1, 8, $noreg; $eax = MOV32rm %2, 1, $noreg, 16", SAME),
            (
                load,
                "%2:gr64 = SHL64ri %1, 2, implicit-def $eflags; $eax = MOV32rm %2, 1, %0, 24",
                SAME,
            ),
            (
                load,
                "%2:gr64_nosp = ADD64ri32 %1, 6, implicit-def $eflags; $eax = MOV32rm %0, 4, %2, 0",
                SAME,
            ),
            (
                load,
                "%2:gr64 = LEA64r %0, 2, %1, 8, $noreg; $eax = MOV32rm %2, 1, $noreg, 16",
                DIFFERS,
            ),
            ("24", "28", DIFFERS),
            ("$noreg", "$fs", DIFFERS),
        ],
    );
    let address = "(plus:DI (reg:DI 5 di) (zero_extend:DI (plus:SI (reg:SI 4 si) (const_int 1))))";
    let wide = "(plus:DI (plus:DI (zero_extend:DI (reg:SI 4 si)) (reg:DI 5 di)) (const_int 1))";
    let turned = "(minus:DI (zero_extend:DI (minus:SI (reg:SI 4 si) (const_int -1))) (neg:DI (reg:DI 5 di)))";
    check(
        rtl,
        &format!("(set (mem:SI {address}) (const_int 0))"),
        &[
            (address, turned, SAME),
            // The narrow sum wraps.
            (address, wide, DIFFERS),
        ],
    );
}

#[test]
fn memory_is_accessed_in_order() {
    let [store, load, other] = [
        "MOV32mr $rdi, 1, $noreg, 0, $noreg, $edx",
        "$eax = MOV32rm $rsi, 1, $noreg, 0, $noreg",
        "$ecx = MOV32rm $rsi, 1, $noreg, 4, $noreg",
    ];
    check(
        body,
        &format!("{store}; {load}; {other}; RET 0, $eax"),
        &[
            (&format!("{load}; {other}"), &format!("{other}; {load}"), SAME),
            (other, "", SAME),
            (&format!("{store}; {load}"), &format!("{load}; {store}"), DIFFERS),
            (store, "", DIFFERS),
            (store, &format!("{store}; {store}"), DIFFERS),
            // Nothing needs it, but it may fault.
            ("4, $noreg", "4096, $noreg", UNKNOWN),
        ],
    );
    let volatile = "(set (reg:SI 90) (mem/v:SI (reg:DI 5 di)))";
    let code = format!("{volatile}; (set (reg:SI 0 ax) (const_int 0)); (use (reg/i:SI 0 ax))");
    check(
        rtl,
        &code,
        &[
            (volatile, "(set (reg:SI 90) (const_int 0))", DIFFERS),
            ("(use", "(set (reg:SI 91) (div:SI (reg:SI 90) (reg:SI 4 si))); (use", UNKNOWN),
        ],
    );
}

#[test]
fn a_call_keeps_only_some_registers() {
    let code = "%0:gr64 = COPY $rdi; CALL64pcrel32 @g, csr_64, implicit $rsp, implicit $rdi;
        $rax = COPY %0; RET 0, $rax";
    let kept = |register| code.replace("%0:gr64", register).replace("%0", register);
    check(
        body,
        code,
        &[(code, &kept("$rbx"), SAME), (code, &kept("$rcx"), DIFFERS), ("@g", "@h", DIFFERS)],
    );

    // This may be a global register variable.
    check(body, &kept("$rbx"), &[("$rbx", "$r12", UNKNOWN)]);
    check(body, &kept("renamable $rbx"), &[("$rbx", "$r12", SAME)]);

    let code = |flags| {
        let callee = format!("(symbol_ref:DI (\"g\") [flags {flags}])");
        format!(
            "(set (reg:DI 3 bx) (reg:DI 5 di)); call (call (mem:QI {callee}) (const_int 0)) -1 \
            (expr_list:REG_CALL_DECL {callee} (nil)) (nil); (set (reg:DI 0 ax) (reg:DI 3 bx)); (use (reg/i:DI 0 ax))"
        )
    };
    check(rtl, &code("0x41"), &[("3 bx", "40 r12", SAME), ("3 bx", "2 cx", DIFFERS)]);
    // Under `-fipa-ra` that may be right, if the callee is in the same unit.
    check(rtl, &code("0x3"), &[("3 bx", "2 cx", UNKNOWN)]);
    let recorded = |code: &str| {
        let mut function = rtl(code);
        function.facts.callees.insert("g".to_owned(), [0, 1].into_iter().collect());
        function
    };
    check(recorded, &code("0x3"), &[("3 bx", "2 cx", SAME), ("3 bx", "1 dx", DIFFERS)]);
}

const LOOP: &str = "bb.0:; %0:gr32 = COPY $edi; %1:gr32 = COPY $esi;
    bb.1:; %2:gr32 = PHI %0, %bb.0, %3, %bb.1; %3:gr32 = PHI %1, %bb.0, %2, %bb.1;
    CMP32mi $rdx, 1, $noreg, 0, $noreg, 0, implicit-def $eflags :: (volatile load (s32));
    JCC_1 %bb.1, 4, implicit $eflags;
    bb.2:; $eax = COPY %2; RET 0, $eax";

fn lowered(back: &str) -> String {
    format!(
        "bb.0:; %2:gr32 = COPY $edi; %3:gr32 = COPY $esi;
        bb.1:; CMP32mi $rdx, 1, $noreg, 0, $noreg, 0, implicit-def $eflags :: (volatile load (s32));
        JCC_1 %bb.2, 5, implicit $eflags;
        bb.3:; {back}; JMP_1 %bb.1;
        bb.2:; $eax = COPY %2; RET 0, $eax"
    )
}

#[test]
fn phis_are_parallel_copies_on_edges() {
    check(
        body,
        LOOP,
        &[
            (LOOP, &lowered("%4:gr32 = COPY %2; %2:gr32 = COPY %3; %3:gr32 = COPY %4"), SAME),
            ("JCC_1 %bb.1, 4", "JCC_1 %bb.1, 5", DIFFERS),
            ("%1, %bb.0", "undef %1, %bb.0", DIFFERS),
        ],
    );
    check(body, &LOOP.replace("%1, %bb.0", "undef %1, %bb.0"), &[("undef %1", "%0", SAME)]);
}

#[test]
fn a_difference_comes_with_its_operand_and_a_path_that_shows_it() {
    let broken = body(&lowered("%2:gr32 = COPY %3; %3:gr32 = COPY %2"));
    let Verdict::Differs(finding) = equivalent(&body(LOOP), &broken) else { panic!("not found") };
    assert_eq!(finding.instruction.as_deref(), Some("RET 0, $eax"));
    assert_eq!(finding.operand.as_deref(), Some("$eax"));
    // The first round gives the right result all the same.
    assert_eq!(finding.path, ["bb.0", "bb.1", "bb.3", "bb.1", "bb.3", "bb.1", "bb.2"]);
}

#[test]
fn a_loop_with_no_effect_is_not_nothing() {
    let code = "bb.0:; JMP_1 %bb.1; bb.1:; JMP_1 %bb.2; bb.2:; RET 0";
    check(
        body,
        code,
        &[("JMP_1 %bb.2", "JMP_1 %bb.1", DIFFERS), ("JMP_1 %bb.1", "JMP_1 %bb.2", SAME)],
    );
}

#[test]
fn an_exception_leaves_at_its_call() {
    let [copy, call] = ["%0:gr64 = COPY $rbx", "CALL64pcrel32 @g, csr_64, implicit $rsp"];
    let code = format!(
        "bb.0:; successors: %bb.1, %bb.2; %0:gr64 = COPY $r12; {copy}; {call}; JMP_1 %bb.1;
        bb.1:; RET 0; bb.2 (landing-pad):; $rax = COPY %0; RET 0, $rax"
    );
    check(
        body,
        &code,
        &[
            (&format!("{copy}; {call}"), &format!("{call}; {copy}"), DIFFERS),
            ("$rax = COPY %0", "$rax = COPY $rbx", SAME),
        ],
    );
}

#[test]
fn a_spill_slot_is_a_register_but_a_variable_is_memory() {
    let slot = |kind: &'static str| {
        move |code: &str| {
            mir(&format!("stack:\n  - {{ id: 0, type: {kind}, size: 8, alignment: 8 }}\n"), code)
        }
    };
    let code = "$rax = ADD64rr $rax, $rdi, implicit-def $eflags; RET 0, $rax";
    let place = "%stack.0, 1, $noreg, 0, $noreg";
    let spilled = |store: &str| {
        format!(
            "{store} :: (store (s64) into %stack.0);
            $rax = ADD64rm $rax, {place}, implicit-def $eflags :: (load (s64) from %stack.0); RET 0, $rax"
        )
    };
    let [whole, half] =
        [format!("MOV64mr {place}, $rdi"), format!("MOV32mr {place}, $edi")].map(|it| spilled(&it));
    check(slot("spill-slot"), code, &[(code, &whole, SAME), (code, &half, DIFFERS)]);
    let smaller =
        |code: &str| mir("stack:\n  - { id: 0, type: spill-slot, size: 4, alignment: 4 }\n", code);
    check(smaller, code, &[(code, &whole, DIFFERS)]);
    check(slot("default"), code, &[(code, &whole, DIFFERS)]);
}

#[test]
fn what_the_caller_is_owed_is_checked() {
    let code = "frame-setup PUSH64r $rbx, implicit-def $rsp, implicit $rsp; $rbx = COPY $rdi; $rax = COPY $rbx;
        $rbx = frame-destroy POP64r implicit-def $rsp, implicit $rsp; RET 0, $rax";
    let through = |register| format!("{register} = COPY $rdi; $rax = COPY {register}");
    let own = through("$rbx");
    check(body, code, &[(&own, &through("$rcx"), SAME), (&own, &through("$r12"), DIFFERS)]);
}

#[test]
fn a_load_of_a_constant_can_be_repeated_but_not_hoisted() {
    let load = "$rax = MOV64rm $rdi, 8, $rsi, 0, $noreg :: (load (s64) from jump-table)";
    let test = "JCC_1 %bb.2, 7, implicit $eflags";
    let code = format!("bb.0:; {test}; bb.1:; {load}; MFENCE; RET 0, $rax; bb.2:; RET 0");
    check(
        body,
        &code,
        &[
            ("MFENCE", &format!("MFENCE; {load}"), SAME),
            (&format!("{test}; bb.1:; {load}"), &format!("{load}; {test}; bb.1:"), UNKNOWN),
        ],
    );
    let dead = "(set (reg:SI 90) (mem/u/c:SI (reg:DI 5 di))); (use";
    check(rtl, "(use (reg/i:SI 0 ax))", &[("(use", dead, UNKNOWN)]);
}

#[test]
fn a_second_return_sees_what_later_calls_did() {
    let [save, jump] =
        ["@_setjmp", "@g"].map(|it| format!("CALL64pcrel32 {it}, csr_64, implicit $rsp"));
    let code = format!(
        "bb.0:; %0:gr32 = COPY $edi; {save}, implicit-def $eflags; JCC_1 %bb.2, 5, implicit $eflags;
        bb.1:; {jump}; RET 0; bb.2:; $eax = COPY %0; RET 0, $eax"
    );
    check(body, &code, &[("%0", "%4", SAME), ("bb.1:", "bb.1:; %0:gr32 = MOV32ri 0", DIFFERS)]);
    // A hard register is restored, and a virtual one may be in memory.
    let changed = code.replace("bb.1:", "bb.1:; %0:gr32 = MOV32ri 0");
    let hard = changed.replace("%0:gr32", "renamable $ebx").replace("%0", "$ebx");
    check(body, &hard, &[("$ebx", "$r12d", SAME), (&hard, &changed, UNKNOWN)]);
}

#[test]
fn details_that_change_the_code_are_not_lost() {
    let refused = |before: &str, from: &str, to: &str, read: fn(&str) -> Function| {
        assert!(before.contains(from));
        assert_ne!(
            equivalent(&read(before), &read(&before.replace(from, to))),
            Verdict::Equivalent,
            "{to}"
        );
    };
    let got = "$rax = MOV64rm $rip, 1, $noreg, target-flags(x86-gotpcrel) @g, $noreg :: (load (s64) from got)";
    refused(&format!("{got}; RET 0, $rax"), "target-flags(x86-gotpcrel) ", "", body);
    refused("$eax = MOV32rm $rdi, 1, $noreg, 0, $noreg; RET 0, $eax", "$rdi", "$edi", body);
    refused("(set (mem:SI (reg:DI 5 di)) (const_int 0))", "reg:DI", "reg:SI", rtl);
    let asm = "INLINEASM &\"\", 1, 11, def early-clobber renamable $rax, 9, renamable $rdi; RET 0";
    refused(asm, "$rdi", "$edi", body);
    refused(asm, "early-clobber ", "", body);
}
