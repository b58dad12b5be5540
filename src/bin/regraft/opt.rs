//! `regraft opt`.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::PathBuf;

use regraft::passes::BUILTINS;
use regraft::report::{PassSummary, json_line};
use regraft::source::AtomicFile;
use regraft::{Error, Pipeline, Result};

use crate::inputs::{File, Inputs};
use crate::line_diff::LineDiff;
use crate::output::{self, Output};

/// Run passes on dumps
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  regraft opt -p 'split-critical-edges<only=loops>' f.mir -o new.mir"
)]
#[command(mut_arg("paths", |paths| paths.required(false).required_unless_present("list")))]
pub struct Options {
    #[command(flatten)]
    inputs: Inputs,

    /// The passes, in order, each with any options as in `NAME<KEY=VALUE;…>`
    #[arg(short, long, value_name = "PASS,…", required_unless_present = "list")]
    passes: Vec<String>,

    /// Write here, which may be the input; for several dumps, a folder
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Print what changed instead of the result
    #[arg(long)]
    diff: bool,

    /// Write a line of JSON for each function and pass
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,

    /// Name the passes and their options
    #[arg(long, exclusive = true)]
    list: bool,
}

pub fn run(options: &Options) -> Result<u8> {
    if options.list {
        return list();
    }
    let pipeline: Pipeline = options.passes.join(",").parse()?;
    let files = options.inputs.files()?;
    check_names_differ(options, &files)?;
    let dumps = files.iter().map(|file| &file.path).chain(&options.output);
    output::check_spares(options.report.as_deref(), dumps, "a dump")?;
    let mut report =
        options.report.as_deref().map(|path| Output::create(Some(path))).transpose()?;
    let mut summary = PassSummary::default();
    let mut results = Vec::new();
    for file in &files {
        let dump = options.inputs.open(file)?;
        let mut out = destination(options, file, files.len())?;
        let mut diff = options.diff.then(|| LineDiff::new(dump.source().name()));
        let mut discard = io::sink();
        let writer: &mut dyn Write = if let Some(out) = &mut out { out } else { &mut discard };
        pipeline.rewrite(&dump, writer, |listing, text, reports| {
            summary.add(&reports);
            if let Some(report) = &mut report {
                reports.iter().try_for_each(|each| {
                    report.write_all(json_line(dump.source().name(), each).as_bytes())
                })?;
            }
            diff.as_mut().zip(text).map_or(Ok(()), |(diff, text)| diff.print(listing, text))
        })?;
        results.extend(out.map(Output::close).transpose()?);
    }
    if let Some(status) = options.inputs.filter.nothing_found() {
        return Ok(status);
    }
    // No file is replaced until all have been written.
    results.into_iter().flatten().try_for_each(|file| file.commit())?;
    report.map_or(Ok(()), Output::commit)?;
    output::status(
        Some(summary.to_string())
            .filter(|text| !text.is_empty())
            .as_deref()
            .map_or("no functions", str::trim_end),
    );
    Ok(0)
}

fn check_names_differ(options: &Options, files: &[File]) -> Result<()> {
    let mut names = HashSet::new();
    match files.iter().find(|file| options.output.is_some() && !names.insert(&file.relative)) {
        Some(file) => Err(Error::new(format!(
            "two inputs would both be written to `{}`",
            file.relative.display()
        ))
        .help("name the folder that holds them both")),
        None => Ok(()),
    }
}

fn destination(options: &Options, file: &File, files: usize) -> Result<Option<Output>> {
    let is_several = files > 1 || options.inputs.paths[0].is_dir();
    match &options.output {
        None if options.diff => Ok(None),
        None if is_several => Err(Error::new("several dumps cannot share standard output")
            .help("name a folder with `-o`, or use `--diff`")),
        Some(folder) if is_several || folder.is_dir() => {
            let path = folder.join(&file.relative);
            let parent = path.parent().unwrap_or(folder);
            std::fs::create_dir_all(parent)
                .map_err(|cause| Error::io(format!("cannot make `{}`", parent.display()), cause))?;
            Ok(Some(Output::File(AtomicFile::create(&path)?)))
        }
        path => Output::create(path.as_deref()).map(Some),
    }
}

fn list() -> Result<u8> {
    let mut out = Output::create(None)?;
    for pass in BUILTINS {
        writeln!(out, "{}\n    {}", pass.name, pass.summary)?;
        pass.options
            .iter()
            .try_for_each(|(option, effect)| writeln!(out, "    <{option}>  {effect}"))?;
    }
    out.commit().map(|()| 0)
}
