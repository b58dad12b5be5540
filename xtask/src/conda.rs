//! The versions of GCC that are newer than Debian 12's, from conda-forge.

use std::path::PathBuf;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::workspace;

const VERSIONS: [u32; 4] = [13, 14, 15, 16];

fn prefix(version: u32) -> PathBuf {
    workspace::scratch("toolchains").join(format!("gcc-{version}"))
}

/// Where `install` puts a driver, `gcc` or `g++`.
pub fn driver(name: &str, version: u32) -> PathBuf {
    prefix(version).join(format!("bin/x86_64-conda-linux-gnu-{name}"))
}

/// Installs the versions that are missing, if micromamba is there to do it.
pub fn install(sh: &Shell) -> Result<()> {
    for version in VERSIONS {
        if driver("g++", version).exists() {
            continue;
        }
        if which::which("micromamba").is_err() {
            eprintln!("skipping GCC {version}: micromamba is not on PATH");
            continue;
        }
        let prefix = prefix(version);
        // The plugin headers include `gmp.h`, which the compiler's package lacks.
        cmd!(sh, "micromamba create -y -p {prefix} -c conda-forge")
            .arg(format!("gcc_impl_linux-64={version}"))
            .arg(format!("gxx_impl_linux-64={version}"))
            .arg("gmp")
            .run()?;
    }
    Ok(())
}
