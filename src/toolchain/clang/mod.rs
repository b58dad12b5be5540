//! The route through Clang: a plugin shows each function to regraft, and applies its edit script.

mod build;
mod host;
mod inject;
mod live;
mod script;

use std::process::ExitStatus;

use super::command::{CommandLine, Job, joined};
use super::launch::serve;
use super::session::Session;
use super::{Compiled, Compiler, Family, Plan, major};
use crate::source::{Error, Result};
pub(super) use build::check_can_build;
use host::Clang;
pub(super) use inject::inject;

/// The first version whose plugins can add a pass to the back end, as regraft's does.
const OLDEST: u32 = 22;

pub(super) fn has_plugin(compiler: &Compiler) -> bool {
    compiler.family == Family::Clang
        && major(&compiler.version).parse().is_ok_and(|major: u32| major >= OLDEST)
}

pub(super) fn check_makes_code(job: &Job) -> Result<()> {
    match job
        .command
        .words()
        .any(|word| word.starts_with("-flto=") || word.starts_with("-emit-llvm"))
    {
        true => Err(Error::new("the command stops at LLVM IR, before there is any MIR")
            .help("leave out `-flto`, `-emit-llvm` and `-fembed-bitcode`")),
        false => Ok(()),
    }
}

/// Starts a command with the plugin loaded.
fn start(compiler: &Compiler, command: CommandLine) -> Result<Session> {
    let plugin = joined("-fplugin=", build::plugin(compiler)?);
    // A command that only links would warn of the plugin.
    let (open, close) = ("--start-no-unused-arguments", "--end-no-unused-arguments");
    Session::start(&command.with_first([open.into(), plugin, close.into()]))
}

fn check_has_plugin(compiler: &Compiler) -> Result<()> {
    if has_plugin(compiler) {
        return Ok(());
    }
    let (version, major) = (&compiler.version, major(&compiler.version));
    Err(Error::new(format!("regraft runs inside Clang {OLDEST} or later, and this is {version}"))
        .help(format!(
            "capture with `regraft dump`, rewrite with `opt`, and finish with \
            `regraft inject FILE -- llc-{major} -filetype=obj -o OBJECT`"
        )))
}

pub(super) fn launch(
    compiler: &Compiler,
    plan: &Plan,
    observe: &mut dyn FnMut(Compiled) -> Result<()>,
) -> Result<ExitStatus> {
    check_has_plugin(compiler)?;
    let command = &compiler.command;
    // Asking the driver what it will do takes as long as a small compilation. So it is asked first
    // only if the command may stop at IR, and otherwise if no code turns out to have been made.
    let check = || command.first_job().as_ref().map_or(Ok(()), check_makes_code);
    let mut is_checked = command.words().any(|word| {
        ["-flto", "-emit-llvm", "-fembed-bitcode"].iter().any(|flag| word.contains(flag))
            || word.starts_with('@')
    });
    if is_checked {
        check()?;
    }
    let mut session = start(compiler, command.clone())?;
    while let Some(hello) = session.hello()? {
        serve(compiler, &Clang::new(compiler, &hello, false), &mut session, plan, observe)?;
        is_checked = true;
    }
    let status = session.finish()?;
    if status.success() && !is_checked {
        check()?;
    }
    Ok(status)
}
