//! The project's chores: `cargo xtask TASK`.
//!
//! Nothing here depends on the regraft library, so the chores run while it does not compile.

mod bench;
mod conda;
mod corpus;
mod fixtures;
mod setup;
mod soak;
mod tables;
mod targets;
mod workspace;

use anyhow::Result;
use clap::Parser;
use xshell::Shell;

/// The project's chores.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Install the compilers that the tests need, on Debian 12
    Setup(setup::Options),
    /// Regenerate LLVM's register and opcode tables in src/target/llvm
    Tables,
    /// Regenerate the dumps in fixtures from fixtures/src
    Fixtures,
    /// Fetch, build and run the real programs in target/corpus
    Corpus(corpus::Options),
    /// Measure regraft's time and memory against its peers
    Bench(bench::Options),
    /// Try regraft on the real programs, with real compilers as the judge
    Soak(soak::Options),
}

fn main() -> Result<()> {
    let task = Task::parse();
    let sh = Shell::new()?;
    sh.change_dir(workspace::root());
    match task {
        Task::Setup(options) => setup::run(&sh, &options),
        Task::Tables => tables::run(&sh),
        Task::Fixtures => fixtures::run(&sh),
        Task::Corpus(options) => corpus::run(&sh, &options),
        Task::Bench(options) => bench::run(&sh, &options),
        Task::Soak(options) => soak::run(&sh, &options),
    }
}
