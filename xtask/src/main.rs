//! The project's chores: `cargo xtask TASK`.
//!
//! Nothing here depends on the regraft library, so the chores run while it does not compile.

mod tables;
mod workspace;

use anyhow::Result;
use clap::Parser;
use xshell::Shell;

/// The project's chores.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Regenerate LLVM's register and opcode tables in src/target/llvm
    Tables,
}

fn main() -> Result<()> {
    let task = Task::parse();
    let sh = Shell::new()?;
    sh.change_dir(workspace::root());
    match task {
        Task::Tables => tables::run(&sh),
    }
}
