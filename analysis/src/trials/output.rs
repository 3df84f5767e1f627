//! The analysis of trials as sentences and as CSV files.

use std::collections::BTreeSet;

use coppice_study::{Frame, Value};

use super::{Effect, Searched, Trials};
use crate::stats::least;
use crate::tables::plain::Plain;
use crate::text;

/// A smaller importance than this is not worth a sentence.
const LEAST_IMPORTANCE: f64 = 0.05;

impl Effect {
    /// The values whose trials ranked best. `None` if the parameter matters too little for that to be more than noise.
    pub fn best_level(&self) -> Option<&str> {
        let best = least(&self.levels, |level| -level.beats.value)?;
        (self.importance >= LEAST_IMPORTANCE).then_some(&best.label)
    }
}

impl Searched {
    /// The best trial's settings as a Python dict, with every digit.
    pub fn settings(&self) -> String {
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        let entry = |(name, value): &(String, Value)| match value {
            Value::Bool(flag) => format!("{}: {}", quoted(name), if *flag { "True" } else { "False" }),
            Value::Text(text) => format!("{}: {}", quoted(name), quoted(text)),
            number => format!("{}: {number}", quoted(name)),
        };
        format!("{{{}}}", Vec::from_iter(self.best.iter().map(entry)).join(", "))
    }
}

impl Trials {
    /// "76 trials", or "47,000 trials on 94 datasets".
    pub fn scope(&self) -> String {
        let trials = text::counted(self.datasets.iter().map(|dataset| dataset.trials).sum::<usize>(), "trial");
        match self.datasets.len() {
            1 => trials,
            datasets => format!("{trials} on {datasets} datasets"),
        }
    }

    pub fn headline(&self) -> String {
        let (scope, metric) = (self.scope(), &self.measure.title);
        let Some(first) = self.effects.first().filter(|effect| effect.importance >= LEAST_IMPORTANCE) else {
            let share = text::share(LEAST_IMPORTANCE);
            return format!(
                "Over {scope}, no parameter is shown to explain {share} of the variation in {metric} alone."
            );
        };
        let typical = if self.datasets.len() > 1 { ", on the median dataset" } else { "" };
        let (name, share) = (&first.name, text::share(first.importance));
        format!("Over {scope}, {name} explains the most of the variation in {metric}: {share}{typical}.")
    }

    /// What is said of the best trial, where there is one dataset.
    pub fn on_the_best(&self) -> Option<(String, &Searched)> {
        let [only] = &self.datasets[..] else { return None };
        let end = if self.measure.higher_is_better { "highest" } else { "lowest" };
        let sentence = format!(
            "The {end} {} is {}. That is optimistic, since the same score chose the trial. Its settings:",
            self.measure.title,
            text::score(only.best_score, None)
        );
        Some((sentence, only))
    }

    /// For a terminal.
    pub fn text(&self) -> String {
        let mut paragraphs = vec![text::wrap(&self.headline(), "")];
        if let Some(width) = self.effects.iter().map(|effect| effect.name.chars().count()).max() {
            let line = |effect: &Effect| {
                let (share, values) = (text::share(effect.importance), effect.best_level().unwrap_or_default());
                format!("\n  {:width$}  {share:>10}  {values}", effect.name).trim_end().to_owned()
            };
            let lines = String::from_iter(self.effects.iter().map(line));
            paragraphs.push(format!("  {:width$}  importance  did best at{lines}", ""));
        }
        paragraphs.push(match self.on_the_best() {
            Some((sentence, only)) => format!("{}\n\n  {}", text::wrap(&sentence, ""), only.settings()),
            None => "Each dataset's best trial is in best.csv.".to_owned(),
        });
        paragraphs.extend(self.notes.iter().map(|note| text::wrap(note, "Note: ")));
        paragraphs.join("\n\n").replace(|letter: char| letter.is_control() && letter != '\n', " ") + "\n"
    }

    /// By file name.
    pub fn tables(&self) -> Vec<(&'static str, Frame)> {
        let shares = self.datasets.iter().enumerate().flat_map(|(index, dataset)| {
            self.effects.iter().map(move |effect| (dataset, effect, effect.by_dataset[index]))
        });
        let importance = Plain::new(shares)
            .with("dataset", |(dataset, ..)| dataset.name.clone())
            .with("parameter", |(_, effect, _)| effect.name.clone())
            .maybe("importance", |(.., share)| share);
        let effects =
            Plain::new(self.effects.iter().flat_map(|effect| effect.levels.iter().map(move |at| (effect, at))))
                .with("parameter", |(effect, _)| effect.name.clone())
                .with("values", |(_, level)| level.label.clone())
                .with("trials", |(_, level)| level.trials)
                .estimate("beats", |(_, level)| level.beats);
        let mut best = Plain::new(&self.datasets)
            .with("dataset", |dataset| dataset.name.clone())
            .with("trials", |dataset| dataset.trials)
            .with("score", |dataset| dataset.best_score);
        for name in BTreeSet::from_iter(self.datasets.iter().flat_map(|dataset| &dataset.best).map(|(name, _)| name)) {
            let column = if best.has(name) { format!("parameter_{name}") } else { name.clone() };
            best = best.maybe(&column, |dataset| Some(dataset.best.iter().find(|(set, _)| set == name)?.1.to_string()));
        }
        vec![("importance.csv", importance.finish()), ("effects.csv", effects.finish()), ("best.csv", best.finish())]
    }
}
