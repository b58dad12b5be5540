//! The table of benchmarks.

use super::inputs::*;
use crate::corpus::programs::{ALL, Program, SOFA};

/// A command of ours, and the peer that it is timed against.
///
/// Commands run in `target/bench`. They are split at spaces, and `{}` stands for the subject.
/// `{*}` stands for its files, if it is a folder.
pub struct Row {
    pub name: &'static str,
    pub subject: Subject,
    /// The arguments of `regraft`, or an example of the library and its arguments.
    pub ours: &'static str,
    pub peer: &'static str,
    /// The most that our time may be, as a multiple of the peer's.
    pub limit: Option<f64>,
}

#[derive(Clone, Copy)]
pub enum Subject {
    /// A file or a folder.
    Dump(Input),
    /// Two dumps that differ. The lines of both outputs are counted.
    Pair([Input; 2]),
    /// Files that the commands name themselves. The peer is the same work on a tenth as much.
    Tenfold(&'static [Input]),
    /// Lua's `lvm.c`, with the dumps that `PREPARATIONS` make at hand.
    Compilation,
    /// Each source of some programs, with the flags that it needs.
    Sources(&'static [Program]),
}

const CAPTURE: &str = "dump --after asmcons -o lvm.rtl -- gcc -O2 -c {}";

pub const PREPARATIONS: [&str; 6] = [
    CAPTURE,
    "opt -p split-critical-edges lvm.rtl -o split.rtl",
    "dump --before phi-node-elimination -o lvm.mir -- clang-22 -O2 -c {}",
    "opt -p lower-phis lvm.mir -o lowered.mir",
    "dump --before greedy,1 -o virtual.mir -- clang-22 -O2 -c {}",
    "dump --after virtregrewriter -o allocated.mir -- clang-22 -O2 -c {}",
];

const CANONICAL: &str = "print --format canonical {}";
const CHECK: &str = "check {}";
const DIFF: &str = "diff {}";
const PASSES: &str = "passes {}";
const LIBRARY_DIFF: &str = "examples/growth {}";
const INJECT: &str = "inject lvm.rtl -- gcc -O2 -c {} -o object.o";
const SPLIT: &str = "opt --no-prove -p split-critical-edges {} -o split.out";
const SPLIT_PROVEN: &str = "opt -p split-critical-edges {} -o split.out";
const LIBRARY_READ: &str = "examples/loop_depths {}";
const LIBRARY_PASS: &str = "examples/dead_code {}";
const SPLIT_IN_GCC: &str = "cc --no-prove -p split-critical-edges -- gcc -O2 -c {} -o object.o";
const SPLIT_IN_CLANG: &str =
    "cc --no-prove -p split-critical-edges -- clang-22 -O2 -c {} -o object.o";
const PROVEN_IN_GCC: &str = "cc -p split-critical-edges -- gcc -O2 -c {} -o object.o";
const PROVEN_IN_CLANG: &str = "cc -p split-critical-edges -- clang-22 -O2 -c {} -o object.o";
const STATS: &str = "show stats {}";

/// Ten times the work, and some more since it outgrows the caches. Quadratic work would take 100.
const LINEAR: f64 = 20.0;

const GCC: &str = "gcc -O2 -c {} -o object.o";
const CLANG: &str = "clang-22 -O2 -c {} -o object.o";
const MD5SUM: &str = "md5sum {*}";
const NAMER: &str = "llc-22 -run-pass=mir-namer {} -o /dev/null";

pub const ROWS: &[Row] = &[
    on_dump("namer-lua", LUA_MIR, CANONICAL, NAMER).within(0.1),
    on_dump("namer-small", SMALL_MIR, CANONICAL, NAMER),
    on_dump("namer-sqlite", SQLITE_MIR, CANONICAL, NAMER).within(0.1),
    on_dump("check-expand", SQLITE_EXPAND, CHECK, MD5SUM).within(3.0),
    on_dump("check-combine", SQLITE_COMBINE, CHECK, MD5SUM),
    on_dump("check-c++", TEMPLATES_EXPAND, CHECK, MD5SUM),
    on_dump("check-small", SMALL_RTL, CHECK, MD5SUM),
    on_dump("stats-rtl", SQLITE_EXPAND, STATS, MD5SUM),
    on_dump("stats-mir", SQLITE_MIR, STATS, MD5SUM),
    on_dump("canonical-rtl", SQLITE_EXPAND, CANONICAL, MD5SUM),
    on_dump("canonical-mir", SQLITE_MIR, CANONICAL, MD5SUM),
    on_dump("split-rtl", SQLITE_EXPAND, SPLIT, MD5SUM),
    on_dump("split-mir", SQLITE_MIR, SPLIT, MD5SUM),
    on_dump("split-proven-rtl", SQLITE_EXPAND, SPLIT_PROVEN, MD5SUM),
    on_dump("split-proven-mir", SQLITE_MIR, SPLIT_PROVEN, MD5SUM),
    on_dump("lower-phis", SQLITE_MIR, "opt -p lower-phis {} -o split.out", MD5SUM),
    on_dump(
        "resequence-moves",
        TEMPLATES_RELOAD,
        "opt -p resequence-moves {} -o split.out",
        MD5SUM,
    ),
    on_dump("library-read-rtl", SQLITE_EXPAND, LIBRARY_READ, MD5SUM),
    on_dump("library-read-mir", SQLITE_MIR, LIBRARY_READ, MD5SUM),
    on_dump("library-read-small", SMALL_RTL, LIBRARY_READ, MD5SUM),
    on_dump("library-pass-rtl", SQLITE_EXPAND, LIBRARY_PASS, MD5SUM),
    on_dump("library-pass-mir", SQLITE_MIR, LIBRARY_PASS, MD5SUM),
    on_pair("diff-combine", [SQLITE_UD_DCE, SQLITE_COMBINE], DIFF).within(0.33),
    on_pair("diff-reload-c++", [TEMPLATES_IRA, TEMPLATES_RELOAD], DIFF),
    on_pair("diff-greedy", [SQLITE_UNALLOCATED, SQLITE_SPLIT], DIFF),
    on_pair("diff-small", [SMALL_RTL, SMALL_COMBINE], DIFF),
    on_pair("library-diff-rtl", [SQLITE_UD_DCE, SQLITE_COMBINE], LIBRARY_DIFF),
    on_pair("library-diff-small", [SMALL_RTL, SMALL_COMBINE], LIBRARY_DIFF),
    on_dump("passes-folder", SQLITE_RUN, PASSES, MD5SUM),
    on_dump("passes-log", LUA_LOG, PASSES, MD5SUM),
    on_compilation("dump", CAPTURE, GCC),
    on_compilation("inject", INJECT, GCC),
    on_compilation("prove-rtl", "check --against lvm.rtl split.rtl", GCC).within(0.25),
    on_compilation("prove-mir", "check --against lvm.mir lowered.mir", CLANG).within(0.25),
    on_compilation("prove-allocation", "check --against virtual.mir allocated.mir", CLANG)
        .within(0.25),
    tenfold(
        "prove-growth",
        &LONG_FUNCTIONS,
        "check --against long.virtual.mir long.allocated.mir",
        "regraft check --against short.virtual.mir short.allocated.mir",
    )
    .within(LINEAR),
    tenfold("moves-growth", &[], "examples/shuffle 1000 1000", "examples/shuffle 100 1000")
        .within(LINEAR),
    tenfold("moves-scattered", &[], "examples/shuffle 1 1000000", "examples/shuffle 1 100000"),
    on_sources("cc-gcc", &ALL, SPLIT_IN_GCC, GCC).within(1.15),
    on_sources("cc-clang", &ALL, SPLIT_IN_CLANG, CLANG).within(1.15),
    on_sources("cc-proven-gcc", &ALL, PROVEN_IN_GCC, GCC),
    on_sources("cc-proven-clang", &ALL, PROVEN_IN_CLANG, CLANG),
    on_sources("cc-small-gcc", &[SOFA], SPLIT_IN_GCC, GCC),
    on_sources("cc-small-clang", &[SOFA], SPLIT_IN_CLANG, CLANG),
];

const fn on_dump(name: &'static str, input: Input, ours: &'static str, peer: &'static str) -> Row {
    Row { name, subject: Subject::Dump(input), ours, peer, limit: None }
}

const fn on_pair(name: &'static str, inputs: [Input; 2], ours: &'static str) -> Row {
    Row { name, subject: Subject::Pair(inputs), ours, peer: DIFF, limit: None }
}

const fn on_compilation(name: &'static str, ours: &'static str, peer: &'static str) -> Row {
    Row { name, subject: Subject::Compilation, ours, peer, limit: None }
}

const fn tenfold(
    name: &'static str,
    inputs: &'static [Input],
    ours: &'static str,
    peer: &'static str,
) -> Row {
    Row { name, subject: Subject::Tenfold(inputs), ours, peer, limit: None }
}

const fn on_sources(
    name: &'static str,
    programs: &'static [Program],
    ours: &'static str,
    peer: &'static str,
) -> Row {
    Row { name, subject: Subject::Sources(programs), ours, peer, limit: None }
}

impl Row {
    const fn within(mut self, limit: f64) -> Self {
        self.limit = Some(limit);
        self
    }
}
