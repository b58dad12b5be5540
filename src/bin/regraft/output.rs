//! Results go to a file or standard output, and everything else to standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use clap::ColorChoice;
use clap::builder::styling::{AnsiColor, Style};
use regraft::source::{AtomicFile, ClosedFile};
use regraft::{Error, Result};

pub enum Output {
    Standard(BufWriter<io::StdoutLock<'static>>),
    File(AtomicFile),
}

impl Output {
    pub fn create(path: Option<&Path>) -> Result<Self> {
        match path.filter(|&path| path != "-") {
            Some(path) => AtomicFile::create(path).map(Self::File),
            None => Ok(Self::Standard(BufWriter::with_capacity(1 << 16, io::stdout().lock()))),
        }
    }

    /// Without this, a file stays as it was.
    pub fn commit(self) -> Result<()> {
        self.close()?.map_or(Ok(()), ClosedFile::commit)
    }

    /// Ends the output, but leaves a file to be put in place later.
    pub fn close(self) -> Result<Option<ClosedFile>> {
        match self {
            Self::Standard(mut out) => Ok(out.flush().map(|()| None)?),
            Self::File(file) => file.close().map(Some),
        }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Standard(out) => out.write(bytes),
            Self::File(file) => file.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Standard(out) => out.flush(),
            Self::File(file) => file.flush(),
        }
    }
}

/// Fails if writing `output` would destroy one of `others`.
pub fn check_spares(
    output: Option<&Path>,
    others: impl IntoIterator<Item = impl AsRef<Path>>,
    what: &str,
) -> Result<()> {
    let resolve = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    let Some(output) = output.filter(|&path| path != "-" && (path.is_file() || !path.exists()))
    else {
        return Ok(());
    };
    match others.into_iter().any(|other| resolve(other.as_ref()) == resolve(output)) {
        true => Err(Error::new(format!(
            "`{}` would be overwritten: it is also {what}",
            output.display()
        ))),
        false => Ok(()),
    }
}

pub fn error(message: impl Display) {
    labelled("error", AnsiColor::Red, message);
}

pub fn warning(message: impl Display) {
    labelled("warning", AnsiColor::Yellow, message);
}

fn labelled(label: &str, color: AnsiColor, message: impl Display) {
    let style = Style::new().bold().fg_color(Some(color.into()));
    let message = message.to_string();
    let lines: Vec<_> = message.lines().map(regraft::report::printable).collect();
    status(format_args!("{style}{label}{style:#}: {}", lines.join("\n")));
}

/// There is nowhere to report a failure to write this.
pub fn status(message: impl Display) {
    _ = writeln!(anstream::stderr(), "{message}");
}

#[derive(clap::Args)]
pub struct Colour {
    /// When to use colour
    #[arg(long, value_enum, value_name = "WHEN", default_value_t)]
    color: ColorChoice,
}

impl Colour {
    pub fn suits(&self, output: &Output) -> bool {
        match (self.color, output) {
            (ColorChoice::Auto, Output::Standard(_)) => {
                anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
            }
            (choice, _) => choice == ColorChoice::Always,
        }
    }
}
