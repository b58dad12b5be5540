//! Where things are.

use std::path::{Path, PathBuf};

/// The top of the repository.
pub fn root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().expect("xtask is inside the workspace")
}

/// A task's folder under `target`. It ignores `CARGO_TARGET_DIR`, so that tests can find it.
pub fn scratch(task: &str) -> PathBuf {
    root().join("target").join(task)
}
