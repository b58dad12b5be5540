//! What the test runners share.

// Each runner uses only a part.
#![allow(dead_code)]

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use proptest::prelude::{ProptestConfig, Strategy};
use proptest::test_runner::{RngSeed, TestRunner};
use regraft::source::Source;
use regraft::{Dump, Function};

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name)
}

/// Every dump that a compiler made: the fixtures, or those in the folder that `cargo xtask soak` names.
pub fn dumps() -> Vec<PathBuf> {
    let folders = env::var_os("REGRAFT_DUMPS")
        .map_or(["rtl", "mir", "log"].map(fixture).into(), |folder| vec![folder.into()]);
    let entries = folders.iter().flat_map(|folder| fs::read_dir(folder).unwrap());
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

pub fn parse(name: &str, text: impl Into<Vec<u8>>) -> regraft::Result<Dump> {
    Dump::new(Source::new(name, text.into()))
}

pub fn functions(dump: &Dump) -> impl Iterator<Item = Function> {
    dump.listings().map(|listing| listing.function().unwrap_or_else(|error| panic!("{error}")))
}

/// One function of a fixture.
pub fn function(file: &str, name: &str) -> Function {
    functions(&Dump::open(fixture(file)).unwrap()).find(|function| function.name == name).unwrap()
}

pub fn text(bytes: impl AsRef<[u8]>) -> String {
    String::from_utf8_lossy(bytes.as_ref()).into_owned()
}

/// How a command ended.
#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self
    }

    /// Checks the exit status, and that the message has each of `parts`.
    #[track_caller]
    pub fn fails(self, status: i32, parts: &[&str]) -> Self {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        parts.iter().for_each(|part| {
            assert!(self.stderr.contains(part), "no `{part}` in:\n{}", self.stderr)
        });
        self
    }
}

/// A scratch folder to run commands in.
pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    /// Starts with copies of some fixtures, under their file names.
    pub fn with(fixtures: &[&str]) -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        for path in fixtures.iter().map(|name| fixture(name)) {
            fs::copy(&path, sandbox.path(path.file_name().unwrap())).unwrap();
        }
        sandbox
    }

    pub fn path(&self, name: impl AsRef<OsStr>) -> PathBuf {
        self.0.path().join(name.as_ref())
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    /// Replaces the first `from` in a file, which must have one.
    #[track_caller]
    pub fn edit(&self, name: &str, from: &str, to: &str) {
        let old = text(self.read(name));
        assert!(old.contains(from), "no `{from}` in:\n{old}");
        self.write(name, old.replacen(from, to, 1));
    }

    pub fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        let mut command = Command::new(if words[0] == "regraft" {
            env!("CARGO_BIN_EXE_regraft")
        } else {
            &words[0]
        });
        command.args(&words[1..]).current_dir(self.0.path()).stdin(Stdio::null());
        command.env("REGRAFT_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("plugins"));
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        finish(&mut self.command(line))
    }
}

pub fn finish(command: &mut Command) -> Ran {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    Ran { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// Checks a property on inputs that are the same in every run.
pub fn for_all<S: Strategy>(inputs: S, check: impl Fn(S::Value)) {
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let result = TestRunner::new(config).run(&inputs, |input| {
        check(input);
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
}

pub fn json_lines(text: &str) -> Vec<serde_json::Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
