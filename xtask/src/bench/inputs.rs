//! The files that the benchmarks read. Each is made once, and kept in `target/bench`.

use std::path::Path;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::corpus::Program;
use crate::corpus::programs::{LUA, SQLITE};
use crate::workspace;

#[derive(Clone, Copy)]
pub struct Input {
    pub file: &'static str,
    recipe: Recipe,
}

#[derive(Clone, Copy)]
enum Recipe {
    /// A copy of this file under `fixtures`.
    Fixture(&'static str),
    /// SQLite, after this pass of GCC.
    SqliteRtl(&'static str),
    /// `workloads/templates.cpp`, after this pass of GCC.
    TemplatesRtl(&'static str),
    /// The whole program as one module, after instruction selection.
    Mir(&'static Program),
}

pub const SMALL_RTL: Input =
    Input { file: "small.expand", recipe: Recipe::Fixture("rtl/loops.x86_64.expand") };

pub const SMALL_MIR: Input =
    Input { file: "small.mir", recipe: Recipe::Fixture("mir/loops.x86_64.finalize-isel.mir") };

pub const SQLITE_EXPAND: Input =
    Input { file: "sqlite.expand", recipe: Recipe::SqliteRtl("expand") };

pub const SQLITE_COMBINE: Input =
    Input { file: "sqlite.combine", recipe: Recipe::SqliteRtl("combine") };

pub const TEMPLATES_EXPAND: Input =
    Input { file: "templates.expand", recipe: Recipe::TemplatesRtl("expand") };

pub const LUA_MIR: Input = Input { file: "lua.mir", recipe: Recipe::Mir(&LUA) };

pub const SQLITE_MIR: Input = Input { file: "sqlite.mir", recipe: Recipe::Mir(&SQLITE) };

impl Input {
    /// Makes the file in `folder`, unless it is there.
    pub fn make(self, sh: &Shell, folder: &Path) -> Result<()> {
        let path = folder.join(self.file);
        if path.exists() {
            return Ok(());
        }
        eprintln!("making {}", self.file);
        // Under another name, so that an interrupted compiler leaves nothing that looks finished.
        let partial = folder.join("partial");
        sh.remove_path(&partial)?;
        self.recipe.follow(sh, &partial)?;
        Ok(std::fs::rename(partial, path)?)
    }
}

impl Recipe {
    fn follow(self, sh: &Shell, output: &Path) -> Result<()> {
        match self {
            Self::Fixture(name) => {
                Ok(sh.copy_file(workspace::root().join("fixtures").join(name), output)?)
            }
            Self::SqliteRtl(pass) => {
                SQLITE.lay_out(sh)?;
                let _inside = sh.push_dir(SQLITE.folder());
                dump_rtl(sh, "sqlite3.c", pass, output)
            }
            Self::TemplatesRtl(pass) => {
                let _inside = sh.push_dir(workspace::root().join("xtask/workloads"));
                dump_rtl(sh, "templates.cpp", pass, output)
            }
            Self::Mir(program) => dump_mir(sh, program, output),
        }
    }
}

fn dump_rtl(sh: &Shell, source: &str, pass: &str, output: &Path) -> Result<()> {
    Ok(cmd!(sh, "gcc-12 -O2 -S {source} -o /dev/null -fdump-rtl-{pass}={output}").run()?)
}

fn dump_mir(sh: &Shell, program: &Program, output: &Path) -> Result<()> {
    program.lay_out(sh)?;
    let scratch = sh.create_temp_dir()?;
    let _inside = sh.push_dir(program.folder());
    let flags = program.compile_flags;
    for source in program.sources(sh)? {
        let module = scratch.path().join(&source).with_extension("bc");
        // llc crashes on unnamed allocas when it reads the MIR back.
        let clang = cmd!(sh, "clang-22 -O2 -c -emit-llvm {source} -o {module}");
        clang.arg("-fno-discard-value-names").args(flags).quiet().run()?;
    }
    let modules = sh.read_dir(scratch.path())?;
    let linked = cmd!(sh, "llvm-link-22 {modules...}").output()?.stdout;
    let llc = cmd!(sh, "llc-22 -relocation-model=pic -stop-after=finalize-isel -o {output}");
    Ok(llc.stdin(linked).run()?)
}
