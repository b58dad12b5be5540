//! A running compiler, and the messages of its plugin.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::Shutdown;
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
    plugin: BufReader<UnixStream>,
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
            // If the compiler failed before it loaded the plugin, this ends the wait for it.
            _ = UnixStream::connect(socket);
            status
        });
        let (stream, _) = listener.accept().map_err(lost)?;
        Ok(Self { plugin: BufReader::new(stream), waiter: Some(waiter), _folder: folder })
    }

    /// The first message, unless the compiler stopped before it. [`Session::watch`] answers it.
    pub(super) fn hello(&mut self) -> Result<Option<Pipeline>> {
        Ok(self.receive()?.map(|(_, text)| Pipeline::new(&lossy(&text))))
    }

    /// Names the point to stop at, and the edited functions with what was captured of them.
    pub(super) fn watch<'a>(
        &mut self,
        point: &Point,
        with_details: bool,
        edited: impl IntoIterator<Item = (&'a str, &'a Facts)>,
    ) {
        let mut words = Script::default();
        words.words(with_details.then_some("details")).words([point.side]).words([&point.pass]);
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
        let (mut header, mut text) = (String::new(), Vec::new());
        // A compiler that crashes may reset the connection. Its status will say so.
        _ = self.plugin.read_line(&mut header);
        let Some((tag, Ok(length))) =
            header.trim_end().split_once(' ').map(|(tag, length)| (tag, length.parse()))
        else {
            return Ok(None);
        };
        let read = self.plugin.by_ref().take(length).read_to_end(&mut text).map_err(lost)?;
        Ok((read as u64 == length).then(|| (tag.to_owned(), text)))
    }

    /// If the compiler has gone, the next message shows it.
    pub(super) fn reply(&mut self, text: &[u8]) {
        _ = self
            .plugin
            .get_mut()
            .write_all(&[format!("ok {}\n", text.len()).as_bytes(), text].concat());
    }

    pub(super) fn finish(&mut self) -> Result<ExitStatus> {
        _ = self.plugin.get_ref().shutdown(Shutdown::Both);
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
        let mut words = hello.split_whitespace();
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
        Self { word, runs: names.iter().map(run).collect() }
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

    /// Why an edit at a point would be lost or miscompiled, if it would.
    pub(super) fn why_frozen(&self, point: &Point) -> Option<&'static str> {
        let position = |side, pass: &str| {
            self.runs
                .iter()
                .position(|run| run.name == pass)
                .map(|at| 2 * at + usize::from(side == Side::After))
        };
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
