//! One study's pace, from samples of its counters. It lives in memory: a restart loses the chart and nothing else.

use std::collections::VecDeque;

use coppice_proto::status::Throughput;

/// The rates are means over this long, or back to the last progress if that is longer.
const WINDOW_SECONDS: f64 = 300.0;
const MOST_POINTS: usize = 120;

#[derive(Clone, Copy)]
pub struct Sample {
    pub seconds: f64,
    pub results: f64,
    pub cost: f64,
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

    /// `busy` says that a job of the study is running.
    pub fn add(&mut self, sample: Sample, busy: bool) {
        if sample.results > self.latest.results {
            self.recent.push_back(sample);
        } else if !busy {
            // A pause, or the wait for a first worker, must not drag the rates down afterwards.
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

    fn rate(&self, of: impl Fn(&Sample) -> f64) -> f64 {
        let since = self.recent.front().filter(|first| first.seconds < self.latest.seconds);
        since.map_or(0.0, |first| (of(&self.latest) - of(first)) / (self.latest.seconds - first.seconds))
    }

    pub fn results_per_second(&self) -> f64 {
        self.rate(|sample| sample.results)
    }

    /// How long `cost` estimated seconds of work will really take. A steady error in the estimates cancels out.
    pub fn seconds_for(&self, cost: f64) -> Option<f64> {
        Some(cost / self.rate(|sample| sample.cost)).filter(|seconds| seconds.is_finite() && *seconds >= 0.0)
    }

    pub fn throughput(&self, now: f64) -> Vec<Throughput> {
        let point = |pair: &[Sample]| Throughput {
            seconds_ago: ((now - pair[1].seconds) * 10.0).round() / 10.0,
            results_per_second: (pair[1].results - pair[0].results) / (pair[1].seconds - pair[0].seconds),
        };
        self.history.windows(2).map(point).collect()
    }
}
