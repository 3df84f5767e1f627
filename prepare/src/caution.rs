//! The cautious split that a dataset is given where the user has asked for none, and the steps back from it.

use std::sync::Arc;

use coppice_read::{Values, counted, quoted};
use coppice_study::Notice;
use serde::{Deserialize, Serialize};

use crate::describe;
use crate::examples::{Examples, Feature};
use crate::honesty::{Dependence, find_copies, find_dependence};
use crate::partition::Rule;

/// The rows for which a split at random is the honest one, since the training rows have their group or their time.
/// The feature is named by its index.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Familiar {
    Group { feature: usize },
    Time { feature: usize, first: f64, last: f64 },
}

/// One way of keeping rows apart that was found to be needed.
#[derive(Clone, Debug)]
pub struct Caution {
    pub rule: Rule,
    pub notice: Notice,
    /// `None` where the rule only keeps copies together.
    pub familiar: Option<Familiar>,
}

/// The most cautious last. A column that is found to name groups becomes a category.
pub fn find(examples: &mut Examples) -> Vec<Caution> {
    let plain = examples.as_averaged();
    let copies = find_copies(&plain);
    let units = copies.as_ref().map(|copies| copies.units.clone());
    let dependence = find_dependence(&plain, units.as_deref());
    // Within groups, repeats whose targets often differ are further visits, and new rows of a group will be too.
    let has_groups = matches!(dependence, Some(Dependence::Groups { .. }));
    let copies = copies.filter(|copies| !has_groups || 10 * copies.differing < copies.repeats);
    let of_copies = copies.map(|copies| Caution {
        notice: Notice::note(format!(
            "found {} of other rows; each stays on one side of a split with its original (`random_split`)",
            if copies.repeats == 1 { "1 copy".to_owned() } else { format!("{} copies", copies.repeats) }
        )),
        rule: Rule::of_copies(copies.units),
        familiar: None,
    });
    let of_dependence = dependence.map(|dependence| match dependence {
        Dependence::Groups { feature, units } => {
            let old = &examples.features[feature];
            let notice = Notice::note(format!(
                "the rows come in {} by {}, so scores are for new groups; a split at random scores higher, and is \
                 right only if new rows are of these same groups (`random_split`)",
                counted(old.distinct(), "group"),
                quoted(old.name())
            ));
            let values = Values::Categories(old.values.to_categories());
            let profile = describe::column(old.name(), &values, examples.rows());
            examples.features[feature] = Arc::new(Feature { values, profile, is_free_text: false });
            Caution { rule: Rule::of_groups(units), notice, familiar: Some(Familiar::Group { feature }) }
        }
        Dependence::Drift { feature, times } => {
            let column = &examples.features[feature];
            let [first, .., last] = column.profile.percentiles.unwrap_or_default();
            let notice = Notice::note(format!(
                "the target drifts with {}, so scores are for later rows; a split at random scores higher, and is \
                 right only if new rows are of this same period (`random_split`)",
                quoted(column.name())
            ));
            Caution {
                rule: Rule::of_times(times, units),
                notice,
                familiar: Some(Familiar::Time { feature, first, last }),
            }
        }
    });
    of_copies.into_iter().chain(of_dependence).collect()
}
