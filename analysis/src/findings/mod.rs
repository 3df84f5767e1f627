//! The findings, in sentences computed from an analysis. They rest on importance, held-out gains and the agreement of
//! the group `all`; the thesis's own rule is reported apart.

mod comparisons;
mod effects;
mod gains;

use crate::text::{counted, human_count, list, percent, wrap};
use crate::{Analysis, Finding, Part, Topic};

impl Analysis {
    /// The answers, in the order in which to show them. They include every note.
    pub fn findings(&self) -> Vec<Finding> {
        let whole_study = |topic, text| Finding { part: None, metric: None, topic, text };
        let mut findings = vec![whole_study(Topic::Scope, self.scope())];
        for (index, part) in self.parts.iter().enumerate() {
            let mut add = |metric, topic, texts: Vec<String>| {
                findings.extend(texts.into_iter().map(|text| Finding { part: Some(index), metric, topic, text }));
            };
            let compares_datasets = part.only_dataset().is_none();
            for (metric, answer) in part.answers.iter().enumerate() {
                add(Some(metric), Topic::Parameters, effects::parameters(part, answer));
                add(Some(metric), Topic::Combinations, effects::combinations(part, metric));
                add(Some(metric), Topic::Values, effects::values(part, answer));
                add(Some(metric), Topic::Tuning, gains::tuning(part, answer));
                if compares_datasets {
                    add(Some(metric), Topic::Clusters, comparisons::clusters(part, metric));
                }
            }
            if compares_datasets {
                add(None, Topic::Metrics, comparisons::metrics(part));
                add(None, Topic::Thesis, comparisons::thesis(part));
            }
        }
        findings.extend(self.notes.iter().map(|note| whole_study(Topic::Caveats, note.clone())));
        findings
    }

    /// The answer, and then the findings under their headings, as wrapped text.
    pub fn findings_text(&self) -> String {
        let findings = self.findings();
        let section = |same: &[Finding]| {
            let part = same[0].part.map(|part| &self.parts[part]);
            let task = part.filter(|_| self.parts.len() > 1).map(|part| part.task.name());
            let metric = part.zip(same[0].metric).map(|(part, metric)| &*part.metrics[metric].title);
            let about: Vec<_> = task.into_iter().chain(metric).collect();
            let about = if about.is_empty() { String::new() } else { format!(" ({})", about.join(", ")) };
            let items: String = same.iter().map(|finding| wrap(&finding.text, "  - ") + "\n").collect();
            format!("{}{about}\n{items}", same[0].topic.heading())
        };
        let sections =
            findings.chunk_by(|a, b| (a.part, a.metric, a.topic) == (b.part, b.metric, b.topic)).map(section);
        let answer = (!self.parts.is_empty()).then(|| self.full_answer_text());
        answer.into_iter().chain(sections).collect::<Vec<_>>().join("\n")
    }

    fn scope(&self) -> String {
        let datasets = |part: &Part| {
            let clusters =
                part.clustering.as_ref().map(|clustering| clustering.clusters.len()).filter(|&clusters| clusters > 1);
            let clusters = clusters.map(|clusters| format!(" in {}", counted(clusters, "cluster")));
            let task = if self.parts.len() > 1 { format!("{} ", part.task) } else { String::new() };
            let analysed = part.datasets.iter().filter(|results| results.results_done > 0).count();
            counted(analysed, &format!("{task}dataset")) + &clusters.unwrap_or_default()
        };
        let text = match self.parts.len() {
            0 => "There is nothing to analyse yet.".to_owned(),
            tasks => {
                let (results, datasets) =
                    (counted(self.results_done as usize, "result"), list(self.parts.iter().map(datasets)));
                format!("{results} on {datasets}.{}", if tasks > 1 { " Each task is analysed apart." } else { "" })
            }
        };
        [text].into_iter().chain(self.partial()).collect::<Vec<_>>().join(" ")
    }

    /// Sentences on what a study that is not finished lacks.
    pub(crate) fn partial(&self) -> Option<String> {
        let total = self.results_total.filter(|&total| total > self.results_done)?;
        // Rounding must not turn a study that lacks one result into 100%.
        let share = percent((self.results_done as f64 / total as f64).min(0.999));
        let mut text = format!(
            "The study is partial: it has {} of {} results ({share}).",
            human_count(self.results_done),
            human_count(total)
        );
        let all = self.parts.iter().flat_map(|part| &part.datasets);
        let short = all.filter(|results| results.results_total.is_some_and(|total| results.results_done < total));
        let (begun, untouched): (Vec<_>, Vec<_>) = short.partition(|results| results.results_done > 0);
        for (label, datasets) in [("Incomplete", begun), ("Without results", untouched)] {
            if !datasets.is_empty() {
                text += &format!(" {label}: {}.", list(datasets.iter().map(|results| &results.name)));
            }
        }
        Some(text)
    }
}
