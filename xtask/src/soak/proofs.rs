//! Has the checker prove LLVM's own register allocation, and each function against itself.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use super::{Subject, command, quietly};

/// The least share of allocations that must be proven.
const LEAST_PROVEN: f64 = 0.9;

const GCC_PASSES: [&str; 3] = ["expand", "asmcons", "final"];

pub(super) fn run(sh: &Shell, subject: &Subject<'_>) -> Result<String> {
    let verdicts = subject.each_source(sh, |sh, source, stem| {
        let path = |name: &str| stem.with_extension(name);
        let (regraft, module) = (subject.regraft, path("bc"));
        let compile = command(sh, &subject.compile(&subject.clang(), source));
        quietly(compile.args(["-emit-llvm", "-o"]).arg(&module))?;
        // Any earlier run of the allocator is for tiles or vectors.
        let run =
            if matches!(subject.target.name, "x86_64" | "i686" | "riscv64") { ",1" } else { "" };
        let [before, after] = ["before", "after"].map(path);
        for (point, dump) in
            [(format!("--before=greedy{run}"), &before), ("--after=virtregrewriter".into(), &after)]
        {
            quietly(cmd!(
                sh,
                "{regraft} dump {point} -o {dump} -- llc-22 -relocation-model=pic {module}"
            ))?;
        }
        let dumps = GCC_PASSES.map(|pass| format!("-fdump-rtl-{pass}={}", path(pass).display()));
        let compile = command(sh, &subject.compile(&subject.gcc(), source));
        quietly(compile.args(["-o", "/dev/null"]).args(dumps))?;

        let mut own = Vec::new();
        // GCC dumps nothing of a source that has no functions.
        let has_text = |dump: &&PathBuf| dump.metadata().is_ok_and(|file| file.len() > 0);
        for dump in GCC_PASSES.map(path).iter().chain([&before, &after]).filter(has_text) {
            // Equal texts would not be examined.
            let text = sh
                .read_file(dump)?
                .replace("_BASIC_BLOCK)", "_BASIC_BLOCK )")
                .replace("\nbody:", "\nbody: ");
            sh.write_file(path("twin"), &text)?;
            own.extend(judge(sh, subject, dump, &path("twin"))?);
        }
        Ok([judge(sh, subject, &before, &after)?, own])
    })?;
    let [allocated, own] =
        [0, 1].map(|kind| Vec::from_iter(verdicts.iter().flat_map(|it| &it[kind])));
    let is_proven = |line: &&&serde_json::Value| line["verdict"] == "equivalent";
    let wrong = allocated.iter().filter(|line| line["verdict"] == "differs");
    if let Some(line) = wrong.chain(own.iter().filter(|line| !is_proven(line))).next() {
        anyhow::bail!("{line}");
    }
    let proven = allocated.iter().filter(is_proven).count();
    let summary = format!(
        "{proven} of {} allocations are proven, and all {} listings against themselves",
        allocated.len(),
        own.len()
    );
    ensure!(proven as f64 >= LEAST_PROVEN * allocated.len() as f64, summary);
    Ok(summary)
}

fn judge(
    sh: &Shell,
    subject: &Subject<'_>,
    before: &Path,
    after: &Path,
) -> Result<Vec<serde_json::Value>> {
    let (regraft, target) = (subject.regraft, subject.target.name);
    let check =
        cmd!(sh, "{regraft} check --format json --target {target} --against {before} {after}");
    let output = check.quiet().ignore_status().output()?;
    ensure!(
        matches!(output.status.code(), Some(0 | 1)),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter()
        .collect::<Result<_, _>>()?)
}
