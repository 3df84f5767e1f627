//! The answer as plain text, short enough for one screen of a terminal.

use super::Question;
use crate::text::{self, share, wrap};
use crate::{Analysis, Answer, Part, Ranked};

/// It leaves two of thirty lines to say where the report is.
const MOST_LINES: usize = 28;
/// Of the column of headings.
const MARGIN: usize = 15;

/// How much of the answer to print.
#[derive(Clone, Copy)]
struct Detail {
    warnings: usize,
    table: bool,
    /// How many statements to print, and how many of those with their evidence.
    statements: usize,
    with_evidence: usize,
}

impl Detail {
    const FULL: Self = Self { warnings: usize::MAX, table: true, statements: usize::MAX, with_evidence: usize::MAX };
    const BRIEF: Self = Self { warnings: 1, table: false, ..Self::FULL };
    /// Each gives up what is least missed.
    const SHORTER: [Self; 7] = [
        Self { warnings: 1, ..Self::FULL },
        Self::BRIEF,
        Self { with_evidence: 3, ..Self::BRIEF },
        Self { with_evidence: 1, ..Self::BRIEF },
        Self { statements: 3, with_evidence: 1, ..Self::BRIEF },
        Self { statements: 1, ..Self::BRIEF },
        Self { statements: 1, with_evidence: 0, ..Self::BRIEF },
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
        let mut blocks: Vec<_> = self.parts.iter().flat_map(|part| part.answer_blocks(detail)).collect();
        if self.parts.is_empty() {
            blocks.push("There is nothing to analyse yet.".to_owned());
        }
        let too_few = self.parts.iter().filter_map(|part| part.too_few_datasets(0)).take(1);
        let warnings: Vec<_> = self.warnings().into_iter().chain(too_few).collect();
        let mut lines: Vec<_> =
            warnings.iter().take(detail.warnings).map(|warning| wrap(warning, "Warning: ")).collect();
        if warnings.len() > lines.len() {
            lines.push(format!("findings.txt has {}.", text::counted(warnings.len() - lines.len(), "more warning")));
        }
        blocks.extend((!lines.is_empty()).then(|| lines.join("\n")));
        blocks.join("\n\n") + "\n"
    }
}

impl Part {
    fn answer_blocks(&self, detail: Detail) -> Vec<String> {
        let answer = &self.answers[0];
        let datasets = match self.only_dataset() {
            Some(only) => self.datasets[only].name.clone(),
            None => text::counted(answer.datasets.len(), &format!("{} dataset", self.task)),
        };
        let mut lines =
            vec![wrap(&format!("For {} on {datasets} (a positive gain is better):", self.metrics[0].title), "")];
        for (index, statement) in self.statements(answer).into_iter().take(detail.statements).enumerate() {
            let heading = format!("{:MARGIN$}", statement.question.heading());
            let evidence = if index < detail.with_evidence { &*statement.detail } else { "" };
            // The configuration to use stands on lines of its own.
            if statement.question == Question::Use && !evidence.is_empty() {
                lines.extend([wrap(&statement.lead, &heading), wrap(evidence, &" ".repeat(MARGIN))]);
            } else {
                lines.push(wrap(&format!("{} {evidence}", statement.lead), &heading));
            }
        }
        let against_defaults = self.comparisons.iter().filter(|found| found.metric == 0 && found.against.is_none());
        let named = against_defaults.take(2).filter(|_| detail.statements == usize::MAX);
        lines.extend(named.map(|found| wrap(&self.comparison_in_words(found), &format!("{:MARGIN$}", "Named"))));
        let table = (detail.table && !answer.ranking.is_empty()).then(|| self.table(answer));
        [lines.join("\n")].into_iter().chain(table).collect()
    }

    fn table(&self, answer: &Answer) -> String {
        let cells = |row: &Ranked| {
            [
                Some(self.parameter_name(row.parameter).to_owned()),
                self.chosen_in_words(row),
                self.safe_in_words(row),
                row.gain.map(|gain| self.metrics[answer.metric].gain(gain.value)),
                row.importance.map(|importance| share(importance.value)),
                row.agreement.map(|agreement| agreement.words().to_owned()),
            ]
        };
        let rows: Vec<_> = answer.ranking.iter().map(cells).collect();
        let mut lines = vec![String::new(); rows.len() + 1];
        let headings = ["parameter", "start with", "values to use", "tuning gains", "importance", "agreement"];
        for (column, heading) in headings.into_iter().enumerate() {
            if rows.iter().any(|row| row[column].is_some()) {
                let texts =
                    || [heading].into_iter().chain(rows.iter().map(|row| row[column].as_deref().unwrap_or("-")));
                let width = texts().map(|text| text.chars().count()).max().unwrap_or(0);
                lines.iter_mut().zip(texts()).for_each(|(line, text)| *line += &format!("  {text:width$}"));
            }
        }
        Vec::from_iter(lines.iter().map(|line| line.trim_end())).join("\n")
    }
}
