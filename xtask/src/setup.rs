//! Installs the compilers, emulators and browser that the tests run, on Debian 12.

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::{conda, targets};

/// `gcc-multilib` must stay out of this list: installing it removes the cross compilers.
const FOR_TESTS: &[&str] = &[
    "gcc",
    "g++",
    "gcc-11",
    "g++-11",
    "gcc-11-plugin-dev",
    "gcc-12",
    "g++-12",
    "gcc-12-plugin-dev",
    "libgmp-dev",
    "libmpc-dev",
    "clang-14",
    "llvm-14",
    "clang-19",
    "llvm-19",
    "clang-22",
    "llvm-22",
    "llvm-22-dev",
    "csmith",
    "libcsmith-dev",
    "gcc-12-source",
    "qemu-user",
    "chromium",
    "git",
    "make",
    "cmake",
];

const FOR_CHORES: &[&str] = &["clang-16", "llvm-16", "llvm-14-dev", "llvm-16-dev", "llvm-19-dev"];

#[derive(clap::Args)]
pub struct Options {
    /// Add what only `tables` and long runs need: older LLVMs' headers, LLVM 16, and GCC 13 to 16
    #[arg(long)]
    all: bool,
}

pub fn run(sh: &Shell, options: &Options) -> Result<()> {
    let mut packages: Vec<_> = FOR_TESTS.iter().map(ToString::to_string).collect();
    packages.extend(targets::CROSS.into_iter().flat_map(cross_packages));
    if options.all {
        packages.extend(FOR_CHORES.iter().map(ToString::to_string));
    }
    install(sh, &missing(sh, packages)?)?;
    if options.all {
        conda::install(sh)?;
    }
    Ok(())
}

fn cross_packages(target: targets::Target) -> [String; 4] {
    [
        format!("gcc-12-{}", target.triple),
        format!("g++-12-{}", target.triple),
        format!("gcc-12-plugin-dev-{}", target.triple),
        format!("libc6-dev-{}-cross", target.debian),
    ]
}

fn missing(sh: &Shell, mut packages: Vec<String>) -> Result<Vec<String>> {
    let format = "${db:Status-Status} ${Package}\n";
    let known = cmd!(sh, "dpkg-query --show --showformat {format}")
        .read()
        .with_context(|| format!("not Debian; install the likes of {}", packages.join(" ")))?;
    let installed = || known.lines().filter_map(|line| line.strip_prefix("installed "));
    packages.retain(|package| installed().all(|name| name != package));
    Ok(packages)
}

fn install(sh: &Shell, packages: &[String]) -> Result<()> {
    if packages.is_empty() {
        return Ok(());
    }
    let is_root = cmd!(sh, "id -u").read()? == "0";
    let apt_get = || {
        // Through `env`, because sudo drops the caller's variables.
        let env = if is_root { cmd!(sh, "env") } else { cmd!(sh, "sudo env") };
        env.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "--quiet", "--yes"])
    };
    apt_get().arg("update").run()?;
    apt_get().args(["install", "--no-install-recommends"]).args(packages).run()?;
    Ok(())
}
