//! The parameters of a user's own learner, of which Coppice knows only that they are keyword arguments.

use crate::function::is_identifier;
use crate::parameter::{Kind, seed};
use crate::{ParamError, Parameter, Rows};

/// The first columns of the results, and the last.
const TAKEN: [&str; 6] = ["dataset", "repeat", "node", "trees_used", "leaves", "seconds"];

pub(crate) fn parameter(name: &str) -> Result<Parameter<'_>, ParamError> {
    let is_score =
        Rows::ALL.iter().any(|rows| name.strip_prefix(rows.name()).is_some_and(|rest| rest.starts_with('_')));
    if !is_identifier(name) || is_score || TAKEN.contains(&name) {
        let hint = "; it must be a Python identifier, and not like a column of the results".to_owned();
        return Err(ParamError::Unknown { name: name.to_owned(), one_of: "a name that a parameter can have", hint });
    }
    let is_seed = matches!(name, "seed" | "random_state") || name.ends_with("_seed");
    Ok(Parameter { name, main_name: name, kind: if is_seed { seed(0) } else { Kind::Any } })
}
