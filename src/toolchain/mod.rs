//! Drives real compilers: runs passes inside a compilation, captures one at a point, and finishes
//! one from an edited dump.

mod command;
mod gcc;
mod llvm;
mod plan;
mod points;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitStatus;

use crate::dump::Dump;
use crate::model::{Dialect, Point, Side};
use crate::source::{Error, Result};
use command::CommandLine;
pub use plan::{Compiled, Plan};

/// A command that runs GCC, Clang or `llc`, with its arguments.
#[derive(Clone, Debug)]
pub struct Compiler {
    command: CommandLine,
    family: Family,
    /// Its name and version, as in `gcc 12.2.0`.
    version: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Family {
    Gcc,
    Clang,
    Llc,
}

/// What [`Compiler::capture`] wrote.
#[derive(Clone, Debug)]
pub struct Captured {
    /// The point, with the instance that was chosen.
    pub point: Point,
    /// Every run of the pass, as a point would name it.
    pub instances: Vec<String>,
    /// How many functions were written.
    pub functions: usize,
}

/// How [`Compiler::inject`] ended.
#[derive(Clone, Debug)]
pub struct Injected {
    /// The compiler's own status.
    pub status: ExitStatus,
    /// Where the dump went in.
    pub point: Point,
    /// How many functions differed from the compiler's own, where that can be known.
    pub edited: Option<usize>,
}

impl Compiler {
    /// Finds out which compiler a command runs.
    pub fn new(command: &[impl Into<OsString> + Clone]) -> Result<Self> {
        let command = CommandLine::new(command.iter().cloned().map(Into::into))?;
        let banner = command.program_with(["--version"]).read_stdout()?;
        let after = |marker| {
            banner
                .split_once(marker)
                .and_then(|(_, rest): (_, &str)| rest.split_whitespace().next())
        };
        let is_gcc = banner.contains("Free Software Foundation")
            && banner.contains("This is free software; see the source for copying");
        let (family, version) = match (after("clang version "), after("LLVM version "), after(") "))
        {
            (Some(number), ..) => (Family::Clang, format!("clang {number}")),
            (_, Some(number), _) => (Family::Llc, format!("llc {number}")),
            (.., Some(number)) if is_gcc => (Family::Gcc, format!("gcc {number}")),
            _ => {
                return Err(Error::new(format!("`{}` is not gcc, clang or llc", command.name()))
                    .help("name the compiler itself, without a launcher such as ccache"));
            }
        };
        Ok(Self { command, family, version })
    }

    /// Its name and version, as in `gcc 12.2.0`.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// The commands of regraft that can drive it. Fails, with what to install, if none can.
    pub fn uses(&self) -> Result<String> {
        let major = major(&self.version);
        let has_llc =
            |name: &String| Self::new(&[name]).is_ok_and(|llc| self::major(&llc.version) == major);
        Ok(match self.family {
            Family::Gcc => gcc::check_can_build(self).map(|()| "cc, dump, inject".to_owned())?,
            Family::Llc => "dump, inject".to_owned(),
            Family::Clang => {
                match [format!("llc-{major}"), "llc".to_owned()].iter().find(|name| has_llc(name)) {
                    Some(llc) => format!("dump; inject with {llc}"),
                    None => format!("dump; inject needs llc, from the package `llvm-{major}`"),
                }
            }
        })
    }

    /// The passes that this compilation runs and that have a point, in order.
    pub fn passes(&self) -> Result<Vec<String>> {
        match self.family {
            Family::Gcc => gcc::passes(self),
            Family::Clang | Family::Llc => llvm::passes(self),
        }
    }

    /// Compiles as far as a point, and writes the functions there whose symbols `takes` accepts.
    /// For MIR that must be all of them. No object or assembly file is written.
    pub fn capture(
        &self,
        point: &Point,
        takes: &dyn Fn(&str) -> bool,
        out: &mut dyn Write,
    ) -> Result<Captured> {
        match self.family {
            Family::Gcc => gcc::capture(self, point, takes, out),
            Family::Clang | Family::Llc => llvm::capture(self, point, takes, out),
        }
    }

    /// Runs the command as it is, under a plan. `observe` gets each source once it has been compiled.
    /// A command that compiles nothing, such as one that only links, is simply run.
    pub fn launch(
        &self,
        plan: &Plan,
        observe: &mut dyn FnMut(Compiled) -> Result<()>,
    ) -> Result<ExitStatus> {
        // If the driver rejects the command, it says why itself.
        let jobs = self.command.jobs().map(|(jobs, _)| jobs).unwrap_or_default();
        match (self.family, jobs.first()) {
            (Family::Gcc, Some(job)) => gcc::launch(self, job, plan, observe),
            (Family::Gcc | Family::Clang, None) => self.command.command().status().map_err(|cause| self.command.cannot_run(cause)),
            (Family::Clang | Family::Llc, _) => Err(Error::new(format!("regraft cannot run inside {}", self.version))
                .help("capture with `regraft dump`, rewrite with `opt`, and finish with `regraft inject FILE -- llc`")),
        }
    }

    /// Runs the command, with the dump's functions in the place of its own at a point. That
    /// defaults to where the dump was made.
    pub fn inject(&self, dump: &Dump, point: Option<&Point>) -> Result<Injected> {
        dump.check_is_editable()?;
        let recorded = dump.capture().map(|capture| capture.point.clone());
        let named = dump.pass().map(|pass| Point {
            side: Side::After,
            pass: pass.to_owned(),
            instance: None,
        });
        let name = dump.source().name();
        let point = || {
            point.cloned().or(recorded).or(named).ok_or_else(|| {
                Error::new(format!("`{name}` does not say at which pass it was made"))
                    .help("add `--after PASS` or `--before PASS`")
            })
        };
        match (self.family, dump.dialect()) {
            (Family::Gcc, Dialect::Rtl) => gcc::inject(self, dump, &point()?),
            (Family::Llc, Dialect::Mir) => llvm::inject(self, dump, point()?),
            (_, Dialect::Mir) => {
                Err(Error::new(format!("`{name}` is MIR, which only llc can go on from"))
                    .help(format!("regraft inject {name} -- llc -filetype=obj -o OBJECT")))
            }
            (_, Dialect::Rtl) => {
                Err(Error::new(format!("`{name}` is RTL, which only GCC can go on from")))
            }
        }
    }
}

/// The `12` of `gcc 12.2.0`.
fn major(version: &str) -> &str {
    version.split([' ', '.']).nth(1).unwrap_or_default()
}
