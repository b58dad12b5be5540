//! `regraft cc`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use regraft::passes::{Outcome, Proving, Report};
use regraft::report::{PassSummary, json_line};
use regraft::toolchain::{Compiled, Plan};
use regraft::{Error, Pipeline, Result};

use crate::compiler::{Compilation, exit_status};
use crate::output;

/// Compile, with passes or filters run inside the compiler
#[derive(clap::Args)]
#[command(after_help = "Examples:
  regraft cc -p split-critical-edges -- gcc -O2 -c f.c
  regraft cc --filter ./my-idea.py --after combine -- gcc -O2 -c f.c
  make -j CC='regraft cc -p split-critical-edges -- gcc'

The exit status is the compiler's, or 2 if regraft fails.")]
pub struct Options {
    /// The passes, each with any options as in `NAME<KEY=VALUE;after=PASS>`
    #[arg(short, long, value_name = "PASS,…")]
    passes: Vec<String>,

    /// Pipe each function's text through this shell command, and compile what it prints
    #[arg(long, value_name = "COMMAND")]
    filter: Vec<String>,

    /// Keep a filter's result only where it is proven to do what the input does, as a pass's is
    #[arg(long, conflicts_with = "no_prove")]
    prove: bool,

    /// Keep the passes' results without proving them
    #[arg(long)]
    no_prove: bool,

    /// Keep each function here as it was before and after the passes, and its final code
    #[arg(long, value_name = "DIR")]
    save_dumps: Option<PathBuf>,

    /// Append a line of JSON for each function and pass
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,

    /// Say for each source how many functions each pass changed
    #[arg(short, long)]
    verbose: bool,

    #[command(flatten)]
    compilation: Compilation,
}

pub fn run(options: &Options) -> Result<u8> {
    let command = &options.compilation.command;
    output::check_spares(options.report.as_deref(), command, "an argument of the compiler")?;
    let passes = match options.passes.is_empty() {
        true => Pipeline::default(),
        false => options.passes.join(",").parse()?,
    };
    let proving = match (options.prove, options.no_prove) {
        (true, _) => Proving::Everything,
        (_, true) => Proving::Nothing,
        _ => Proving::Exact,
    };
    let plan = Plan {
        passes: passes.proving(proving),
        filters: options.filter.clone(),
        point: options.compilation.point()?,
        dumps: options.save_dumps.clone(),
        keeps_final: true,
    };
    let status = options.compilation.compiler()?.launch(&plan, &mut |compiled| {
        warn(&compiled);
        if options.verbose {
            summaries(&compiled, |reports| !has_failed(reports))
                .for_each(|summary| output::status(format_args!("{}: {summary}", compiled.source)));
        }
        options.report.iter().try_for_each(|path| append(path, &compiled))
    })?;
    Ok(exit_status(status))
}

/// A summary of each pass whose reports `is_wanted` accepts.
fn summaries(
    compiled: &Compiled,
    is_wanted: impl Fn(&[&Report]) -> bool,
) -> impl Iterator<Item = String> {
    let mut passes = BTreeMap::<&str, Vec<&Report>>::new();
    compiled.reports.iter().for_each(|report| passes.entry(&report.pass).or_default().push(report));
    passes.into_values().filter(move |reports| is_wanted(reports)).map(|reports| {
        let mut summary = PassSummary::default();
        reports.into_iter().for_each(|report| summary.add(std::slice::from_ref(report)));
        summary.to_string().trim_end().to_owned()
    })
}

/// A launcher is quiet, unless something that was asked for has not been done.
pub fn warn(compiled: &Compiled) {
    let source = &compiled.source;
    for point in &compiled.missed {
        output::warning(format_args!(
            "{source}: nothing was done {point}, which this compilation does not run"
        ));
    }
    if let Some(triple) = &compiled.unknown_target {
        output::warning(format_args!(
            "{source}: there is no description of {triple}, so passes can change little or nothing"
        ));
    }
    if !compiled.unknown_opcodes.is_empty() {
        let names = Vec::from_iter(compiled.unknown_opcodes.iter().cloned()).join(", ");
        let warning =
            Error::new(format!("{source}: no table lists {names}, so they may do anything"));
        output::warning(
            warning.help("give `--llvm-config`, and the tables are made from the compiler"),
        );
    }
    summaries(compiled, has_failed)
        .for_each(|summary| output::warning(format_args!("{source}: {summary}")));
}

fn has_failed(reports: &[&Report]) -> bool {
    reports.iter().all(|report| report.outcome == Outcome::Skipped)
        || reports.iter().any(|report| report.outcome == Outcome::Rejected)
}

fn append(path: &Path, compiled: &Compiled) -> Result<()> {
    let lines: String =
        compiled.reports.iter().map(|report| json_line(&compiled.source, report)).collect();
    let write = || {
        let mut file = File::options().create(true).append(true).open(path)?;
        // The jobs of a parallel build take turns. A pipe or a terminal cannot be locked.
        _ = file.lock();
        file.write_all(lines.as_bytes())
    };
    write().map_err(|cause| Error::io(format!("cannot write `{}`", path.display()), cause))
}
