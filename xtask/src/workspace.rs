//! Where things are.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

/// The top of the repository.
pub fn root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().expect("xtask is inside the workspace")
}

/// A task's folder under `target`. It ignores `CARGO_TARGET_DIR`, so that tests can find it.
pub fn scratch(task: &str) -> PathBuf {
    root().join("target").join(task)
}

/// Builds the optimised binary and examples, and returns the binary's path.
pub fn build_regraft(sh: &Shell) -> Result<PathBuf> {
    let target = sh.var_os("CARGO_TARGET_DIR").unwrap_or("target".into());
    cmd!(sh, "cargo build --release --bin regraft --examples --target-dir {target}").run()?;
    Ok(root().join(target).join("release/regraft"))
}
