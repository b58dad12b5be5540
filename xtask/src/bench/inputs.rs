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
    /// A folder of SQLite after every pass of GCC.
    SqliteRun,
    /// The whole program as one module, where this option stops `llc`.
    Mir(&'static Program, &'static str),
    /// What `llc -print-changed` logs of the whole program.
    Log(&'static Program),
    /// One function of so many loops in a row, where this option stops `llc`.
    Loops(usize, &'static str),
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

pub const LUA_MIR: Input = Input { file: "lua.mir", recipe: Recipe::Mir(&LUA, SELECTED) };

pub const SQLITE_MIR: Input = Input { file: "sqlite.mir", recipe: Recipe::Mir(&SQLITE, SELECTED) };

pub const SQLITE_UD_DCE: Input =
    Input { file: "sqlite.ud_dce", recipe: Recipe::SqliteRtl("ud_dce") };

pub const SQLITE_RUN: Input = Input { file: "sqlite.all", recipe: Recipe::SqliteRun };

pub const TEMPLATES_IRA: Input =
    Input { file: "templates.ira", recipe: Recipe::TemplatesRtl("ira") };

pub const TEMPLATES_RELOAD: Input =
    Input { file: "templates.reload", recipe: Recipe::TemplatesRtl("reload") };

pub const SQLITE_UNALLOCATED: Input =
    Input { file: "sqlite.unallocated.mir", recipe: Recipe::Mir(&SQLITE, UNALLOCATED) };

pub const SQLITE_SPLIT: Input =
    Input { file: "sqlite.greedy.mir", recipe: Recipe::Mir(&SQLITE, "-stop-after=greedy,1") };

pub const SMALL_COMBINE: Input =
    Input { file: "small.combine", recipe: Recipe::Fixture("rtl/loops.x86_64.combine") };

pub const LUA_LOG: Input = Input { file: "lua.log", recipe: Recipe::Log(&LUA) };

pub const LONG_FUNCTIONS: [Input; 4] = [
    Input { file: "short.virtual.mir", recipe: Recipe::Loops(200, UNALLOCATED) },
    Input { file: "short.allocated.mir", recipe: Recipe::Loops(200, ALLOCATED) },
    Input { file: "long.virtual.mir", recipe: Recipe::Loops(2000, UNALLOCATED) },
    Input { file: "long.allocated.mir", recipe: Recipe::Loops(2000, ALLOCATED) },
];

const UNALLOCATED: &str = "-stop-before=greedy,1";
const ALLOCATED: &str = "-stop-after=virtregrewriter";
const SELECTED: &str = "-stop-after=finalize-isel";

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
            Self::SqliteRun => {
                SQLITE.lay_out(sh)?;
                sh.create_dir(output)?;
                let _inside = sh.push_dir(SQLITE.folder());
                Ok(cmd!(
                    sh,
                    "gcc-12 -O2 -S sqlite3.c -o /dev/null -fdump-rtl-all -dumpdir {output}/"
                )
                .run()?)
            }
            Self::Mir(program, stop) => {
                let llc = cmd!(sh, "llc-22 -relocation-model=pic {stop} -o {output}");
                Ok(llc.stdin(link(sh, program)?).run()?)
            }
            Self::Loops(count, stop) => {
                let module = cmd!(sh, "clang-22 -O1 -c -emit-llvm -x c - -o -").stdin(loops(count));
                Ok(cmd!(sh, "llc-22 {stop} -o {output}").stdin(module.output()?.stdout).run()?)
            }
            Self::Log(program) => {
                let llc = cmd!(sh, "llc-22 -relocation-model=pic -print-changed -o /dev/null");
                Ok(sh.write_file(output, llc.stdin(link(sh, program)?).output()?.stderr)?)
            }
        }
    }
}

/// A function in which twenty values live through every loop, and so some are spilled.
fn loops(count: usize) -> String {
    let values: String = (0..20).map(|value| format!("long v{value} = p[{value}];\n")).collect();
    let one = |turn: usize| {
        let [a, b, c] = [1, 7, 11].map(|step| (turn * step + step) % 20);
        format!("while (more(v{a})) if (v{b} & {turn}) v{c} ^= v{a}; else p[v{b} & 7] = v{c}++;\n")
    };
    let loops: String = (1..=count).map(one).collect();
    format!("int more(long);\nvoid f(long *p) {{\n{values}{loops}}}\n")
}

fn dump_rtl(sh: &Shell, source: &str, pass: &str, output: &Path) -> Result<()> {
    Ok(cmd!(sh, "gcc-12 -O2 -S {source} -o /dev/null -fdump-rtl-{pass}={output}").run()?)
}

/// The bitcode of a whole program.
fn link(sh: &Shell, program: &Program) -> Result<Vec<u8>> {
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
    Ok(cmd!(sh, "llvm-link-22 {modules...}").output()?.stdout)
}
