//! Builds the plugin for one compiler, once.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use super::super::cache::{self, CHANNEL, Sources};
use super::super::command::Job;
use super::super::{Compiler, major};
use crate::source::{Error, Result};

const SOURCES: &Sources = &[
    ("plugin.cc", include_str!("plugin/plugin.cc")),
    CHANNEL,
    ("callees.h", include_str!("plugin/callees.h")),
    ("describe.h", include_str!("plugin/describe.h")),
    ("build.h", include_str!("plugin/build.h")),
    ("prepare.h", include_str!("plugin/prepare.h")),
    ("apply.h", include_str!("plugin/apply.h")),
];

const OLDEST: u32 = 11;

pub(super) fn plugin(compiler: &Compiler, job: &Job) -> Result<PathBuf> {
    let chosen = compiler.headers.as_deref().unwrap_or(Path::new(""));
    cache::plugin(
        SOURCES,
        job.command.program.as_ref(),
        chosen.as_os_str().as_encoded_bytes(),
        |source, output| compile(&headers(compiler, &job.triple)?, source, ["-o".as_ref(), output]),
    )
}

/// The folders that hold GCC's headers.
fn headers(compiler: &Compiler, triple: &str) -> Result<Vec<PathBuf>> {
    if let Some(folder) = &compiler.headers {
        return installed(folder).or_else(|| in_build_tree(folder)).ok_or_else(|| {
            Error::new(format!("`{}` has no plugin headers", folder.display())).help(
                "name the `gcc` folder of GCC's build tree, or the `plugin` folder of its installation",
            )
        });
    }
    let own = compiler.command.clone().with(["-print-file-name=plugin"]).read_stdout()?;
    if let Some(folders) = installed(own.as_ref()) {
        return Ok(folders);
    }
    let major = major(&compiler.version);
    let is_cross = !triple.starts_with(env::consts::ARCH);
    let suffix = if is_cross { format!("-{}", triple.replace('_', "-")) } else { String::new() };
    Err(Error::new(format!("{} has no plugin headers", compiler.version)).help(format!(
        "on Debian and Ubuntu, install the package `gcc-{major}-plugin-dev{suffix}`"
    )))
}

fn installed(folder: &Path) -> Option<Vec<PathBuf>> {
    folder.join("include/gcc-plugin.h").exists().then(|| vec![folder.join("include")])
}

/// A build tree has only the generated headers. Its Makefile says where the others are.
fn in_build_tree(folder: &Path) -> Option<Vec<PathBuf>> {
    let folder = [folder.to_owned(), folder.join("gcc")]
        .into_iter()
        .find(|folder| folder.join("plugin-version.h").exists())?;
    let makefile = fs::read_to_string(folder.join("Makefile")).ok()?;
    let sources = folder.join(makefile.lines().find_map(|line| line.strip_prefix("srcdir = "))?);
    let libraries = ["../include", "../libcpp/include"].map(|library| sources.join(library));
    Some([folder, sources].into_iter().chain(libraries).collect())
}

/// Finds what would keep the plugin from being built, without the time that building takes.
pub(in super::super) fn check_can_build(compiler: &Compiler) -> Result<()> {
    if major(&compiler.version).parse().is_ok_and(|major: u32| major < OLDEST) {
        return Err(Error::new(format!("the plugin needs GCC {OLDEST} or later")));
    }
    let triple = compiler.command.program_with(["-dumpmachine"]).read_stdout()?;
    let headers = headers(compiler, &triple)?;
    compile(
        &headers,
        "/dev/null".as_ref(),
        ["-E", "-include", "gcc-plugin.h", "-o", "/dev/null"].map(Path::new),
    )
}

fn compile<'a>(
    headers: &[PathBuf],
    source: &Path,
    options: impl IntoIterator<Item = &'a Path>,
) -> Result<()> {
    let folders = headers.iter().flat_map(|folder| ["-isystem".as_ref(), folder.as_path()]);
    let command = cache::cxx()?.with(["-fno-rtti", "-xc++"]).with(folders).with([source]);
    command.with(options).output().map(drop).map_err(|error| {
        let said = error.to_string();
        let error =
            error.note("this was while building regraft's plugin, which supports GCC 11 to 16");
        let libraries =
            [("gmp.h", "libgmp-dev"), ("mpc.h", "libmpc-dev"), ("mpfr.h", "libmpfr-dev")];
        match libraries.iter().find(|(header, _)| said.contains(header)) {
            Some((_, package)) => {
                error.help(format!("on Debian and Ubuntu, install the package `{package}`"))
            }
            None => error,
        }
    })
}
