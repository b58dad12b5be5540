//! The programs that a soak builds and runs.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;
use xshell::{Shell, cmd};

use crate::corpus::Program;
use crate::workspace;

const GCC_SOURCE: &str = "/usr/src/gcc-12/gcc-12.2.0-dfsg.tar.xz";
const TORTURE: &str = "gcc-12.2.0/gcc/testsuite/gcc.c-torture/execute";

/// A program that prints the same on every run, and exits with 0.
#[derive(Default)]
pub struct Trial {
    pub name: String,
    /// Where it is compiled and run.
    pub folder: PathBuf,
    pub sources: Vec<PathBuf>,
    pub compile_flags: Vec<String>,
    pub link_flags: &'static [&'static str],
    pub arguments: &'static [&'static str],
    /// Whether it is in C that today's compilers refuse by default.
    pub is_old: bool,
    /// How long its plain build may run before it is left out.
    pub seconds: u32,
}

pub fn corpus(sh: &Shell, program: &Program) -> Result<Trial> {
    program.lay_out(sh)?;
    Ok(Trial {
        name: program.name.to_owned(),
        folder: program.folder(),
        sources: program.sources(sh)?,
        compile_flags: program.compile_flags.iter().map(ToString::to_string).collect(),
        link_flags: program.link_flags,
        arguments: program.arguments,
        is_old: false,
        seconds: 300,
    })
}

fn of_one_file(path: &Path, compile_flags: Vec<String>, seconds: u32) -> Trial {
    Trial {
        name: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        folder: path.parent().unwrap_or(path).to_owned(),
        sources: path.file_name().map(PathBuf::from).into_iter().collect(),
        compile_flags,
        link_flags: &["-lm"],
        seconds,
        ..Trial::default()
    }
}

/// GCC's self-checking programs, or `count` of them from all over the list.
pub fn torture(sh: &Shell, count: Option<usize>) -> Result<Vec<Trial>> {
    let (root, folder) =
        (workspace::scratch("torture"), workspace::scratch("torture").join(TORTURE));
    if !folder.exists() {
        let partial = sh.create_dir(root.with_extension("partial"))?;
        cmd!(sh, "tar -xf {GCC_SOURCE} -C {partial} {TORTURE}")
            .run()
            .context("GCC's sources are missing; run `cargo xtask setup`")?;
        std::fs::rename(partial, root)?;
    }
    let mut files = sh.read_dir(folder)?;
    files.retain(|file| file.extension().is_some_and(|it| it == "c"));
    let step = count.map_or(1, |count| files.len().div_ceil(count.max(1)));
    let trial = |file: &PathBuf| {
        let flags = own_options(&String::from_utf8_lossy(&sh.read_binary_file(file)?));
        Ok(Trial { is_old: true, ..of_one_file(file, flags, 10) })
    };
    files.iter().step_by(step).map(trial).collect()
}

/// The options that a test asks for on every target, as in `{ dg-options "-fwrapv" }`.
fn own_options(text: &str) -> Vec<String> {
    let directives = text.split("-options \"").skip(1).filter_map(|rest| rest.split_once('"'));
    let unconditional = directives.filter(|(_, rest)| rest.trim_start().starts_with('}'));
    unconditional.flat_map(|(options, _)| options.split_whitespace()).map(String::from).collect()
}

/// The programs of these seeds. One in ten or so does not end, and is left out.
pub fn csmith(sh: &Shell, seeds: std::ops::Range<usize>) -> Result<Vec<Trial>> {
    let folder = sh.create_dir(workspace::scratch("csmith"))?;
    let trial = |seed: usize| {
        let (sh, file) = (Shell::new()?, folder.join(format!("seed-{seed}.c")));
        // It writes a file about the platform where it runs, and reads that of another run.
        let own = sh.create_temp_dir()?;
        sh.change_dir(own.path());
        if !file.exists() {
            let seed = seed.to_string();
            sh.write_file(&file, cmd!(sh, "csmith --seed {seed}").read()? + "\n")?;
        }
        Ok(of_one_file(&file, vec!["-I/usr/include/csmith".to_owned()], 1))
    };
    seeds.into_par_iter().map(trial).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn options_for_other_targets_are_left_out() {
        let text = r#"/* { dg-options "-fwrapv -O3" } */ /* { dg-additional-options "-mx" { target y } } */"#;
        assert_eq!(super::own_options(text), ["-fwrapv", "-O3"]);
    }
}
