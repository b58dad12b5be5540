//! The options that name a point and a compiler, which `cc`, `dump` and `inject` share.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitStatus;

use regraft::Result;
use regraft::model::{Point, Side};
use regraft::toolchain::Compiler;

#[derive(clap::Args)]
pub struct Compilation {
    /// The point after a pass, as `NAME` (its last run) or `NAME,N`
    #[arg(long, value_name = "PASS", conflicts_with = "before")]
    after: Option<String>,

    /// The point before a pass, as `NAME` (its first run) or `NAME,N`
    #[arg(long, value_name = "PASS")]
    before: Option<String>,

    /// For a GCC that you have built: its build tree, or the `plugin` folder that it installed
    #[arg(long, value_name = "DIR", conflicts_with = "llvm_config")]
    gcc_plugin_dir: Option<PathBuf>,

    /// For a Clang that you have built: its `llvm-config`
    #[arg(long, value_name = "PATH")]
    llvm_config: Option<PathBuf>,

    /// The compiler and its arguments
    #[arg(last = true, required = true, value_name = "COMPILER")]
    pub command: Vec<OsString>,
}

impl Compilation {
    pub fn point(&self) -> Result<Option<Point>> {
        let after = self.after.as_deref().map(|pass| Point::parse(Side::After, pass));
        after.or(self.before.as_deref().map(|pass| Point::parse(Side::Before, pass))).transpose()
    }

    pub fn compiler(&self) -> Result<Compiler> {
        let compiler = Compiler::new(&self.command)?;
        match (&self.gcc_plugin_dir, &self.llvm_config) {
            (Some(folder), _) => compiler.with_gcc_plugin_dir(folder),
            (_, Some(program)) => compiler.with_llvm_config(program),
            _ => Ok(compiler),
        }
    }
}

/// The compiler's exit status as our own. One that a signal ended has none.
pub fn exit_status(status: ExitStatus) -> u8 {
    status.code().and_then(|code| code.try_into().ok()).unwrap_or(crate::ERROR)
}
