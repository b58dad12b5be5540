//! The route through GCC: a plugin shows each function to regraft, and applies its edit script.

mod build;
mod callees;
mod fingerprint;
mod host;
mod inject;
mod live;
mod pipeline;
mod script;

use std::io::Write;
use std::path::Path;
use std::process::ExitStatus;

use tempfile::TempDir;

use super::command::{CommandLine, Job, joined, scratch};
use super::launch::Live as _;
use super::points::did_not_run;
use super::session::{Message, Session};
use super::{Captured, Compiler};
use crate::dump::capture_footer;
use crate::model::{Dialect, Point};
use crate::source::{Error, Result};
use crate::target::Target;
pub(super) use build::check_can_build;
pub(super) use host::launch;
pub(super) use inject::inject;
use live::Live;
use pipeline::{Pipeline, watch};

/// A compilation with the plugin loaded, once it has said which passes it has.
struct Started {
    session: Session,
    pipeline: Option<Pipeline>,
    triple: String,
}

/// Starts the user's own command, or else the compiler proper with its output in a scratch folder
/// and perhaps without warnings.
fn start(compiler: &Compiler, scratch: Option<(&Path, bool)>) -> Result<Started> {
    let job = compiler.command.job()?;
    check_makes_rtl(&job.command)?;
    let command: CommandLine = match scratch {
        Some((folder, is_quiet)) => job
            .command
            .clone()
            .without(
                &["-MP", "-ftest-coverage", "-fstack-usage"],
                &["-o", "-MD", "-MMD", "-MF", "-MT", "-MQ"],
            )
            .with(["-o".into(), folder.join("unused.s")])
            .with(is_quiet.then_some("-w")),
        None => compiler.command.clone(),
    };
    let mut session = Session::start(&with_plugin(compiler, &job, command)?)?;
    let pipeline = session.hello()?.as_deref().map(Pipeline::new);
    let triple = pipeline.as_ref().map(|pipeline| triple(&job, pipeline)).unwrap_or_default();
    Ok(Started { session, pipeline, triple })
}

fn with_plugin(compiler: &Compiler, job: &Job, command: CommandLine) -> Result<CommandLine> {
    Ok(command.with([joined("-fplugin=", build::plugin(compiler, job)?)]))
}

fn check_makes_rtl(command: &CommandLine) -> Result<()> {
    let is_lto = |word: &str| word == "-flto" || word.starts_with("-flto=");
    match command.words().rfind(|&word| is_lto(word) || word == "-fno-lto").is_some_and(is_lto) {
        true => Err(Error::new("with `-flto`, RTL is made when linking, not by this command")
            .help("add `-fno-lto`")),
        false => Ok(()),
    }
}

/// One driver compiles for both word sizes, and names only its default.
fn triple(job: &Job, pipeline: &Pipeline) -> String {
    match (job.triple.split_once('-'), pipeline.word) {
        (Some(("x86_64", rest)), 4) => format!("i686-{rest}"),
        (Some(("i386" | "i586" | "i686", rest)), 8) => format!("x86_64-{rest}"),
        (Some(("riscv64", rest)), 4) => format!("riscv32-{rest}"),
        (Some(("powerpc64" | "powerpc64le", rest)), 4) => format!("powerpc-{rest}"),
        _ => job.triple.clone(),
    }
}

/// A compilation that writes nothing, and shows its functions at one point.
struct Observation {
    session: Session,
    triple: String,
    point: Point,
    instances: Vec<String>,
    functions: usize,
    /// The compiler's status, if it stopped before the end.
    failure: Option<ExitStatus>,
    _folder: TempDir,
}

impl Observation {
    /// The inner error is the status of a compiler that stopped at once.
    fn start(
        compiler: &Compiler,
        point: &Point,
        with_details: bool,
        is_quiet: bool,
    ) -> Result<Result<Self, ExitStatus>> {
        let folder = scratch()?;
        let Started { mut session, pipeline, triple } =
            start(compiler, Some((folder.path(), is_quiet)))?;
        let Some(pipeline) = pipeline else { return session.finish().map(Err) };
        let (point, instances) = pipeline.resolve(point)?;
        watch(&mut session, [&point], with_details, []);
        Ok(Ok(Self {
            session,
            triple,
            point,
            instances,
            functions: 0,
            failure: None,
            _folder: folder,
        }))
    }

    fn next(&mut self) -> Result<Option<Live>> {
        match self.session.next()? {
            Some(Message::Function(text)) => {
                self.session.reply(b"");
                self.functions += 1;
                return Live::read(text, Target::from_triple(&self.triple)).map(Some);
            }
            Some(Message::End(ran)) if self.functions == 0 && !ran.is_empty() => {
                return Err(did_not_run(&self.point.pass));
            }
            Some(Message::End(_)) => {}
            _ => self.failure = Some(self.session.finish()?),
        }
        Ok(None)
    }
}

pub(super) fn passes(compiler: &Compiler) -> Result<Vec<String>> {
    let folder = scratch()?;
    let Started { mut session, pipeline, .. } = start(compiler, Some((folder.path(), true)))?;
    session.reply(b"");
    let (Some(pipeline), Some(Message::End(ran))) = (pipeline, session.next()?) else {
        return Err(compiler.command.failed(session.finish()?));
    };
    let names = pipeline.runs.into_iter().map(|run| run.name);
    Ok(names.filter(|name| ran.is_empty() || ran.contains(name)).collect())
}

pub(super) fn capture(
    compiler: &Compiler,
    point: &Point,
    takes: &dyn Fn(&str) -> bool,
    out: &mut dyn Write,
) -> Result<Captured> {
    let failed = |status| compiler.command.failed(status);
    let mut observation = Observation::start(compiler, point, true, false)?.map_err(failed)?;
    out.write_all(
        compiler
            .record(Dialect::Rtl, &observation.triple, &observation.point, Vec::new())
            .as_bytes(),
    )?;
    let mut functions = 0;
    while let Some(live) = observation.next()? {
        if takes(&live.function.name) {
            out.write_all(&live.section(&live.function))?;
            functions += 1;
        }
    }
    observation.failure.map_or(Ok(()), |status| Err(failed(status)))?;
    write!(out, "\n{}", capture_footer(Dialect::Rtl))?;
    Ok(Captured { point: observation.point, instances: observation.instances, functions })
}
