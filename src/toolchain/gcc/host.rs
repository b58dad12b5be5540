//! Runs a plan inside GCC.

use std::process::ExitStatus;

use super::super::command::Job;
use super::super::launch::{Host, serve};
use super::super::points::Run;
use super::super::session::Session;
use super::super::{Compiled, Compiler, Plan};
use super::live::Live;
use super::pipeline::{Pipeline, watch};
use super::{check_makes_rtl, triple, with_plugin};
use crate::model::{Dialect, Point, Side};
use crate::source::{Error, Result};
use crate::target::Target;

pub(in super::super) fn launch(
    compiler: &Compiler,
    plan: &Plan,
    observe: &mut dyn FnMut(Compiled) -> Result<()>,
) -> Result<ExitStatus> {
    let Some(job) = compiler.command.first_job() else { return compiler.command.status() };
    check_makes_rtl(&job.command)?;
    let mut session = Session::start(&with_plugin(compiler, &job, compiler.command.clone())?)?;
    while let Some(hello) = session.hello()? {
        serve(compiler, &Gcc::new(&job, &hello), &mut session, plan, observe)?;
    }
    session.finish()
}

pub(super) struct Gcc {
    pipeline: Pipeline,
    triple: String,
}

impl Gcc {
    fn new(job: &Job, hello: &str) -> Self {
        let pipeline = Pipeline::new(hello);
        Self { triple: triple(job, &pipeline), pipeline }
    }
}

impl Host for Gcc {
    const DIALECT: Dialect = Dialect::Rtl;
    type Live = Live;

    fn triple(&self) -> &str {
        &self.triple
    }

    fn runs(&self) -> &[Run] {
        &self.pipeline.runs
    }

    /// GCC lists the passes that are switched off as well. Which ran is only known at the end.
    fn resolve(&self, point: &Point) -> Result<Option<Point>> {
        Ok(Some(self.pipeline.resolve(point)?.0))
    }

    fn last_point(&self) -> Result<Point> {
        Point::parse(Side::After, "final")
    }

    fn watch(&self, session: &mut Session, points: &[&Point]) -> Result<Option<String>> {
        watch(session, points.iter().copied(), true, []);
        Ok(Some(self.pipeline.source.clone()))
    }

    fn read(&self, message: Vec<u8>) -> Result<Live> {
        Live::read_in_passing(message, Target::from_triple(&self.triple))
    }

    fn check_takes_edits(&self, point: &Point) -> Result<()> {
        let refuse = |why| Err(Error::new(format!("GCC takes no edits {point}")).note(why));
        self.pipeline.why_frozen(point).map_or(Ok(()), refuse)
    }

    fn refusal(cause: &str, locate: impl FnOnce(String) -> Error) -> Error {
        let error = locate(format!("GCC does not accept this: {cause}"));
        match cause.contains("no instruction") {
            true => {
                error.help("give it the target's clobbers, and write 4294967295 in SImode as -1")
            }
            false => error,
        }
    }
}
