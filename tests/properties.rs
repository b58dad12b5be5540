//! Seeded property tests: analyses against independent oracles, and damaged dumps against panics.

mod common;

use std::collections::BTreeSet;
use std::fmt::Write as _;

use common::{fixture, for_all, functions, parse};
use petgraph::algo::{dominators::simple_fast, tarjan_scc};
use petgraph::graph::{DiGraph, NodeIndex};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use regraft::analysis::{Dominators, Frequencies, Graph, Liveness, Loops};
use regraft::diff::{Detail, Differ, Hidden, Options, Status};
use regraft::model::BlockId;
use regraft::prove::verify;
use regraft::{Dump, Function, Pipeline, report};

/// For each block: its successors, a register that it reads, and one that it then writes.
type Shape = Vec<(Vec<usize>, u8, u8)>;

fn shapes() -> impl Strategy<Value = Shape> {
    (2_usize..14).prop_flat_map(|blocks| {
        let successors = prop::collection::btree_set(1..blocks, 0..3).prop_map(Vec::from_iter);
        prop::collection::vec((successors, 0_u8..4, 0_u8..4), blocks)
    })
}

fn function_of(shape: &Shape) -> Function {
    let mut text = "# RUN: llc -mtriple=x86_64\n---\nname: f\nbody: |\n".to_owned();
    for (block, (successors, read, written)) in shape.iter().enumerate() {
        _ = writeln!(text, "  bb.{block}:\n    %{written}:gr32 = COPY %{read}");
        _ = match successors[..] {
            [] => writeln!(text, "    RET 0"),
            [only] => writeln!(text, "    JMP_1 %bb.{only}"),
            [first, second, ..] if second == block + 1 => {
                writeln!(text, "    JCC_1 %bb.{first}, 4, implicit undef $eflags")
            }
            [first, second, ..] => writeln!(
                text,
                "    JCC_1 %bb.{first}, 4, implicit undef $eflags\n    JMP_1 %bb.{second}"
            ),
        };
    }
    functions(&parse("shape.mir", text).unwrap()).next().unwrap()
}

fn oracle(shape: &Shape) -> DiGraph<(), ()> {
    let mut graph = DiGraph::new();
    shape.iter().for_each(|_| _ = graph.add_node(()));
    graph.extend_with_edges(shape.iter().enumerate().flat_map(|(from, (successors, ..))| {
        successors.iter().map(move |&to| (from as u32, to as u32))
    }));
    graph
}

/// Whether some path from a block's start reads a register before it writes it.
fn is_live(shape: &Shape, block: usize, register: u8, seen: &mut BTreeSet<usize>) -> bool {
    let (successors, read, written) = &shape[block];
    seen.insert(block)
        && (*read == register
            || *written != register
                && successors.iter().any(|&next| is_live(shape, next, register, seen)))
}

const DUMPS: [&str; 7] = [
    "log/pressure.x86_64.greedy.log",
    "rtl/awkward-text.x86_64-debug.asmcons",
    "rtl/exceptions.x86_64-details.asmcons",
    "rtl/ipa-ra.x86_64-blocks.combine",
    "rtl/loops.x86_64.final",
    "mir/ipa-ra.x86_64-debug.prologepilog.mir",
    "mir/loops.x86_64.finalize-isel.mir",
];

/// Does all that the commands do, as far as the text can be read.
fn use_fully(text: Vec<u8>) -> regraft::Result<usize> {
    let (dump, pipeline) = (parse("damaged", text)?, "split-critical-edges".parse::<Pipeline>()?);
    for listing in dump.listings() {
        let function = listing.function()?;
        let _ = (verify(&function), function.canonical(), pipeline.run(&function));
        let _ = (report::brief(listing, &function), report::function_json(listing, &function));
    }
    Ok(dump.listings().len())
}

/// Does all that a diff can do, and checks that `--exact` hides no more than the default.
fn compare_fully(old: &Dump, new: &Dump) {
    let differs = |shown| {
        let options = Options {
            shown,
            detail: Detail::Whole,
            weighs: true,
            follows_ranges: true,
            ..Options::default()
        };
        Differ::new(options)
            .dumps(old, new)
            .unwrap()
            .iter()
            .any(|function| function.status != Status::Same)
    };
    assert!(differs(Hidden::all()) >= differs(Hidden::empty()));
}

#[test]
fn dominators_are_petgraphs() {
    for_all(shapes(), |shape| {
        let ours = Dominators::new(&Graph::new(&function_of(&shape)));
        let theirs = simple_fast(&oracle(&shape), NodeIndex::new(0));
        for block in 0..shape.len() {
            let all: Vec<_> = theirs
                .dominators(NodeIndex::new(block))
                .into_iter()
                .flatten()
                .map(NodeIndex::index)
                .collect();
            assert_eq!(ours.immediate(block.into()).map(BlockId::index), all.get(1).copied());
            for other in 0..shape.len() {
                assert_eq!(ours.dominates(other.into(), block.into()), all.contains(&other));
            }
        }
    });
}

#[test]
fn outer_loops_are_the_cycles_and_irreducible_ones_have_side_entries() {
    for_all(shapes(), |shape| {
        let graph = Graph::new(&function_of(&shape));
        let (loops, dominators) = (Loops::new(&graph), Dominators::new(&graph));
        let members = |id| {
            graph
                .blocks()
                .filter(|&block| loops.contains(id, block))
                .map(BlockId::index)
                .collect::<BTreeSet<_>>()
        };
        let components = tarjan_scc(&oracle(&shape))
            .into_iter()
            .map(|nodes| nodes.into_iter().map(NodeIndex::index).collect::<Vec<_>>());
        let cycles = components.filter(|blocks| {
            graph.is_reachable(blocks[0].into())
                && (blocks.len() > 1 || shape[blocks[0]].0.contains(&blocks[0]))
        });
        let outer: BTreeSet<_> =
            loops.iter().filter(|&id| loops[id].depth == 1).map(members).collect();
        assert_eq!(outer, cycles.map(BTreeSet::from_iter).collect::<BTreeSet<_>>());
        for id in loops.iter() {
            let is_dominated = members(id)
                .into_iter()
                .all(|block| dominators.dominates(loops[id].header, block.into()));
            assert_eq!(loops[id].is_irreducible, !is_dominated);
        }
    });
}

#[test]
fn flow_is_conserved_where_every_block_can_return() {
    for_all(shapes(), |shape| {
        let (function, oracle) = (function_of(&shape), oracle(&shape));
        let can_return = |from| {
            (0..shape.len()).any(|to| {
                shape[to].0.is_empty()
                    && petgraph::algo::has_path_connecting(&oracle, from, NodeIndex::new(to), None)
            })
        };
        let graph = Graph::new(&function);
        let loops = Loops::new(&graph);
        let frequencies = Frequencies::new(&function, &graph, &loops);
        // A loop's trips are capped, which a deep nest can reach.
        if oracle.node_indices().all(can_return)
            && function.blocks().all(|block| frequencies.block(block) < 1000.0)
        {
            let returned: f64 = function
                .blocks()
                .filter(|&block| function[block].exits)
                .map(|block| frequencies.block(block))
                .sum();
            assert!((returned - 1.0).abs() < 1e-6, "{returned}");
        }
    });
}

#[test]
fn liveness_is_that_of_paths() {
    for_all(shapes(), |shape| {
        let function = function_of(&shape);
        let liveness = Liveness::new(&function);
        for (block, register) in function
            .blocks()
            .flat_map(|block| function.registers().map(move |register| (block, register)))
        {
            if let Ok(number) = function.register_name(register)[1..].parse() {
                assert_eq!(
                    liveness.live_in(block).contains(&function.units(register)[0]),
                    is_live(&shape, block.index(), number, &mut BTreeSet::new())
                );
            }
        }
    });
}

#[test]
fn splitting_keeps_the_graph() {
    for_all(shapes(), |shape| {
        let function = function_of(&shape);
        let result = "split-critical-edges"
            .parse::<Pipeline>()
            .unwrap()
            .run(&function)
            .0
            .unwrap_or(function);
        assert!(result.edges().all(|edge| !result.is_critical(edge)));
        let number = |block: BlockId| result[block].number.unwrap() as usize;
        let beyond = |to: BlockId| {
            if number(to) < shape.len() {
                number(to)
            } else {
                number(result[result[to].successors().next().unwrap()].to)
            }
        };
        for block in result.blocks().filter(|&block| number(block) < shape.len()) {
            let successors: BTreeSet<_> =
                result[block].successors().map(|edge| beyond(result[edge].to)).collect();
            assert_eq!(Vec::from_iter(successors), shape[number(block)].0.clone());
        }
    });
}

#[test]
fn damage_never_panics() {
    let cuts =
        prop::collection::vec((any::<Index>(), 0_usize..40, "[ -@\\[\\]{}a-c\n]{0,3}"), 1..4);
    for_all((select(&DUMPS[..]), cuts), |(file, cuts)| {
        let mut text = std::fs::read(fixture(file)).unwrap();
        for (at, length, replacement) in cuts {
            let start = at.index(text.len());
            text.splice(start..text.len().min(start + length * length / 40), replacement.bytes());
        }
        match use_fully(text.clone()) {
            Ok(_) => {
                compare_fully(&Dump::open(fixture(file)).unwrap(), &parse("damaged", text).unwrap())
            }
            Err(error) => assert!(error.place().is_some(), "{error}"),
        }
    });
}

#[test]
fn a_cut_is_an_error_unless_it_is_between_functions() {
    let at = any::<Index>();
    for_all((select(&DUMPS[..]), at), |(file, at)| {
        let text = std::fs::read(fixture(file)).unwrap();
        let cut = text[..at.index(text.len())].to_vec();
        if use_fully(cut.clone()).is_ok() {
            for (part, whole) in
                functions(&parse(file, cut).unwrap()).zip(functions(&parse(file, text).unwrap()))
            {
                assert_eq!(part.insns().len(), whole.insns().len());
            }
        }
    });
}

#[test]
fn a_nest_of_any_depth_has_frequencies() {
    const DEPTH: usize = 20_000;
    // Each block may go back to the one before, which puts every loop inside the last.
    let mut shape: Shape =
        (0..DEPTH).map(|block| (vec![block.max(2) - 1, block + 1], 0, 0)).collect();
    shape.push((Vec::new(), 0, 0));
    let function = function_of(&shape);
    let graph = Graph::new(&function);
    let loops = Loops::new(&graph);
    assert!(loops.iter().any(|id| loops[id].depth as usize > DEPTH - 5));
    let frequencies = Frequencies::new(&function, &graph, &loops);
    assert!(function.blocks().all(|block| frequencies.block(block).is_finite()));
}
