//! JSON Lines. These types are the documented format, kept apart from the model so that it can change.

use memchr::memchr_iter;
use serde::Serialize;

use crate::analysis::{Frequencies, Graph, LiveSet, Liveness, Loops};
use crate::dump::Listing;
use crate::model::{Dialect, EdgeKind, Form, Function, InsnId, Operand, Unit};
use crate::prove::Verdict;

/// One line of output: the file's name, and the fields of `record`.
pub fn json_line(file: &str, record: impl Serialize) -> String {
    #[derive(Serialize)]
    struct Line<'a, T> {
        file: &'a str,
        #[serde(flatten)]
        record: T,
    }
    // Serializing fails only for a map whose keys are not strings.
    serde_json::to_string(&Line { file, record }).unwrap_or_default() + "\n"
}

/// The line for a function's verdict.
pub fn verdict_line(listing: Listing<'_>, verdict: &Verdict) -> String {
    #[derive(Serialize)]
    struct Record<'a> {
        function: &'a str,
        line: usize,
        #[serde(flatten)]
        verdict: &'a Verdict,
    }
    let offset = verdict.finding().map_or(0, |finding| finding.offset as usize);
    let line = listing.line() + memchr_iter(b'\n', &listing.text()[..offset]).count();
    json_line(listing.dump().source().name(), Record { function: listing.name(), line, verdict })
}

/// The fields that say which function a line is about.
#[derive(Serialize)]
pub(super) struct Subject<'a> {
    function: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pass: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<String>,
}

impl<'a> Subject<'a> {
    pub(super) fn new(listing: Listing<'a>, function: &Function) -> Self {
        let location = function.first_location();
        Self { function: listing.name(), pass: listing.pass(), location }
    }
}

#[derive(Serialize)]
struct FunctionRecord<'a> {
    #[serde(flatten)]
    subject: Subject<'a>,
    line: usize,
    dialect: Dialect,
    target: Option<&'static str>,
    form: Form,
    blocks: Vec<BlockRecord>,
}

#[derive(Serialize)]
struct BlockRecord {
    name: String,
    loop_depth: u32,
    frequency: f32,
    landing_pad: bool,
    exits: bool,
    live_in: Vec<String>,
    successors: Vec<EdgeRecord>,
    instructions: Vec<InsnRecord>,
}

#[derive(Serialize)]
struct EdgeRecord {
    to: String,
    kind: EdgeKind,
    probability: Option<f32>,
    guess: bool,
}

#[derive(Serialize)]
struct InsnRecord {
    line: usize,
    opcode: String,
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<String>,
    reads: Vec<String>,
    writes: Vec<String>,
    effects: Vec<String>,
}

/// The `json` format: a function's whole model as one line.
pub fn function_json(listing: Listing<'_>, function: &Function) -> String {
    let graph = Graph::new(function);
    let loops = Loops::new(&graph);
    let (frequencies, liveness) =
        (Frequencies::new(function, &graph, &loops), Liveness::new(function));
    let (mut line, mut counted) = (listing.line(), 0);
    let mut line_of = |insn| {
        let start = function.syntax(insn).span().start as usize;
        line += memchr_iter(b'\n', &function.text()[std::mem::replace(&mut counted, start)..start])
            .count();
        line
    };
    let blocks = function.blocks().map(|block| BlockRecord {
        name: function.block_name(block),
        loop_depth: loops.depth(block),
        frequency: frequencies.block(block) as f32,
        landing_pad: function[block].is_landing_pad,
        exits: function[block].exits,
        live_in: register_names(function, liveness.live_in(block)),
        successors: function[block]
            .successors()
            .map(|edge| function[edge])
            .map(|edge| EdgeRecord {
                to: function.block_name(edge.to),
                kind: edge.kind,
                probability: edge.probability,
                guess: edge.is_guess,
            })
            .collect(),
        instructions: function[block]
            .insns()
            .map(|insn| insn_record(function, insn, line_of(insn)))
            .collect(),
    });
    let record = FunctionRecord {
        subject: Subject::new(listing, function),
        line: listing.line(),
        dialect: function.dialect,
        target: function.target.map(|target| target.name),
        form: function.form,
        blocks: blocks.collect(),
    };
    json_line(listing.dump().source().name(), record)
}

fn register_names(function: &Function, units: &[Unit]) -> Vec<String> {
    LiveSet::from(units)
        .registers(function)
        .into_iter()
        .map(|register| function.register_name(register))
        .collect()
}

fn insn_record(function: &Function, insn: InsnId, line: usize) -> InsnRecord {
    let names = |keep: fn(&Operand) -> bool| {
        let mut registers: Vec<_> = function
            .operands_of(insn)
            .filter(|operand| keep(operand))
            .map(|operand| operand.register)
            .collect();
        registers.sort_unstable();
        registers.dedup();
        registers.into_iter().map(|register| function.register_name(register)).collect()
    };
    InsnRecord {
        line,
        opcode: function.opcode(insn).into_owned(),
        text: function.brief(insn),
        location: function.location(insn),
        reads: names(Operand::reads),
        writes: names(Operand::writes),
        effects: function[insn]
            .effects
            .iter_names()
            .map(|(name, _)| name.to_lowercase().replace('_', "-"))
            .collect(),
    }
}
