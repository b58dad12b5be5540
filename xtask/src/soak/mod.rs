//! Long runs of regraft on the real programs, with real compilers as the judge.

mod behaviour;
mod dumps;
mod identity;
mod launcher;
mod proofs;
mod rewrite;
mod suites;
mod tally;
mod toolchain;
mod untouched;

use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use rayon::prelude::*;
use xshell::{Cmd, Shell};

use crate::corpus::{Program, programs};
use crate::targets::{self, Target};
use crate::workspace;
use launcher::Launcher;

#[derive(clap::Args)]
pub struct Options {
    /// The runs to make [default: all]
    runs: Vec<Run>,
    /// The programs to take [default: all]
    #[arg(long, value_delimiter = ',')]
    program: Vec<Program>,
    /// The targets to compile for [default: all, but x86_64 for torture and csmith]
    #[arg(long, value_delimiter = ',')]
    target: Vec<Target>,
    #[command(flatten, next_help_heading = "For the runs through `regraft cc`")]
    launcher: launcher::Options,
}

#[derive(Clone, Copy, ValueEnum)]
enum Run {
    /// Compile through `regraft cc` with no pass and with `--filter cat`, and compare the objects
    Untouched,
    /// Build each program through `regraft cc`, and compare its output, size and executed instructions
    Corpus,
    /// The same for GCC's `gcc.c-torture/execute`, without the count
    Torture,
    /// The same for csmith's programs
    Csmith,
    /// Rewrite each program with `dump`, `opt` and `inject`, and compare its workload's output
    Rewrite,
    /// Reinject unedited GCC dumps, and compare the objects
    Identity,
    /// Read every dump, and compare edges and live sets with GCC's
    Dumps,
    /// Prove LLVM's register allocation, and each function against itself
    Proofs,
}

/// One program on one target.
struct Subject<'a> {
    program: &'a Program,
    target: Target,
    regraft: &'a Path,
    /// An empty folder to work in.
    folder: PathBuf,
}

pub fn run(sh: &Shell, options: &Options) -> Result<()> {
    fn or_all<'a, T>(chosen: &'a [T], all: &'a [T]) -> &'a [T] {
        if chosen.is_empty() { all } else { chosen }
    }
    let regraft = workspace::build_regraft(sh)?;
    let (programs, mut verdicts) = (or_all(&options.program, &programs::ALL), Verdicts::default());
    for &run in or_all(&options.runs, Run::value_variants()) {
        let on_dumps = match run {
            Run::Rewrite => rewrite::run,
            Run::Identity => identity::run,
            Run::Dumps => dumps::run,
            Run::Proofs => proofs::run,
            _ => {
                let (targets, options) = (&options.target, &options.launcher);
                Launcher { options, regraft: &regraft, programs, targets }.run(
                    sh,
                    run,
                    &mut verdicts,
                )?;
                continue;
            }
        };
        for program in programs {
            program.lay_out(sh)?;
            for &target in or_all(&options.target, &targets::ALL) {
                let folder =
                    workspace::scratch("soak").join(format!("{}-{}", program.name, target.name));
                sh.remove_path(&folder)?;
                let subject =
                    Subject { program, target, regraft: &regraft, folder: sh.create_dir(folder)? };
                let result = on_dumps(sh, &subject);
                if result.is_ok() {
                    sh.remove_path(&subject.folder)?;
                }
                verdicts.add(format_args!("{} on {}", program.name, target.name), result);
            }
        }
    }
    ensure!(verdicts.failures == 0, "{} failed; their files are in target/soak", verdicts.failures);
    Ok(())
}

/// Prints each result as it comes.
#[derive(Default)]
struct Verdicts {
    failures: usize,
}

impl Verdicts {
    fn add(&mut self, subject: impl Display, result: Result<String>) {
        self.failures += usize::from(result.is_err());
        match result {
            Ok(summary) => println!("ok    {subject}: {summary}"),
            Err(error) => println!("FAIL  {subject}: {error:#}"),
        }
    }
}

impl Subject<'_> {
    /// Runs `work` on each source in parallel, in the program's folder. It gets a path in the
    /// subject's folder to make its own paths from.
    fn each_source<T: Send>(
        &self,
        sh: &Shell,
        work: impl Fn(&Shell, &Path, &Path) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let one = |source: &PathBuf| {
            let sh = Shell::new()?;
            sh.change_dir(self.program.folder());
            work(&sh, source, &self.folder.join(source))
                .with_context(|| format!("in {}", source.display()))
        };
        self.program.sources(sh)?.par_iter().map(one).collect()
    }

    /// The words of a command that compiles a source with optimisation.
    fn compile(&self, compiler: &[String], source: &Path) -> Vec<String> {
        let flags =
            ["-O2", "-w", "-c"].iter().chain(self.program.compile_flags).map(ToString::to_string);
        compiler.iter().cloned().chain(flags).chain([source.display().to_string()]).collect()
    }

    fn gcc(&self) -> Vec<String> {
        vec![self.target.gcc(), "-fchecking".to_owned()]
    }

    fn clang(&self) -> Vec<String> {
        vec!["clang-22".to_owned(), self.target.clang_flag()]
    }
}

fn command<'sh>(sh: &'sh Shell, words: &[String]) -> Cmd<'sh> {
    sh.cmd(&words[0]).args(&words[1..])
}

/// Runs a command, whose messages are shown only if it fails.
fn quietly(command: Cmd<'_>) -> Result<String> {
    let line = command.to_string();
    let output = command.quiet().ignore_status().output()?;
    let said = [output.stdout, output.stderr]
        .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        .concat();
    ensure!(
        output.status.success(),
        "`{line}` failed:\n{}",
        said.lines().take(30).collect::<Vec<_>>().join("\n")
    );
    Ok(said)
}
