//! Command lines: running them, and asking a compiler's driver what it would run.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Output, Stdio};

use tempfile::TempDir;

use crate::source::{Error, Result, lossy};

#[derive(Clone, Debug)]
pub(super) struct CommandLine {
    pub program: OsString,
    pub arguments: Vec<OsString>,
}

/// What a driver would do to compile.
pub(super) struct Job {
    /// The command of the compiler proper.
    pub command: CommandLine,
    /// The triple that the driver was built or told to compile for.
    pub triple: String,
}

impl CommandLine {
    pub(super) fn new(words: impl IntoIterator<Item = OsString>) -> Result<Self> {
        let mut words = words.into_iter();
        let program = words.next().ok_or_else(|| Error::new("no compiler is named"))?;
        Ok(Self { program, arguments: words.collect() })
    }

    /// The program's file name.
    pub(super) fn name(&self) -> String {
        Path::new(&self.program).file_name().unwrap_or(&self.program).to_string_lossy().into_owned()
    }

    pub(super) fn program_with(
        &self,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Self {
        Self { program: self.program.clone(), arguments: Vec::new() }.with(arguments)
    }

    pub(super) fn with(mut self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// Adds arguments that must not come after a `--`.
    pub(super) fn with_first(mut self, arguments: impl IntoIterator<Item = OsString>) -> Self {
        self.arguments.splice(..0, arguments);
        self
    }

    /// Drops each of `flags`, and each of `options` with the argument after it.
    pub(super) fn without(mut self, flags: &[&str], options: &[&str]) -> Self {
        let mut is_value = false;
        self.arguments.retain(|argument| {
            let is_dropped = std::mem::take(&mut is_value) || {
                is_value = options.iter().any(|option| argument == option);
                is_value || flags.iter().any(|flag| argument == flag)
            };
            !is_dropped
        });
        self
    }

    /// The arguments that are text.
    pub(super) fn words(&self) -> impl DoubleEndedIterator<Item = &str> + Clone {
        self.arguments.iter().map(|argument| argument.to_str().unwrap_or_default())
    }

    pub(super) fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        command
    }

    pub(super) fn cannot_run(&self, cause: io::Error) -> Error {
        let is_missing = cause.kind() == io::ErrorKind::NotFound;
        let error = Error::io(format!("cannot run `{}`", self.program.display()), cause);
        match package(&self.name()).filter(|_| is_missing) {
            Some(package) => {
                error.help(format!("on Debian and Ubuntu, install the package `{package}`"))
            }
            None => error,
        }
    }

    /// Runs the command as the user would.
    pub(super) fn status(&self) -> Result<ExitStatus> {
        self.command().status().map_err(|cause| self.cannot_run(cause))
    }

    /// Runs the command quietly. If it fails, the error has what it said.
    pub(super) fn output(&self) -> Result<Output> {
        let output = self
            .command()
            .env("LC_ALL", "C")
            .stdin(Stdio::null())
            .output()
            .map_err(|cause| self.cannot_run(cause))?;
        if output.status.success() {
            return Ok(output);
        }
        let said = lossy(&output.stderr);
        let errors: Vec<_> = said.lines().filter(|line| line.contains("error")).take(5).collect();
        let lines = if errors.is_empty() { said.lines().take(5).collect() } else { errors };
        Err(lines.into_iter().fold(self.failed(output.status), Error::note))
    }

    pub(super) fn failed(&self, status: ExitStatus) -> Error {
        Error::new(format!("`{}` failed with {status}", self.name()))
    }

    /// The file that this runs, if that is a compiler itself rather than a script or a launcher.
    pub(super) fn binary(&self) -> Option<PathBuf> {
        let path = which::which(&self.program).ok()?.canonicalize().ok()?;
        let name =
            path.file_name()?.to_str()?.trim_end_matches(|c| matches!(c, '-' | '.' | '0'..='9'));
        let mut start = [0; 2];
        std::io::Read::read_exact(&mut std::fs::File::open(&path).ok()?, &mut start).ok()?;
        let is_compiler = matches!(name.rsplit('-').next(), Some("clang" | "gcc" | "g++"));
        (is_compiler && &start != b"#!").then_some(path)
    }

    pub(super) fn read_stdout(&self) -> Result<String> {
        Ok(lossy(&self.output()?.stdout).trim_end().to_owned())
    }

    /// The compilations that this driver command would run, and what the driver complains of.
    fn jobs(&self) -> Result<(Vec<Job>, Vec<String>)> {
        let mut driver = self.clone();
        driver.arguments.retain(|argument| {
            !argument.to_string_lossy().trim_start_matches('-').starts_with("save-temps")
        });
        let said = driver.with(["-###"]).output()?.stderr;
        let lines = || said.split(|&byte| byte == b'\n');
        let triple =
            lines().find_map(|line| line.strip_prefix(b"Target: ")).map(lossy).unwrap_or_default();
        let commands =
            lines().filter(|line| line.starts_with(b" ")).filter_map(shlex::bytes::split);
        let commands =
            commands.filter_map(|words| Self::new(words.into_iter().map(OsString::from_vec)).ok());
        let jobs = commands
            .filter(Self::is_compiler_proper)
            .map(|command| Job { command, triple: triple.to_string() });
        let complaints =
            lines().map(lossy).filter(|line| line.contains("error:") || line.contains("warning:"));
        Ok((jobs.collect(), complaints.map(String::from).collect()))
    }

    /// A compilation that this driver command would run. If the driver rejects the command there is
    /// none, and running it will say why.
    pub(super) fn first_job(&self) -> Option<Job> {
        self.jobs().ok()?.0.into_iter().next()
    }

    /// The one compilation that this driver command would run.
    pub(super) fn job(&self) -> Result<Job> {
        let (mut jobs, complaints) = self.jobs()?;
        match (jobs.pop(), jobs.len() + 1) {
            (Some(job), 1) => Ok(job),
            (Some(_), all) => Err(Error::new(format!(
                "the command runs {all} compilations, and a dump is of one"
            ))),
            (None, _) => Err(complaints
                .into_iter()
                .fold(Error::new("the command compiles no source"), Error::note)),
        }
    }

    fn is_compiler_proper(&self) -> bool {
        let is_gcc = ["cc1", "f951", "gnat1", "go1", "d21", "crab1"]
            .iter()
            .any(|name| self.name().starts_with(name));
        let stops_early = self.words().any(|word| matches!(word, "-E" | "-fsyntax-only"));
        (is_gcc || self.arguments.first().is_some_and(|first| first == "-cc1")) && !stops_early
    }
}

/// Debian's package for a compiler.
fn package(program: &str) -> Option<String> {
    if let Some(version) = program.strip_prefix("llc") {
        return Some(format!("llvm{version}"));
    }
    if program.starts_with("clang") {
        return Some(program.replace("++", ""));
    }
    let (triple, compiler) = program.split_at(program.find("gcc").or_else(|| program.find("g++"))?);
    Some(match triple.strip_suffix('-') {
        Some(triple) => format!("{compiler}-{}", triple.replace('_', "-")),
        None => compiler.to_owned(),
    })
}

/// A private folder that vanishes when it is dropped.
pub(super) fn scratch() -> Result<TempDir> {
    TempDir::with_prefix("regraft")
        .map_err(|cause| Error::io("cannot make a scratch folder", cause))
}

pub(super) fn joined(prefix: &str, value: impl AsRef<OsStr>) -> OsString {
    let mut word = OsString::from(prefix);
    word.push(value);
    word
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_missing_compiler_has_a_package() {
        for (program, package) in [
            ("gcc-13", "gcc-13"),
            ("aarch64-linux-gnu-g++-12", "g++-12-aarch64-linux-gnu"),
            ("x86_64-linux-gnu-gcc", "gcc-x86-64-linux-gnu"),
            ("clang++-19", "clang-19"),
            ("llc-22", "llvm-22"),
        ] {
            assert_eq!(super::package(program).as_deref(), Some(package));
        }
        assert_eq!(super::package("make"), None);
    }
}
