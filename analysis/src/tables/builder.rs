//! Builds the analysis's tables, with the columns that several of them share.

use std::collections::BTreeSet;

use coppice_study::{Frame, tree};

use super::plain::{Cell, Plain};
use crate::{Analysis, Estimate, Gain, Interval, Part, Scenario, Spread, Tally};

/// Builds a table a column at a time, from rows that each belong to a part.
pub struct Table<'a, R>(Plain<(&'a Part, R)>);

impl<'a, R: Copy> Table<'a, R> {
    pub fn new<I: IntoIterator<Item = R>>(analysis: &'a Analysis, rows: impl Fn(&'a Part) -> I) -> Self {
        let rows = analysis.parts.iter().flat_map(|part| rows(part).into_iter().map(move |row| (part, row)));
        Self(Plain::new(rows))
    }

    pub fn maybe<T: Cell>(self, name: &str, cell: impl Fn(&Part, R) -> Option<T>) -> Self {
        Self(self.0.maybe(name, |(part, row)| cell(part, row)))
    }

    pub fn with<T: Cell>(self, name: &str, cell: impl Fn(&Part, R) -> T) -> Self {
        self.maybe(name, |part, row| Some(cell(part, row)))
    }

    pub fn dataset(self, index: impl Fn(R) -> usize) -> Self {
        self.with("dataset", |part, row| part.datasets[index(row)].name.clone())
    }

    pub fn cluster(self, index: impl Fn(R) -> usize) -> Self {
        self.with("cluster", |part, row| part.groups[index(row)].name.clone())
    }

    pub fn node(self, index: impl Fn(R) -> usize) -> Self {
        self.with("node", |part, row| part.nodes[index(row)].name.clone())
    }

    pub fn metric(self, index: impl Fn(R) -> usize) -> Self {
        self.with("metric", |part, row| part.metrics[index(row)].name.clone())
    }

    pub fn subset(self, of: impl Fn(R) -> &'a Vec<usize>) -> Self {
        self.with("parameters", |part, row| {
            tree::node_name(of(row).iter().map(|&parameter| &*part.parameters[parameter]))
        })
    }

    pub fn scenario(self, of: impl Fn(R) -> &'a Scenario) -> Self {
        self.cluster(|row| of(row).group).node(|row| of(row).node).metric(|row| of(row).metric)
    }

    pub fn gain(self, [value, held_out]: [&str; 2], of: impl Fn(R) -> Option<Gain>) -> Self {
        self.maybe(value, |_, row| Some(of(row)?.value)).maybe(held_out, |_, row| of(row)?.held_out)
    }

    pub fn interval(self, [low, high]: [&str; 2], of: impl Fn(R) -> Option<Interval>) -> Self {
        self.maybe(low, |_, row| Some(of(row)?.low)).maybe(high, |_, row| Some(of(row)?.high))
    }

    pub fn spread(self, name: &str, of: impl Fn(R) -> Option<Spread>) -> Self {
        self.maybe(name, |_, row| Some(of(row)?.standard_error))
    }

    /// The columns that go with a mean over datasets.
    pub fn uncertainty(self, name: &str, of: impl Fn(R) -> Option<Estimate>) -> Self {
        self.interval([&format!("{name}_low"), &format!("{name}_high")], |row| of(row)?.interval)
            .spread(&format!("{name}_standard_error"), |row| of(row)?.spread)
    }

    pub fn tally(self, against: &str, of: impl Fn(R) -> Option<Tally>) -> Self {
        self.maybe(&format!("{against}_wins"), |_, row| Some(of(row)?.wins))
            .maybe(&format!("{against}_ties"), |_, row| Some(of(row)?.ties))
            .maybe(&format!("{against}_losses"), |_, row| Some(of(row)?.losses))
    }

    /// A column for each studied parameter. One that shares its name with a column of the table is set apart.
    pub fn parameters(self, analysis: &Analysis, value: impl Fn(&Part, R, usize) -> Option<String>) -> Self {
        let names: BTreeSet<_> = analysis.parts.iter().flat_map(|part| &part.parameters).collect();
        names.into_iter().fold(self, |table, name| {
            let is_taken =
                ["task", "params", "standard_error", "mean_gain"].contains(&name.as_str()) || table.0.has(name);
            let column = if is_taken { format!("parameter_{name}") } else { name.clone() };
            table.maybe(&column, |part, row| value(part, row, part.parameters.binary_search(name).ok()?))
        })
    }

    /// The share of the scenarios that `counts` picks for a row which pass each rule.
    pub fn shares(self, counts: impl Fn(&Part, R, &Scenario) -> bool) -> Self {
        let share = |part: &Part, row: R| part.share(|scenario| counts(part, row, scenario));
        let of = |passed: usize, all: usize| (all > 0).then(|| passed as f64 / all as f64);
        self.with("scenarios", |part, row| share(part, row).scenarios)
            .with("significant", |part, row| share(part, row).significant)
            .maybe("significant_share", |part, row| of(share(part, row).significant, share(part, row).scenarios))
            .with("consistent", |part, row| share(part, row).consistent)
            .maybe("consistent_share", |part, row| of(share(part, row).consistent, share(part, row).scenarios))
            .with("tested", |part, row| share(part, row).tested)
    }

    pub fn finish(self) -> Frame {
        self.with("task", |part, _| part.task.to_string()).0.finish()
    }
}
