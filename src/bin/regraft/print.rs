//! `regraft print`.

use std::io::Write;
use std::path::PathBuf;

use regraft::dump::Writer;
use regraft::{Dump, Listing, Result, report};

use crate::inputs::Inputs;
use crate::output::Output;

/// Print dumps as they are, readably, without noise, or as JSON
#[derive(clap::Args)]
#[command(after_help = "Example:\n  regraft print --format brief -f '^main$' f.c.296r.asmcons")]
pub struct Options {
    #[command(flatten)]
    inputs: Inputs,

    /// How to print each function
    #[arg(long, value_enum, default_value_t = Format::Dump)]
    format: Format,

    /// Write here instead of to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// Byte for byte
    Dump,
    /// Blocks, edges, and a readable line an instruction
    Brief,
    /// The dialect's own syntax, renumbered and without noise
    Canonical,
    /// The model, a line a function
    Json,
}

pub fn run(options: &Options) -> Result<u8> {
    let mut out = Output::create(options.output.as_deref())?;
    for file in options.inputs.files()? {
        let dump = options.inputs.selection.open(&file.path)?;
        print(&dump, options.format, !options.inputs.selection.filter.is_given(), &mut out)?;
    }
    options.inputs.selection.filter.nothing_found().map_or_else(|| out.commit().map(|()| 0), Ok)
}

fn print(dump: &Dump, format: Format, is_whole: bool, out: &mut Output) -> Result<()> {
    if format == Format::Dump && is_whole {
        dump.for_each(|listing| listing.function().map(drop), |_, ()| Ok(()))?;
        return Writer::new(dump, out).finish().map(drop);
    }
    if format == Format::Canonical && is_whole {
        out.write_all(dump.module().unwrap_or_default())?;
    }
    let render = |listing: Listing<'_>| {
        let function = listing.function()?;
        Ok(match format {
            Format::Dump => listing.text().to_vec(),
            Format::Brief => report::brief(listing, &function).into(),
            Format::Canonical => function.canonical(),
            Format::Json => report::function_json(listing, &function).into(),
        })
    };
    dump.for_each(render, |_, text| Ok(out.write_all(&text)?))
}
