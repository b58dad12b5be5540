//! The route through GCC: a plugin shows each function to regraft, and applies its edit script.

mod build;
mod live;
mod script;
mod session;

use std::io::Write;

use rustc_hash::FxHashMap;

use super::command::{CommandLine, scratch};
use super::points::did_not_run;
use super::{Captured, Compiler, Injected};
use crate::dump::{Dump, Listing, capture_footer, capture_header};
use crate::model::{Capture, Dialect, Point};
use crate::source::{Error, Fault, Result};
use crate::syntax::parser::contains;
use crate::target::Target;
use live::Live;
use session::{Message, Pipeline, Session};

/// A compilation with the plugin loaded, once it has said which passes it has.
struct Started {
    session: Session,
    pipeline: Option<Pipeline>,
    triple: String,
}

/// Starts the compiler proper with its output in `folder`, or else the user's own command.
fn start(compiler: &Compiler, folder: Option<&std::path::Path>) -> Result<Started> {
    let job = compiler.command.job()?;
    if job
        .command
        .words()
        .rfind(|word| {
            word.starts_with("-flto") && !word.starts_with("-flto-") || *word == "-fno-lto"
        })
        .is_some_and(|word| word != "-fno-lto")
    {
        return Err(Error::new("with `-flto`, RTL is made when linking, not by this command")
            .help("add `-fno-lto`"));
    }
    let plugin = build::plugin(compiler, &job)?;
    let command: CommandLine = match folder {
        Some(folder) => job
            .command
            .without(&["-MP"], &["-o", "-MD", "-MMD", "-MF", "-MT", "-MQ"])
            .with(["-o".into(), folder.join("unused.s")]),
        None => compiler.command.clone(),
    };
    let mut session = Session::start(command, &plugin)?;
    let pipeline = session.hello()?;
    // One driver compiles for both word sizes, and names only its default.
    let triple = match (job.triple.split_once('-'), pipeline.as_ref().map(|pipeline| pipeline.word))
    {
        (Some(("x86_64", rest)), Some(4)) => format!("i686-{rest}"),
        (Some(("i386" | "i586" | "i686", rest)), Some(8)) => format!("x86_64-{rest}"),
        (Some(("riscv64", rest)), Some(4)) => format!("riscv32-{rest}"),
        (Some(("powerpc64" | "powerpc64le", rest)), Some(4)) => format!("powerpc-{rest}"),
        _ => job.triple,
    };
    Ok(Started { session, pipeline, triple })
}

pub(super) fn passes(compiler: &Compiler) -> Result<Vec<String>> {
    let folder = scratch()?;
    let Started { mut session, pipeline, .. } = start(compiler, Some(folder.path()))?;
    session.reply(b"plain ");
    let (Some(pipeline), Some(Message::End(ran))) = (pipeline, session.next()?) else {
        return Err(compiler.command.failed(session.finish()?));
    };
    let names = pipeline.runs.into_iter().map(|run| run.name);
    Ok(names.filter(|name| ran.is_empty() || ran.contains(name)).collect())
}

pub(super) fn capture(compiler: &Compiler, point: &Point, out: &mut dyn Write) -> Result<Captured> {
    let folder = scratch()?;
    let Started { mut session, pipeline, triple } = start(compiler, Some(folder.path()))?;
    let Some(pipeline) = pipeline else { return Err(compiler.command.failed(session.finish()?)) };
    let (point, instances) = pipeline.resolve(point)?;
    session.watch(&point, true);
    let target = Target::from_triple(&triple);
    let capture = Capture {
        format: Capture::FORMAT,
        compiler: compiler.version.clone(),
        target: triple,
        point: point.clone(),
        options: Vec::new(),
    };
    out.write_all(capture_header(Dialect::Rtl, &capture).as_bytes())?;
    let mut functions = 0;
    loop {
        match session.next()? {
            Some(Message::Function(text)) => {
                session.reply(b"");
                out.write_all(&Live::read(text, target)?.section())?;
                functions += 1;
            }
            Some(Message::End(ran)) if functions == 0 && !ran.is_empty() => {
                return Err(did_not_run(&point.pass));
            }
            Some(Message::End(_)) => break,
            _ => return Err(compiler.command.failed(session.finish()?)),
        }
    }
    write!(out, "\n{}", capture_footer(Dialect::Rtl))?;
    Ok(Captured { point, instances, functions })
}

pub(super) fn inject(compiler: &Compiler, dump: &Dump, point: &Point) -> Result<Injected> {
    let mut waiting = FxHashMap::default();
    for listing in dump.listings() {
        if waiting.insert(listing.name(), listing).is_some() {
            return Err(
                listing.error(Fault::new(0, format!("`{}` is in the dump twice", listing.name())))
            );
        }
    }
    let Started { mut session, pipeline, triple } = start(compiler, None)?;
    let Some(pipeline) = pipeline else {
        return Ok(Injected { status: session.finish()?, point: point.clone(), edited: None });
    };
    let (point, _) = pipeline.resolve(point)?;
    // The live text is printed as the dump was, so that the two leave the same edges open.
    session.watch(
        &point,
        dump.listings().next().is_some_and(|first| contains(first.text(), b"\n;;  succ:")),
    );
    let injection = Injection {
        compiler,
        point: &point,
        frozen: pipeline.why_frozen(&point),
        target: Target::from_triple(&triple),
    };
    let (mut edited, mut current) = (0, None);
    while let Some(message) = session.next()? {
        let script = match message {
            Message::Function(text) => {
                let live = Live::read(text, injection.target)?;
                current = waiting.remove(live.function.name.as_str());
                current.map_or(Ok(Vec::new()), |listing| injection.script(listing, &live))?
            }
            Message::Refused(fault) => {
                let message = format!("GCC does not accept this: {}", fault.message);
                return Err(current.map_or(Error::new(&message), |listing| {
                    listing.error(Fault { message, ..fault })
                }));
            }
            Message::End(ran) => match waiting.values().min_by_key(|listing| listing.range().start)
            {
                Some(_) if !ran.is_empty() && !ran.contains(&point.pass) => {
                    return Err(did_not_run(&point.pass));
                }
                Some(&listing) => {
                    return Err(injection.stranger(
                        listing,
                        Fault::new(0, format!("no such function is compiled {point}")),
                    ));
                }
                None => Vec::new(),
            },
        };
        edited += usize::from(!script.is_empty());
        session.reply(&script);
    }
    Ok(Injected { status: session.finish()?, point, edited: Some(edited) })
}

struct Injection<'a> {
    compiler: &'a Compiler,
    point: &'a Point,
    /// Why no edit can take effect at the point, if so.
    frozen: Option<&'static str>,
    target: Option<&'static Target>,
}

impl Injection<'_> {
    fn script(&self, listing: Listing<'_>, live: &Live) -> Result<Vec<u8>> {
        let wanted = listing.function()?;
        live.check_is_original_of(&wanted).map_err(|fault| self.stranger(listing, fault))?;
        let script = script::write(live, &wanted).map_err(|fault| listing.error(fault))?;
        match self.frozen.filter(|_| !script.is_empty()) {
            Some(why) => Err(listing
                .error(Fault::new(
                    0,
                    format!("`{}` is edited, but GCC takes no edits {}", wanted.name, self.point),
                ))
                .note(why)),
            None => Ok(script),
        }
    }

    fn stranger(&self, listing: Listing<'_>, cause: Fault) -> Error {
        let message = format!(
            "`{}` in this dump is not the function that {} compiled",
            listing.name(),
            self.compiler.command.name()
        );
        let mut error = listing.error(Fault { message, ..cause }).note(cause.message);
        if let Some(capture) = listing.dump().capture().filter(|capture| {
            capture.compiler != self.compiler.version || capture.point != *self.point
        }) {
            error = error
                .note(format!("the dump was captured {} of {}", capture.point, capture.compiler));
        }
        error.help(format!(
            "capture again with the same source and flags: regraft dump --{} {} -- {} ...",
            self.point.side,
            self.point.pass,
            self.compiler.command.name()
        ))
    }
}
