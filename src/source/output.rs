//! Output files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::{Error, Result};

/// A file that replaces its destination when committed, and vanishes when dropped.
///
/// The destination may be a file that is being read. A device or a pipe, which cannot be replaced,
/// is written directly.
#[derive(Debug)]
pub struct AtomicFile {
    writer: BufWriter<File>,
    temporary: Option<TempPath>,
    destination: PathBuf,
}

impl AtomicFile {
    /// Starts a file beside `path`.
    pub fn create(path: &Path) -> Result<Self> {
        Self::open(path).map_err(|cause| cannot_write(path, cause))
    }

    fn open(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            let writer = BufWriter::new(File::create(path)?);
            return Ok(Self { writer, temporary: None, destination: path.to_owned() });
        }
        // Renaming over a symbolic link would replace the link, not the file that it names.
        let destination = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let folder = destination.parent().unwrap_or(Path::new("."));
        let (file, temporary) = tempfile::Builder::new()
            .prefix(".regraft")
            .make_in(folder, |path| File::create_new(path))?
            .into_parts();
        if let Some(metadata) = existing {
            file.set_permissions(metadata.permissions())?;
        }
        Ok(Self { writer: BufWriter::new(file), temporary: Some(temporary), destination })
    }

    /// Puts the file in place.
    pub fn commit(self) -> Result<()> {
        self.close()?.commit()
    }

    /// Ends the writing, so that many files can wait to be put in place together.
    pub fn close(self) -> Result<ClosedFile> {
        let Self { mut writer, temporary, destination } = self;
        writer.flush().map_err(|cause| cannot_write(&destination, cause))?;
        Ok(ClosedFile { temporary, destination })
    }
}

/// An [`AtomicFile`] that has been written whole.
#[derive(Debug)]
pub struct ClosedFile {
    temporary: Option<TempPath>,
    destination: PathBuf,
}

impl ClosedFile {
    /// Puts the file in place.
    pub fn commit(self) -> Result<()> {
        let renamed = self.temporary.map_or(Ok(()), |path| path.persist(&self.destination));
        renamed.map_err(|failure| cannot_write(&self.destination, failure.error))
    }
}

fn cannot_write(path: &Path, cause: io::Error) -> Error {
    Error::io(format!("cannot write `{}`", path.display()), cause)
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
