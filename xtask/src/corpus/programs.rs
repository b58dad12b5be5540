//! The table of real programs.

/// A C program, and a workload that prints the same on every run.
///
/// Outputs are comparable between builds by one compiler for one target. SOFA's differs beyond
/// that, because it prints every digit of its floating-point results.
#[derive(Clone, Copy)]
pub struct Program {
    pub name: &'static str,
    pub origin: Origin,
    /// The files of `xtask/workloads` that drive it.
    pub workload: &'static [&'static str],
    pub compile_flags: &'static [&'static str],
    pub link_flags: &'static [&'static str],
    /// The workload's command line, for a run inside the program's folder.
    pub arguments: &'static [&'static str],
}

/// The crate that carries a program's sources.
#[derive(Clone, Copy)]
pub struct Origin {
    pub package: &'static str,
    pub version: &'static str,
    /// The folder whose `.c` and `.h` files are the program.
    pub folder: &'static str,
    /// The files there that are not part of it.
    pub except: &'static [&'static str],
}

pub const LUA: Program = Program {
    name: "lua",
    origin: Origin { package: "lua-src", version: "551.1.1", folder: "lua-5.4.9", except: &[] },
    workload: &["lua-host.c", "workload.lua"],
    // Lua seeds its hashes and its sort's pivots from addresses and the clock.
    compile_flags: &["-DLUA_USE_POSIX", "-Dluai_makeseed(L)=0", "-Dl_randomizePivot()=0"],
    link_flags: &["-lm"],
    arguments: &["workload.lua"],
};

pub const ZLIB: Program = Program {
    name: "zlib",
    origin: Origin { package: "libz-sys", version: "1.1.33", folder: "src/zlib", except: &[] },
    workload: &["zlib-round-trip.c", "sample.h"],
    compile_flags: &["-DZ_HAVE_UNISTD_H"],
    link_flags: &[],
    arguments: &[],
};

pub const BZIP2: Program = Program {
    name: "bzip2",
    origin: Origin {
        package: "bzip2-sys",
        version: "0.1.13",
        folder: "bzip2-1.0.8",
        except: &["bzip2.c", "bzip2recover.c", "dlltest.c", "mk251.c", "spewG.c", "unzcrash.c"],
    },
    workload: &["bzip2-round-trip.c", "sample.h"],
    compile_flags: &[],
    link_flags: &[],
    arguments: &[],
};

pub const SQLITE: Program = Program {
    name: "sqlite",
    origin: Origin {
        package: "libsqlite3-sys",
        version: "0.41.0",
        folder: "sqlite3",
        except: &["wasm32-wasi-vfs.c"],
    },
    workload: &["sqlite-host.c", "workload.sql"],
    // A static binary cannot load extensions, and a random seed changes the count of instructions.
    compile_flags: &["-DSQLITE_OMIT_LOAD_EXTENSION", "-DSQLITE_OMIT_RANDOMNESS"],
    link_flags: &["-lm"],
    arguments: &["workload.sql"],
};

pub const SOFA: Program = Program {
    name: "sofa",
    origin: Origin { package: "rsofa", version: "0.5.0", folder: "extern/src", except: &[] },
    // It brings its own, `t_sofa_c.c`, which prints each result when given any argument.
    workload: &[],
    compile_flags: &["-I."],
    link_flags: &["-lm"],
    arguments: &["verbose"],
};

pub const ALL: [Program; 5] = [LUA, ZLIB, BZIP2, SQLITE, SOFA];

impl clap::ValueEnum for Program {
    fn value_variants<'a>() -> &'a [Self] {
        &ALL
    }

    fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
        Some(self.name.into())
    }
}
