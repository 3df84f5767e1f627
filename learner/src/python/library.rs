//! What Coppice must know of a Python library to study one of its learners.

use coppice_words::text::counted;

use crate::catalogue::Catalogue;
use crate::cost::Prices;
use crate::data::refuse_if;
use crate::{Conflict, Data, Loss, Params, Task, Value};

pub(super) const FILES: &str = "it would make workers use a file; remove it";
pub(super) const CPU_ONLY: &str = "Coppice trains on the CPU, one model a core; remove it";
pub(super) const COLUMNS: &str =
    "columns are chosen under [[datasets]]: see `drop`, `categorical` and `native_categorical`";

/// Its functions get a run's settings: under their main names, and without those that are at their defaults.
pub(crate) struct Library {
    pub title: &'static str,
    /// Its name for pip.
    pub package: &'static str,
    pub catalogue: Catalogue,
    /// Each parameter, and its values with spaces between them.
    pub default_space: &'static [(&'static str, &'static str)],
    pub prices: Prices,
    /// Adds what every model is trained with. It also gets the number of classes, and the categorical features.
    pub complete: fn(&mut Params, Task, usize, &[usize]),
    pub check: fn(&Params, Data) -> Result<(), Conflict>,
    /// What a regression objective trains for, where that is not the squared error.
    pub own_loss: fn(&Params) -> Option<Loss>,
    /// Whether the first trees of a fit with the greater count are, bit for bit, a fit with the smaller.
    pub shares_a_fit: fn(&Params, [u32; 2]) -> bool,
}

pub(super) fn is_chosen(run: &Params, name: &str, choice: &str) -> bool {
    run.get(name).is_some_and(|value| value.to_string() == choice)
}

/// Checks a list of monotone constraints.
pub(super) fn check_by_feature(run: &Params, name: &str, data: Data) -> Result<(), Conflict> {
    let Some(list) = run.get(name) else { return Ok(()) };
    let directions = Vec::from_iter(list.to_string().split(',').map(str::to_owned));
    let (values, features) = (counted(directions.len() as u64, "value"), counted(data.features as u64, "feature"));
    refuse_if(
        directions.len() != data.features,
        &format!("`{name}` has {values} for {features}; give one for each feature, in the order of `coppice inspect`"),
    )?;
    let is_direction = |text: &String| ["-1", "0", "1"].contains(&text.as_str());
    refuse_if(!directions.iter().all(is_direction), &format!("`{name}` may hold only -1, 0 and 1"))
}

/// Writes a list of numbers as Python does.
pub(super) fn bracket(run: &mut Params, name: &str) {
    if let Some(list) = run.get(name) {
        run.set(name, Value::Text(format!("[{list}]")));
    }
}
