//! One study's pace, from samples of its counters. It lives in memory: a restart loses the chart and nothing else.

use std::collections::VecDeque;

use coppice_proto::status::Throughput;

/// The rate is a mean over this long, or back to the last progress if that is longer.
const WINDOW_SECONDS: f64 = 300.0;
const MOST_POINTS: usize = 120;

#[derive(Clone, Copy)]
pub struct Sample {
    pub seconds: f64,
    pub results: f64,
}

pub struct Meter {
    latest: Sample,
    /// Samples at which something had changed, since work last began.
    recent: VecDeque<Sample>,
    /// Evenly spaced over the meter's life; thinned by half whenever it is full.
    history: Vec<Sample>,
    step: f64,
}

impl Meter {
    pub fn new(first: Sample) -> Self {
        Self { latest: first, recent: [first].into(), history: vec![first], step: 1.0 }
    }

    /// `busy` says that the study is being trained, or is waiting for its turn.
    pub fn add(&mut self, sample: Sample, busy: bool) {
        if sample.results > self.latest.results {
            self.recent.push_back(sample);
        } else if !busy {
            // A pause, or the wait for a first worker, must not drag the rate down afterwards.
            self.recent = [sample].into();
        }
        while self.recent.len() > 2 && sample.seconds - self.recent[1].seconds > WINDOW_SECONDS {
            self.recent.pop_front();
        }
        self.latest = sample;
        if self.history.last().is_some_and(|last| sample.seconds - last.seconds >= self.step) {
            self.history.push(sample);
        }
        if self.history.len() > MOST_POINTS {
            self.history = self.history.iter().copied().step_by(2).collect();
            self.step *= 2.0;
        }
    }

    pub fn results_per_second(&self) -> f64 {
        let since = self.recent.front().filter(|first| first.seconds < self.latest.seconds);
        since.map_or(0.0, |first| (self.latest.results - first.results) / (self.latest.seconds - first.seconds))
    }

    pub fn throughput(&self, now: f64) -> Vec<Throughput> {
        let point = |pair: &[Sample]| Throughput {
            seconds_ago: ((now - pair[1].seconds) * 10.0).round() / 10.0,
            results_per_second: (pair[1].results - pair[0].results) / (pair[1].seconds - pair[0].seconds),
        };
        self.history.windows(2).map(point).collect()
    }
}
