//! `regraft check`.

use std::collections::HashSet;
use std::path::PathBuf;

use regraft::model::{Effects, InsnId};
use regraft::prove::verify;
use regraft::report::count;
use regraft::source::Fault;
use regraft::{Dump, Function, Listing, Result};

use crate::inputs::Inputs;
use crate::output;
use crate::{ERROR, FAILED, against};

/// How many faults are shown. The rest are only counted.
const SHOWN: usize = 20;

/// Check that dumps are well formed, or that one does what another does
#[derive(clap::Args)]
#[command(after_help = "Examples:
  regraft check edited.rtl dumps/
  regraft check --against before.mir after.mir

With `--against`, the exit status is 0 only if every function is proven equivalent.")]
pub struct Options {
    #[command(flatten)]
    inputs: Inputs,

    /// Prove that each function does what it does in this dump, or in this folder's dump of its name
    #[arg(long, value_name = "BEFORE")]
    against: Option<PathBuf>,

    /// How to give the verdicts of `--against`
    #[arg(long, value_enum, default_value = "text", requires = "against")]
    format: against::Format,
}

#[derive(Default)]
struct Totals {
    functions: usize,
    insns: usize,
    opaque: usize,
    faults: usize,
}

pub fn run(options: &Options) -> Result<u8> {
    if let Some(before) = &options.against {
        return against::run(before, &options.inputs, options.format);
    }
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
        Ok((insns, opaque(&function), unknown(&function), verify(&function)))
    };
    let (mut is_warned, mut named) = (false, HashSet::new());
    dump.for_each(work, |listing, (insns, opaque, unknown, faults)| {
        totals.functions += 1;
        totals.insns += insns;
        totals.opaque += opaque.len();
        let opaque = opaque.into_iter().filter(|_| !std::mem::replace(&mut is_warned, true));
        let unknown = unknown.into_iter().filter(|fault| named.insert(fault.message.clone()));
        for doubt in opaque.chain(unknown) {
            let note = "it and any like it are kept as they are, and may do anything";
            output::warning(listing.error(doubt).note(note));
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

fn opaque(function: &Function) -> Vec<Fault> {
    let insns = function.insns().filter(|&insn| function[insn].is(Effects::OPAQUE));
    insns.map(|insn| doubt(function, insn, "is not understood")).collect()
}

/// The first instruction with each opcode that no table lists.
fn unknown(function: &Function) -> Vec<Fault> {
    let first = |opcode: String| {
        let insn = function.insns().find(|&insn| function.opcode(insn) == opcode)?;
        Some(doubt(function, insn, &format!("has an opcode that no table lists, `{opcode}`")))
    };
    function.unknown_opcodes().into_iter().filter_map(first).collect()
}

fn doubt(function: &Function, insn: InsnId, why: &str) -> Fault {
    Fault { offset: function.syntax(insn).span().start, message: format!("this instruction {why}") }
}
