//! The runs that go through `regraft cc`.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use rayon::prelude::*;
use xshell::{Shell, cmd};

use super::behaviour::Judge;
use super::suites::{self, Trial};
use super::tally::Tally;
use super::toolchain::{Compiler, Toolchain};
use super::{Run, Verdicts, untouched};
use crate::corpus::Program;
use crate::targets::{Target, X86_64};
use crate::workspace;

/// Unless the user names others, programs take these by turns.
const LEVELS: [&str; 6] = ["-O2", "-Os -g", "-O1", "-O2 -g", "-Os", "-O1 -g"];

const CSMITH_PROGRAMS: usize = 350;

#[derive(clap::Args)]
#[group(id = "launcher")]
pub struct Options {
    /// The compilers to take. Only these two are there for every target
    #[arg(long, value_delimiter = ',', default_value = "gcc-12,clang-22")]
    compiler: Vec<Compiler>,
    /// Passes to judge, as `regraft cc` takes them [default: split-critical-edges, and a filter that inserts copies]
    #[arg(short, long)]
    passes: Vec<String>,
    /// A filter to judge
    #[arg(long)]
    filter: Vec<String>,
    /// Build every program with these, as in `--flags='-O2 -g'` [default: six sets by turns]
    #[arg(long)]
    flags: Vec<String>,
    /// How many torture and csmith programs to take [default: all, and 350]
    #[arg(long)]
    count: Option<usize>,
    /// csmith's first seed
    #[arg(long, default_value = "1")]
    seed: usize,
}

pub struct Launcher<'a> {
    pub options: &'a Options,
    pub regraft: &'a Path,
    pub programs: &'a [Program],
    /// Those that the user named.
    pub targets: &'a [Target],
}

impl Launcher<'_> {
    pub(super) fn run(&self, sh: &Shell, run: Run, verdicts: &mut Verdicts) -> Result<()> {
        let Options { count, seed, .. } = *self.options;
        let corpus =
            || self.programs.iter().map(|it| suites::corpus(sh, it)).collect::<Result<Vec<_>>>();
        match run {
            Run::Untouched => {
                let trials = corpus()?.into_iter().chain([untouched::exceptions()]);
                for trial in trials {
                    for (turn, toolchain) in self.toolchains(&crate::targets::ALL).enumerate() {
                        for flags in self.levels(3 * turn) {
                            let result = untouched::run(self.regraft, toolchain, &trial, flags);
                            verdicts.add(format_args!("{}, {toolchain}", trial.name), result);
                        }
                    }
                }
            }
            Run::Corpus => {
                let (trials, counter) = (corpus()?, build_counter(sh)?);
                for (turn, toolchain) in self.toolchains(&crate::targets::ALL).enumerate() {
                    let result = self.judge(&trials, toolchain, turn, Some(&counter));
                    verdicts.add(format_args!("the corpus, {toolchain}"), result);
                }
            }
            _ => {
                let (name, trials) = match run {
                    Run::Torture => ("torture", suites::torture(sh, count)?),
                    _ => (
                        "csmith",
                        suites::csmith(sh, seed..seed + count.unwrap_or(CSMITH_PROGRAMS))?,
                    ),
                };
                for toolchain in self.toolchains(&[X86_64]) {
                    verdicts.add(
                        format_args!("{name}, {toolchain}"),
                        self.judge(&trials, toolchain, 0, None),
                    );
                }
            }
        }
        Ok(())
    }

    fn toolchains<'s>(&'s self, default: &'s [Target]) -> impl Iterator<Item = Toolchain> {
        let targets = if self.targets.is_empty() { default } else { self.targets };
        let of = |&compiler: &Compiler| {
            targets.iter().map(move |&target| Toolchain { compiler, target })
        };
        self.options.compiler.iter().flat_map(of).filter(Toolchain::exists)
    }

    fn levels(&self, turn: usize) -> Vec<&str> {
        match self.options.flags.as_slice() {
            [] => vec![LEVELS[turn % LEVELS.len()]],
            named => named.iter().map(String::as_str).collect(),
        }
    }

    fn treatments(&self) -> Vec<[String; 2]> {
        let (mut passes, mut filters) = (self.options.passes.clone(), self.options.filter.clone());
        if passes.is_empty() && filters.is_empty() {
            passes.push("split-critical-edges".to_owned());
            let example = self.regraft.with_file_name("examples/insert_copies");
            filters.push(format!("'{}'", example.display()));
        }
        let passes = passes.into_iter().map(|passes| ["-p".to_owned(), passes]);
        passes.chain(filters.into_iter().map(|filter| ["--filter".to_owned(), filter])).collect()
    }

    fn judge(
        &self,
        trials: &[Trial],
        toolchain: Toolchain,
        turn: usize,
        counter: Option<&Path>,
    ) -> Result<String> {
        let folder = workspace::scratch("soak").join(toolchain.to_string().replace(' ', "-"));
        let treatments = &self.treatments();
        let judge =
            Judge { regraft: self.regraft, toolchain, treatments, counter, folder: &folder };
        let cases = trials.iter().zip(turn..).flat_map(|(trial, turn)| {
            self.levels(turn).into_iter().map(move |flags| (trial, flags))
        });
        let cases: Vec<_> = cases.collect();
        let results: Vec<_> = cases
            .par_iter()
            .with_max_len(1)
            .map(|(trial, flags)| judge.judge(trial, flags))
            .collect();

        let (mut totals, mut left_out, mut failures) =
            (vec![Tally::default(); treatments.len()], 0, Vec::new());
        for result in results {
            match result {
                Ok(Some(tallies)) => {
                    totals.iter_mut().zip(tallies).for_each(|(all, own)| *all += own)
                }
                Ok(None) => left_out += 1,
                Err(error) => failures.push(format!("{error:#}")),
            }
        }
        let same = cases.len() - left_out - failures.len();
        let mut summary = format!(
            "{same} programs behave the same, {} do not, and the plain build fails on {left_out}",
            failures.len()
        );
        for ([_, name], total) in treatments.iter().zip(&totals) {
            summary += &format!(
                "\n      {}: {total}",
                name.trim_matches('\'').rsplit('/').next().unwrap_or(name)
            );
        }
        ensure!(failures.is_empty(), "{summary}\n{}", failures.join("\n"));
        // Every program of the corpus works on every target.
        ensure!(counter.is_none() || left_out == 0, summary);
        totals.iter().try_for_each(Tally::check).map_err(|error| anyhow!("{error}: {summary}"))?;
        Ok(summary)
    }
}

fn build_counter(sh: &Shell) -> Result<PathBuf> {
    let plugin = sh.create_dir(workspace::scratch("soak"))?.join("count.so");
    cmd!(sh, "rustc --edition 2024 -O --crate-type cdylib xtask/qemu/count.rs -o {plugin}")
        .quiet()
        .run()?;
    Ok(plugin)
}
