//! The `regraft` command.

mod against;
mod cc;
mod check;
mod compare;
mod compiler;
mod diff;
mod doctor;
mod dump;
mod filter;
mod inject;
mod inputs;
mod opt;
mod output;
mod passes;
mod print;
mod show;

use std::process::ExitCode;

use clap::Parser;

/// Diff, rewrite and reinject GCC RTL dumps and LLVM MIR
#[derive(Parser)]
#[command(name = "regraft", version, after_help = AFTER_HELP)]
enum Command {
    Diff(diff::Options),
    Passes(passes::Options),
    Print(print::Options),
    Check(check::Options),
    #[command(subcommand)]
    Show(show::Analysis),
    Opt(opt::Options),
    Cc(cc::Options),
    Dump(dump::Options),
    Inject(inject::Options),
    Doctor(doctor::Options),
}

const AFTER_HELP: &str = "\
Examples:
  regraft diff before.mir after.mir
  regraft dump --after asmcons -o f.rtl -- gcc -O2 -c f.c
  regraft opt -p split-critical-edges f.rtl -o new.rtl
  regraft inject new.rtl -- gcc -O2 -c f.c -o f.o

Exit status: 0 for success, 1 if dumps differ, a check failed or nothing was found,
2 for an error.";

/// Dumps differ, a check failed, or nothing was found.
const FAILED: u8 = 1;
const ERROR: u8 = 2;

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Diff(options) => diff::run(&options),
        Command::Passes(options) => passes::run(&options),
        Command::Print(options) => print::run(&options),
        Command::Check(options) => check::run(&options),
        Command::Show(analysis) => show::run(&analysis),
        Command::Opt(options) => opt::run(&options),
        Command::Cc(options) => cc::run(&options),
        Command::Dump(options) => dump::run(&options),
        Command::Doctor(options) => doctor::run(&options),
        Command::Inject(options) => inject::run(&options),
    };
    ExitCode::from(match result {
        Ok(status) => status,
        Err(error) if error.is_broken_pipe() => 0,
        Err(error) => {
            output::error(&error);
            ERROR
        }
    })
}
