//! The answer as plain text, short enough for one screen of a terminal.

use super::{Ranked, Shown};
use crate::text::{self, WIDTH, share, wrap};
use crate::{Analysis, Part, configuration};

/// It leaves two of thirty lines to say where the report is.
const MOST_LINES: usize = 28;

/// How much of the answer to print.
#[derive(Clone, Copy)]
struct Detail {
    rows: usize,
    warnings: usize,
    /// The remarks, and the sentence on the whole gain.
    asides: bool,
    configuration: bool,
}

impl Detail {
    const FULL: Self = Self { rows: usize::MAX, warnings: usize::MAX, asides: true, configuration: true };
    /// Each gives up what is least missed.
    const SHORTER: [Self; 8] = [
        Self { warnings: 2, ..Self::FULL },
        Self { warnings: 1, ..Self::FULL },
        Self { warnings: 1, asides: false, ..Self::FULL },
        Self { warnings: 1, rows: 7, asides: false, configuration: true },
        Self { warnings: 1, rows: 4, asides: false, configuration: true },
        Self { warnings: 1, rows: 0, asides: false, configuration: true },
        Self { warnings: 1, rows: 3, asides: false, configuration: false },
        Self { warnings: 0, rows: 0, asides: false, configuration: false },
    ];
}

impl Analysis {
    /// The answer for each task's first metric, in at most 28 lines.
    pub fn answer_text(&self) -> String {
        let mut texts = [Detail::FULL].into_iter().chain(Detail::SHORTER).map(|detail| self.answer_with(detail));
        let fitting = texts.find(|text| text.lines().count() <= MOST_LINES);
        fitting.unwrap_or_else(|| "The answer is too long for a terminal; it is in findings.txt.\n".to_owned())
    }

    pub(crate) fn full_answer_text(&self) -> String {
        self.answer_with(Detail::FULL)
    }

    fn answer_with(&self, detail: Detail) -> String {
        let mut blocks = Vec::new();
        for part in &self.parts {
            let datasets = match part.only_dataset() {
                Some(only) => part.datasets[only].name.clone(),
                None => text::count(part.with_results(0).count(), &format!("{} dataset", part.task)),
            };
            blocks.push(part.answer_lines(&format!("On {datasets}"), detail).join("\n"));
        }
        if self.parts.is_empty() {
            blocks.push("There is nothing to analyse yet.".to_owned());
        }
        let too_few = self.parts.iter().filter_map(|part| part.too_few_datasets(0)).take(1);
        let warnings: Vec<_> = self.warnings().into_iter().chain(too_few).collect();
        let mut lines: Vec<_> =
            warnings.iter().take(detail.warnings).map(|warning| wrap(warning, "Warning: ")).collect();
        if warnings.len() > lines.len() {
            lines.push(format!("findings.txt has {}.", text::count(warnings.len() - lines.len(), "more warning")));
        }
        blocks.extend((!lines.is_empty()).then(|| lines.join("\n")));
        blocks.join("\n\n") + "\n"
    }
}

impl Part {
    fn answer_lines(&self, opening: &str, detail: Detail) -> Vec<String> {
        let shown = |lead: &str, shown: &Shown, more: Option<&str>| {
            let remark = shown.remark.as_deref().filter(|_| detail.asides);
            let sentences: Vec<_> = [Some(lead), Some(&*shown.text), more, remark].into_iter().flatten().collect();
            let script = configuration::python_script(&shown.params, WIDTH - 2);
            let indented = script.lines().map(|line| format!("  {line}"));
            [wrap(&sentences.join(" "), "")].into_iter().chain(indented).collect::<Vec<_>>()
        };
        let mut lines = Vec::new();
        if let Some(answer) = self.only_dataset().and_then(|only| self.dataset_answer(only, 0)) {
            let mut best = shown(&format!("{opening}:"), &answer.best, answer.trust.as_deref());
            best.truncate(if detail.configuration { usize::MAX } else { 1 });
            lines.extend(best);
            lines.extend([String::new(), wrap(&answer.headline, "")]);
            lines.extend(self.table(&answer.ranking, detail.rows));
        } else {
            let answer = self.answer(0);
            lines.push(wrap(&format!("{opening}: {}", answer.headline), ""));
            lines.extend(self.table(&answer.ranking, detail.rows));
            lines.extend(answer.gain.filter(|_| detail.asides).map(|gain| wrap(&gain, "")));
            if let Some(suggestion) = answer.suggestion.filter(|_| detail.configuration) {
                lines.extend((detail.rows > 0).then(String::new));
                lines.extend(shown("What to try first:", &suggestion, None));
            }
        }
        let against_defaults = self.comparisons.iter().filter(|found| found.metric == 0 && found.against.is_none());
        lines.extend(against_defaults.take(detail.rows.min(2)).map(|found| wrap(&self.comparison_in_words(found), "")));
        lines
    }

    fn table(&self, ranking: &[Ranked], most: usize) -> Vec<String> {
        let measure = &self.metrics[0];
        let with_interval = |value: String, interval: Option<String>| {
            interval.map_or(value.clone(), |interval| format!("{value} ({interval})"))
        };
        let cells = |row: &Ranked| {
            [
                Some(self.parameter_name(row.parameter).to_owned()),
                row.importance.map(|importance| share(importance.value)),
                row.gain.map(|gain| with_interval(measure.gain(gain.value), measure.gain_interval(&gain))),
                row.values.as_ref().map(|values| format!("{values}{}", if row.edge.is_some() { " *" } else { "" })),
                row.agreement_in_words().map(str::to_owned),
            ]
        };
        let rows: Vec<_> = ranking.iter().take(most).map(cells).collect();
        let gain = if self.holds_out(0) { "gain that lasts" } else { "gain, optimistic" };
        let values = if self.only_dataset().is_some() { "best value" } else { "values to use" };
        let mut lines = vec![String::new(); rows.len() + usize::from(!rows.is_empty())];
        for (column, heading) in ["parameter", "importance", gain, values, "agreed"].into_iter().enumerate() {
            if rows.iter().any(|row| row[column].is_some()) {
                let texts =
                    || [heading].into_iter().chain(rows.iter().map(|row| row[column].as_deref().unwrap_or("-")));
                let width = texts().map(|text| text.chars().count()).max().unwrap_or(0);
                lines.iter_mut().zip(texts()).for_each(|(line, text)| *line += &format!("  {text:width$}"));
            }
        }
        if ranking.iter().take(most).any(|row| row.edge.is_some()) {
            lines.push("  * at the edge of the values tried".to_owned());
        }
        if (1..ranking.len()).contains(&most) {
            lines.push(format!("  and {} more", ranking.len() - most));
        }
        lines.iter().map(|line| line.trim_end().to_owned()).collect()
    }
}
