//! `regraft opt`.

use std::collections::HashSet;
use std::io::Write;
use std::path::PathBuf;

use regraft::diff::{self, Detail, Differ};
use regraft::passes::{BUILTINS, Proving};
use regraft::report::{DiffText, Layout, PassSummary, json_line};
use regraft::source::{AtomicFile, Source};
use regraft::{Dump, Error, Pipeline, Result};

use crate::compare::CONTEXT;
use crate::inputs::{File, Inputs};
use crate::output::{self, Colour, Output};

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

    #[command(flatten)]
    colour: Colour,

    /// Write a line of JSON for each function and pass
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,

    /// Keep the passes' results without proving that they do what the input does
    #[arg(long)]
    no_prove: bool,

    /// Name the passes and their options
    #[arg(long, exclusive = true)]
    list: bool,
}

pub fn run(options: &Options) -> Result<u8> {
    if options.list {
        return list();
    }
    let proving = if options.no_prove { Proving::Nothing } else { Proving::Exact };
    let pipeline = options.passes.join(",").parse::<Pipeline>()?.proving(proving);
    let files = options.inputs.files()?;
    check_names_differ(options, &files)?;
    let dumps = files.iter().map(|file| &file.path).chain(&options.output);
    output::check_spares(options.report.as_deref(), dumps, "a dump")?;
    let mut report =
        options.report.as_deref().map(|path| Output::create(Some(path))).transpose()?;
    let mut summary = PassSummary::default();
    let mut results = Vec::new();
    for file in &files {
        let dump = options.inputs.selection.open(&file.path)?;
        let mut out = destination(options, file, files.len())?;
        let mut rewritten = Vec::new();
        let writer: &mut dyn Write = match &mut out {
            Some(out) if !options.diff => out,
            _ => &mut rewritten,
        };
        pipeline.rewrite(&dump, writer, |_, _, reports| {
            summary.add(&reports);
            if let Some(report) = &mut report {
                reports.iter().try_for_each(|each| {
                    report.write_all(json_line(dump.source().name(), each).as_bytes())
                })?;
            }
            Ok(())
        })?;
        if options.diff {
            out.iter_mut().try_for_each(|out| out.write_all(&rewritten))?;
            print_diff(options, &dump, rewritten)?;
        }
        results.extend(out.map(Output::close).transpose()?);
    }
    if let Some(status) = options.inputs.selection.filter.nothing_found() {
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

fn print_diff(options: &Options, old: &Dump, rewritten: Vec<u8>) -> Result<()> {
    let new = Dump::new(Source::new(old.source().name(), rewritten))?;
    let differ =
        Differ::new(diff::Options { detail: Detail::Context(CONTEXT), ..Default::default() });
    let mut out = Output::create(None)?;
    let mut text = DiffText::new(Layout::Unified, options.colour.suits(&out));
    for function in differ.dumps(old, &options.inputs.selection.narrow(new))? {
        out.write_all(text.function(&function, false).as_bytes())?;
    }
    out.commit()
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
