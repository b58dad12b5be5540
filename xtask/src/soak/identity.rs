//! Reinjects unedited GCC dumps, which must change no byte of any object.

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use super::{Subject, command, quietly};

const POINTS: [&str; 5] = ["expand", "combine", "asmcons", "reload", "sched2"];

pub(super) fn run(sh: &Shell, subject: &Subject<'_>) -> Result<String> {
    let sources = subject.each_source(sh, |sh, source, stem| {
        let (regraft, compile) = (subject.regraft, &subject.compile(&subject.gcc(), source));
        let [plain, dump, injected] =
            ["plain.o", "rtl", "injected.o"].map(|kind| stem.with_extension(kind));
        quietly(command(sh, compile).arg("-o").arg(&plain))?;
        for point in POINTS {
            quietly(cmd!(sh, "{regraft} dump --after {point} -o {dump} -- {compile...}"))?;
            quietly(cmd!(sh, "{regraft} inject {dump} -- {compile...} -o {injected}"))?;
            ensure!(
                sh.read_binary_file(&plain)? == sh.read_binary_file(&injected)?,
                "the object differs after {point}"
            );
        }
        Ok(())
    })?;
    Ok(format!("{} objects are identical at {} points", sources.len(), POINTS.len()))
}
