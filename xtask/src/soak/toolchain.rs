//! A compiler for a target.

use std::fmt;

use clap::ValueEnum;

use crate::conda;
use crate::targets::{RISCV64, Target, X86_64};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Compiler {
    #[value(name = "gcc-11")]
    Gcc11 = 11,
    #[value(name = "gcc-12")]
    Gcc12,
    #[value(name = "gcc-13")]
    Gcc13,
    #[value(name = "gcc-14")]
    Gcc14,
    #[value(name = "gcc-15")]
    Gcc15,
    #[value(name = "gcc-16")]
    Gcc16,
    #[value(name = "clang-22")]
    Clang22,
}

#[derive(Clone, Copy)]
pub struct Toolchain {
    pub compiler: Compiler,
    pub target: Target,
}

impl Toolchain {
    /// Only GCC 12 and Clang are installed for every target.
    pub fn exists(&self) -> bool {
        matches!(self.compiler, Compiler::Gcc12 | Compiler::Clang22)
            || self.target.name == X86_64.name
    }

    /// The words that start a command. `driver` is `gcc` or `g++`, for Clang too.
    pub fn driver(self, driver: &str) -> Vec<String> {
        match self.compiler {
            Compiler::Gcc11 => vec![format!("{driver}-11")],
            Compiler::Gcc12 => vec![format!("{}-{driver}-12", self.target.triple)],
            Compiler::Clang22 => {
                let name = if driver == "g++" { "clang++-22" } else { "clang-22" };
                // Debian 12's linker crashes on what relaxation leaves in a newer compiler's tables.
                let flag = (self.target.name == RISCV64.name).then(|| "-mno-relax".to_owned());
                [name.to_owned(), self.target.clang_flag()].into_iter().chain(flag).collect()
            }
            newer => vec![conda::driver(driver, newer as u32).display().to_string()],
        }
    }

    /// The options that have the compiler check its code after each pass.
    pub fn checks(self) -> &'static [&'static str] {
        match self.compiler {
            Compiler::Clang22 => &["-mllvm", "-verify-machineinstrs"],
            _ => &["-fchecking"],
        }
    }

    /// The options that make it accept old C.
    pub fn leniency(self) -> &'static [&'static str] {
        match self.compiler {
            Compiler::Gcc11 | Compiler::Gcc12 | Compiler::Gcc13 => &[],
            Compiler::Clang22 => &[
                "-std=gnu89",
                "-fpermissive",
                "-Wno-error=int-conversion",
                "-Wno-error=incompatible-pointer-types",
                "-Wno-error=incompatible-function-pointer-types",
                "-Wno-error=return-mismatch",
            ],
            _ => &["-std=gnu17", "-fpermissive"],
        }
    }
}

impl fmt::Display for Toolchain {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.compiler.to_possible_value().unwrap_or_default();
        write!(out, "{} for {}", name.get_name(), self.target.name)
    }
}
