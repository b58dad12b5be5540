//! `regraft check`.

use regraft::model::Effects;
use regraft::prove::verify;
use regraft::report::count;
use regraft::source::Fault;
use regraft::{Dump, Function, Listing, Result};

use crate::inputs::Inputs;
use crate::output;
use crate::{ERROR, FAILED};

/// How many faults are shown. The rest are only counted.
const SHOWN: usize = 20;

/// Check that dumps are well formed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  regraft check edited.rtl dumps/")]
pub struct Options {
    #[command(flatten)]
    inputs: Inputs,
}

#[derive(Default)]
struct Totals {
    functions: usize,
    insns: usize,
    opaque: usize,
    faults: usize,
}

/// The instructions of one function that are not understood in some way.
struct Doubts {
    count: usize,
    first: Option<Fault>,
}

pub fn run(options: &Options) -> Result<u8> {
    let files = options.inputs.files()?;
    let mut totals = Totals::default();
    let mut unreadable = 0;
    for file in &files {
        if let Err(error) =
            options.inputs.selection.open(&file.path).and_then(|dump| check(&dump, &mut totals))
        {
            output::error(error);
            unreadable += 1;
        }
    }
    if let Some(status) =
        (unreadable == 0).then(|| options.inputs.selection.filter.nothing_found()).flatten()
    {
        return Ok(status);
    }
    let Totals { functions, insns, opaque, faults } = totals;
    if unreadable < files.len() {
        let verdict = match (faults, unreadable) {
            (0, 0) => "ok".to_owned(),
            (_, 0) => count(faults, "fault"),
            _ => format!("{}, {} unreadable", count(faults, "fault"), count(unreadable, "file")),
        };
        let sizes =
            [count(files.len(), "file"), count(functions, "function"), count(insns, "instruction")];
        output::status(format_args!("{verdict}: {}, {opaque} opaque", sizes.join(", ")));
    }
    Ok(if unreadable > 0 {
        ERROR
    } else if faults > 0 {
        FAILED
    } else {
        0
    })
}

fn check(dump: &Dump, totals: &mut Totals) -> Result<()> {
    let work = |listing: Listing<'_>| {
        let function = listing.function()?;
        let insns = function
            .insns()
            .filter(|&insn| !function[insn].is(Effects::DEBUG | Effects::MARKER))
            .count();
        // With no description of the target, no opcode is known.
        let unknown = if function.target.is_some() { Effects::UNKNOWN } else { Effects::empty() };
        let doubts = [
            doubts(&function, Effects::OPAQUE, "is not understood"),
            doubts(&function, unknown, "has an opcode that no table lists"),
        ];
        Ok((insns, doubts, verify(&function)))
    };
    let mut is_warned = [false; 2];
    dump.for_each(work, |listing, (insns, doubts, faults)| {
        totals.functions += 1;
        totals.insns += insns;
        totals.opaque += doubts[0].count;
        for (is_warned, doubt) in is_warned.iter_mut().zip(doubts) {
            if let Some(first) = doubt.first.filter(|_| !std::mem::replace(is_warned, true)) {
                output::warning(
                    listing
                        .error(first)
                        .note("it and any like it are kept as they are, and may do anything"),
                );
            }
        }
        for fault in faults {
            totals.faults += 1;
            if totals.faults <= SHOWN {
                output::error(listing.error(fault).note(format!("in `{}`", listing.name())));
            }
        }
        Ok(())
    })
}

fn doubts(function: &Function, effect: Effects, why: &str) -> Doubts {
    let insns = || function.insns().filter(|&insn| function[insn].is(effect));
    let fault = |insn| Fault {
        offset: function.syntax(insn).span().start,
        message: format!("this instruction {why}"),
    };
    Doubts { count: insns().count(), first: insns().next().map(fault) }
}
