//! Starting and stopping workers over ssh and Slurm.
//!
//! A token travels only through a pipe or in a file that its owner alone can read, because every user of a machine
//! can see its command lines.

mod error;
mod program;
pub mod slurm;
pub mod ssh;
mod worker;

pub use error::Error;
pub use worker::{Binary, Worker};

/// Where launched workers keep their files, below the home folder.
const HOME_FOLDER: &str = ".local/share/coppice";
