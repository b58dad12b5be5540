//! Builds the plugin for one Clang.

use std::path::{Path, PathBuf};

use super::super::cache::{self, CHANNEL, Sources};
use super::super::command::CommandLine;
use super::super::{Compiler, major};
use crate::source::{Error, Result};

const SOURCES: &Sources = &[
    ("plugin.cc", include_str!("plugin/plugin.cc")),
    CHANNEL,
    ("analyses.h", include_str!("plugin/analyses.h")),
    ("describe.h", include_str!("plugin/describe.h")),
    ("late.h", include_str!("plugin/late.h")),
    ("tables.h", include_str!("plugin/tables.h")),
    ("apply.h", include_str!("plugin/apply.h")),
];

pub(super) fn plugin(compiler: &Compiler) -> Result<PathBuf> {
    let program = program(compiler)?;
    let chosen = compiler.headers.as_deref().and_then(cache::stamp).unwrap_or_default();
    let variant = [compiler.version.as_bytes(), &chosen].concat();
    cache::plugin(SOURCES, &program, &variant, |source, output| {
        compile(compiler, [source, "-o".as_ref(), output])
    })
}

/// Finds what would keep the plugin from being built, without the time that building takes.
pub(in super::super) fn check_can_build(compiler: &Compiler) -> Result<()> {
    let header = "llvm/Target/RegisterTargetPassConfigCallback.h";
    compile(
        compiler,
        ["-xc++", "-E", "-include", header, "/dev/null", "-o", "/dev/null"].map(Path::new),
    )
}

fn program(compiler: &Compiler) -> Result<PathBuf> {
    let program = &compiler.command.program;
    let found = which::which(program).unwrap_or_else(|_| program.into());
    found.canonicalize().map_err(|cause| compiler.command.cannot_run(cause))
}

/// The `llvm-config` that the user has named, or else the one that was installed with the compiler.
fn llvm_config(compiler: &Compiler) -> Result<CommandLine> {
    let beside = program(compiler)?.with_file_name("llvm-config");
    let numbered = || format!("llvm-config-{}", major(&compiler.version)).into();
    let path =
        compiler.headers.clone().or(beside.exists().then_some(beside)).unwrap_or_else(numbered);
    let config = CommandLine::new([path.into()])?;
    let version = format!("LLVM {}", config.clone().with(["--version"]).read_stdout()?);
    match major(&version) == major(&compiler.version) {
        true => Ok(config),
        false => Err(Error::new(format!(
            "`{}` is of {version}, and the compiler is {}",
            config.name(),
            compiler.version
        ))),
    }
}

fn compile<'a>(compiler: &Compiler, arguments: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    let build = || {
        let flags = llvm_config(compiler)?.with(["--cxxflags"]).read_stdout()?;
        cache::cxx()?.with(flags.split_whitespace()).with(arguments).output().map(drop)
    };
    build().map_err(|error| {
        error.note("this was while building regraft's plugin").help(format!(
            "on Debian and Ubuntu, install the packages `g++` and `llvm-{}-dev`; for a Clang that \
                you have built, give its `--llvm-config`",
            major(&compiler.version)
        ))
    })
}
