//! Real C programs to try regraft on: fetches them, builds them and runs their workloads.
//!
//! Each lies in `target/corpus/NAME` together with its driver, so that the `.c` files of that
//! folder are the whole program.

mod fetch;
pub mod programs;

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use xshell::{Cmd, Shell};

use crate::targets::Target;
use crate::workspace;
pub use programs::Program;

#[derive(clap::Args)]
pub struct Options {
    /// The programs to take [default: all]
    programs: Vec<Program>,
    /// The target to build for
    #[arg(long, default_value = "x86_64")]
    target: Target,
    /// Lay out the sources, and build nothing
    #[arg(long)]
    sources_only: bool,
}

pub fn run(sh: &Shell, options: &Options) -> Result<()> {
    let chosen = match options.programs.as_slice() {
        [] => &programs::ALL,
        named => named,
    };
    for program in chosen {
        program.lay_out(sh)?;
    }
    if !options.sources_only {
        for program in chosen {
            try_plain_build(sh, program, options.target)?;
        }
    }
    Ok(())
}

/// Leaves the binary and its output in `target/corpus/plain/TARGET`.
fn try_plain_build(sh: &Shell, program: &Program, target: Target) -> Result<()> {
    let folder = workspace::scratch("corpus").join("plain").join(target.name);
    let binary = sh.create_dir(folder)?.join(program.name);
    eprintln!("building {} for {}", program.name, target.name);
    program.build(sh, sh.cmd(target.gcc()).arg("-O2"), &binary)?;

    let start = Instant::now();
    let output = program.run_workload(sh, target, &binary)?;
    let (lines, time) = (output.lines().count(), start.elapsed());
    println!("{}: {lines} lines of output in {time:.2?}", program.name);
    Ok(sh.write_file(binary.with_extension("out"), output + "\n")?)
}

impl Program {
    pub fn folder(&self) -> PathBuf {
        workspace::scratch("corpus").join(self.name)
    }

    /// Fills the program's folder. It is quick when the sources are there already.
    pub fn lay_out(&self, sh: &Shell) -> Result<()> {
        let folder = self.folder();
        fetch::fetch(sh, self.origin, &folder)?;
        let workloads = workspace::root().join("xtask/workloads");
        for file in self.workload {
            sh.copy_file(workloads.join(file), &folder)?;
        }
        Ok(())
    }

    /// The program's C files, sorted, relative to its folder.
    pub fn sources(&self, sh: &Shell) -> Result<Vec<PathBuf>> {
        let files = sh.read_dir(self.folder())?;
        let sources = files.iter().filter(|file| file.extension().is_some_and(|it| it == "c"));
        Ok(sources.filter_map(|file| file.file_name()).map(PathBuf::from).collect())
    }

    /// Compiles and links a static `binary` with one run of `compiler`.
    pub fn build(&self, sh: &Shell, compiler: Cmd<'_>, binary: &Path) -> Result<()> {
        let _inside = sh.push_dir(self.folder());
        let compile = compiler.args(self.compile_flags).args(self.sources(sh)?);
        let link = compile.args(self.link_flags).args(["-static", "-o"]).arg(binary);
        link.quiet().run().with_context(|| format!("cannot build {}", self.name))
    }

    /// Returns what the workload prints. Every workload fails if its own checks do.
    pub fn run_workload(&self, sh: &Shell, target: Target, binary: &Path) -> Result<String> {
        let _inside = sh.push_dir(self.folder());
        let output = target.command(sh, binary).args(self.arguments).read();
        output.with_context(|| format!("the workload of {} failed", self.name))
    }
}
