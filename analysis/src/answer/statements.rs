//! The answer in sentences. Each is made from the [`Answer`] alone, so none can say other than its table does.

use crate::text::{counted, list, list_all, number, share};
use crate::{Answer, Edge, Guidance, Handling, Layout, Measure, Part, Ranked};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    Use,
    Range,
    Tune,
    Leave,
    Cheaper,
    Importance,
}

/// The answer to one question.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub question: Question,
    /// It is true without `detail`.
    pub lead: String,
    /// The evidence, in sentences. It may be empty.
    pub detail: String,
}

impl Question {
    pub fn heading(self) -> &'static str {
        match self {
            Self::Use => "Start with",
            Self::Range => "Values to use",
            Self::Tune => "Worth tuning",
            Self::Leave => "Leave alone",
            Self::Cheaper => "Cheaper",
            Self::Importance => "Take care",
        }
    }

    fn answered(self, lead: String, detail: impl IntoIterator<Item = Option<String>>) -> Statement {
        Statement { question: self, lead, detail: Vec::from_iter(detail.into_iter().flatten()).join(" ") }
    }
}

impl Part {
    /// In the order in which to show them.
    pub fn statements(&self, answer: &Answer) -> Vec<Statement> {
        let advice = answer.guidance.iter().flat_map(|guidance| {
            let adviser = Adviser { part: self, answer, guidance };
            [
                Some(adviser.to_use()),
                adviser.range(),
                Some(adviser.to_tune()),
                Some(adviser.to_leave()),
                adviser.cheaper(),
            ]
        });
        let importance = Question::Importance.answered(self.importance_in_words(answer), []);
        advice.flatten().chain([importance]).collect()
    }

    /// Where a poor value hurts most.
    pub(crate) fn importance_in_words(&self, answer: &Answer) -> String {
        let title = &self.metrics[answer.metric].title;
        let leaders = answer.ranking.iter().filter(|row| row.rank == Some(1));
        let leaders: Vec<_> = leaders
            .filter_map(|row| Some((self.parameter_name(row.parameter), share(row.importance?.value))))
            .collect();
        let has_results = |dataset| answer.datasets.contains(&dataset);
        let alone = match &leaders[..] {
            _ if answer.ranking.is_empty() => {
                return "The results vary no parameter, so there is nothing to rank.".to_owned();
            }
            [] if self.datasets.iter().flat_map(|dataset| &dataset.axes).all(|axis| axis.values.len() < 2) => {
                return "Each parameter was tried at one value, so there is nothing to rank.".to_owned();
            }
            [] if self.importance.iter().any(|found| found.metric == answer.metric && has_results(found.dataset)) => {
                return format!("No parameter moves {title}: every combination has the same score.");
            }
            [] => return format!("Too many results are missing to say which parameters matter for {title}."),
            [(only, _)] if answer.ranking.len() == 1 => {
                return format!("Only {only} was varied, so it explains all the variation in {title}.");
            }
            [(leader, share)] if answer.interaction.is_some() => {
                format!("Of single parameters, {leader} explains most: {share}.")
            }
            [(leader, share)] => {
                format!("A poor value of {leader} hurts most: it explains {share} of the variation in {title}.")
            }
            _ => {
                let each = list(leaders.iter().map(|(name, share)| format!("{name} ({share})")));
                format!(
                    "The study cannot tell which of {each} explains most of the variation in {title}, and so where a poor value hurts most."
                )
            }
        };
        let Some(interaction) = &answer.interaction else { return alone };
        let names = list(interaction.parameters.iter().map(|&parameter| self.parameter_name(parameter)));
        format!(
            "Choose {names} together: their interaction explains {} of the variation in {title}, more than any one \
             parameter. {alone}",
            share(interaction.share)
        )
    }
}

struct Adviser<'a> {
    part: &'a Part,
    answer: &'a Answer,
    guidance: &'a Guidance,
}

impl Adviser<'_> {
    fn measure(&self) -> &Measure {
        &self.part.metrics[self.answer.metric]
    }

    fn name(&self, row: &Ranked) -> &str {
        self.part.parameter_name(row.parameter)
    }

    fn is_single(&self) -> bool {
        self.answer.datasets.len() == 1
    }

    fn on_average(&self) -> &'static str {
        if self.is_single() { "" } else { " on average" }
    }

    fn to_use(&self) -> Statement {
        let Guidance { dataset, first, trees, .. } = self.guidance;
        let fixed = self.part.fixed_in_words().map(|fixed| format!(", with the study's {fixed}")).unwrap_or_default();
        let lead = format!("{}{fixed}.", self.part.pick_in_words(*dataset, &first.pick));
        let trees = trees.map(|[least, median, most]| match least < most {
            true => format!(
                "Early stopping kept {} to {} trees, and {} on the median dataset.",
                number(least.round()),
                number(most.round()),
                number(median.round())
            ),
            false => format!("Early stopping kept {}.", counted(median.round() as usize, "tree")),
        });
        let size = self.part.size_remark(*dataset).filter(|_| !self.is_single());
        Question::Use.answered(lead, [Some(self.evidence()), trees, size])
    }

    fn evidence(&self) -> String {
        let Guidance { dataset, first, passed_over, held_out, .. } = self.guidance;
        let (measure, title) = (self.measure(), &self.measure().title);
        let own_score = self.part.pick_score(*dataset, self.answer.metric, &first.pick).filter(|_| self.is_single());
        let own_score =
            own_score.map(|score| format!("It {}. ", self.part.scores_in_words(*dataset, self.answer.metric, score)));
        let trial = held_out.map(|held_out| {
            let gain = measure.gain_with_interval(&held_out.gain);
            match self.is_single() {
                true => format!(
                    "When half of the test rows choose and the other half score, the gain in {title} is {gain}."
                ),
                false => format!(
                    "On held-out datasets, the choice {} against the defaults, with a mean gain in {title} of {gain}.",
                    held_out.tally.words()
                ),
            }
        });
        let verdict = match (first.pick.positions.is_empty(), passed_over, trial) {
            (true, None, _) => "No other configuration ranks higher.".to_owned(),
            (true, Some(_), Some(trial)) => {
                format!("Another configuration ranks higher, but was not shown to be better. {trial}")
            }
            (true, Some(other), None) => {
                format!(
                    "Another configuration ranks higher, but its mean gain in {title} is {}.",
                    measure.gain(other.gain)
                )
            }
            (false, _, None) => format!(
                "Its gain in {title} of {} flatters it, since the same results chose it and scored it.",
                measure.gain(first.gain)
            ),
            (false, _, Some(trial)) => match held_out.map(|held_out| held_out.gain) {
                Some(gain) if gain.interval.is_none() => {
                    format!("{trial} That rests on one split; `repeats` under [split] adds an interval.")
                }
                Some(gain) if !gain.is_clear() => format!("{trial} That may be chance."),
                _ => trial,
            },
        };
        own_score.unwrap_or_default() + &verdict
    }

    fn range(&self) -> Option<Statement> {
        let rows = || self.answer.ranking.iter().filter_map(|row| Some((row, row.values.as_ref()?)));
        rows().next()?;
        let wide = rows().filter(|(_, values)| values.safe.start() < values.safe.end());
        let ranges: Vec<_> =
            wide.filter_map(|(row, _)| Some(format!("{} {}", self.name(row), self.part.safe_in_words(row)?))).collect();
        let edges = [(Edge::Lowest, "lowest"), (Edge::Highest, "highest")].into_iter().filter_map(|(edge, word)| {
            let names: Vec<_> =
                rows().filter(|(_, values)| values.edge == Some(edge)).map(|(row, _)| self.name(row)).collect();
            (!names.is_empty()).then(|| format!("the {word} {}", list(names)))
        });
        let edges = Vec::from_iter(edges).join(" and ");
        let edges = (!edges.is_empty())
            .then(|| format!("The gain is still rising at {edges} tried, so a wider grid may do better."));
        if ranges.is_empty() {
            return Some(
                Question::Range.answered("Only those: no other value was shown to be as safe.".to_owned(), [edges]),
            );
        }
        let rest = if ranges.len() < rows().count() { ", with the rest as above" } else { "" };
        let lead = format!("{}{}{rest}.", if ranges.len() > 1 { "Any mix of " } else { "" }, list_all(ranges));
        let Guidance { trained, least_gain, held_out, .. } = *self.guidance;
        let least = match least_gain > 0.0 {
            true => format!("gains at least {} over the defaults", self.measure().gain(least_gain)),
            false => "is at least as good as the defaults".to_owned(),
        };
        let proof = match self.part.layout {
            Layout::Complete => format!("Each of these {trained} configurations {least}{}.", self.on_average()),
            _ => format!(
                "The study trained {trained} of these, {} {least}{}. The rest are judged by each parameter's fitted effect.",
                if trained == 1 { "which" } else { "each of which" },
                self.on_average()
            ),
        };
        let untested = held_out.is_none().then(|| "No held-out data could test that.".to_owned());
        Some(Question::Range.answered(lead, [Some(proof), untested, self.part.linked_settings(), edges]))
    }

    fn to_tune(&self) -> Statement {
        let measure = self.measure();
        let worth = |row: &Ranked| Some(format!("{} ({})", self.name(row), measure.gain(row.gain?.value)));
        let each: Vec<_> = self.answer.handled(Handling::Tune).filter_map(worth).collect();
        let rows = if self.part.holds_out(self.answer.metric) {
            "on held-out rows"
        } else {
            "on the rows that chose, which flatters it"
        };
        let (lead, meaning) = match each.is_empty() {
            true => ("No parameter was shown to be worth tuning alone.".to_owned(), None),
            false => (
                format!("{}.", list_all(each)),
                Some(format!("That is the gain in {} over the defaults from tuning one alone, {rows}.", measure.title)),
            ),
        };
        // On one dataset, the configuration to use is the outcome of tuning them all.
        let together = self.answer.whole_gain.filter(|_| !self.is_single() && self.answer.ranking.len() > 1);
        let together = together.map(|gain| {
            let (all, gain) = (self.answer.ranking.len(), measure.gain_with_interval(&gain));
            format!("Tuning all {all} together on each dataset gains {gain}.")
        });
        Question::Tune.answered(lead, [meaning, together])
    }

    fn to_leave(&self) -> Statement {
        let names: Vec<_> = self.answer.handled(Handling::Leave).map(|row| self.name(row)).collect();
        let (subject, defaults) = match names.len() {
            0 => return Question::Leave.answered("No parameter was shown to be safe to ignore.".to_owned(), []),
            1 => ("It", "its default"),
            _ => ("They", "their defaults"),
        };
        let detail = match self.guidance.gain_from_leaving {
            0.0 => format!("{subject} can keep {defaults} at no cost to the configuration above."),
            gain => format!(
                "With {defaults}, the gain of the configuration above changes by {}.",
                self.measure().gain(gain)
            ),
        };
        let unproven = format!("Tuning {} alone was not shown to pay.", if names.len() == 1 { "it" } else { "one" });
        Question::Leave.answered(format!("{}.", list_all(names)), [Some(detail), Some(unproven)])
    }

    fn cheaper(&self) -> Option<Statement> {
        self.part.cost()?;
        let Guidance { dataset, first, cheaper, .. } = self.guidance;
        let Some(cheaper) = cheaper else {
            return Some(
                Question::Cheaper
                    .answered("No much cheaper configuration was shown to be nearly as good.".to_owned(), []),
            );
        };
        let (measure, settings) = (self.measure(), self.part.pick_in_words(*dataset, &cheaper.choice.pick));
        let noise = if self.is_single() { "is within noise of the best, " } else { "" };
        let above =
            (first.gain > 0.0).then(|| format!(", where the configuration above gains {}", measure.gain(first.gain)));
        let detail = format!(
            "It {noise}takes {} of the {}, and gains {} over the defaults on the results that chose it{}.",
            share(cheaper.share),
            cheaper.cost.unit(),
            measure.gain(cheaper.choice.gain),
            above.unwrap_or_default(),
        );
        Some(Question::Cheaper.answered(format!("{settings}."), [Some(detail)]))
    }
}
