//! `regraft doctor`.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::io::Write;

use rayon::prelude::*;
use regex::Regex;
use regraft::toolchain::Compiler;
use regraft::{Error, Result};

use crate::FAILED;
use crate::output::Output;

/// Say which compilers regraft can drive, and what to install for those that it cannot
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  regraft doctor gcc-14 clang-22\n\nReading dumps needs no compiler."
)]
pub struct Options {
    /// The compilers to look at, all of which must be usable [default: those on the PATH, of which one must be]
    compilers: Vec<OsString>,
}

pub fn run(options: &Options) -> Result<u8> {
    let are_named = !options.compilers.is_empty();
    let names = if are_named { options.compilers.clone() } else { on_path() };
    let examine = |name: &OsString| {
        let compiler = Compiler::new(&[name])?;
        Ok(format!("{}: {}", compiler.version(), compiler.uses()?))
    };
    let findings: Vec<Result<String>> = names.par_iter().map(examine).collect();
    let width = names.iter().map(|name| name.len()).max().unwrap_or(0);
    let mut out = Output::create(None)?;
    for (name, finding) in names.iter().zip(&findings) {
        let (verdict, text) = finding
            .as_ref()
            .map_or_else(|error: &Error| ("no", error.to_string()), |uses| ("ok", uses.clone()));
        writeln!(
            out,
            "{verdict}  {:width$}  {}",
            name.to_string_lossy(),
            text.replace('\n', "\n  ")
        )?;
    }
    if names.is_empty() {
        writeln!(
            out,
            "no gcc, clang or llc is on the PATH; on Debian and Ubuntu, install `g++` and `gcc-12-plugin-dev`"
        )?;
    }
    let is_well = if are_named {
        findings.iter().all(Result::is_ok)
    } else {
        findings.iter().any(Result::is_ok)
    };
    out.commit().map(|()| if is_well { 0 } else { FAILED })
}

/// Each compiler once, by the shortest of its names.
fn on_path() -> Vec<OsString> {
    let Ok(pattern) = Regex::new(r"^(?:(?:[\w.]+-){2,3}gcc|gcc|clang|llc)(?:-[\d.]+)?$") else {
        return Vec::new();
    };
    let folders =
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect::<Vec<_>>();
    let files = folders.iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
    let names = files
        .map(|file| file.file_name())
        .filter(|name| name.to_str().is_some_and(|name| pattern.is_match(name)));
    let mut seen = HashSet::new();
    let is_first = |(_, name): &(usize, OsString)| {
        which::which(name).is_ok_and(|path| seen.insert(path.canonicalize().unwrap_or(path)))
    };
    let by_length: BTreeSet<_> = names.map(|name| (name.len(), name)).collect();
    by_length
        .into_iter()
        .filter(is_first)
        .map(|(_, name)| name)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}
