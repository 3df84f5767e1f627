//! One output file that the user names, such as that of `predict --out`.

use std::fs::OpenOptions;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::error::{OutputError, Result};
use crate::scratch::Partial;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// A place that was found fit to be written.
pub enum Destination {
    Stdout,
    /// A pipe, a device, or a file that the shell has opened, as with `/dev/stdout`.
    Stream(PathBuf),
    /// It is replaced in one step, and keeps its mode.
    File(PathBuf),
}

impl Destination {
    /// For before the work starts. `-` is stdout, and links are followed. A file that holds anything is replaced only
    /// if `is_earlier_output` knows it for what this command writes.
    pub fn check(path: &Path, is_earlier_output: impl FnOnce(&Path) -> bool) -> Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::Stdout);
        }
        let about = match path.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Ok(about) if about.is_dir() => return Err(OutputError::writing(path)(ErrorKind::IsADirectory.into())),
            other => Some(other.map_err(OutputError::writing(path))?),
        };
        let follow = |link: &PathBuf| Some(link.with_file_name(link.read_link().ok()?));
        let chain = Vec::from_iter(std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS));
        let is_open_already = chain.iter().any(|link| link.starts_with("/dev/fd") || link.starts_with("/proc"));
        match about {
            Some(about) if !about.is_file() || is_open_already => Ok(Self::Stream(path.to_owned())),
            Some(about) if about.len() > 0 && !is_earlier_output(path) => Err(OutputError::InTheWay(vec![path.into()])),
            _ => {
                let target = chain.last().map_or(path, PathBuf::as_path);
                Partial::probe(target).map(|()| Self::File(target.to_owned()))
            }
        }
    }

    pub fn write(&self, contents: &[u8]) -> Result<()> {
        let mut sink = self.open()?;
        let written = sink.write_all(contents);
        self.outcome(written.map(|()| sink))
    }

    fn path(&self) -> &Path {
        match self {
            Self::Stdout => Path::new("-"),
            Self::Stream(path) | Self::File(path) => path,
        }
    }

    pub(crate) fn open(&self) -> Result<Sink> {
        Ok(match self {
            Self::Stdout => Sink::Stream(Box::new(io::stdout())),
            Self::Stream(path) => {
                Sink::Stream(Box::new(OpenOptions::new().append(true).open(path).map_err(OutputError::writing(path))?))
            }
            Self::File(path) => Sink::File(Partial::holding(path, &[])?),
        })
    }

    /// Puts a file in place if all of it was written.
    pub(crate) fn outcome(&self, written: io::Result<Sink>) -> Result<()> {
        match written.and_then(|mut sink| sink.finish().map(|()| sink)) {
            Ok(Sink::File(partial)) => partial.put_in_place(),
            Ok(Sink::Stream(_)) => Ok(()),
            // The reader has all that it wants, as `head` does.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            Err(error) => Err(OutputError::writing(self.path())(error)),
        }
    }
}

/// A destination that is open.
pub(crate) enum Sink {
    Stream(Box<dyn Write + Send>),
    File(Partial),
}

impl Sink {
    /// A network disk may say only now that it is full.
    fn finish(&mut self) -> io::Result<()> {
        match self {
            Self::Stream(stream) => stream.flush(),
            Self::File(partial) => partial.file().sync_all(),
        }
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Stream(stream) => stream.write(bytes),
            Self::File(partial) => partial.file().write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
