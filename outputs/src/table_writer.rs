//! Writing one table to a [`Destination`] in pieces, so that it is never all in memory.

use std::io::{self, Write};
use std::ops::ControlFlow;

use coppice_analysis::csv;
use coppice_study::Frame;

use crate::destination::{Destination, Sink};
use crate::error::Result;
use crate::parquet::{ParquetWriter, batch_of};

/// Dropping it leaves a file as it was.
pub struct TableWriter<'a> {
    destination: &'a Destination,
    is_parquet: bool,
    /// An error stays, for [`Self::finish`] to give.
    state: Option<io::Result<State>>,
}

enum State {
    Empty(Sink),
    Csv(Sink),
    Parquet(Box<ParquetWriter<Sink>>),
}

impl<'a> TableWriter<'a> {
    pub fn new(destination: &'a Destination, is_parquet: bool) -> Result<Self> {
        Ok(Self { destination, is_parquet, state: Some(Ok(State::Empty(destination.open()?))) })
    }

    /// Every piece has the columns of the first. It says whether more can be written.
    pub fn add(&mut self, piece: &Frame) -> ControlFlow<()> {
        let add = |state: State| match state {
            State::Empty(sink) if self.is_parquet => {
                Ok(State::Parquet(ParquetWriter::of_measurements(sink, &batch_of(piece)?)?.into()))
            }
            State::Empty(mut sink) => sink.write_all(&csv::write(piece)).map(|()| State::Csv(sink)),
            State::Csv(mut sink) => sink.write_all(&csv::write_rows(piece)).map(|()| State::Csv(sink)),
            State::Parquet(mut writer) => writer.write(&batch_of(piece)?).map(|()| State::Parquet(writer)),
        };
        self.state = self.state.take().map(|state| state.and_then(add));
        if matches!(self.state, Some(Ok(_))) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }

    pub fn finish(self) -> Result<()> {
        let close = |state: State| match state {
            State::Empty(sink) | State::Csv(sink) => Ok(sink),
            State::Parquet(writer) => writer.finish(),
        };
        self.state.map_or(Ok(()), |state| self.destination.outcome(state.and_then(close)))
    }
}
