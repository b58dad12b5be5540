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
use xshell::Shell;

use crate::corpus::programs::{LUA, Program};
use crate::workspace;
use inputs::Input;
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
            Subject::Pair(inputs) => inputs.iter().try_for_each(|input| input.make(sh, &folder))?,
            Subject::Tenfold(inputs) => {
                inputs.iter().try_for_each(|input| input.make(sh, &folder))?
            }
            Subject::Compilation => LUA.lay_out(sh)?,
            Subject::Sources(programs) => programs.iter().try_for_each(|it| it.lay_out(sh))?,
        }
    }
    if options.inputs_only {
        return Ok(());
    }
    let regraft = workspace::build_regraft(sh)?;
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
        let path = |input: Input| self.folder.join(input.file);
        let subject = match row.subject {
            Subject::Dump(input) => vec![path(input)],
            Subject::Pair(inputs) => inputs.map(path).into(),
            Subject::Tenfold(_) => Vec::new(),
            Subject::Compilation => vec![LUA.folder().join("lvm.c")],
            Subject::Sources(programs) => return self.measure_build(row, programs),
        };
        let sizes = files(&subject)?.into_iter().map(|file| Ok(file.metadata()?.len()));
        let input_bytes = match row.subject {
            Subject::Compilation => {
                for arguments in rows::PREPARATIONS {
                    measure::once(&mut self.command(&self.regraft, arguments, &subject)?, false)?;
                }
                None
            }
            Subject::Tenfold(_) => None,
            _ => Some(sizes.sum::<Result<_>>()?),
        };
        let (peer, peer_arguments) = row.peer.split_once(' ').unwrap_or((row.peer, ""));
        let example =
            |name: &str| name.starts_with("examples/").then(|| self.regraft.with_file_name(name));
        let own = row.ours.split_once(' ').and_then(|(name, rest)| Some((example(name)?, rest)));
        let (program, arguments) = own.unwrap_or((self.regraft.clone(), row.ours));
        let peer = if peer == "regraft" {
            self.regraft.clone()
        } else {
            example(peer).unwrap_or(peer.into())
        };
        let mut ours = self.command(&program, arguments, &subject)?;
        let mut peer = self.command(&peer, peer_arguments, &subject)?;
        let is_pair = matches!(row.subject, Subject::Pair(_));
        let lines = match is_pair && program == self.regraft {
            true => Some([measure::lines(&mut ours)?, measure::lines(&mut peer)?]),
            false => None,
        };
        let (ours, peer) = measure::compare(&mut ours, &mut peer, is_pair)?;
        Ok(Outcome { ours, peer, input_bytes, lines })
    }

    /// The sum over all sources, each compiled once by each command in turn.
    fn measure_build(&self, row: &Row, programs: &[Program]) -> Result<Outcome> {
        let (peer, peer_arguments) = row.peer.split_once(' ').unwrap_or((row.peer, ""));
        let mut pairs = Vec::new();
        for program in programs {
            for source in program.sources(&Shell::new()?)? {
                let subject = [program.folder().join(source)];
                let mut pair = [
                    self.command(&self.regraft, row.ours, &subject)?,
                    self.command(peer.as_ref(), peer_arguments, &subject)?,
                ];
                for command in &mut pair {
                    command.args(program.compile_flags).arg("-I").arg(program.folder());
                }
                pairs.push(pair);
            }
        }
        let [ours, peer] = measure::add_up(&mut pairs)?;
        Ok(Outcome { ours, peer, input_bytes: None, lines: None })
    }

    fn command(&self, program: &Path, arguments: &str, subject: &[PathBuf]) -> Result<Command> {
        let mut command = Command::new(program);
        command.current_dir(&self.folder);
        for word in arguments.split_whitespace() {
            match word {
                "{}" => command.args(subject),
                "{*}" => command.args(files(subject)?),
                _ => command.arg(word),
            };
        }
        Ok(command)
    }
}

/// The paths, with each folder's files in its place.
fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        match path.is_dir() {
            true => files.extend(
                path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?,
            ),
            false => files.push(path.clone()),
        }
    }
    Ok(files)
}
