//! Which columns are added to a dataset's features. That depends on the kinds of the features and on how many values
//! each has, never on how they relate to the target, so every split of a dataset has the same columns.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::calendar::DatePart;
use crate::examples::{Examples, Feature, Outcome};

/// Trees can single out each of so few values by its code.
const FEW_LEVELS: usize = 12;
/// With more, the values are likely to be names or phrases, whose length can tell something.
const MANY_LEVELS: usize = 100;
const MOST_OUTCOMES: usize = 8;
const MOST_IDS: usize = 10;
const MOST_PAIRED: usize = 4;
const SECONDS_A_YEAR: f64 = 365.25 * 86_400.0;

/// A kind of added column, which helps on some tables and harms on others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Extra {
    /// The counts and target means of whole numbers and dates, as if they were ids.
    Ids,
    /// The counts and target means of pairs of columns.
    Pairs,
    /// The counts and target means of categories with many values.
    Means,
    Text,
    /// The place in the year of dates that span less than two years, where it may only stand for the trend.
    Season,
    Calendar,
}

impl Extra {
    /// Whether a study has it. `--fit` starts from these.
    pub fn is_usual(self) -> bool {
        matches!(self, Self::Means | Self::Text | Self::Calendar)
    }
}

/// Features are named by their index.
#[derive(Clone, Debug)]
pub(super) enum Addition {
    DatePart(usize, DatePart),
    Length(usize),
    /// A count, and a mean for each outcome.
    Means(Vec<usize>),
    /// A score for each outcome.
    TextScore(Vec<usize>),
}

#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub(super) additions: Vec<(Extra, Addition)>,
    pub(super) outcomes: Vec<Outcome>,
    /// A feature whose own column is 0 in every row, so that no model learns from it.
    pub(super) blank: Option<usize>,
}

impl Layout {
    /// One column for each feature, and no more.
    pub fn plain(examples: &Examples) -> Self {
        Self { additions: Vec::new(), outcomes: examples.outcomes(MOST_OUTCOMES), blank: None }
    }

    /// Every column that might help.
    pub fn widest(examples: &Examples) -> Self {
        let (features, rows) = (&examples.features, examples.rows());
        let those = |holds: &dyn Fn(&Feature) -> bool| {
            Vec::from_iter((0..features.len()).filter(|&index| holds(&features[index])))
        };
        let with_most_values = |mut indices: Vec<usize>, most: usize| {
            indices.sort_by_key(|&index| Reverse(features[index].distinct()));
            indices.truncate(most);
            indices.sort_unstable();
            indices
        };
        let is_many_valued = |feature: &Feature| feature.is_category() && feature.distinct() > FEW_LEVELS;
        let may_be_id = |feature: &Feature| {
            (FEW_LEVELS + 1..rows * 3 / 4).contains(&feature.distinct()) && (feature.is_date() || feature.is_whole())
        };
        let mut additions = Vec::new();
        for index in those(&Feature::is_date) {
            additions
                .extend(date_parts(&features[index]).map(|(extra, part)| (extra, Addition::DatePart(index, part))));
        }
        let means_of = |extra: Extra| move |index: usize| (extra, Addition::Means(vec![index]));
        additions.extend(those(&is_many_valued).into_iter().map(means_of(Extra::Means)));
        let has_length = |feature: &Feature| feature.is_category() && feature.distinct() > MANY_LEVELS;
        additions.extend(those(&has_length).into_iter().map(|index| (Extra::Text, Addition::Length(index))));
        let texts = those(&|feature| feature.is_free_text || is_many_valued(feature));
        additions.extend((!texts.is_empty()).then_some((Extra::Text, Addition::TextScore(texts))));
        additions.extend(with_most_values(those(&may_be_id), MOST_IDS).into_iter().map(means_of(Extra::Ids)));
        let may_pair =
            |feature: &Feature| feature.distinct() <= rows / 3 && (is_many_valued(feature) || may_be_id(feature));
        let paired = with_most_values(those(&may_pair), MOST_PAIRED);
        for (turn, &first) in paired.iter().enumerate() {
            let pairs = paired[turn + 1..].iter().map(|&second| (Extra::Pairs, Addition::Means(vec![first, second])));
            additions.extend(pairs);
        }
        Self { additions, ..Self::plain(examples) }
    }

    pub fn with(&self, is_wanted: impl Fn(Extra) -> bool) -> Self {
        let additions = self.additions.iter().filter(|(extra, _)| is_wanted(*extra)).cloned().collect();
        Self { additions, outcomes: self.outcomes.clone(), blank: self.blank }
    }

    /// For a model of new groups. Their names are never among the training rows', so all that it learnt from that
    /// feature would be noise.
    pub fn without(mut self, feature: usize) -> Self {
        self.additions.retain_mut(|(_, addition)| match addition {
            Addition::DatePart(of, _) | Addition::Length(of) => *of != feature,
            Addition::Means(of) => !of.contains(&feature),
            Addition::TextScore(of) => {
                of.retain(|&other| other != feature);
                !of.is_empty()
            }
        });
        Self { blank: Some(feature), ..self }
    }

    /// The kind of each added column.
    pub fn extras(&self) -> Vec<Extra> {
        let width = |addition: &Addition| match addition {
            Addition::DatePart(..) | Addition::Length(_) => 1,
            Addition::Means(_) => 1 + self.outcomes.len(),
            Addition::TextScore(_) => self.outcomes.len(),
        };
        self.additions.iter().flat_map(|(extra, addition)| std::iter::repeat_n(*extra, width(addition))).collect()
    }

    /// Each added column's name, such as `weekday(sold_on)`, and roughly how many values it has.
    pub fn describe(&self, examples: &Examples, classes: &[String]) -> Vec<(String, u64)> {
        let mut columns = Vec::new();
        let mut add = |what: &str, of: &[usize], distinct: usize| {
            let names = Vec::from_iter(of.iter().map(|&index| examples.features[index].name()));
            let distinct = distinct.min(examples.rows()) as u64;
            columns.push((format!("{what}({})", names.join(", ")), distinct));
        };
        let for_outcomes = |what: &'static str| {
            self.outcomes.iter().map(move |outcome| match outcome {
                Outcome::Label => what.to_owned(),
                Outcome::Class(class) => format!("{what}_{}", classes[*class]),
            })
        };
        for (_, addition) in &self.additions {
            match addition {
                Addition::DatePart(index, part) => {
                    let most = match part {
                        DatePart::Weekday => 7,
                        DatePart::DayOfMonth => 31,
                        DatePart::Hour | DatePart::MonthAndDay => 366,
                    };
                    add(part.name(), &[*index], most);
                }
                Addition::Length(index) => add("length", &[*index], MANY_LEVELS),
                Addition::Means(of) => {
                    add("count", of, examples.features[of[0]].distinct());
                    for_outcomes("mean").for_each(|what| add(&what, of, usize::MAX));
                }
                Addition::TextScore(of) => for_outcomes("text_score").for_each(|what| add(&what, of, usize::MAX)),
            }
        }
        columns
    }
}

fn date_parts(feature: &Feature) -> impl Iterator<Item = (Extra, DatePart)> {
    let varies = |part: DatePart| feature.numbers().is_some_and(|dates| part.varies_in(dates));
    let years = feature.profile.percentiles.map_or(0.0, |[first, .., last]| (last - first) / SECONDS_A_YEAR);
    // Months and quarters are read as their first days, whose weekdays mean nothing.
    let has_days = varies(DatePart::DayOfMonth);
    let season = if years < 1.9 { Extra::Season } else { Extra::Calendar };
    [
        varies(DatePart::Hour).then_some((Extra::Calendar, DatePart::Hour)),
        (has_days && varies(DatePart::Weekday)).then_some((Extra::Calendar, DatePart::Weekday)),
        has_days.then_some((Extra::Calendar, DatePart::DayOfMonth)),
        (years > 1.0 && varies(DatePart::MonthAndDay)).then_some((season, DatePart::MonthAndDay)),
    ]
    .into_iter()
    .flatten()
}
