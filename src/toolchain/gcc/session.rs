//! A running compiler, and the messages of its plugin.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::process::ExitStatus;
use std::thread::{self, JoinHandle};

use rustc_hash::FxHashSet;
use tempfile::TempDir;

use super::super::command::{CommandLine, joined, scratch};
use super::super::points::{Run, choose};
use super::script::Script;
use crate::model::{Facts, Point, Side};
use crate::source::{Error, Fault, Result, lossy};

/// Dropping a session before the compilation's end makes the compiler fail, with no output.
pub(super) struct Session {
    listener: Option<UnixListener>,
    /// The compiler proper that is running now. A driver runs one for each source, in turn.
    plugin: Option<BufReader<UnixStream>>,
    waiter: Option<JoinHandle<io::Result<ExitStatus>>>,
    _folder: TempDir,
}

/// Each waits for a [reply](Session::reply).
pub(super) enum Message {
    /// A function at a watched point, to be answered with an edit script.
    Function(Vec<u8>),
    /// The last script was not applied.
    Refused(Fault),
    /// All is compiled, by these passes.
    End(Vec<String>),
}

/// What the compiler is able to run.
pub(super) struct Pipeline {
    pub word: u32,
    /// The source that it compiles.
    pub source: String,
    pub runs: Vec<Run>,
}

impl Session {
    pub(super) fn start(command: CommandLine, plugin: &Path) -> Result<Self> {
        let folder = scratch()?;
        let socket = folder.path().join("socket");
        let listener = UnixListener::bind(&socket).map_err(|cause| {
            Error::io(format!("cannot listen at `{}`", socket.display()), cause)
        })?;
        let command = command
            .with([joined("-fplugin=", plugin), joined("-fplugin-arg-regraft-socket=", &socket)]);
        let mut child = command.command().spawn().map_err(|cause| command.cannot_run(cause))?;
        let waiter = thread::spawn(move || {
            let status = child.wait();
            // This ends the wait for a further plugin.
            _ = UnixStream::connect(socket);
            status
        });
        Ok(Self { listener: Some(listener), plugin: None, waiter: Some(waiter), _folder: folder })
    }

    /// The first message of the next compilation, unless the command has ended. [`Session::watch`]
    /// answers it.
    pub(super) fn hello(&mut self) -> Result<Option<Pipeline>> {
        let accepted =
            self.listener.as_ref().map(UnixListener::accept).transpose().map_err(lost)?;
        self.plugin = accepted.map(|(stream, _)| BufReader::new(stream));
        Ok(self.receive()?.map(|(_, text)| Pipeline::new(&lossy(&text))))
    }

    /// Names the points to stop at, and the edited functions with what was captured of them.
    pub(super) fn watch<'a>(
        &mut self,
        points: impl IntoIterator<Item = &'a Point>,
        with_details: bool,
        edited: impl IntoIterator<Item = (&'a str, &'a Facts)>,
    ) {
        let mut words = Script::default();
        words.words(with_details.then_some("details"));
        points.into_iter().for_each(|point| _ = words.words([point.side]).words([&point.pass]));
        for (caller, facts) in edited {
            for (callee, used) in &facts.callees {
                words.words(["callee"]).bytes(caller.as_bytes()).bytes(callee.as_bytes());
                words.words([used.numbers().count()]).words(used.numbers());
            }
        }
        self.reply(&words.0);
    }

    /// The next message, unless the compiler proper has ended.
    pub(super) fn next(&mut self) -> Result<Option<Message>> {
        Ok(self.receive()?.map(|(tag, text)| match tag.as_str() {
            "function" => Message::Function(text),
            "end" => Message::End(lossy(&text).split_whitespace().map(str::to_owned).collect()),
            _ => {
                let text = lossy(&text);
                let (offset, cause) = text.split_once(' ').unwrap_or_default();
                Message::Refused(Fault::new(offset.parse().unwrap_or(0), cause))
            }
        }))
    }

    fn receive(&mut self) -> Result<Option<(String, Vec<u8>)>> {
        let Some(plugin) = &mut self.plugin else { return Ok(None) };
        let (mut header, mut text) = (String::new(), Vec::new());
        // A compiler that crashes may reset the connection. Its status will say so.
        _ = plugin.read_line(&mut header);
        let Some((tag, Ok(length))) =
            header.trim_end().split_once(' ').map(|(tag, length)| (tag, length.parse()))
        else {
            return Ok(None);
        };
        let read = plugin.by_ref().take(length).read_to_end(&mut text).map_err(lost)?;
        Ok((read as u64 == length).then(|| (tag.to_owned(), text)))
    }

    /// If the compiler has gone, the next message shows it.
    pub(super) fn reply(&mut self, text: &[u8]) {
        let message = [format!("ok {}\n", text.len()).as_bytes(), text].concat();
        self.plugin.iter_mut().for_each(|plugin| _ = plugin.get_mut().write_all(&message));
    }

    pub(super) fn finish(&mut self) -> Result<ExitStatus> {
        (self.listener, self.plugin) = (None, None);
        let status = self.waiter.take().and_then(|waiter| waiter.join().ok());
        status.unwrap_or(Err(io::ErrorKind::NotFound.into())).map_err(lost)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        _ = self.finish();
    }
}

fn lost(cause: io::Error) -> Error {
    Error::new(format!("lost touch with the compiler: {cause}"))
}

impl Pipeline {
    fn new(hello: &str) -> Self {
        let (passes, source) = hello.split_once('\n').unwrap_or((hello, ""));
        let mut words = passes.split_whitespace();
        let word = words.next().and_then(|word| word.parse().ok()).unwrap_or(8);
        // Two passes share the name `dfinit`, and only one of them runs.
        let mut seen = FxHashSet::default();
        let names: Vec<_> = words.filter(|&name| seen.insert(name)).collect();
        // GCC numbers the runs of a repeated pass in the names of their dumps: `cse1`, `cse2`.
        let family = |name: &str| name.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned();
        let run = |&name: &&str| {
            let pass = family(name);
            let is_repeated = names.iter().filter(|other| family(other) == pass).count() > 1;
            match is_repeated {
                true => {
                    Run { instance: name[pass.len()..].parse().ok(), pass, name: name.to_owned() }
                }
                false => Run { pass: name.to_owned(), instance: None, name: name.to_owned() },
            }
        };
        Self { word, source: source.to_owned(), runs: names.iter().map(run).collect() }
    }

    /// The point by its dump's name, and the names of all the runs of its pass.
    pub(super) fn resolve(&self, point: &Point) -> Result<(Point, Vec<String>)> {
        let (run, instances) = choose(&self.runs, point)?;
        if point.side == Side::Before && run.name == "expand" {
            return Err(Error::new("there is no RTL before `expand`")
                .help("the first point is `--after expand`"));
        }
        Ok((Point { side: point.side, pass: run.name.clone(), instance: None }, instances))
    }

    /// Where a point is in the order of all points.
    pub(super) fn position(&self, side: Side, pass: &str) -> Option<usize> {
        let run = self.runs.iter().position(|run| run.name == pass)?;
        Some(2 * run + usize::from(side == Side::After))
    }

    /// Why an edit at a point would be lost or miscompiled, if it would.
    pub(super) fn why_frozen(&self, point: &Point) -> Option<&'static str> {
        let position = |side, pass| self.position(side, pass);
        let here = position(point.side, &point.pass);
        if (position(Side::After, "ira")..=position(Side::Before, "reload")).contains(&here) {
            return Some(
                "`ira` has chosen registers for the insns as they were; edit before `ira` or after `reload`",
            );
        }
        (here >= position(Side::After, "final"))
            .then_some("the assembly has been written; edit before `final`")
    }
}
