//! The answers, in sentences computed from an analysis. They rest on the permutation test and the effect sizes of the
//! group `all`; the thesis's own rule is reported apart.

mod comparisons;
mod effects;

use crate::text::{count, list, percent, whole, wrap};
use crate::{Analysis, Finding, Part, Topic};

impl Analysis {
    /// The answers, in the order in which to show them. They include every note.
    pub fn findings(&self) -> Vec<Finding> {
        let whole_study = |topic, text| Finding { part: None, topic, text };
        let mut findings = vec![whole_study(Topic::Scope, self.scope())];
        for (index, part) in self.parts.iter().enumerate() {
            let topics = [
                (Topic::Parameters, effects::parameters(part)),
                (Topic::Combinations, effects::combinations(part)),
                (Topic::Values, effects::values(part)),
                (Topic::Tuning, effects::tuning(part)),
                (Topic::Clusters, comparisons::clusters(part)),
                (Topic::Metrics, comparisons::metrics(part)),
                (Topic::Thesis, comparisons::thesis(part)),
            ];
            for (topic, texts) in topics {
                findings.extend(texts.into_iter().map(|text| Finding { part: Some(index), topic, text }));
            }
        }
        findings.extend(self.notes.iter().map(|note| whole_study(Topic::Caveats, note.clone())));
        findings
    }

    /// The findings under their headings, wrapped for a terminal.
    pub fn findings_text(&self) -> String {
        let findings = self.findings();
        let section = |same: &[Finding]| {
            let task =
                same[0].part.filter(|_| self.parts.len() > 1).map(|part| format!(" ({})", self.parts[part].task));
            let items: String = same.iter().map(|finding| wrap(&finding.text, "  - ") + "\n").collect();
            format!("{}{}\n{items}", same[0].topic.heading(), task.unwrap_or_default())
        };
        findings.chunk_by(|a, b| (a.part, a.topic) == (b.part, b.topic)).map(section).collect::<Vec<_>>().join("\n")
    }

    fn scope(&self) -> String {
        let datasets = |part: &Part| {
            let clusters = part.clustering.as_ref().map(|own| format!(" in {}", count(own.clusters.len(), "cluster")));
            let task = if self.parts.len() > 1 { format!("{} ", part.task) } else { String::new() };
            count(part.datasets.len(), &format!("{task}dataset")) + &clusters.unwrap_or_default()
        };
        let mut text = match self.parts.len() {
            0 => "There is nothing to analyse yet.".to_owned(),
            tasks => {
                let (results, datasets) =
                    (count(self.results_done as usize, "result"), list(self.parts.iter().map(datasets)));
                format!("{results} on {datasets}.{}", if tasks > 1 { " Each task is analysed apart." } else { "" })
            }
        };
        if let Some(total) = self.results_total.filter(|&total| total > self.results_done) {
            // Rounding must not turn a study that lacks one result into 100%.
            let share = percent((self.results_done as f64 / total as f64).min(0.999));
            text += &format!(
                " The study is partial: it has {} of {} results ({share}).",
                whole(self.results_done),
                whole(total)
            );
            let all = self.parts.iter().flat_map(|part| &part.datasets);
            let short: Vec<_> = all.filter(|own| own.results_total.is_some_and(|all| own.results_done < all)).collect();
            if !short.is_empty() {
                text += &format!(" Incomplete: {}.", list(short.iter().map(|own| &own.name)));
            }
        }
        text
    }
}
