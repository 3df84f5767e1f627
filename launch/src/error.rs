use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no hosts are given\nhint: name them, or list them in a file and pass it with --hosts")]
    NoHosts,
    #[error("{place}`{text}` is not a host\nhint: write NAME, USER@NAME or USER@NAME:PORT")]
    BadHost { place: String, text: String },
    #[error("{place}`{text}` is not a setting\nhint: a host can be followed by slots=N and memory=SIZE")]
    BadHostSetting { place: String, text: String },
    #[error("cannot read {}: {source}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("{} is not a UTF-8 path\nhint: name another folder with --dir", .0.display())]
    BadFolder(PathBuf),
    #[error("cannot run {program}: {source}\nhint: run this on a machine that has {program} on its PATH")]
    Spawn { program: String, source: io::Error },
    #[error("{program} did not finish in {seconds} s\nhint: allow longer with --timeout")]
    Late { program: String, seconds: u64 },
    /// What ssh, Slurm or a host itself said.
    #[error("{0}")]
    Refused(String),
}

impl Error {
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::NoHosts | Self::BadHost { .. } | Self::BadHostSetting { .. } => true,
            Self::Read { .. } | Self::BadFolder(_) => true,
            Self::Write { .. } | Self::Spawn { .. } | Self::Late { .. } | Self::Refused(_) => false,
        }
    }

    pub(crate) fn reading(path: &Path) -> impl Fn(io::Error) -> Self {
        |source| Self::Read { path: path.to_owned(), source }
    }

    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        |source| Self::Write { path: path.to_owned(), source }
    }
}
