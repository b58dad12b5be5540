//! Measures regraft against its peers.
//!
//! Times differ between machines and between minutes, so every figure is a ratio to a peer that
//! was measured in the same run.

mod inputs;
mod measure;
mod report;
mod rows;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::corpus::programs::LUA;
use crate::workspace;
use report::Outcome;
use rows::{ROWS, Row, Subject};

#[derive(clap::Args)]
pub struct Options {
    /// Take only the rows whose names contain one of these
    filters: Vec<String>,
    /// Make the inputs, and measure nothing
    #[arg(long)]
    inputs_only: bool,
}

pub fn run(sh: &Shell, options: &Options) -> Result<()> {
    let rows = select(&options.filters)?;
    let folder = sh.create_dir(workspace::scratch("bench"))?;
    for row in &rows {
        match row.subject {
            Subject::Dump(input) => input.make(sh, &folder)?,
            Subject::Compilation => LUA.lay_out(sh)?,
        }
    }
    if options.inputs_only {
        return Ok(());
    }
    let regraft = workspace::build_regraft(sh)?;
    let target = regraft.ancestors().nth(2);
    cmd!(sh, "cargo build --release --examples --target-dir {target...}").run()?;
    Bench { regraft, folder }.print_table(&rows)
}

fn select(filters: &[String]) -> Result<Vec<&'static Row>> {
    let is_chosen =
        |row: &&Row| filters.is_empty() || filters.iter().any(|it| row.name.contains(it));
    let rows: Vec<_> = ROWS.iter().filter(is_chosen).collect();
    let names: Vec<_> = ROWS.iter().map(|row| row.name).collect();
    ensure!(!rows.is_empty(), "no such row; there are {}", names.join(", "));
    Ok(rows)
}

struct Bench {
    regraft: PathBuf,
    folder: PathBuf,
}

impl Bench {
    /// A row that fails does not cost the others their figures.
    fn print_table(&self, rows: &[&Row]) -> Result<()> {
        println!("{}", report::HEADER);
        let mut failures = Vec::new();
        for row in rows {
            match self.measure(row) {
                Ok(outcome) => println!("{}", report::line(row, &outcome)),
                Err(error) => failures.push(format!("{}: {error:#}", row.name)),
            }
        }
        ensure!(failures.is_empty(), "rows failed:\n{}", failures.join("\n"));
        Ok(())
    }

    fn measure(&self, row: &Row) -> Result<Outcome> {
        let (subject, input_bytes) = match row.subject {
            Subject::Dump(input) => {
                let dump = self.folder.join(input.file);
                let bytes = dump.metadata()?.len();
                (dump, Some(bytes))
            }
            Subject::Compilation => {
                let source = LUA.folder().join("lvm.c");
                measure::once(&mut self.command(&self.regraft, rows::CAPTURE, &source))?;
                (source, None)
            }
        };
        let (peer, peer_arguments) = row.peer.split_once(' ').unwrap_or((row.peer, ""));
        let (program, arguments) = match row.ours.split_once(' ') {
            Some((example, rest)) if example.starts_with("examples/") => {
                (self.regraft.with_file_name(example), rest)
            }
            _ => (self.regraft.clone(), row.ours),
        };
        let (ours, peer) = measure::compare(
            &mut self.command(&program, arguments, &subject),
            &mut self.command(peer.as_ref(), peer_arguments, &subject),
        )?;
        Ok(Outcome { ours, peer, input_bytes })
    }

    fn command(&self, program: &Path, arguments: &str, subject: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder);
        for word in arguments.split_whitespace() {
            command.arg(if word == "{}" { subject } else { word.as_ref() });
        }
        command
    }
}
