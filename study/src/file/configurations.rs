//! The `[[configurations]]` of the study file: settings with a name, which are trained on every dataset.

use coppice_learner::{Params, Role};
use toml::Spanned;

use super::error::Problem;
use super::parameters::{Entries, Rules, find, single};
use crate::{NamedConfiguration, Study, StudyError};

const NAME: &str = "name";

pub(super) fn check(
    tables: &[Spanned<Entries>],
    Rules { learner, tasks }: Rules,
    warnings: &mut Vec<String>,
) -> Result<Vec<NamedConfiguration>, Problem> {
    let mut configurations: Vec<NamedConfiguration> = Vec::new();
    for table in tables {
        let Some((key, toml::Value::String(name))) = table.get_ref().iter().find(|(key, _)| key.get_ref() == NAME)
        else {
            return Err(Problem::at(table, "a configuration needs a name in quotes, such as name = \"production\""));
        };
        Study::check_configuration_name(name).map_err(|error| Problem::at(key, error))?;
        if configurations.iter().any(|earlier| earlier.name == *name) {
            return Err(Problem::at(key, StudyError::SameConfiguration(name.clone())));
        }
        let mut settings = Params::default();
        for (key, value) in table.get_ref().iter().filter(|(key, _)| key.get_ref() != NAME) {
            match find(learner, key, "in this configuration", |name| learner.sets(&settings, name))? {
                Ok(parameter) if learner.role_of(parameter.name) == Some(Role::Patience) => {
                    let why = "every model of a study trains on the same rows, so put it under [fixed]";
                    return Err(Problem::at(key, format!("a configuration cannot set `{}`: {why}", parameter.name)));
                }
                Ok(parameter) => {
                    let value = single(parameter, value, tasks).map_err(|message| Problem::at(key, message))?;
                    settings.set(parameter.name, value);
                }
                Err(ignored) => warnings.push(format!("configuration {name:?}: {ignored}")),
            }
        }
        configurations.push(NamedConfiguration { name: name.clone(), settings });
    }
    Ok(configurations)
}
