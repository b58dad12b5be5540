//! Tests that run real compilers. One whose compiler is missing is ignored, unless `CI` is set.

mod browser;
mod cc;
mod clang;
#[path = "../common/mod.rs"]
mod common;
mod diff;
mod gcc;
mod gcc_by_hand;
mod llvm;
mod mutants;
mod passes;
mod scramble;

use std::path::Path;

use common::Sandbox;
use libtest_mimic::{Arguments, Trial};

/// A target, by the prefix of Debian's tools for it.
#[derive(Clone, Copy, PartialEq)]
struct Target(&'static str);

const X86_64: Target = Target("x86_64");
const TARGETS: [Target; 5] =
    [X86_64, Target("i686"), Target("aarch64"), Target("riscv64"), Target("powerpc64le")];

impl Target {
    fn tool(self, name: &str) -> String {
        format!("{}-linux-gnu-{name}-12", self.0)
    }

    fn emulator(self) -> &'static str {
        match self.0 {
            "aarch64" => "qemu-aarch64",
            "riscv64" => "qemu-riscv64",
            "powerpc64le" => "qemu-ppc64le",
            _ => "env",
        }
    }

    /// What an object prints once it is linked and run.
    fn run(self, sandbox: &Sandbox, linker: &str, object: &str) -> String {
        sandbox.run(&format!("{} -static {object} -o program -lm", self.tool(linker))).ok();
        let cpu = if self.0 == "powerpc64le" { "-cpu power10" } else { "" };
        sandbox.run(&format!("{} {cpu} ./program", self.emulator())).ok().stdout
    }
}

#[derive(Default)]
struct Tests(Vec<Trial>);

impl Tests {
    fn add(
        &mut self,
        name: impl Into<String>,
        needs: &[&str],
        test: impl FnOnce() + Send + 'static,
    ) {
        let is_missing = !needs.iter().all(|program| is_installed(program));
        let trial = Trial::test(name, move || {
            test();
            Ok(())
        });
        self.0.push(trial.with_ignored_flag(is_missing && std::env::var_os("CI").is_none()));
    }
}

/// A GCC or an `llvm-config` counts only with its headers.
fn is_installed(program: &str) -> bool {
    let has = |question: &str, header: &str| {
        let folder = common::finish(std::process::Command::new(program).arg(question)).stdout;
        Path::new(folder.trim()).join(header).exists()
    };
    which::which(program).is_ok()
        && match program {
            "llvm-config-22" => has("--includedir", "llvm/Pass.h"),
            _ if program.contains("gcc-") || program.contains("g++-") => {
                has("-print-file-name=plugin", "include/gcc-plugin.h")
            }
            _ => true,
        }
}

fn main() {
    let mut tests = Tests::default();
    browser::add(&mut tests);
    cc::add(&mut tests);
    clang::add(&mut tests);
    diff::add(&mut tests);
    gcc::add(&mut tests);
    gcc_by_hand::add(&mut tests);
    llvm::add(&mut tests);
    mutants::add(&mut tests);
    passes::add(&mut tests);
    libtest_mimic::run(&Arguments::from_args(), tests.0).exit();
}
