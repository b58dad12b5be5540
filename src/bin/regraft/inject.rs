//! `regraft inject`.

use std::path::PathBuf;

use regraft::report::count;
use regraft::target::Target;
use regraft::{Error, Result};

use crate::compiler::{Compilation, exit_status};
use crate::filter::Filter;
use crate::{inputs, output};

/// Finish a compilation from an edited dump
#[derive(clap::Args)]
#[command(after_help = "Examples:
  regraft inject new.rtl -- gcc -O2 -c f.c -o f.o
  regraft inject new.mir -- clang-22 -O2 -c f.c -o f.o
  regraft inject new.mir -- llc -filetype=obj -o f.o

The point defaults to the one that `dump` recorded,
or to the pass in the name that GCC gave the file.")]
pub struct Options {
    /// The dump, or `-` for standard input
    file: PathBuf,

    #[command(flatten)]
    filter: Filter,

    /// The machine, if the dump does not show it
    #[arg(long)]
    target: Option<&'static Target>,

    /// Refuse an edit that is not proven to leave what its function does as it was
    #[arg(long)]
    prove: bool,

    /// Say nothing on success
    #[arg(short, long)]
    quiet: bool,

    #[command(flatten)]
    compilation: Compilation,
}

pub fn run(options: &Options) -> Result<u8> {
    output::check_spares(
        Some(&options.file),
        &options.compilation.command,
        "an argument of the compiler",
    )?;
    let mut dump = inputs::open(&options.file)?;
    options.target.into_iter().for_each(|target| dump.set_target(target));
    let compiler = options.compilation.compiler()?.proving(options.prove);
    if options.filter.is_given() && compiler.version().starts_with("llc") {
        return Err(Error::new(
            "`-f` cannot choose among MIR functions: llc has no others to put in their place",
        ));
    }
    dump.retain(|listing| options.filter.takes(listing.name()));
    if let Some(status) = options.filter.nothing_found() {
        return Ok(status);
    }
    let injected = compiler.inject(&dump, options.compilation.point()?.as_ref())?;
    if injected.status.success() && !options.quiet {
        let edited =
            injected.edited.map_or(String::new(), |edited| format!(", {edited} of them edited"));
        output::status(format_args!(
            "injected {} {}{edited}",
            count(dump.listings().len(), "function"),
            injected.point
        ));
    }
    Ok(exit_status(injected.status))
}
