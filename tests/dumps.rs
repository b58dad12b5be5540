//! What must hold for every dump that a compiler makes.

mod common;
#[path = "common/renumber.rs"]
mod renumber;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use common::{dumps, functions, parse, text};
use libtest_mimic::{Arguments, Trial};
use regraft::analysis::{Liveness, Stats};
use regraft::diff::{Differ, Hidden, Options, Status};
use regraft::dump::Writer;
use regraft::model::{BlockId, Dialect, Effects};
use regraft::passes::Outcome;
use regraft::prove::verify;
use regraft::{Dump, Function, Pipeline};

/// The passes after which GCC's own live sets are up to date.
const FRESH_LIVENESS: [&str; 3] = ["init-regs", "dse2", "sched2"];

type Check = fn(&Path);

fn main() {
    let mut trials = Vec::new();
    for path in dumps() {
        let name = path.file_name().unwrap().to_string_lossy().into_owned();
        let mut checks: Vec<(&str, Check)> =
            vec![("reads", reads), ("canonical", canonical), ("renumbered", renumbered)];
        checks.extend((!name.ends_with(".log")).then_some(("splits", splits as Check)));
        if name.contains("-details.") {
            checks.push(("edges", edges));
            checks.extend(
                FRESH_LIVENESS
                    .iter()
                    .any(|pass| name.ends_with(pass))
                    .then_some(("liveness", liveness as Check)),
            );
        }
        for (kind, check) in checks {
            let path = path.clone();
            trials.push(Trial::test(format!("{kind}::{name}"), move || {
                check(&path);
                Ok(())
            }));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

/// It is well formed, all of it is understood, and it comes back byte for byte.
fn reads(path: &Path) {
    let dump = Dump::open(path).unwrap();
    let mut writer = Writer::new(&dump, Vec::new());
    for (listing, function) in dump.listings().zip(functions(&dump)) {
        assert_eq!(verify(&function), [], "in {}", function.name);
        assert_eq!(Stats::new(&function).opaque, 0, "in {}", function.name);
        assert!(
            function.insns().all(|insn| !function[insn].is(Effects::UNKNOWN)),
            "in {}",
            function.name
        );
        writer.replace(listing, function.text()).unwrap();
    }
    assert!(writer.finish().unwrap() == std::fs::read(path).unwrap());
}

/// The canonical form reads as the same function, and is its own canonical form.
fn canonical(path: &Path) {
    let dump = Dump::open(path).unwrap();
    for function in functions(&dump) {
        let first = function.canonical();
        let mut again = parse("canonical", first.clone()).unwrap();
        dump.target().into_iter().for_each(|target| again.set_target(target));
        let again = functions(&again).next().unwrap();
        assert_eq!(text(again.canonical()), text(first));
        assert_eq!(Stats::new(&again), Stats::new(&function), "in {}", function.name);
    }
}

/// A diff finds nothing in a consistent renumbering, and finds that when it is told to look.
fn renumbered(path: &Path) {
    let (dump, name) = (Dump::open(path).unwrap(), path.to_string_lossy());
    let new = parse(&name, renumber::renumber(&dump)).unwrap();
    let differing = |shown| {
        let functions =
            Differ::new(Options { shown, ..Options::default() }).dumps(&dump, &new).unwrap();
        functions.into_iter().filter(|function| function.status != Status::Same).collect::<Vec<_>>()
    };
    let found = differing(Hidden::empty());
    assert!(found.is_empty(), "{} has {:?}", found[0].name(), found[0].counts);
    assert_eq!(differing(Hidden::NUMBERING).len(), dump.listings().len());
}

/// The pass leaves no critical edge that it could have split, and a second run finds nothing to do.
fn splits(path: &Path) {
    let pipeline: Pipeline = "split-critical-edges".parse().unwrap();
    for function in functions(&Dump::open(path).unwrap()) {
        let (result, reports) = pipeline.run(&function);
        assert_ne!(reports[0].outcome, Outcome::Rejected, "{:?}", reports[0]);
        let Some(result) = result else { continue };
        assert!(
            result.edges().all(|edge| !result.is_critical(edge) || !result[edge].is_editable),
            "in {}",
            function.name
        );
        assert_eq!(pipeline.run(&result).1[0].outcome, Outcome::Unchanged, "in {}", function.name);
        let split = reports[0].counters.iter().find(|&(name, _)| name == "split").unwrap().1;
        assert!(result.blocks().len() >= function.blocks().len() + split);
    }
}

/// For each block, the lines of GCC's own comments that `keep` finds something in.
fn comments<'t, T>(
    function: &'t Function,
    mut keep: impl FnMut(&'t str, &'t str) -> Vec<T>,
) -> BTreeMap<u32, Vec<T>> {
    let (mut blocks, mut current, mut list) = (BTreeMap::new(), None, "");
    let whole = std::str::from_utf8(function.text()).unwrap();
    let first = function.tree.roots().next().unwrap().span().start as usize;
    for line in whole[first..].lines().filter_map(|line| line.strip_prefix(";;")) {
        if let Some(header) = line.strip_prefix(" basic block ") {
            current = header.split(',').next().unwrap().parse().ok();
        }
        if !line.starts_with("              ") {
            list = line.trim_start().split([':', '\t']).next().unwrap().trim_end();
        }
        current
            .into_iter()
            .for_each(|block| blocks.entry(block).or_insert(Vec::new()).extend(keep(list, line)));
    }
    blocks
}

/// Each function of a `-blocks-details` dump, with the same function from the plain dump if there is one.
fn twins(path: &Path) -> Vec<(Function, Vec<Function>)> {
    let dump = Dump::open(path).unwrap();
    assert_eq!(dump.dialect(), Dialect::Rtl);
    let plain = Dump::open(path.to_string_lossy().replace("-details.", ".")).ok();
    let mut plain = plain.iter().flat_map(functions);
    functions(&dump)
        .map(|detailed| (detailed.clone(), [detailed].into_iter().chain(plain.next()).collect()))
        .collect()
}

/// Our edges are GCC's. From a plain dump, ours that are not guesses are GCC's, and the guesses cover the rest.
fn edges(path: &Path) {
    const EXIT: u32 = 1;
    for (oracle, subjects) in twins(path) {
        let destination = |line: &str| {
            line.trim_start()
                .trim_start_matches("succ:")
                .split_whitespace()
                .next()
                .map(|word| word.parse().unwrap_or(EXIT))
        };
        let listed = comments(&oracle, |list, line| {
            destination(line).filter(|_| list == "succ").into_iter().collect()
        });
        for function in &subjects {
            for (block, listed) in function
                .blocks()
                .filter_map(|block| Some((block, listed.get(&function[block].number?)?)))
            {
                let ours = |with_guesses: bool| -> BTreeSet<u32> {
                    let edges = function[block]
                        .successors()
                        .map(|edge| function[edge])
                        .filter(|edge| with_guesses || !edge.is_guess);
                    edges
                        .filter_map(|edge| function[edge.to].number)
                        .chain(function[block].exits.then_some(EXIT))
                        .collect()
                };
                let listed: BTreeSet<_> = listed.iter().copied().collect();
                // In a plain cfglayout dump, nothing tells these two from a block that falls to the next.
                let is_hidden = function.is_cfglayout
                    && function.text().len() < oracle.text().len()
                    && (listed.is_empty() || block.index() + 1 == function.blocks().len());
                let agree =
                    listed.is_subset(&ours(true)) && (is_hidden || ours(false).is_subset(&listed));
                assert!(
                    agree,
                    "{} of {}: GCC has {listed:?}, and we have {:?}",
                    function.block_name(block),
                    function.name,
                    ours(true)
                );
            }
        }
    }
}

/// Our live sets are GCC's `lr in` and `lr out`. Where edges are guessed, ours cover them. We keep
/// the stack pointer and its kin live even in a block that sets them.
fn liveness(path: &Path) {
    let mut compared = 0;
    // `init-regs` analyses first, and then sets the registers that were read undefined.
    let is_fresh =
        |(oracle, _): &(Function, _)| !text(oracle.text()).contains("adding initialization");
    let twins = twins(path);
    let stale = twins.iter().filter(|twin| !is_fresh(twin)).count();
    for (oracle, subjects) in twins.into_iter().filter(is_fresh) {
        for (title, is_in) in [("lr  in", true), ("lr  out", false)] {
            let numbers = |line: &str| {
                line.split_whitespace().filter_map(|word| word.parse::<u32>().ok()).collect()
            };
            let listed = comments(
                &oracle,
                |list, line| if list == title { numbers(line) } else { Vec::new() },
            );
            for function in &subjects {
                let liveness = Liveness::new(function);
                let has_guesses = function.edges().any(|edge| function[edge].is_guess);
                for (block, listed) in function
                    .blocks()
                    .filter_map(|block| Some((block, listed.get(&function[block].number?)?)))
                {
                    // GCC has no sets for a block that is newer than its last analysis.
                    if listed.is_empty() {
                        continue;
                    }
                    let ours = register_numbers(function, &liveness, block, is_in);
                    let always = function.always_live().iter().map(|unit| unit.index() as u32);
                    let listed: BTreeSet<_> = listed.iter().copied().chain(always).collect();
                    let agree =
                        if has_guesses { ours.is_superset(&listed) } else { ours == listed };
                    assert!(
                        agree,
                        "{title} of {} of {}: GCC has {listed:?}, and we have {ours:?}",
                        function.block_name(block),
                        function.name
                    );
                    compared += 1;
                }
            }
        }
    }
    assert!(compared > 0 || stale > 0);
}

fn register_numbers(
    function: &Function,
    liveness: &Liveness,
    block: BlockId,
    is_in: bool,
) -> BTreeSet<u32> {
    let pseudos = function.registers().filter(|&register| function[register].is_virtual);
    let pseudos: BTreeMap<_, u32> = pseudos
        .map(|register| {
            (function.units(register)[0], function.register_name(register)[1..].parse().unwrap())
        })
        .collect();
    let units = if is_in { liveness.live_in(block) } else { liveness.live_out(block) };
    units.iter().map(|unit| pseudos.get(unit).copied().unwrap_or(unit.index() as u32)).collect()
}
