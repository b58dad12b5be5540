//! Runs a plan inside the user's own GCC command.

use std::io::Write;
use std::process::ExitStatus;

use super::super::command::Job;
use super::super::plan::{dump_stem, run_filter};
use super::super::{Compiled, Compiler, Plan};
use super::inject::refusal;
use super::live::Live;
use super::session::{Message, Pipeline, Session};
use super::{build, capture_record, check_makes_rtl, script, triple};
use crate::dump::capture_footer;
use crate::model::{Dialect, Function, Point, Side};
use crate::passes::{Counters, Outcome, Report};
use crate::source::{AtomicFile, Error, Fault, Result, Source};
use crate::target::Target;

/// A filter's name in reports.
const FILTER: &str = "filter";

pub(in super::super) fn launch(
    compiler: &Compiler,
    job: &Job,
    plan: &Plan,
    observe: &mut dyn FnMut(Compiled) -> Result<()>,
) -> Result<ExitStatus> {
    check_makes_rtl(&job.command)?;
    let mut session = Session::start(compiler.command.clone(), &build::plugin(compiler, job)?)?;
    while let Some(pipeline) = session.hello()? {
        let triple = triple(job, &pipeline);
        let mut unit = Unit {
            plan,
            stages: stages(plan, &pipeline)?,
            pipeline: &pipeline,
            target: Target::from_triple(&triple),
            compiled: Compiled { source: pipeline.source.clone(), ..Compiled::default() },
            last: None,
        };
        unit.start_dumps(|point| capture_record(compiler, &triple, point))?;
        session.watch(unit.stages.iter().map(|stage| &stage.point), true, []);
        unit.serve(&mut session, observe)?;
    }
    session.finish()
}

/// What happens at one point.
struct Stage {
    point: Point,
    /// The positions of its passes in the plan.
    passes: Vec<usize>,
    has_filters: bool,
    /// The names of its passes and filters.
    names: Vec<String>,
    /// The dumps of the functions as they were and, if anything runs here, as they became.
    dumps: Vec<AtomicFile>,
}

/// The plan's points, in the order in which GCC comes to them.
fn stages(plan: &Plan, pipeline: &Pipeline) -> Result<Vec<Stage>> {
    let mut stages = Vec::<Stage>::new();
    let mut at = |point: &Point, change: &dyn Fn(&mut Stage)| {
        let point = pipeline.resolve(point)?.0;
        if stages.iter().all(|stage| stage.point != point) {
            let (passes, has_filters, names, dumps) = Default::default();
            stages.push(Stage { point: point.clone(), passes, has_filters, names, dumps });
        }
        stages.iter_mut().filter(|stage| stage.point == point).for_each(change);
        Result::<()>::Ok(())
    };
    let mut has_passes = false;
    for (position, (name, point)) in
        plan.passes.schedule(Dialect::Rtl, plan.point.as_ref()).enumerate()
    {
        at(&point, &|stage| {
            stage.passes.push(position);
            stage.names.push(name.to_owned());
        })?;
        has_passes = true;
    }
    if !plan.filters.is_empty() || !has_passes && plan.dumps.is_some() {
        at(&plan.point.clone().unwrap_or(Point::before_allocation(Dialect::Rtl)), &|stage| {
            stage.has_filters = !plan.filters.is_empty();
            stage.names.extend(stage.has_filters.then(|| FILTER.to_owned()));
        })?;
    }
    if plan.keeps_final && plan.dumps.is_some() {
        at(&Point::parse(Side::After, "final")?, &|_| {})?;
    }
    stages.sort_by_key(|stage| pipeline.position(stage.point.side, &stage.point.pass));
    Ok(stages)
}

/// The compilation of one source.
struct Unit<'u> {
    plan: &'u Plan,
    stages: Vec<Stage>,
    pipeline: &'u Pipeline,
    target: Option<&'static Target>,
    compiled: Compiled,
    /// The last function that was edited, and what edited it.
    last: Option<(Function, String)>,
}

impl Unit<'_> {
    /// The files are named as GCC names its own, so that `regraft passes` reads them in order.
    fn start_dumps(&mut self, record: impl Fn(&Point) -> String) -> Result<()> {
        let Some(folder) = &self.plan.dumps else { return Ok(()) };
        let cannot_make =
            |cause| Error::io(format!("cannot make a folder in `{}`", folder.display()), cause);
        std::fs::create_dir_all(folder).map_err(cannot_make)?;
        let stem = dump_stem(folder, &self.compiled.source);
        stem.parent().into_iter().try_for_each(std::fs::create_dir_all).map_err(cannot_make)?;
        let mut numbers = 1..;
        for stage in &mut self.stages {
            let found = match stage.point.side {
                Side::Before => format!("before-{}", stage.point.pass),
                Side::After => stage.point.pass.clone(),
            };
            let left =
                (!stage.names.is_empty()).then(|| format!("{}-at-{found}", stage.names.join("+")));
            for (name, number) in [found].into_iter().chain(left).zip(&mut numbers) {
                let mut file =
                    AtomicFile::create(&stem.with_added_extension(format!("{number:03}r.{name}")))?;
                file.write_all(record(&stage.point).as_bytes())?;
                stage.dumps.push(file);
            }
        }
        Ok(())
    }

    fn serve(
        mut self,
        session: &mut Session,
        observe: &mut dyn FnMut(Compiled) -> Result<()>,
    ) -> Result<()> {
        while let Some(message) = session.next()? {
            match message {
                Message::Function(text) => {
                    let live = Live::read(text, self.target)?;
                    let place =
                        format!("in `{}` of `{}`", live.function.name, self.compiled.source);
                    session.reply(&self.function(&live).map_err(|error| error.note(place))?);
                }
                Message::Refused(fault) => return Err(self.refused(fault)),
                Message::End(ran) => {
                    // The compiler is still waiting, so that a failure here leaves no object.
                    self.end(&ran, observe)?;
                    session.reply(b"");
                    break;
                }
            }
        }
        Ok(())
    }

    /// Returns the edit script.
    fn function(&mut self, live: &Live) -> Result<Vec<u8>> {
        let is_here =
            |stage: &&mut Stage| live.point == format!("{} {}", stage.point.side, stage.point.pass);
        let Some(stage) = self.stages.iter_mut().find(is_here) else { return Ok(Vec::new()) };
        let (edited, mut reports) =
            self.plan.passes.run_some(&live.function, stage.passes.iter().copied());
        let wants_text = stage.has_filters || !stage.dumps.is_empty();
        let mut text = if wants_text {
            live.section_with(edited.as_ref().unwrap_or(&live.function))
        } else {
            Vec::new()
        };
        let mut wanted = edited.map(|function| (function, "the passes' result".to_owned()));
        for filter in self.plan.filters.iter().filter(|_| stage.has_filters) {
            let output = run_filter(filter, &live.function.name, &self.compiled.source, &text)?;
            let outcome = if output == text { Outcome::Unchanged } else { Outcome::Changed };
            if outcome == Outcome::Changed {
                let origin = format!("the output of `{filter}`");
                wanted = Some((read_output(live, &output, &origin)?, origin));
                text = output;
            }
            let (function, location) = (live.function.name.clone(), live.function.first_location());
            reports.push(Report {
                function,
                location,
                pass: FILTER.to_owned(),
                outcome,
                reason: None,
                counters: Counters::default(),
            });
        }
        let texts = [stage.dumps.first().map(|_| live.section()).unwrap_or_default(), text];
        stage.dumps.iter_mut().zip(texts).try_for_each(|(dump, text)| dump.write_all(&text))?;
        self.compiled.reports.extend(reports);

        let Some((function, origin)) = wanted else { return Ok(Vec::new()) };
        let script = script::write(live, &function)
            .map_err(|fault| located(function.text(), &origin, fault))?;
        if let Some(why) = self.pipeline.why_frozen(&stage.point).filter(|_| !script.is_empty()) {
            return Err(Error::new(format!("GCC takes no edits {}", stage.point)).note(why));
        }
        self.last = Some((function, origin));
        Ok(script)
    }

    fn refused(&self, fault: Fault) -> Error {
        let error = refusal(None, fault.clone());
        let Some((function, origin)) = &self.last else { return error };
        let place = Source::new(origin, function.text().to_vec()).place(fault.offset as usize);
        error.at(place).note(format!("in `{}` of `{}`", function.name, self.compiled.source))
    }

    fn end(
        &mut self,
        ran: &[String],
        observe: &mut dyn FnMut(Compiled) -> Result<()>,
    ) -> Result<()> {
        for stage in self.stages.drain(..) {
            if !ran.is_empty() && !ran.contains(&stage.point.pass) {
                self.compiled.missed.push(stage.point);
                continue;
            }
            for mut dump in stage.dumps {
                write!(dump, "\n{}", capture_footer(Dialect::Rtl))?;
                dump.commit()?;
            }
        }
        observe(std::mem::take(&mut self.compiled))
    }
}

fn read_output(live: &Live, output: &[u8], origin: &str) -> Result<Function> {
    let function = live
        .function
        .read_again(output.to_vec())
        .map_err(|fault| located(output, origin, fault))?;
    match live.contradiction(&function.facts) {
        Some(fault) => {
            Err(located(output, origin, fault)
                .note("the recorded facts only describe the function"))
        }
        None => Ok(function),
    }
}

fn located(text: &[u8], origin: &str, fault: Fault) -> Error {
    Error::new(fault.message).at(Source::new(origin, text.to_vec()).place(fault.offset as usize))
}
