//! What is to be done inside a compilation, whichever compiler runs it.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;

use crate::model::Point;
use crate::passes::{Pipeline, Report};
use crate::source::{Error, Result};

/// The passes and filters to run inside a compilation, and the functions to keep of it.
#[derive(Default)]
pub struct Plan {
    /// The passes.
    pub passes: Pipeline,
    /// Shell commands that each function's text goes through, after the passes at their point.
    pub filters: Vec<String>,
    /// Where the filters run, and the passes that have no point in their own options. By default
    /// a filter runs just before register allocation, and a pass where it declares.
    pub point: Option<Point>,
    /// A folder in which to keep the functions at each point, as they were and as they became.
    pub dumps: Option<PathBuf>,
    /// Whether to keep their final code there too.
    pub keeps_final: bool,
}

/// What a [`Plan`] did to one source.
#[derive(Clone, Debug, Default)]
pub struct Compiled {
    /// The source, as the command names it.
    pub source: String,
    /// What each pass and filter did to each function.
    pub reports: Vec<Report>,
    /// The points that the compiler did not come to, although it compiled functions.
    pub missed: Vec<Point>,
    /// The triple, if passes ran on MIR for a machine that regraft has no description of.
    pub unknown_target: Option<String>,
    /// The opcodes that passes met and no table lists, and that they assumed to do anything.
    pub unknown_opcodes: BTreeSet<String>,
}

/// Gives a function's text to a shell command, and returns what that prints.
pub(super) fn run_filter(
    command: &str,
    variables: [(&str, &str); 3],
    text: &[u8],
) -> Result<Vec<u8>> {
    let mut shell = Command::new("sh");
    // The names reach the command as variables, and so are never read as its syntax.
    shell.args(["-c", command]).envs(variables);
    let cannot_run = |cause| Error::io(format!("cannot run the filter `{command}`"), cause);
    let mut child =
        shell.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(cannot_run)?;
    let input = child.stdin.take();
    let output = thread::scope(|scope| {
        // A filter need not read all of it.
        scope.spawn(move || input.map(|mut input| input.write_all(text)));
        child.wait_with_output().map_err(cannot_run)
    })?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(Error::new(format!("the filter `{command}` failed with {}", output.status))),
    }
}

/// The path in `folder` that the names of a source's dumps start with.
///
/// It is the source's own path from the nearest folder that holds both. So sources of one name stay
/// apart, whichever folders a build runs the compiler in.
pub(super) fn dump_stem(folder: &Path, source: &str) -> PathBuf {
    let resolve = |path: &Path| {
        path.canonicalize()
            .or_else(|_| std::path::absolute(path))
            .unwrap_or_else(|_| path.to_owned())
    };
    let (own, source) = (resolve(folder), resolve(Path::new(source)));
    let shared = own.components().zip(source.components()).take_while(|(a, b)| a == b).count();
    let rest = source.components().skip(shared).filter(|part| matches!(part, Component::Normal(_)));
    folder.join(rest.collect::<PathBuf>())
}
