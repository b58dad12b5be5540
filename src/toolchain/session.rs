//! A running compiler, and the messages of its plugin.

use std::fmt::Display;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::ExitStatus;
use std::thread::{self, JoinHandle};

use tempfile::TempDir;

use super::command::{CommandLine, scratch};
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

impl Session {
    /// Runs a command that loads a plugin.
    pub(super) fn start(command: &CommandLine) -> Result<Self> {
        let folder = scratch()?;
        let socket = folder.path().join("socket");
        let listener = UnixListener::bind(&socket).map_err(|cause| {
            Error::io(format!("cannot listen at `{}`", socket.display()), cause)
        })?;
        let child = command.command().env("REGRAFT_SOCKET", &socket).spawn();
        let mut child = child.map_err(|cause| command.cannot_run(cause))?;
        let waiter = thread::spawn(move || {
            let status = child.wait();
            // This ends the wait for a further plugin.
            _ = UnixStream::connect(socket);
            status
        });
        Ok(Self { listener: Some(listener), plugin: None, waiter: Some(waiter), _folder: folder })
    }

    /// The first message of the next compilation, unless the command has ended. The points to watch
    /// are the answer.
    pub(super) fn hello(&mut self) -> Result<Option<String>> {
        let accepted =
            self.listener.as_ref().map(UnixListener::accept).transpose().map_err(lost)?;
        self.plugin = accepted.map(|(stream, _)| BufReader::new(stream));
        self.text()
    }

    /// The next message, where the protocol allows only one kind.
    pub(super) fn text(&mut self) -> Result<Option<String>> {
        Ok(self.receive()?.map(|(_, text)| lossy(&text).into_owned()))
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
            header.trim_end().split_once(' ').map(|(tag, length)| (tag, length.parse::<u64>()))
        else {
            return Ok(None);
        };
        _ = text.try_reserve_exact(length as usize);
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

/// Words for a plugin, each followed by a space.
#[derive(Default)]
pub(super) struct Script(pub Vec<u8>);

impl Script {
    pub(super) fn words(&mut self, words: impl IntoIterator<Item = impl Display>) -> &mut Self {
        words.into_iter().for_each(|word| _ = write!(self.0, "{word} "));
        self
    }

    pub(super) fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.words([bytes.len()]).0.extend_from_slice(bytes);
        self.words([""])
    }
}
