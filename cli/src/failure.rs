//! How a command fails, and the exit status that follows.

use std::process::ExitCode;

use coppice_outputs::OutputError;

pub type Outcome<T = ()> = Result<T, Failure>;

/// `?` makes any error an `Other`, but for an output's, which knows what it is. Mark the ones that the user's input
/// caused with [`BadInput::bad_input`].
#[derive(Debug)]
pub enum Failure {
    BadInput(anyhow::Error),
    Other(anyhow::Error),
}

impl Failure {
    pub fn bad_input(message: impl Into<String>) -> Self {
        Self::BadInput(anyhow::Error::msg(message.into()))
    }

    pub fn other(message: impl Into<String>) -> Self {
        Self::Other(anyhow::Error::msg(message.into()))
    }

    pub fn status(&self) -> ExitCode {
        ExitCode::from(if matches!(self, Self::BadInput(_)) { 2 } else { 1 })
    }

    pub fn message(&self) -> String {
        let (Self::BadInput(error) | Self::Other(error)) = self;
        let mut message = error.to_string();
        // Many errors already quote their cause.
        for cause in error.chain().skip(1).map(ToString::to_string) {
            if !message.contains(&cause) {
                message = format!("{message}: {cause}");
            }
        }
        message
    }
}

impl<E: Into<anyhow::Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        let error: anyhow::Error = error.into();
        if error.downcast_ref().is_some_and(OutputError::is_bad_input) {
            Self::BadInput(error)
        } else {
            Self::Other(error)
        }
    }
}

pub trait BadInput<T> {
    fn bad_input(self) -> Outcome<T>;
}

impl<T, E: Into<anyhow::Error>> BadInput<T> for Result<T, E> {
    fn bad_input(self) -> Outcome<T> {
        self.map_err(|error| Failure::BadInput(error.into()))
    }
}

/// Exit status 2 where the files or the settings are at fault.
pub fn data_failure(error: coppice_read::DataError) -> Failure {
    if error.is_bad_input() { Failure::BadInput(error.into()) } else { Failure::Other(error.into()) }
}

/// Exit status 2 where the rows, the model or the flags are at fault.
pub fn fit_failure(error: coppice_fit::FitError) -> Failure {
    if error.is_bad_input() { Failure::BadInput(error.into()) } else { Failure::Other(error.into()) }
}
