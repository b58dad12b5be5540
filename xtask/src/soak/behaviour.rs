//! Builds programs with and without passes or filters, runs them, and compares what they do.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use xshell::{Shell, cmd};

use super::quietly;
use super::suites::Trial;
use super::tally::{Cost, Tally};
use super::toolchain::Toolchain;

/// How many times the plain build's limit a treated one may run for.
const PATIENCE: u32 = 10;

pub struct Judge<'a> {
    pub regraft: &'a Path,
    pub toolchain: Toolchain,
    /// Each is the options of one `regraft cc`.
    pub treatments: &'a [[String; 2]],
    /// The qemu plugin, if executed instructions are to be counted.
    pub counter: Option<&'a Path>,
    pub folder: &'a Path,
}

/// One program at one level of optimisation.
struct Case<'a> {
    judge: &'a Judge<'a>,
    trial: &'a Trial,
    flags: &'a str,
    folder: PathBuf,
}

/// What a program printed, and what it took.
struct Ran {
    output: Vec<u8>,
    cost: Cost,
}

impl Judge<'_> {
    /// A tally for each treatment, or nothing if the plain compiler fails on the program too.
    pub fn judge(&self, trial: &Trial, flags: &str) -> Result<Option<Vec<Tally>>> {
        let folder = self.folder.join(format!("{}{}", trial.name, flags.replace(' ', "")));
        let case = Case { judge: self, trial, flags, folder };
        let sh = case.shell()?;
        sh.remove_path(&case.folder)?;
        sh.create_dir(&case.folder)?;
        let tallies = case.compare().with_context(|| format!("{} at {flags}", trial.name))?;
        sh.remove_path(&case.folder)?;
        Ok(tallies)
    }
}

impl Case<'_> {
    fn shell(&self) -> Result<Shell> {
        let sh = Shell::new()?;
        sh.change_dir(&self.trial.folder);
        Ok(sh)
    }

    fn compare(&self) -> Result<Option<Vec<Tally>>> {
        // A compiler's checks find fault with a little of its own code.
        let plain = |source: &PathBuf| {
            let checks = [self.judge.toolchain.checks(), &[]];
            checks.into_iter().find(|checks| self.compile(&[], checks, source, "plain").is_ok())
        };
        let checks: Option<Vec<_>> = self.trial.sources.par_iter().map(plain).collect();
        let Some(checks) = checks else { return Ok(None) };
        let Ok(plain) = self.run("plain", self.trial.seconds) else { return Ok(None) };
        if self.judge.counter.is_some() {
            let again = self.run("plain", self.trial.seconds)?.cost;
            ensure!(again == plain.cost, "two plain runs take {:?} and {again:?}", plain.cost);
        }
        let treat = |(index, options): (usize, &[String; 2])| {
            self.treat(&format!("treated{index}"), options, &checks, &plain)
                .with_context(|| format!("with {}", options.join(" ")))
        };
        self.judge.treatments.iter().enumerate().map(treat).collect::<Result<_>>().map(Some)
    }

    fn treat(
        &self,
        kind: &str,
        options: &[String],
        checks: &[&[&str]],
        plain: &Ran,
    ) -> Result<Tally> {
        let report = self.folder.join(kind).with_extension("json");
        let mut launcher: Vec<OsString> = vec![self.judge.regraft.into(), "cc".into()];
        launcher.extend(options.iter().map(OsString::from));
        launcher.extend(["--report".into(), report.clone().into(), "--".into()]);
        let sources = self.trial.sources.par_iter().zip(checks);
        sources.try_for_each(|(source, checks)| self.compile(&launcher, checks, source, kind))?;
        let ran = self.run(kind, PATIENCE * self.trial.seconds)?;
        // A self-checking program may print the address of its stack.
        if ran.output != plain.output
            && self.run("plain", self.trial.seconds)?.output == plain.output
        {
            bail!("the program prints something else");
        }
        Tally::of(&self.shell()?.read_file(report)?, plain.cost, ran.cost)
    }

    fn object(&self, source: &Path, kind: &str) -> PathBuf {
        self.folder.join(source).with_extension(format!("{kind}.o"))
    }

    fn compile(
        &self,
        launcher: &[OsString],
        checks: &[&str],
        source: &Path,
        kind: &str,
    ) -> Result<()> {
        let (sh, toolchain, object) =
            (self.shell()?, self.judge.toolchain, self.object(source, kind));
        let (driver, level, own) =
            (toolchain.driver("gcc"), self.flags.split(' '), &self.trial.compile_flags);
        let lenient = if self.trial.is_old { toolchain.leniency() } else { &[] };
        // `timeout` ends the whole process group, and so a hung compiler proper.
        let command =
            cmd!(sh, "timeout -s KILL 1800 {launcher...} {driver...} {level...} {checks...}");
        quietly(
            command.args(lenient).args(own).args(["-w", "-c"]).arg(source).arg("-o").arg(object),
        )
        .map(drop)
    }

    /// Links and runs one build. All have one path, since its length changes the count.
    fn run(&self, kind: &str, seconds: u32) -> Result<Ran> {
        let (sh, target) = (self.shell()?, self.judge.toolchain.target);
        let objects: &Vec<_> = &self.trial.sources.iter().map(|it| self.object(it, kind)).collect();
        let (gcc, libraries, binary) =
            (target.gcc(), self.trial.link_flags, self.folder.join("program"));
        quietly(cmd!(sh, "{gcc} -static {objects...} {libraries...} -o {binary}"))?;

        let (seconds, arguments) = (seconds.to_string(), self.trial.arguments);
        let runner = target.runner(self.judge.counter);
        let command = cmd!(sh, "timeout -s KILL {seconds} {runner...} {binary} {arguments...}");
        let output = command.quiet().ignore_status().output()?;
        ensure!(output.status.success(), "the program ends with {}", output.status);
        let count = || String::from_utf8_lossy(&output.stderr).lines().last()?.parse().ok();
        let executed =
            self.judge.counter.map_or(Some(0), |_| count()).context("qemu gave no count")?;

        let sections = cmd!(sh, "llvm-size-22 -A {objects...}").read()?;
        let code = sections.lines().filter(|line| line.starts_with(".text"));
        let bytes =
            code.filter_map(|line| line.split_whitespace().nth(1)?.parse::<u64>().ok()).sum();
        Ok(Ran { output: output.stdout, cost: Cost { bytes, executed } })
    }
}
