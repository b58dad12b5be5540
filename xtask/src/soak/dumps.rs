//! Runs the checks of `tests/dumps.rs` on the dumps of real programs, one source at a time.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use super::{Subject, command, quietly};

/// Every GCC dump is read. These also get the slower checks, and a `-blocks-details` twin.
const GCC_PASSES: [&str; 7] =
    ["expand", "cse1", "init-regs", "asmcons", "reload", "dse2", "sched2"];
const LLVM_PASSES: [&str; 5] = [
    "finalize-isel",
    "phi-node-elimination",
    "machine-scheduler",
    "prologepilog",
    "livedebugvalues",
];

pub(super) fn run(sh: &Shell, subject: &Subject<'_>) -> Result<String> {
    static RUNNER: OnceLock<PathBuf> = OnceLock::new();
    let runner = match RUNNER.get() {
        Some(runner) => runner,
        None => build_runner(sh).map(|runner| RUNNER.get_or_init(|| runner))?,
    };
    let sizes = subject.each_source(sh, |sh, source, folder| {
        let [all, chosen] = ["all", "chosen"].map(|name| folder.join(name));
        dump_rtl(sh, subject, source, &sh.create_dir(&all)?, &sh.create_dir(&chosen)?)?;
        dump_mir(sh, subject, source, &chosen)?;
        quietly(cmd!(sh, "{runner} --quiet reads::").env("REGRAFT_DUMPS", &all))?;
        quietly(cmd!(sh, "{runner} --quiet").env("REGRAFT_DUMPS", &chosen))?;
        let files = [sh.read_dir(all)?, sh.read_dir(chosen)?].concat();
        let sizes: Result<Vec<_>> = files.iter().map(|file| Ok(file.metadata()?.len())).collect();
        sh.remove_path(folder)?;
        sizes
    })?;
    let sizes = sizes.concat();
    Ok(format!("{} dumps, {} MB", sizes.len(), sizes.iter().sum::<u64>() / 1_000_000))
}

fn build_runner(sh: &Shell) -> Result<PathBuf> {
    let messages =
        cmd!(sh, "cargo test --release --test dumps --no-run --message-format json").read()?;
    let artifacts =
        messages.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
    let mut runners = artifacts.filter(|artifact| artifact["target"]["name"] == "dumps");
    runners
        .find_map(|artifact| artifact["executable"].as_str().map(PathBuf::from))
        .context("cargo built no test runner")
}

fn dump_rtl(
    sh: &Shell,
    subject: &Subject<'_>,
    source: &Path,
    all: &Path,
    chosen: &Path,
) -> Result<()> {
    let compile =
        || command(sh, &subject.compile(&[subject.target.gcc()], source)).args(["-o", "/dev/null"]);
    quietly(compile().args(["-fdump-rtl-all", "-dumpbase"]).arg(all.join("unit")))?;
    let mut details = Vec::new();
    for file in sh.read_dir(all)? {
        let pass = file.extension().unwrap_or_default().to_string_lossy();
        // A pass that ran on no function leaves an empty file.
        if file.metadata()?.len() == 0 {
            sh.remove_path(&file)?;
        } else if GCC_PASSES.contains(&&*pass) {
            sh.hard_link(&file, chosen.join(format!("unit.{pass}")))?;
            details.push(format!(
                "-fdump-rtl-{pass}-blocks-details={}",
                chosen.join(format!("unit-details.{pass}")).display()
            ));
        }
    }
    quietly(compile().args(details)).map(drop)
}

fn dump_mir(sh: &Shell, subject: &Subject<'_>, source: &Path, folder: &Path) -> Result<()> {
    // Optimising takes most of Clang's time, so it is done once.
    let (regraft, module) = (subject.regraft, folder.with_extension("bc"));
    let compile = command(sh, &subject.compile(&subject.clang(), source));
    quietly(compile.args(["-g", "-emit-llvm", "-o"]).arg(&module))?;
    for pass in LLVM_PASSES {
        let dump = folder.join(format!("{pass}.mir"));
        quietly(cmd!(
            sh,
            "{regraft} dump --after {pass} -o {dump} -- llc-22 -relocation-model=pic {module}"
        ))?;
    }
    Ok(())
}
