//! The options that name a point and a compiler, which `cc`, `dump` and `inject` share.

use std::ffi::OsString;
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
        Compiler::new(&self.command)
    }
}

/// The compiler's exit status as our own. One that a signal ended has none.
pub fn exit_status(status: ExitStatus) -> u8 {
    status.code().and_then(|code| code.try_into().ok()).unwrap_or(crate::ERROR)
}
