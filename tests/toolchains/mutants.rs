//! Breaks rewritten functions at random. Each mutant that the checker accepts is compiled and run,
//! and must print what the original does.

use std::collections::BTreeMap;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use regex::Regex;
use regraft::dump::Writer;
use regraft::edit::At;
use regraft::model::{Effects, InsnId, OperandId};
use regraft::prove::{Verdict, equivalent, verify};
use regraft::{Dump, Edits, Function, Pipeline};

use crate::common::{Sandbox, functions, parse, text};
use crate::{Target, Tests, X86_64, clang};

/// How many well-formed mutants each test makes at least. There are eight tests.
const MUTANTS: usize = 260;

pub fn add(tests: &mut Tests) {
    for target in [X86_64, Target("aarch64")] {
        let gcc = target.tool("gcc");
        let needs = [&clang::NEEDS[..], &[&gcc, target.emulator()]].concat();
        for (is_gcc, point, passes) in [
            (true, "--after asmcons", "split-critical-edges"),
            (true, "--after reload", "resequence-moves,split-critical-edges"),
            (false, "--before phi-node-elimination", "lower-phis"),
            (false, "--after virtregrewriter", "resequence-moves,split-critical-edges"),
        ] {
            let name =
                format!("mutants::{}::{}", target.0, point.replace("--", "").replace(' ', "-"));
            tests.add(name, &needs, move || {
                let (sandbox, clang) = clang::clang(target, "shuffles.c");
                let own = format!("{} -c shuffles.c", target.tool("gcc"));
                let compile = format!("{} -O2", if is_gcc { own } else { clang });
                Trial { sandbox, target, compile }.run(point, passes);
            });
        }
    }
}

struct Trial {
    sandbox: Sandbox,
    target: Target,
    compile: String,
}

impl Trial {
    fn run(&self, point: &str, passes: &str) {
        self.sandbox.run(&format!("regraft dump {point} -o original -- {}", self.compile)).ok();
        let dump = Dump::open(self.sandbox.path("original")).unwrap();
        let expected = self.prints(&dump, &[]).unwrap();
        let mut random = TestRng::from_seed(RngAlgorithm::XorShift, &[5; 16]);
        let (pipeline, mut counts) =
            (passes.parse::<Pipeline>().unwrap(), BTreeMap::<_, usize>::new());
        let (mut accepted, mut refuted) = (Vec::new(), Vec::new());
        for original in functions(&dump) {
            let rewritten = pipeline.run(&original).0.unwrap_or_else(|| original.clone());
            let (mut own, mut first_refuted) = (Vec::new(), None);
            for (kind, mutant) in mutants(&rewritten, &mut random) {
                let verdict = equivalent(&original, &mutant);
                *counts
                    .entry((kind, verdict.to_string().split(':').next().unwrap().to_owned()))
                    .or_default() += 1;
                match verdict {
                    Verdict::Equivalent => own.push(mutant),
                    _ => _ = first_refuted.get_or_insert(mutant),
                }
            }
            accepted.push(own);
            refuted.extend(first_refuted.filter(|it| it.name != "main"));
        }
        println!("{point}: {counts:?}");
        assert!(counts.values().sum::<usize>() >= MUTANTS, "{counts:?}");
        for round in 0..accepted.iter().map(Vec::len).max().unwrap() {
            let mutants: Vec<_> = accepted.iter().filter_map(|own| own.get(round)).collect();
            self.assert_harmless(&dump, &mutants, &expected);
        }
        let is_caught =
            |mutant| self.prints(&dump, &[mutant]).is_some_and(|printed| printed != expected);
        assert!(refuted.iter().any(is_caught), "running a mutant shows nothing");
    }

    /// The checker does not know which operands an instruction can take, so the compiler may refuse.
    fn assert_harmless(&self, dump: &Dump, mutants: &[&Function], expected: &str) {
        match (self.prints(dump, mutants), mutants) {
            (Some(printed), _) if printed == expected => {}
            (None, [_]) => {}
            (_, [mutant]) => panic!("this is accepted:\n{}", text(mutant.text())),
            _ => {
                let (first, second) = mutants.split_at(mutants.len() / 2);
                [first, second]
                    .into_iter()
                    .for_each(|half| self.assert_harmless(dump, half, expected));
            }
        }
    }

    /// What the program prints with these functions in it, if it compiles.
    fn prints(&self, dump: &Dump, mutants: &[&Function]) -> Option<String> {
        let mut writer = Writer::new(dump, Vec::new());
        for listing in dump.listings() {
            let mutant = mutants.iter().find(|mutant| mutant.name == listing.name());
            mutant.into_iter().for_each(|mutant| writer.replace(listing, mutant.text()).unwrap());
        }
        self.sandbox.write("mutant", writer.finish().unwrap());
        let injected =
            self.sandbox.run(&format!("regraft inject mutant -- {} -o mutant.o", self.compile));
        (injected.status == Some(0)).then_some(())?;
        self.sandbox
            .run(&format!("{} -static mutant.o -o mutant.exe", self.target.tool("gcc")))
            .ok();
        Some(
            self.sandbox
                .run(&format!("timeout -s KILL 10 {} ./mutant.exe", self.target.emulator()))
                .stdout,
        )
    }
}

/// Distinct, well-formed mutants, each with its kind.
fn mutants(function: &Function, random: &mut TestRng) -> Vec<(&'static str, Function)> {
    let with = |effects| function.insns().filter(move |&insn| function[insn].is(effects));
    let edited = |edit: &dyn Fn(&mut Edits)| {
        let mut edits = Edits::new();
        edit(&mut edits);
        function.apply(&edits).ok()
    };
    let later =
        |insn: InsnId| function[function[insn].block].insns().filter(move |&other| other > insn);
    let past = |insn, other| edited(&|edits| edits.move_to(insn, At::After(other)));
    let mut all = Vec::new();
    let mut add = |kind, most, mut mutants: Vec<Function>| {
        mutants.retain(|mutant| mutant.text() != function.text() && verify(mutant).is_empty());
        while mutants.len() > most {
            mutants.swap_remove(random.random_range(..mutants.len()));
        }
        all.extend(mutants.into_iter().map(|mutant| (kind, mutant)));
    };
    let wrong =
        |operand| edited(&|edits| edits.replace_register(operand, neighbour(function, operand)));
    add("wrong register", 30, function.operands().filter_map(wrong).collect());
    add(
        "dropped copy",
        10,
        with(Effects::COPY).filter_map(|it| edited(&|edits| edits.delete(it))).collect(),
    );
    add(
        "reordered copy",
        6,
        with(Effects::COPY).filter_map(|it| past(it, later(it).nth(1)?)).collect(),
    );
    let load = |store| {
        later(store).find(|&it| function[it].is(Effects::LOAD) && !function[it].is(Effects::CALL))
    };
    add("store past load", 10, with(Effects::STORE).filter_map(|it| past(it, load(it)?)).collect());
    let swaps = [
        (r"(\(label_ref\S* \d+\))(\s+)(\(pc\))", "$3$2$1"),
        (r"(%bb\.\d+)(.*\n\s+(?:JMP_1|B) )(%bb\.\d+)", "$3$2$1"),
    ];
    add(
        "swapped branch",
        10,
        swaps.iter().flat_map(|(from, to)| replaced(function, from, to)).collect(),
    );
    let offsets = [
        (r"(\(mem[^\n]*\n\s+\(const_int )\d+ \[\w+\]", "${1}32"),
        (r", \d+(, \$noreg[^\n]*::| ::)", ", 32$1"),
    ];
    add(
        "changed offset",
        10,
        offsets.iter().flat_map(|(from, to)| replaced(function, from, to)).collect(),
    );
    all
}

/// The next other register that stands where this one does in an instruction like this one.
fn neighbour(function: &Function, operand: OperandId) -> regraft::model::RegId {
    let shape = |operand: OperandId| {
        let (insn, node) = (function.owner(operand), function.tree.node(function[operand].node));
        let position = function[insn].operands().position(|other| other == operand);
        let mode = node
            .child(regraft::syntax::Kind::Head)
            .map(|head| head.string().split(':').nth(1).map(str::to_owned));
        let is_named = mode.is_none() && function[insn].is(Effects::COPY | Effects::CALL);
        let name = function.register_name(function[operand].register);
        (
            mode.is_none().then(|| (function.opcode(insn), position)),
            mode,
            is_named.then(|| (name.len(), name[..2].to_owned())),
        )
    };
    let others = function.operands().filter(|&it| it > operand).chain(function.operands());
    let mut others = others.filter(|&it| function[it].register != function[operand].register);
    function[others.find(|&it| shape(it) == shape(operand)).unwrap_or(operand)].register
}

/// The function with one match of a pattern replaced, for each match.
fn replaced(function: &Function, pattern: &str, replacement: &str) -> Vec<Function> {
    let whole = text(function.text());
    let one = |found: regex::Captures<'_>| {
        let mut new = whole[..found.get_match().start()].to_owned();
        found.expand(replacement, &mut new);
        let mut dump = parse("mutant", new + &whole[found.get_match().end()..]).ok()?;
        dump.set_target(function.target?);
        dump.listings().next()?.function().ok()
    };
    Regex::new(pattern).unwrap().captures_iter(&whole).filter_map(one).collect()
}
