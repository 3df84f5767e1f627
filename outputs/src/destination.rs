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
        let (path, written) = match self {
            Self::File(path) => return Partial::holding(path, contents)?.put_in_place(),
            Self::Stdout => (Path::new("-"), io::stdout().write_all(contents).and_then(|()| io::stdout().flush())),
            Self::Stream(path) => {
                (path.as_path(), OpenOptions::new().append(true).open(path).and_then(|mut to| to.write_all(contents)))
            }
        };
        match written {
            // The reader has all that it wants, as `head` does.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            other => other.map_err(OutputError::writing(path)),
        }
    }
}
