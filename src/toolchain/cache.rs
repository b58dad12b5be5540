//! Builds each plugin once for each compiler, and keeps it.

use std::env;
use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::Xxh3;

use super::command::CommandLine;
use crate::source::{AtomicFile, Error, Result, Source};

/// A plugin's files by name. The first includes the others.
pub(super) type Sources = [(&'static str, &'static str)];

pub(super) const CHANNEL: (&str, &str) = ("channel.h", include_str!("channel.h"));

/// GCC names a plugin after its file.
const FILE: &str = "regraft.so";

/// The command that compiles a plugin, once it has been told where the compiler's headers are.
pub(super) fn cxx() -> Result<CommandLine> {
    let program = env::var_os("REGRAFT_CXX").unwrap_or("g++".into());
    Ok(CommandLine::new([program])?.with(["-shared", "-fPIC", "-O1"]))
}

/// What the file system says of a file, which changes with any write.
pub(super) fn stamp(path: &Path) -> Option<Vec<u8>> {
    let file = fs::metadata(path).ok()?;
    let facts =
        [file.dev(), file.ino(), file.size(), file.ctime() as u64, file.ctime_nsec() as u64];
    Some(facts.map(u64::to_le_bytes).concat())
}

/// The path of the plugin for `program`. It is kept by the program's content, so that an upgrade
/// rebuilds it, and by `variant`. `compile` gets the main source and the output.
pub(super) fn plugin(
    sources: &Sources,
    program: &Path,
    variant: &[u8],
    compile: impl FnOnce(&Path, &Path) -> Result<()>,
) -> Result<PathBuf> {
    let cache = folder()?;
    let key =
        |bytes: &[u8]| key(sources.iter().map(|(_, text)| text.as_bytes()).chain([variant, bytes]));
    // Reading the compiler takes as long as a small compilation, so a link leads from its stamp to
    // the folder.
    let link = stamp(program).map(|stamp| cache.join(format!("seen-{}", key(&stamp))));
    if let Some(plugin) = link.as_ref().map(|link| link.join(FILE)).filter(|plugin| plugin.exists())
    {
        return Ok(plugin);
    }
    let name = format!("plugin-{}", key(Source::read(program)?.text()));
    let plugin = cache.join(&name).join(FILE);
    if !plugin.exists() {
        build(sources, &cache.join(&name), compile)?;
    }
    link.into_iter().for_each(|link| _ = symlink(&name, link));
    Ok(plugin)
}

/// An answer that depends only on a program, and is slow to get from it.
pub(super) fn answer(program: &Path, ask: impl FnOnce() -> Result<String>) -> Result<String> {
    let Some((folder, stamp)) = folder().ok().zip(stamp(program)) else { return ask() };
    let path = folder.join(format!("answer-{}", key([&*stamp])));
    fs::read_to_string(&path).or_else(|_| {
        let answer = ask()?;
        // Where it cannot be kept, it is asked for again.
        _ = fs::create_dir_all(folder);
        _ = AtomicFile::create(&path).and_then(|mut file| {
            file.write_all(answer.as_bytes())?;
            file.commit()
        });
        Ok(answer)
    })
}

fn key<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut hash = Xxh3::new();
    parts.into_iter().for_each(|part| hash.update(part));
    format!("{:016x}", hash.digest())
}

fn folder() -> Result<PathBuf> {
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

fn build(
    sources: &Sources,
    folder: &Path,
    compile: impl FnOnce(&Path, &Path) -> Result<()>,
) -> Result<()> {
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
    sources
        .iter()
        .try_for_each(|(name, text)| fs::write(work.path().join(name), text))
        .map_err(cannot_write)?;
    let built = work.path().join(FILE);
    compile(&work.path().join(sources[0].0), &built)?;
    fs::rename(built, folder.join(FILE)).map_err(cannot_write)
}
