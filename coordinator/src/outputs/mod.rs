//! A study's output folder: making it when the study ends, and handing it out.
//!
//! The coordinator only moves rows and bytes. Its [`Publisher`](coppice_study::results::Publisher) makes the files.

mod conclude;
mod export;
mod in_process;
mod making;

pub use self::in_process::InProcess;
