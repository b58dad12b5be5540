//! Runs a plan inside the user's own command, whichever compiler that is.

use std::io::Write;

use super::plan::{dump_stem, run_filter};
use super::points::{Run, position};
use super::session::{Message, Session};
use super::{Compiled, Compiler, Plan};
use crate::dump::{Listing, capture_footer};
use crate::edit::Finish;
use crate::model::{Dialect, Function, Point, Side};
use crate::passes::{Counters, Outcome, Report};
use crate::prove::{Verdict, equivalent};
use crate::source::{AtomicFile, Error, Fault, Result, Source};

/// A filter's name in reports.
const FILTER: &str = "filter";

/// The compilation of one source, by a compiler that has regraft's plugin in it.
pub(super) trait Host {
    const DIALECT: Dialect;
    /// A function inside the compiler.
    type Live: Live;

    fn triple(&self) -> &str;

    fn runs(&self) -> &[Run];

    /// The point with its run chosen, or nothing if this compilation leaves that pass out.
    fn resolve(&self, point: &Point) -> Result<Option<Point>>;

    /// Where a function's code is final.
    fn last_point(&self) -> Result<Point>;

    /// Names the points to stop at. Returns the source's name, unless the compiler has gone.
    fn watch(&self, session: &mut Session, points: &[&Point]) -> Result<Option<String>>;

    fn read(&self, message: Vec<u8>) -> Result<Self::Live>;

    /// Why an edit at a point would be lost or miscompiled, if the point alone shows it.
    fn check_takes_edits(&self, _: &Point) -> Result<()> {
        Ok(())
    }

    /// The error for a step that the plugin would not take.
    fn refusal(cause: &str, locate: impl FnOnce(String) -> Error) -> Error;
}

pub(super) trait Live {
    fn function(&self) -> &Function;

    /// Where the compiler stands, as `after asmcons`.
    fn point(&self) -> &str;

    /// The function's part of a dump, with this code in it.
    fn section(&self, code: &Function) -> Vec<u8>;

    /// The edit script that makes it `wanted`, which is empty if it is that already. `is_foreign`
    /// says that something other than regraft's passes wrote the text.
    fn script(&self, wanted: &Function, is_foreign: bool) -> Result<Vec<u8>, Fault>;
}

/// Carries out the plan on the compilation that has just said hello.
pub(super) fn serve<H: Host>(
    compiler: &Compiler,
    host: &H,
    session: &mut Session,
    plan: &Plan,
    observe: &mut dyn FnMut(Compiled) -> Result<()>,
) -> Result<()> {
    let (stages, missed) = stages(plan, host)?;
    let points: Vec<_> = stages.iter().map(|stage| &stage.point).collect();
    let Some(source) = host.watch(session, &points)? else { return Ok(()) };
    let compiled = Compiled { source, missed, ..Compiled::default() };
    let mut unit = Unit { plan, stages, host, compiled, last: None };
    unit.start_dumps(|point| compiler.record(H::DIALECT, host.triple(), point, Vec::new()))?;
    unit.serve(session, observe)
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

/// The plan's points, in the order in which the compiler comes to them, and those that it will not.
fn stages<H: Host>(plan: &Plan, host: &H) -> Result<(Vec<Stage>, Vec<Point>)> {
    let (mut stages, mut missed) = (Vec::<Stage>::new(), Vec::new());
    let mut at = |point: &Point, change: &dyn Fn(&mut Stage)| {
        let Some(point) = host.resolve(point)? else {
            missed.extend((!missed.contains(point)).then(|| point.clone()));
            return Ok(());
        };
        if stages.iter().all(|stage| stage.point != point) {
            let (passes, has_filters, names, dumps) = Default::default();
            stages.push(Stage { point: point.clone(), passes, has_filters, names, dumps });
        }
        stages.iter_mut().filter(|stage| stage.point == point).for_each(change);
        Result::<()>::Ok(())
    };
    let mut has_passes = false;
    for (position, (name, point)) in
        plan.passes.schedule(H::DIALECT, plan.point.as_ref()).enumerate()
    {
        at(&point, &|stage| {
            stage.passes.push(position);
            stage.names.push(name.to_owned());
        })?;
        has_passes = true;
    }
    if !plan.filters.is_empty() || !has_passes && plan.dumps.is_some() {
        at(&plan.point.clone().unwrap_or(Point::before_allocation(H::DIALECT)), &|stage| {
            stage.has_filters = !plan.filters.is_empty();
            stage.names.extend(stage.has_filters.then(|| FILTER.to_owned()));
        })?;
    }
    if plan.keeps_final && plan.dumps.is_some() {
        at(&host.last_point()?, &|_| {})?;
    }
    stages.sort_by_key(|stage| position(host.runs(), stage.point.side, &stage.point.name()));
    Ok((stages, missed))
}

/// The plan at work on one source.
struct Unit<'u, H> {
    plan: &'u Plan,
    stages: Vec<Stage>,
    host: &'u H,
    compiled: Compiled,
    /// The last function that was edited, and what edited it.
    last: Option<(Function, String)>,
}

impl<H: Host> Unit<'_, H> {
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
                    let live = self.host.read(text)?;
                    let place =
                        format!("in `{}` of `{}`", live.function().name, self.compiled.source);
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
    fn function(&mut self, live: &H::Live) -> Result<Vec<u8>> {
        let own = live.function();
        let is_here = |stage: &&mut Stage| live.point() == label(&stage.point);
        let Some(stage) = self.stages.iter_mut().find(is_here) else { return Ok(Vec::new()) };
        let wants_text = stage.has_filters || !stage.dumps.is_empty();
        let finish = if wants_text { Finish::Text } else { Finish::Code };
        let (edited, mut reports) =
            self.plan.passes.run_some(own, stage.passes.iter().copied(), finish);
        if !stage.passes.is_empty() {
            self.compiled.unknown_opcodes.extend(own.unknown_opcodes());
            let is_unknown = H::DIALECT == Dialect::Mir && own.target.is_none();
            self.compiled.unknown_target = is_unknown.then(|| self.host.triple().to_owned());
        }
        let mut text =
            if wants_text { live.section(edited.as_ref().unwrap_or(own)) } else { Vec::new() };
        let mut wanted = edited.map(|function| (function, "the passes' result".to_owned()));
        let variables = [
            ("REGRAFT_FUNCTION", own.name.as_str()),
            ("REGRAFT_SOURCE", &self.compiled.source),
            ("REGRAFT_TARGET", self.host.triple()),
        ];
        let mut is_foreign = false;
        for filter in self.plan.filters.iter().filter(|_| stage.has_filters) {
            let output = run_filter(filter, variables, &text)?;
            let (mut outcome, mut reason) = (Outcome::Unchanged, None);
            if output != text {
                let origin = format!("the output of `{filter}`");
                let read = own.read_again(output.clone());
                let read = read.map_err(|fault| located(&output, &origin, fault))?;
                let input = wanted.as_ref().map_or(own, |(function, _)| function);
                reason = (self.plan.passes.proves_everything().then(|| equivalent(input, &read)))
                    .filter(|verdict| *verdict != Verdict::Equivalent)
                    .map(|verdict| verdict.to_string());
                outcome = if reason.is_some() { Outcome::Rejected } else { Outcome::Changed };
                if outcome == Outcome::Changed {
                    (wanted, text, is_foreign) = (Some((read, origin)), output, true);
                }
            }
            let (function, location) = (own.name.clone(), own.first_location());
            let (pass, counters) = (FILTER.to_owned(), Counters::default());
            reports.push(Report { function, location, pass, outcome, reason, counters });
        }
        let texts = [stage.dumps.first().map(|_| live.section(own)).unwrap_or_default(), text];
        stage.dumps.iter_mut().zip(texts).try_for_each(|(dump, text)| dump.write_all(&text))?;
        self.compiled.reports.extend(reports);

        let Some((function, origin)) = wanted else { return Ok(Vec::new()) };
        let script = live
            .script(&function, is_foreign)
            .map_err(|fault| located(function.text(), &origin, fault))?;
        if !script.is_empty() {
            self.host.check_takes_edits(&stage.point)?;
        }
        self.last = Some((function, origin));
        Ok(script)
    }

    fn refused(&self, fault: Fault) -> Error {
        H::refusal(&fault.message, |message| match &self.last {
            Some((function, origin)) => {
                located(function.text(), origin, Fault { message, ..fault })
                    .note(format!("in `{}` of `{}`", function.name, self.compiled.source))
            }
            None => Error::new(message),
        })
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
                write!(dump, "\n{}", capture_footer(H::DIALECT))?;
                dump.commit()?;
            }
        }
        observe(std::mem::take(&mut self.compiled))
    }
}

/// A point as the plugins name it.
pub(super) fn label(point: &Point) -> String {
    format!("{} {}", point.side, point.name())
}

fn located(text: &[u8], origin: &str, fault: Fault) -> Error {
    Error::new(fault.message).at(Source::new(origin, text.to_vec()).place(fault.offset as usize))
}

/// The error for a step of a dump's function that the plugin would not take.
pub(super) fn refusal<H: Host>(listing: Option<Listing<'_>>, fault: Fault) -> Error {
    H::refusal(&fault.message, |message| match listing {
        Some(listing) => listing.error(Fault { message, ..fault }),
        None => Error::new(message),
    })
}

/// Refuses a dump's function, unless it is proven to do what the compiler's own does.
pub(super) fn check_proven(listing: Listing<'_>, own: &Function, wanted: &Function) -> Result<()> {
    let verdict = equivalent(own, wanted);
    verdict
        .error(listing)
        .map_or(Ok(()), |error| Err(error.help("leave out `--prove` if the change is meant")))
}
