//! Errors that name the place, the cause and the way out.

use std::{fmt, io};

use memchr::{memchr, memchr_iter, memrchr};

use super::lossy;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an input could not be read, an edit applied or a compiler driven.
pub struct Error(Box<Details>);

struct Details {
    message: String,
    place: Option<Place>,
    remarks: Vec<(&'static str, String)>,
    io_kind: Option<io::ErrorKind>,
}

impl Error {
    /// An error with no place.
    pub fn new(message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Details { message, place: None, remarks: Vec::new(), io_kind: None }))
    }

    /// An error of the operating system, after what was being attempted.
    pub fn io(attempt: impl fmt::Display, cause: io::Error) -> Self {
        let mut error = Self::new(format!("{attempt}: {cause}"));
        error.0.io_kind = Some(cause.kind());
        error
    }

    /// Sets the place.
    pub fn at(mut self, place: Place) -> Self {
        self.0.place = Some(place);
        self
    }

    /// Adds a detail of the cause.
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.0.remarks.push(("note", note.into()));
        self
    }

    /// Adds the way out.
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.remarks.push(("help", help.into()));
        self
    }

    /// The cause, in one line.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where in the input the cause lies.
    pub fn place(&self) -> Option<&Place> {
        self.0.place.as_ref()
    }

    /// Whether the reader of our output went away.
    pub fn is_broken_pipe(&self) -> bool {
        self.0.io_kind == Some(io::ErrorKind::BrokenPipe)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)?;
        if let Some(place) = &self.0.place {
            write!(f, "\n --> {place}")?;
            if !place.excerpt.trim().is_empty() {
                write!(f, "\n  | {}\n  | {:2$}^", place.excerpt, "", place.caret)?;
            }
        }
        self.0.remarks.iter().try_for_each(|(label, text)| write!(f, "\n  = {label}: {text}"))
    }
}

/// This is what `unwrap` and a failing `main` print, so it is as readable as the other form.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        Self::io("cannot write the output", cause)
    }
}

/// A position in a named file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file's name.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// The byte in the line, from 1.
    pub column: usize,
    excerpt: String,
    caret: usize,
}

impl Place {
    /// How many bytes an excerpt shows on each side of the position.
    const CONTEXT: usize = 70;

    pub(crate) fn find(file: &str, text: &[u8], offset: usize) -> Self {
        let (before, after) = text.split_at(offset.min(text.len()));
        let left = &before[memrchr(b'\n', before).map_or(0, |newline| newline + 1)..];
        let right = &after[..memchr(b'\n', after).unwrap_or(after.len())];
        let shown_left = printable(&left[left.len().saturating_sub(Self::CONTEXT)..]);
        let shown_right = printable(&right[..right.len().min(Self::CONTEXT)]);
        Self {
            file: file.to_owned(),
            line: memchr_iter(b'\n', before).count() + 1,
            column: left.len() + 1,
            caret: shown_left.chars().count(),
            excerpt: shown_left + shown_right.trim_end(),
        }
    }
}

/// Keeps control characters in a garbled file from reaching the terminal.
fn printable(bytes: &[u8]) -> String {
    lossy(bytes).replace(char::is_control, " ")
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// A cause and its offset in one function's text. The function's listing makes an [`Error`] of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The offset from the start of the listing.
    pub offset: u32,
    /// The cause.
    pub message: String,
}

impl Fault {
    pub(crate) fn new(offset: u32, message: impl Into<String>) -> Self {
        Self { offset, message: message.into() }
    }
}
