//! RTL edited as in an editor, with no care for links, notes or comments.

use crate::common::{Ran, Sandbox, text};
use crate::{Tests, X86_64};

const COMPILE: &str = "gcc-12 -O2 -fchecking -fno-ipa-cp -c f.c";
const MAIN: &str = r#"int printf(const char *, ...); long f(long, long *);
int main(void) { long p[2] = {10, 20}; long r = f(3, p); printf("%ld %ld %ld", r, p[0], p[1]); }"#;

pub fn add(tests: &mut Tests) {
    for (name, test) in [
        ("a_constant", a_constant as fn()),
        ("an_operator_and_an_address", an_operator_and_an_address),
        ("a_stale_note_does_not_undo_an_edit", a_stale_note_does_not_undo_an_edit),
        ("inserted_insns", inserted_insns),
        ("a_copied_insn", a_copied_insn),
        ("a_deleted_insn", a_deleted_insn),
        ("a_moved_insn", a_moved_insn),
        ("a_callee", a_callee),
        ("a_branch", a_branch),
        ("an_asm_template", an_asm_template),
        ("a_real_number", a_real_number),
        ("a_pointer_takes_its_accesses_with_it", a_pointer_takes_its_accesses_with_it),
        ("a_label_replaced_all_through_the_file", a_label_replaced_all_through_the_file),
        ("a_const_callee_for_one_with_effects", a_const_callee_for_one_with_effects),
        ("jumps_and_barriers", jumps_and_barriers),
        ("a_deleted_block", a_deleted_block),
        ("a_callee_that_now_uses_more_registers", a_callee_that_now_uses_more_registers),
        ("another_callee_after_allocation", another_callee_after_allocation),
        ("mistakes_are_reported_with_their_line", mistakes_are_reported_with_their_line),
    ] {
        tests.add(format!("gcc_by_hand::{name}"), &["gcc-12", &X86_64.tool("gcc")], test);
    }
}

struct Session(Sandbox);

impl Session {
    fn new(point: &str, source: &str) -> Self {
        let sandbox = Sandbox::with(&[]);
        sandbox.write("f.c", source);
        sandbox.write("main.c", MAIN);
        sandbox.run(&format!("regraft dump --after {point} -o f.rtl -- {COMPILE}")).ok();
        Self(sandbox)
    }

    #[track_caller]
    fn edit(&self, from: &str, to: &str) -> &Self {
        self.0.edit("f.rtl", from, to);
        self
    }

    /// The whole text of the last item that holds `part`.
    #[track_caller]
    fn item(&self, part: &str) -> String {
        let dump = text(self.0.read("f.rtl"));
        let at = dump.rfind(part).unwrap_or_else(|| panic!("no `{part}` in:\n{dump}"));
        let start = dump[..at].rfind("\n(").unwrap() + 1;
        let length = dump[start..]
            .match_indices('\n')
            .find(|&(end, _)| !dump[start + end + 1..].starts_with(' '))
            .unwrap()
            .0;
        dump[start..=start + length].to_owned()
    }

    fn inject(&self) -> Ran {
        self.0.run(&format!("regraft inject f.rtl -- {COMPILE} -o f.o"))
    }

    #[track_caller]
    fn prints(&self, expected: &str) {
        self.inject().ok();
        assert_eq!(X86_64.run(&self.0, "gcc", "f.o main.c"), expected);
    }
}

const ADD: &str = "long f(long x, long *p) { return p[0] + 1000; }";
const STORES: &str =
    "long f(long x, volatile long *p) { p[0] = 111; p[0] = 222; p[1] += 5; return x; }";

fn a_constant() {
    for point in ["expand", "combine", "asmcons", "reload", "sched2", "shorten"] {
        Session::new(point, ADD)
            .edit("(const_int 1000", "(const_int -70000")
            .prints("-69990 10 20");
    }
}

fn an_operator_and_an_address() {
    let session = Session::new("expand", ADD);
    let load = session.item("(mem:DI (reg");
    let address = &load[load.find("(mem:DI ").unwrap() + 8..load.find("p ])").unwrap() + 4];
    session
        .edit(&format!("(mem:DI {address}"), &format!("(mem:DI (plus:DI {address} (const_int 8))"));
    session.edit("(plus:DI (reg:DI", "(xor:DI (reg:DI").prints(&format!("{} 10 20", 20 ^ 1000));
}

fn a_stale_note_does_not_undo_an_edit() {
    let session = Session::new("expand", "long f(long x, long *p) { return x * 7; }");
    assert!(session.item("REG_EQUAL").contains("(const_int 7"));
    session.edit("(const_int 3 [0x3])", "(const_int 4 [0x3])");
    session.prints("45 10 20");
    session
        .0
        .run("regraft inject f.rtl -- gcc-12 -O2 -fno-ipa-cp -c f.c -fdump-rtl-vregs=next")
        .ok();
    assert!(!text(session.0.read("next")).contains("REG_EQUAL"));
}

fn inserted_insns() {
    let session = Session::new("asmcons", ADD);
    let last = session.item("(use (reg/i:DI 0 ax))");
    let new = "(insn (set (reg:DI 500) (const_int 7)))\n(insn (parallel [(set (reg:DI 0 ax) (mult:DI (reg:DI 0 ax) (reg:DI 500))) (clobber (reg:CC 17 flags))]))\n";
    session.edit(&last, &format!("{new}{last}")).prints("7070 10 20");
}

fn a_copied_insn() {
    let session = Session::new("sched2", "long f(long x, long *p) { p[1] += 5; return x; }");
    let add = session.item("(const_int 5");
    session.edit(&add, &add.repeat(3)).prints("3 10 35");
}

fn a_deleted_insn() {
    let session = Session::new("asmcons", STORES);
    session.edit(&session.item("(const_int 222"), "").prints("3 111 25");
}

fn a_moved_insn() {
    let session = Session::new("combine", STORES);
    let (first, second) = (session.item("(const_int 111"), session.item("(const_int 222"));
    session.edit(&first, "").edit(&second, &format!("{second}{first}")).prints("3 111 25");
}

fn a_callee() {
    let session = Session::new(
        "asmcons",
        "long one(long x) { return x + 1; } long two(long); long f(long x, long *p) { return two(-x) + 100; }",
    );
    session.edit("(\"two\")", "(\"one\")").prints("98 10 20");
    session.edit("(\"one\")", "(\"labs\")").prints("103 10 20");
}

fn a_branch() {
    const SOURCE: &str =
        "long f(long x, volatile long *p) { if (x > 2) p[0] = 1; p[1] = 2; return 0; }";
    for point in ["combine", "asmcons", "sched2"] {
        Session::new(point, SOURCE).edit("(le (reg", "(gt (reg").prints("0 10 2");
        let session = Session::new(point, &SOURCE.replace("x > 2", "x > 5"));
        session.edit(&session.item("(if_then_else"), "").prints("0 1 2");
    }
}

fn an_asm_template() {
    let session = Session::new(
        "asmcons",
        r#"long f(long x, long *p) { long y; asm("inc %0; mov $5, %1" : "+r"(x), "=r"(y)); return x * y; }"#,
    );
    session.edit("inc %0", "dec %0").edit("inc %0", "dec %0").prints("10 10 20");
}

fn a_real_number() {
    let session = Session::new("expand", "long f(long x, long *p) { return x * 2.5; }");
    let load = session.item("REG_EQUAL (const_double");
    session.edit(&load, &load.replace("2.5e+0", "3.5e+0"));
    session.inject().fails(2, &["put the new constant in the pattern"]);
    let register = &load[..load.find('\n').unwrap()];
    session.edit(&session.item("3.5e+0"), &format!("{register} (const_double:DF 100.5)))\n"));
    session.prints("301 10 20");
}

fn a_pointer_takes_its_accesses_with_it() {
    let session = Session::new(
        "expand",
        "long a[8], b[8]; long f(long x, long *p) { a[x] = 5; return b[p[0] - 7]; }",
    );
    session.edit(&session.item("(\"b\")"), &session.item("(\"b\")").replace("(\"b\")", "(\"a\")"));
    session.0.run(&format!("regraft inject f.rtl -- {COMPILE} -fdump-rtl-vregs=next")).ok();
    assert!(
        text(session.0.read("f.rtl")).contains(" b[")
            && !text(session.0.read("next")).contains(" b[")
    );
    session.prints("5 10 20");
}

fn a_label_replaced_all_through_the_file() {
    let session = Session::new(
        "asmcons",
        r#"int printf(const char *, ...); long f(long x, long *p) { printf("one "); printf("two "); return x; }"#,
    );
    session
        .edit("\"two \\u0000\"", "\"six \\u0000\"")
        .inject()
        .fails(2, &["does not have the recorded value"]);
    session.edit("\"six ", "\"two ");
    session.0.write("f.rtl", text(session.0.read("f.rtl")).replace(".LC1", ".LC0"));
    session.prints("one one 3 10 20");
}

fn a_const_callee_for_one_with_effects() {
    let session = Session::new(
        "expand",
        "long k(long) __attribute__((const)); long n; long bump(long x) { return n += x; } long f(long x, long *p) { volatile long y = k(x); return k(x + 1) + n; }",
    );
    session.0.write("f.rtl", text(session.0.read("f.rtl")).replace("(\"k\")", "(\"bump\")"));
    session.prints("14 10 20");
}

fn jumps_and_barriers() {
    const SOURCE: &str =
        "long f(long x, volatile long *p) { if (x > 2) p[0] = 1; p[1] = 2; return 0; }";
    for point in ["expand", "asmcons", "sched2"] {
        let session = Session::new(point, SOURCE);
        let branch = session.item("(if_then_else");
        let label = branch.trim_end().trim_end_matches(')').rsplit(' ').next().unwrap();
        let jump = format!("(jump_insn (set (pc) (label_ref {label})))\n");
        session.edit(&branch, &jump).inject().fails(2, &["a barrier must follow"]);
        session.edit(&jump, &format!("{jump}(barrier)\n")).prints("0 10 2");
        session.edit(&jump, "").inject().fails(2, &["delete its barrier too"]);
        session.edit("(barrier)\n", "(insn (trap_if (const_int 1) (const_int 6)))\n");
        session.inject().fails(2, &["a barrier must follow"]);
    }
}

fn a_deleted_block() {
    for point in ["combine", "asmcons"] {
        let session = Session::new(
            point,
            "long f(long x, volatile long *p) { if (x > 2) p[0] = 1; p[1] = 2; return 0; }",
        );
        let dump = text(session.0.read("f.rtl"));
        let block =
            &dump[dump.find(";; basic block 3,").unwrap()..dump.find(";; basic block 4,").unwrap()];
        session.edit(block, "").edit(&session.item("(if_then_else"), "").prints("0 10 2");
    }
}

/// Under `-fipa-ra`, `f` leaves `p` in `si` across its calls, since `leaf` does not use that register.
fn a_callee_that_now_uses_more_registers() {
    const SOURCE: &str = "__attribute__((noinline)) long leaf(long x, long *p) { return x + *p; }
        long f(long x, long *p) { return leaf(leaf(x, p), p) + p[1] + 1000; }";
    for point in ["asmcons", "sched2"] {
        let session = Session::new(point, SOURCE);
        let in_leaf = text(session.0.read("f.rtl"))
            .split("\n(")
            .find(|item| item.contains("(use (reg/i:DI 0 ax))"))
            .map(|item| format!("({item}"))
            .unwrap();
        session.edit(
            &in_leaf,
            &format!(
                "(insn (set (reg:DI 4 si) (const_int 77)))\n(insn (use (reg:DI 4 si)))\n{in_leaf}"
            ),
        );
        session.prints("1043 10 20");
        session.edit("1000 [0x3e8]", "2000");
        match point {
            "asmcons" => session.prints("2043 10 20"),
            _ => _ = session.inject().fails(2, &["`f` keeps `si` across this call", "-fno-ipa-ra"]),
        }
    }
}

fn another_callee_after_allocation() {
    let session = Session::new(
        "sched2",
        "__attribute__((noinline)) long leaf(long x) { return x + 1; } long f(long x, long *p) { return leaf(x) + p[1]; }",
    );
    session
        .edit("(\"leaf\")", "(\"labs\")")
        .inject()
        .fails(2, &["keeps `si` across this call, but `labs`"]);
}

fn mistakes_are_reported_with_their_line() {
    for (point, from, to, cause) in [
        (
            "asmcons",
            "(const_int 1000",
            "(const_int 100000000000",
            "no instruction with this pattern",
        ),
        ("asmcons", "(const_int 1000", "(const_int 100000000000000000000", "64 bits"),
        ("asmcons", "(plus:DI", "(plush:DI", "no code `plush`"),
        ("asmcons", "(plus:DI", "(plus:ZZ", "no mode `ZZ`"),
        (
            "asmcons",
            "(clobber (reg:CC 17 flags))",
            "(clobber (reg:CC 16 flags))",
            "is `argp`, not `flags`",
        ),
        ("sched2", "(const_int 1000 [0x3e8])", "(reg:DI 500)", "no new pseudos"),
        ("sched2", "(const_int 1000 [0x3e8])", "(reg:DI 20 xmm0)", "constraints"),
    ] {
        let session = Session::new(point, ADD);
        let (insn, dump) = (session.item("(const_int 1000"), text(session.0.read("f.rtl")));
        let first = dump[..dump.find(&insn).unwrap()].lines().count() + 1;
        let said =
            session.edit(&insn, &insn.replacen(from, to, 1)).inject().fails(2, &[cause]).stderr;
        assert!(
            (first..first + insn.lines().count())
                .any(|line| said.contains(&format!("f.rtl:{line}:"))),
            "{said}"
        );
        assert!(!session.0.path("f.o").exists());
    }
}
