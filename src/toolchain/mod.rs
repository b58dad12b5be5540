//! Drives real compilers: runs passes inside a compilation, captures one at a point, and finishes
//! one from an edited dump.

mod cache;
mod clang;
mod command;
mod gcc;
mod launch;
mod llvm;
mod plan;
mod points;
mod session;

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use crate::dump::{Dump, capture_header};
use crate::model::{Capture, Dialect, Point, Side};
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
    /// Where its plugin's headers are, if the user has said so.
    headers: Option<PathBuf>,
    /// Whether injected functions must be proven.
    proves: bool,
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
        let ask = || command.program_with(["--version"]).read_stdout();
        let banner = match command.binary() {
            // Starting a compiler takes a good part of the time of compiling a small file.
            Some(binary) => cache::answer(&binary, ask)?,
            None => ask()?,
        };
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
        Ok(Self { command, family, version, headers: None, proves: false })
    }

    /// Builds the plugin for a GCC that you have built: against the `gcc` folder of its build tree,
    /// or the `plugin` folder of its installation.
    pub fn with_gcc_plugin_dir(self, folder: &Path) -> Result<Self> {
        self.with_headers(Family::Gcc, "GCC", folder)
    }

    /// Builds the plugin for a Clang that you have built, as its `llvm-config` describes it.
    pub fn with_llvm_config(self, program: &Path) -> Result<Self> {
        let found = which::which(program).unwrap_or_else(|_| program.to_owned());
        self.with_headers(Family::Clang, "Clang", &found)
    }

    fn with_headers(self, family: Family, name: &str, path: &Path) -> Result<Self> {
        if self.family != family {
            return Err(Error::new(format!(
                "`{}` is for {name}, and this is {}",
                path.display(),
                self.version
            )));
        }
        let missing = |cause| Error::io(format!("cannot find `{}`", path.display()), cause);
        Ok(Self { headers: Some(path.canonicalize().map_err(missing)?), ..self })
    }

    /// The first line of a file of functions at a point.
    fn record(
        &self,
        dialect: Dialect,
        target: &str,
        point: &Point,
        options: Vec<String>,
    ) -> String {
        let (compiler, target, point) = (self.version.clone(), target.to_owned(), point.clone());
        capture_header(
            dialect,
            &Capture { format: Capture::FORMAT, compiler, target, point, options },
        )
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
            Family::Clang if clang::has_plugin(self) => match clang::check_can_build(self) {
                Ok(()) => "cc, dump, inject".to_owned(),
                Err(error) => format!("dump; not cc: {error}"),
            },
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
        match self.family {
            Family::Gcc => gcc::launch(self, plan, observe),
            Family::Clang | Family::Llc => clang::launch(self, plan, observe),
        }
    }

    /// Makes [`Compiler::inject`] refuse a function that is not proven to do what the original does.
    #[must_use]
    pub fn proving(self, proves: bool) -> Self {
        Self { proves, ..self }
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
            (Family::Llc, Dialect::Mir) if self.proves => {
                Err(Error::new("llc has no original to prove the dump against")
                    .help("compare the two files first: regraft check --against BEFORE AFTER"))
            }
            (Family::Llc, Dialect::Mir) => llvm::inject(self, dump, point()?),
            (Family::Clang, Dialect::Mir) => clang::inject(self, dump, &point()?),
            (Family::Gcc, Dialect::Mir) => {
                Err(Error::new(format!("`{name}` is MIR, which only Clang and llc can go on from")))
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
