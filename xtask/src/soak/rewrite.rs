//! Splits a program's critical edges by each route, and runs its workload.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use super::tally::{Cost, Tally};
use super::{Subject, command, quietly};
use crate::targets::POWERPC64LE;

struct Route {
    name: &'static str,
    compiler: Vec<String>,
    point: [&'static str; 2],
    /// The command that finishes the compilation, if it is not the compiler's own.
    back_end: Option<&'static [&'static str]>,
}

pub(super) fn run(sh: &Shell, subject: &Subject<'_>) -> Result<String> {
    let routes = [
        Route {
            name: "GCC",
            compiler: subject.gcc(),
            point: ["--after", "asmcons"],
            back_end: None,
        },
        Route {
            name: "LLVM",
            // llc cannot go on with a call that pushes its arguments.
            compiler: [
                subject.clang(),
                ["-mllvm", "-no-x86-call-frame-opt"].map(String::from).into(),
            ]
            .concat(),
            point: ["--before", "greedy"],
            back_end: Some(&["llc-22", "-filetype=obj"]),
        },
    ];
    // llc cannot go on with a function that uses PowerPC's TOC.
    let routes = if subject.target.name == POWERPC64LE.name { &routes[..1] } else { &routes };
    let summaries: Result<Vec<_>> =
        routes.iter().map(|route| through(sh, subject, route)).collect();
    Ok(summaries?.join("; "))
}

fn through(sh: &Shell, subject: &Subject<'_>, route: &Route) -> Result<String> {
    let reports = subject
        .each_source(sh, |sh, source, stem| compile_twice(sh, subject, route, source, stem))?
        .concat();
    let [plain, rewritten] = ["plain.o", "rewritten.o"].map(|kind| link_and_run(sh, subject, kind));
    ensure!(plain? == rewritten?, "through {}, the workload prints something else", route.name);

    let tally = Tally::of(&reports, Cost::default(), Cost::default())?;
    tally.check().with_context(|| format!("through {}, {tally}", route.name))?;
    Ok(format!("through {}, {tally}", route.name))
}

/// Makes a source's plain and rewritten objects, and returns the pass's report.
fn compile_twice(
    sh: &Shell,
    subject: &Subject<'_>,
    route: &Route,
    source: &Path,
    stem: &Path,
) -> Result<String> {
    let (regraft, point, compile) =
        (subject.regraft, route.point, &subject.compile(&route.compiler, source));
    let [plain, dump, edited, report, object] =
        ["plain.o", "dump", "edited", "json", "rewritten.o"].map(|kind| stem.with_extension(kind));
    quietly(command(sh, compile).arg("-o").arg(plain))?;
    quietly(cmd!(sh, "{regraft} dump {point...} -o {dump} -- {compile...}"))?;
    quietly(cmd!(
        sh,
        "{regraft} opt -p split-critical-edges {dump} -o {edited} --report {report}"
    ))?;
    match route.back_end {
        None => quietly(cmd!(sh, "{regraft} inject {edited} -- {compile...} -o {object}"))?,
        Some(llc) => {
            let verified = |dump: &Path| {
                quietly(cmd!(
                    sh,
                    "{regraft} inject {dump} -- {llc...} -verify-machineinstrs -o {object}"
                ))
            };
            // LLVM's verifier may have its own quarrel with LLVM's own output.
            verified(&edited).or_else(|error| match verified(&dump) {
                Ok(_) => Err(error),
                Err(_) => quietly(cmd!(sh, "{regraft} inject {edited} -- {llc...} -o {object}")),
            })?
        }
    };
    Ok(sh.read_file(report)?)
}

fn link_and_run(sh: &Shell, subject: &Subject<'_>, kind: &str) -> Result<String> {
    let objects: Vec<PathBuf> = subject
        .program
        .sources(sh)?
        .iter()
        .map(|source| subject.folder.join(source).with_extension(kind))
        .collect();
    let (gcc, libraries, binary) =
        (subject.target.gcc(), subject.program.link_flags, subject.folder.join("program"));
    quietly(cmd!(sh, "{gcc} -static {objects...} {libraries...} -o {binary}"))?;
    subject.program.run_workload(sh, subject.target, &binary)
}
