//! Builds the plugin for one compiler, once.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::Xxh3;

use super::super::command::{CommandLine, Job};
use super::super::{Compiler, major};
use crate::source::{Error, Result, Source};

const SOURCES: [(&str, &str); 7] = [
    ("plugin.cc", include_str!("plugin/plugin.cc")),
    ("channel.h", include_str!("plugin/channel.h")),
    ("callees.h", include_str!("plugin/callees.h")),
    ("describe.h", include_str!("plugin/describe.h")),
    ("build.h", include_str!("plugin/build.h")),
    ("prepare.h", include_str!("plugin/prepare.h")),
    ("apply.h", include_str!("plugin/apply.h")),
];

/// GCC names a plugin's arguments after its file.
const FILE: &str = "regraft.so";

/// The plugin's path. It is cached by the content of the compiler proper, so an upgrade rebuilds it.
pub(super) fn plugin(compiler: &Compiler, job: &Job) -> Result<PathBuf> {
    let mut hash = Xxh3::new();
    SOURCES.iter().for_each(|(_, text)| hash.update(text.as_bytes()));
    hash.update(Source::read(Path::new(&job.command.program))?.text());
    let folder = cache()?.join(format!("gcc-{:016x}", hash.digest()));
    let plugin = folder.join(FILE);
    if !plugin.exists() {
        build(&headers(compiler, job)?, &folder)?;
    }
    Ok(plugin)
}

fn cache() -> Result<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let standard = || {
        Some(
            variable("XDG_CACHE_HOME")
                .or_else(|| Some(env::home_dir()?.join(".cache")))?
                .join("regraft"),
        )
    };
    let folder = variable("REGRAFT_CACHE")
        .or_else(standard)
        .and_then(|folder| std::path::absolute(folder).ok());
    folder.ok_or_else(|| {
        Error::new("there is no folder to keep the plugin in").help("name one in REGRAFT_CACHE")
    })
}

fn headers(compiler: &Compiler, job: &Job) -> Result<PathBuf> {
    let folder =
        PathBuf::from(compiler.command.clone().with(["-print-file-name=plugin"]).read_stdout()?)
            .join("include");
    if folder.join("gcc-plugin.h").exists() {
        return Ok(folder);
    }
    let major = major(&compiler.version);
    let is_cross = !job.triple.starts_with(env::consts::ARCH);
    let suffix =
        if is_cross { format!("-{}", job.triple.replace('_', "-")) } else { String::new() };
    Err(Error::new(format!("{} has no plugin headers", compiler.version)).help(format!(
        "on Debian and Ubuntu, install the package `gcc-{major}-plugin-dev{suffix}`"
    )))
}

fn build(headers: &Path, folder: &Path) -> Result<()> {
    let cannot_write = |cause| {
        Error::io(format!("cannot build the plugin in `{}`", folder.display()), cause)
            .help("name another folder in REGRAFT_CACHE")
    };
    fs::create_dir_all(folder).map_err(cannot_write)?;
    // Several builds may race, so each works apart and renames its result into place.
    let work = tempfile::tempdir_in(folder).map_err(cannot_write)?;
    SOURCES
        .iter()
        .try_for_each(|(name, text)| fs::write(work.path().join(name), text))
        .map_err(cannot_write)?;
    let built = work.path().join(FILE);
    let command = CommandLine::new([env::var_os("REGRAFT_CXX").unwrap_or("g++".into())])?;
    let command = command
        .with(["-shared", "-fPIC", "-fno-rtti", "-O1", "-isystem"])
        .with([headers, &work.path().join(SOURCES[0].0)]);
    command.with(["-o".as_ref(), built.as_path()]).output().map_err(|error| {
        let said = error.to_string();
        let error =
            error.note("this was while building regraft's plugin, which supports GCC 11 to 16");
        match [("gmp.h", "libgmp-dev"), ("mpc.h", "libmpc-dev"), ("mpfr.h", "libmpfr-dev")]
            .iter()
            .find(|(header, _)| said.contains(header))
        {
            Some((_, package)) => {
                error.help(format!("on Debian and Ubuntu, install the package `{package}`"))
            }
            None => error,
        }
    })?;
    fs::rename(built, folder.join(FILE)).map_err(cannot_write)
}
