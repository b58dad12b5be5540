//! Builds the plugin for one compiler, once.

use std::env;
use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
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

const OLDEST: u32 = 11;

/// GCC names a plugin's arguments after its file.
const FILE: &str = "regraft.so";

/// The plugin's path. It is cached by the content of the compiler proper, so an upgrade rebuilds it.
pub(super) fn plugin(compiler: &Compiler, job: &Job) -> Result<PathBuf> {
    let (cache, program) = (cache()?, Path::new(&job.command.program));
    let key = |bytes: &[u8]| {
        let mut hash = Xxh3::new();
        SOURCES.iter().for_each(|(_, text)| hash.update(text.as_bytes()));
        hash.update(bytes);
        format!("{:016x}", hash.digest())
    };
    // Reading the compiler takes as long as a small compilation. So a link leads from what the file
    // system says of it, which changes with any write, to the folder.
    let stamp = fs::metadata(program).map(|file| {
        [file.dev(), file.ino(), file.size(), file.ctime() as u64, file.ctime_nsec() as u64]
    });
    let link = stamp.ok().map(|stamp| {
        cache.join(format!("seen-{}", key(stamp.map(u64::to_le_bytes).as_flattened())))
    });
    if let Some(plugin) = link.as_ref().map(|link| link.join(FILE)).filter(|plugin| plugin.exists())
    {
        return Ok(plugin);
    }
    let name = format!("gcc-{}", key(Source::read(program)?.text()));
    let plugin = cache.join(&name).join(FILE);
    if !plugin.exists() {
        build(&headers(compiler, &job.triple)?, &cache.join(&name))?;
    }
    link.into_iter().for_each(|link| _ = symlink(&name, link));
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

fn headers(compiler: &Compiler, triple: &str) -> Result<PathBuf> {
    let folder =
        PathBuf::from(compiler.command.clone().with(["-print-file-name=plugin"]).read_stdout()?)
            .join("include");
    if folder.join("gcc-plugin.h").exists() {
        return Ok(folder);
    }
    let major = major(&compiler.version);
    let is_cross = !triple.starts_with(env::consts::ARCH);
    let suffix = if is_cross { format!("-{}", triple.replace('_', "-")) } else { String::new() };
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
    // The jobs of a parallel build wait for the first. Where files cannot be locked they race, so
    // each works apart and renames its result into place.
    let _lock = fs::File::open(folder).and_then(|lock| lock.lock().map(|()| lock));
    if folder.join(FILE).exists() {
        return Ok(());
    }
    let work = tempfile::tempdir_in(folder).map_err(cannot_write)?;
    SOURCES
        .iter()
        .try_for_each(|(name, text)| fs::write(work.path().join(name), text))
        .map_err(cannot_write)?;
    let built = work.path().join(FILE);
    compile(headers, &work.path().join(SOURCES[0].0), ["-o".as_ref(), built.as_path()])?;
    fs::rename(built, folder.join(FILE)).map_err(cannot_write)
}

/// Finds what would keep the plugin from being built, without the time that building takes.
pub(in super::super) fn check_can_build(compiler: &Compiler) -> Result<()> {
    if major(&compiler.version).parse().is_ok_and(|major: u32| major < OLDEST) {
        return Err(Error::new(format!("the plugin needs GCC {OLDEST} or later")));
    }
    let triple = compiler.command.program_with(["-dumpmachine"]).read_stdout()?;
    let headers = headers(compiler, &triple)?;
    compile(&headers, &headers.join("gcc-plugin.h"), ["-E", "-o", "/dev/null"].map(Path::new))
}

fn compile<'a>(
    headers: &Path,
    source: &Path,
    options: impl IntoIterator<Item = &'a Path>,
) -> Result<()> {
    let command = CommandLine::new([env::var_os("REGRAFT_CXX").unwrap_or("g++".into())])?;
    let command =
        command.with(["-shared", "-fPIC", "-fno-rtti", "-O1", "-isystem"]).with([headers, source]);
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
