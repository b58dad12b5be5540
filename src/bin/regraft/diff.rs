//! `regraft diff`.

use std::path::PathBuf;

use regraft::Result;

use crate::FAILED;
use crate::compare::{self, Style};

/// Show what really differs between two dumps, two folders or two logs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  regraft diff f.c.284r.ud_dce f.c.285r.combine
  regraft diff --stat --pass final before/ after/
  llc -print-before=greedy -print-after=greedy f.ll 2>&1 | regraft diff -

Exit status: 0 if nothing differs, 1 if something does or -f matches nothing, 2 for an error.")]
pub struct Options {
    /// A dump, a folder of dumps, a log of LLVM's passes, or `-` for standard input
    old: PathBuf,

    /// The same for the other side; without it, each pass in OLD is compared with the one before
    new: Option<PathBuf>,

    /// In folders and logs, take only this pass
    #[arg(long)]
    pass: Option<String>,

    #[command(flatten)]
    compare: compare::Options,
}

pub fn run(options: &Options) -> Result<u8> {
    let Options { old, new, pass, compare } = options;
    let differs = match new {
        Some(new) => compare::between([old, new], pass.as_deref(), compare)?,
        None => compare::within(old, pass.as_deref(), compare, Style::Lines)?,
    };
    Ok(compare.selection.filter.nothing_found().unwrap_or(if differs { FAILED } else { 0 }))
}
