//! Makes single real changes to real dumps. Each must be reported, in its function and no other.
//!
//! The changes are made with regular expressions, so that they owe nothing to the parsers' idea of
//! what matters.

use std::ops::Range;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use regex::Regex;
use regraft::Dump;
use regraft::diff::{Change, Detail, Differ, Options, Status};
use regraft::model::Dialect::{self, Mir, Rtl};

use crate::common::{dumps, fixture, for_all, parse, text};

/// A function's text, and the parts of it that are the code of instructions.
struct Sample {
    dump: &'static Dump,
    position: usize,
    text: String,
    code: Vec<Range<usize>>,
}

/// Parts of a text, in order, each with what takes its place.
type Mutation = Vec<(Range<usize>, String)>;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).unwrap()
}

static SAMPLES: LazyLock<Vec<Sample>> = LazyLock::new(|| {
    let paths = dumps().into_iter().chain(["captured/format-1.rtl"].map(fixture));
    let dumps = paths.map(|path| &*Box::leak(Box::new(Dump::open(path).unwrap())));
    let start = regex(r"(?m)^\((?:note|code_label)\S* \d+ 0 [1-9]|^body:|^(?:0B\t)?bb\.");
    let rtl = regex(
        r"(?ms)^\((?:insn|call_insn|jump_insn)\S* (?:\d+ ){3,4}(\(.*?)\n     \((?:nil|expr_list|int_list|insn_list)",
    );
    let mir = regex(
        r"(?m)^(?:\d+B)?\t? +((?:[%$A-Z]|undef|dead|renamable|early|frame-|nofpexcept)[^\n]*)",
    );
    let sample = |dump: &'static Dump, (position, listing): (usize, regraft::Listing<'_>)| {
        let text = text(listing.text());
        let starts = start.find_iter(&text).map(|found| found.start());
        let (start, insn) = match dump.dialect() {
            Rtl => (starts.last(), &rtl),
            Mir => (starts.min(), &mir),
        };
        let found = insn.captures_iter(&text).filter_map(|found| found.get(1));
        let code =
            found.filter(|code| Some(code.start()) > start && !code.as_str().starts_with("DBG_"));
        // What follows is for the debugger, or a comment.
        let end = |code: &regex::Match<'_>| {
            code.as_str()
                .find(", debug-")
                .or(code.as_str().find("debug-location"))
                .unwrap_or(code.len())
        };
        let code = code.map(|code| code.start()..code.start() + end(&code)).collect();
        Sample { dump, position, text, code }
    };
    dumps
        .flat_map(|dump| dump.listings().enumerate().map(move |each| (dump, each)))
        .map(|(dump, each)| sample(dump, each))
        .collect()
});

impl Sample {
    /// The first group of each match in the code.
    fn in_code<'s>(&'s self, pattern: &'s Regex) -> impl Iterator<Item = Vec<Range<usize>>> {
        self.code.iter().map(move |code| {
            let groups =
                pattern.captures_iter(&self.text[code.clone()]).filter_map(|found| found.get(1));
            groups.map(|group| code.start + group.start()..code.start + group.end()).collect()
        })
    }

    fn exchange(&self, one: Range<usize>, other: Range<usize>) -> Mutation {
        vec![(one.clone(), self.text[other.clone()].to_owned()), (other, self.text[one].to_owned())]
    }

    /// Whether two parts differ in more than their numbers and names.
    fn differ_in_kind(&self, one: &Range<usize>, other: &Range<usize>) -> bool {
        static OPERATION: LazyLock<Regex> = LazyLock::new(|| {
            regex(r"\((?:plus|minus|mem|call|compare|const_int|clobber)\b|\b[A-Z][A-Z0-9]{2,}\w*\b")
        });
        let operations = |part: &Range<usize>| {
            let code =
                self.code.iter().filter(|code| part.start <= code.start && code.end <= part.end);
            let is_wanted = |found: &&str| (self.dump.dialect() == Rtl) == found.starts_with('(');
            code.flat_map(|code| OPERATION.find_iter(&self.text[code.clone()]))
                .map(|found| found.as_str())
                .filter(is_wanted)
                .collect::<Vec<_>>()
        };
        operations(one) != operations(other)
    }
}

fn check(dialect: Dialect, mutations: impl Fn(&Sample) -> Vec<Mutation>) {
    let samples = SAMPLES.iter().filter(|sample| sample.dump.dialect() == dialect);
    let all: Vec<_> = samples
        .flat_map(|sample| mutations(sample).into_iter().map(move |each| (sample, each)))
        .collect();
    assert!(!all.is_empty(), "no dump has a place for this change");
    for_all(any::<Index>().no_shrink(), |index| {
        let (sample, mutation) = index.get(&all);
        let mut changed = sample.text.clone();
        mutation.iter().rev().for_each(|(part, new)| changed.replace_range(part.clone(), new));
        let listing = sample.dump.listings().nth(sample.position).unwrap();
        let mut writer = regraft::dump::Writer::new(sample.dump, Vec::new());
        writer.replace(listing, changed.as_bytes()).unwrap();
        let name = sample.dump.source().name();
        let new = parse(name, writer.finish().unwrap()).unwrap();

        let differ = Differ::new(Options { detail: Detail::Context(0), ..Options::default() });
        let functions =
            differ.dumps(sample.dump, &new).unwrap_or_else(|error| panic!("{mutation:?}: {error}"));
        let differing: Vec<_> =
            (0..functions.len()).filter(|&at| functions[at].status != Status::Same).collect();
        let line = listing.line() + sample.text[..mutation[0].0.start].matches('\n').count();
        assert_eq!(differing, [sample.position], "{name}:{line}: {mutation:?}");
        // Two lines that are given as changed must be seen to differ, or be explained.
        for row in functions[sample.position].hunks.iter().flat_map(|hunk| &hunk.rows) {
            let [old, new] = row.lines.each_ref().map(|line| line.as_ref().map(|line| &line.text));
            assert!(
                row.change != Change::Changed || old != new || row.remark.is_some(),
                "{name}:{line}: {row:?}"
            );
        }
    });
}

/// Replaces the first group of a pattern, in an instruction's code.
fn in_code(dialect: Dialect, pattern: &str, new: impl Fn(&str) -> String) {
    let pattern = regex(pattern);
    check(dialect, |sample| {
        sample
            .in_code(&pattern)
            .flatten()
            .map(|part| vec![(part.clone(), new(&sample.text[part]))])
            .collect()
    });
}

/// Replaces the first group of a pattern, anywhere in a function.
fn anywhere(dialect: Dialect, pattern: &str, new: impl Fn(&str) -> String) {
    let pattern = regex(pattern);
    check(dialect, |sample| {
        let groups = pattern.captures_iter(&sample.text).filter_map(|found| found.get(1));
        groups.map(|group| vec![(group.range(), new(group.as_str()))]).collect()
    });
}

fn next(number: &str) -> String {
    (number.parse::<i128>().unwrap() + 1).to_string()
}

fn by(new: &'static str) -> impl Fn(&str) -> String {
    move |_| new.to_owned()
}

#[test]
fn opcode() {
    in_code(Rtl, r"\((plus|and|ashift|compare|eq|ne|lt)[: ]", by("xor"));
    in_code(Mir, r"(?:^|= )([ABD-HJ-Z]\w+|C[^F]\w+) ", |opcode| format!("{opcode}_2"));
}

#[test]
fn constant() {
    in_code(Rtl, r"\(const_int (-?\d+) ", next);
    in_code(Mir, r", (-?\d+)(?:,|$| ::)", next);
}

#[test]
fn mode() {
    in_code(Rtl, r"\((?:[a-km-z][a-z_/]*|lshiftrt):([SD]I|DF)\b", by("HI"));
    in_code(Mir, r"^%\d+:(\w+) =", by("other_class"));
    in_code(Mir, r"%\d+\.(sub_\w+)", by("sub_other"));
}

#[test]
fn symbol() {
    in_code(Rtl, r#"symbol_ref\S* \("([^"]+)"\)"#, by("another"));
    in_code(Mir, r" @([\w.]+)", by("another"));
}

#[test]
fn hard_register() {
    in_code(Rtl, r"\(reg\S* (\d+ [a-z]\w*)", by("47 xmm11"));
    in_code(Mir, r"\$([a-z]\w+)", by("r11b"));
}

#[test]
fn flag() {
    in_code(Rtl, r"\(mem(:|/[cuf])", |rest| format!("/v{rest}"));
    in_code(Mir, r"\b(ns[wz] |nuw |nofpexcept |frame-setup |undef |early-clobber )", by(""));
}

#[test]
fn memory_operand() {
    in_code(Rtl, r" S(\d+) A\d+\]\)", next);
    in_code(Rtl, r" A(\d+)\]\)", next);
    in_code(Rtl, r"\+(-?\d+) S\d", next);
    in_code(Rtl, r"\) \[([1-9]\d*) [^\n]*A\d+\]", by("0"));
    in_code(Mir, r"(?:load|store) \(s(\d+)\)", next);
    in_code(Mir, r":: \(()(?:load|store)", by("volatile "));
    in_code(Mir, r"(, !tbaa !\d+)", by(""));
}

#[test]
fn asm_text() {
    in_code(Rtl, r#"\(asm_(?:operands|input)\S* \("()"#, by("nop; "));
    in_code(Mir, r#"INLINEASM\w* &"()"#, by("nop; "));
}

#[test]
fn instruction_order() {
    for dialect in [Rtl, Mir] {
        check(dialect, |sample| {
            let is_plain = |code: &Range<usize>| {
                !["pc)", "label_ref", "return", "%bb.", "{\n", "(call "]
                    .iter()
                    .any(|word| sample.text[code.start..=code.end].contains(word))
            };
            let pairs = sample.code.array_windows().filter(|[one, other]| {
                is_plain(one) && is_plain(other) && sample.differ_in_kind(one, other)
            });
            pairs.map(|[one, other]| sample.exchange(one.clone(), other.clone())).collect()
        });
    }
}

#[test]
fn block_order() {
    for (dialect, header) in
        [(Rtl, r"(?m)^\(code_label.*\n\(note.*BASIC_BLOCK"), (Mir, r"(?m)^(?:\d+B\t| *)bb\.\d")]
    {
        let header = regex(header);
        check(dialect, |sample| {
            let after_first = header
                .find_iter(&sample.text)
                .map(|found| found.start())
                .filter(|&at| sample.code.first().is_some_and(|first| at > first.start));
            let blocks: Vec<_> = after_first
                .collect::<Vec<_>>()
                .array_windows()
                .map(|&[start, end]| start..end)
                .collect();
            let pairs =
                blocks.array_windows().filter(|[one, other]| sample.differ_in_kind(one, other));
            pairs.map(|[one, other]| sample.exchange(one.clone(), other.clone())).collect()
        });
    }
}

/// Puts in the place of each match the next one that names something else.
fn retarget(sample: &Sample, targets: Vec<Range<usize>>) -> Vec<Mutation> {
    let name = |part: &Range<usize>| &sample.text[part.clone()];
    let other = |at: usize| {
        targets
            .iter()
            .cycle()
            .skip(at)
            .take(targets.len())
            .find(|other| name(other) != name(&targets[at]))
    };
    (0..targets.len())
        .filter_map(|at| Some(vec![(targets[at].clone(), name(other(at)?).to_owned())]))
        .collect()
}

#[test]
fn branch_target() {
    for (dialect, target) in [
        (Rtl, r"(?s)\(set \(pc\)\s+\((?:if_then_else.*?\()?label_ref\S* (\d+)"),
        (Mir, r"^[A-Z].*%bb\.(\d+)"),
    ] {
        let target = regex(target);
        check(dialect, |sample| retarget(sample, sample.in_code(&target).flatten().collect()));
    }
}

#[test]
fn jump_table() {
    for (dialect, table, entry) in [
        (Rtl, r"(?s)\(jump_table_data.*?\[(.*?)\]", r"label_ref\S* (\d+)"),
        (Mir, r"(?:blocks: +\[([^\]]*)\]|%jump-table\.\d+:(.*))", r"%bb\.(\d+)"),
    ] {
        let (table, entry) = (regex(table), regex(entry));
        check(dialect, |sample| {
            let tables =
                table.captures_iter(&sample.text).filter_map(|found| found.get(1).or(found.get(2)));
            let entries = |table: regex::Match<'_>| {
                let groups = entry.captures_iter(table.as_str()).filter_map(|found| found.get(1));
                groups
                    .map(|group| table.start() + group.start()..table.start() + group.end())
                    .collect()
            };
            tables.flat_map(|table| retarget(sample, entries(table))).collect()
        });
    }
}

#[test]
fn frame() {
    anywhere(Rtl, r#""frame_size":(\d+)"#, next);
    anywhere(
        Mir,
        r"(?:stackSize: +|[ :]size[:=] ?|(?:default|slot), offset: -?|\[SP[+-])(\d+)",
        next,
    );
}

#[test]
fn constant_that_no_instruction_holds() {
    anywhere(Rtl, r#""constants":\{"[^"]+":"()"#, by("x"));
    anywhere(Rtl, r"REG_EQU\w+ \((?:mult:DF \(reg.*\s+\()?const_double:DF (\d)", next);
    anywhere(Mir, r"(?:value: +'double |cp#\d+: )(\d)", next);
}

fn registers(dialect: Dialect) -> Regex {
    regex(if dialect == Rtl { r"\(reg\S* (\d+)(?:\)| \[)" } else { r"%(\d+)" })
}

/// A register that stands in one place only can be exchanged for another such, as a mere renaming.
fn is_elsewhere(sample: &Sample, all: &[Range<usize>], register: &Range<usize>) -> bool {
    all.iter()
        .filter(|other| sample.text[(*other).clone()] == sample.text[register.clone()])
        .count()
        > 1
}

#[test]
fn value_read() {
    for (dialect, register) in [Rtl, Mir].map(|dialect| (dialect, registers(dialect))) {
        check(dialect, |sample| {
            let all: Vec<_> = sample.in_code(&register).flatten().collect();
            let mut mutations = retarget(sample, all.clone());
            mutations.retain(|mutation| is_elsewhere(sample, &all, &mutation[0].0));
            mutations
        });
    }
}

#[test]
fn two_registers_exchanged() {
    for (dialect, register) in [Rtl, Mir].map(|dialect| (dialect, registers(dialect))) {
        check(dialect, |sample| {
            let all: Vec<_> = sample.in_code(&register).flatten().collect();
            let pairs = sample
                .in_code(&register)
                .flat_map(|insn| insn.array_windows().cloned().collect::<Vec<_>>());
            let name = |part: &Range<usize>| &sample.text[part.clone()];
            let real = pairs
                .filter(|[one, other]| name(one) != name(other) && is_elsewhere(sample, &all, one));
            real.map(|[one, other]| sample.exchange(one, other)).collect()
        });
    }
}
