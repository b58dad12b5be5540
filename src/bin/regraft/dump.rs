//! `regraft dump`.

use std::io::Write;
use std::path::PathBuf;

use regraft::report::count;
use regraft::toolchain::Plan;
use regraft::{Error, Result};

use crate::cc;
use crate::compiler::{Compilation, exit_status};
use crate::filter::Filter;
use crate::output::{self, Output};

/// Capture a compilation's functions at one point, with what `inject` needs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  regraft dump --after asmcons -o f.rtl -- gcc -O2 -c f.c
  regraft dump --before greedy -o f.mir -- clang -O2 -c f.c
  regraft dump --list -- gcc -O2 -c f.c
  make CC='regraft dump --after final --out-dir /tmp/dumps -- gcc'

Without `--out-dir`, no object or assembly file is written.")]
pub struct Options {
    /// Write here instead of to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Compile as usual, as a launcher does, and write a dump of each source in this folder
    #[arg(long, value_name = "DIR", conflicts_with_all = ["output", "list", "function"])]
    out_dir: Option<PathBuf>,

    /// Name the passes that this compilation runs, in order
    #[arg(long, conflicts_with_all = ["after", "before"])]
    list: bool,

    #[command(flatten)]
    filter: Filter,

    #[command(flatten)]
    compilation: Compilation,
}

pub fn run(options: &Options) -> Result<u8> {
    let point = options.compilation.point()?;
    if point.is_none() && !options.list {
        return Err(Error::new("no point is named")
            .help("add `--after PASS` or `--before PASS`; `--list` names the passes"));
    }
    output::check_spares(
        options.output.as_deref(),
        &options.compilation.command,
        "an argument of the compiler",
    )?;
    let compiler = options.compilation.compiler()?;
    if options.out_dir.is_some() {
        let plan = Plan { point, dumps: options.out_dir.clone(), ..Plan::default() };
        let mut observe = |compiled| {
            cc::warn(&compiled);
            Ok(())
        };
        return compiler.launch(&plan, &mut observe).map(exit_status);
    }
    let mut out = Output::create(options.output.as_deref())?;
    let Some(point) = point else {
        compiler.passes()?.iter().try_for_each(|pass| writeln!(out, "{pass}"))?;
        return out.commit().map(|()| 0);
    };
    let captured = compiler.capture(&point, &|symbol| options.filter.takes(symbol), &mut out)?;
    if let Some(status) = options.filter.nothing_found() {
        return Ok(status);
    }
    out.commit()?;
    let others = match captured.instances.as_slice() {
        [] | [_] => String::new(),
        all => format!(" (its runs are {})", all.join(", ")),
    };
    output::status(format_args!(
        "captured {} {}{others}",
        count(captured.functions, "function"),
        captured.point
    ));
    Ok(0)
}
