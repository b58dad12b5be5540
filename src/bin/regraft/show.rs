//! `regraft show`.

use std::io::Write;
use std::path::PathBuf;

use regraft::Result;
use regraft::analysis::Stats;
use regraft::report::StatsTable;

use crate::inputs::{Inputs, one_for_each_function};
use crate::output::{self, Output};

/// Show an analysis of dumps
#[derive(clap::Subcommand)]
pub enum Analysis {
    /// Count each function's blocks, instructions, memory accesses, copies and spills
    #[command(after_help = "Example:\n  regraft show stats --pass reload --format json dumps/")]
    Stats(Options),
}

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    inputs: Inputs,

    /// In a folder or a log, take the dump of this pass instead of the last
    #[arg(long)]
    pass: Option<String>,

    /// A table, or JSON with a line a function
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,

    /// Write here instead of to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(Analysis::Stats(options): &Analysis) -> Result<u8> {
    let mut out = Output::create(options.output.as_deref())?;
    let files = options.inputs.one_for_each_unit(options.pass.as_deref())?;
    output::check_spares(
        options.output.as_deref(),
        files.iter().map(|file| &file.path),
        "an input",
    )?;
    for file in &files {
        let mut dump = options.inputs.selection.open(&file.path)?;
        if dump.is_log() {
            one_for_each_function(&mut dump, options.pass.as_deref())?;
        }
        if options.format == Format::Json {
            let line =
                |listing: regraft::Listing<'_>| Ok(StatsTable::json(listing, &listing.function()?));
            dump.for_each(line, |_, line| Ok(out.write_all(line.as_bytes())?))?;
        } else if dump.listings().len() > 0 || !options.inputs.selection.filter.is_given() {
            let mut table = StatsTable::default();
            dump.for_each(
                |listing| Ok(Stats::new(&listing.function()?)),
                |listing, stats| {
                    table.add(listing, stats);
                    Ok(())
                },
            )?;
            match files.len() {
                1 => write!(out, "{table}")?,
                _ => writeln!(out, "{}:\n{table}", dump.source().name())?,
            }
        }
    }
    options.inputs.selection.filter.nothing_found().map_or_else(|| out.commit().map(|()| 0), Ok)
}
