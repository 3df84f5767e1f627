//! The list of a learner's parameters, and looking one up under any of its names.

use coppice_words::suggest;

use crate::parameter::Kind;
use crate::{ParamError, Parameter, Params, Task, Value};

pub(crate) struct Catalogue {
    /// Ends the sentence "... is not".
    pub one_of: &'static str,
    /// Whether a study keeps the alias that its file uses, as the name of a column.
    pub keeps_spelling: bool,
    pub settings: Vec<Setting>,
    /// Under the first, a `name=value`, the second has the third for its default.
    pub other_defaults: &'static [(&'static str, &'static str, &'static str)],
    /// Name, aliases, treatment.
    pub unsettable: &'static [(&'static str, &'static str, Treatment)],
    pub roles: &'static [(Role, &'static str)],
    pub switches: &'static [Switch],
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Setting {
    pub name: &'static str,
    pub kind: Kind,
    /// With spaces between them.
    pub aliases: &'static str,
}

pub(crate) const fn setting(name: &'static str, kind: Kind, aliases: &'static str) -> Setting {
    Setting { name, kind, aliases }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Treatment {
    /// It cannot change a model here, or Coppice sets it.
    Ignored,
    Refused(&'static str),
}

/// What a parameter does, where a study must know that whatever the learner calls it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Rate,
    Depth,
    /// The number of trees. One run serves every value.
    Trees,
    /// The rounds without a gain after which training stops.
    Patience,
}

/// Parameters that do nothing until another setting turns them on.
#[derive(Clone, Copy, Debug)]
pub struct Switch {
    pub parameters: &'static [&'static str],
    /// Each is a name, which any value but its default satisfies, or `name=value`.
    pub turned_on_by: &'static [&'static str],
    /// A line of a study file that would do.
    pub example: &'static str,
}

pub(crate) const fn switch(
    parameters: &'static [&'static str],
    turned_on_by: &'static [&'static str],
    example: &'static str,
) -> Switch {
    Switch { parameters, turned_on_by, example }
}

fn spellings(name: &'static str, aliases: &'static str) -> impl Iterator<Item = &'static str> {
    [name].into_iter().chain(aliases.split_whitespace())
}

impl Catalogue {
    pub fn find(&self, name: &str) -> Result<Parameter<'static>, ParamError> {
        let is_named = |main_name, aliases| spellings(main_name, aliases).any(|spelling| spelling == name);
        let by_alias = || self.settings.iter().find(|setting| is_named(setting.name, setting.aliases));
        if let Some(setting) = self.settings.iter().find(|setting| setting.name == name).or_else(by_alias) {
            let as_written =
                spellings(setting.name, setting.aliases).find(|&spelling| self.keeps_spelling && spelling == name);
            return Ok(Parameter {
                name: as_written.unwrap_or(setting.name),
                main_name: setting.name,
                kind: setting.kind,
            });
        }
        Err(match self.unsettable.iter().find(|&&(main_name, aliases, _)| is_named(main_name, aliases)) {
            Some(&(name, _, Treatment::Ignored)) => ParamError::Ignored(name),
            Some(&(name, _, Treatment::Refused(reason))) => ParamError::Refused { name, reason },
            None => {
                let settable = self.settings.iter().flat_map(|setting| spellings(setting.name, setting.aliases));
                ParamError::Unknown { name: name.to_owned(), one_of: self.one_of, hint: suggest::hint(name, settable) }
            }
        })
    }

    pub fn in_effect(&self, params: &Params, name: &str, task: Task) -> Option<Value> {
        if let Some(value) = params.get(name) {
            return Some(value.clone());
        }
        let parameter = self.find(name).ok()?;
        let is_alias = |other: &str| {
            self.keeps_spelling && self.find(other).is_ok_and(|other| other.main_name == parameter.main_name)
        };
        let by_alias = params.iter().find(|&(other, _)| is_alias(other)).map(|(_, value)| value.clone());
        by_alias.or_else(|| self.other_default(params, parameter)).or_else(|| Some(parameter.default(task)))
    }

    /// The default that another of these settings gives a parameter, in place of its usual one.
    pub fn other_default(&self, params: &Params, parameter: Parameter) -> Option<Value> {
        let holds = |condition: &str| params.iter().any(|(name, value)| condition == format!("{name}={value}"));
        let found =
            self.other_defaults.iter().find(|(condition, name, _)| *name == parameter.main_name && holds(condition));
        found.map(|(.., default)| Value::from_text(default))
    }

    /// Every parameter, settable or not: its name here, then its aliases.
    pub fn all_names(&self) -> impl Iterator<Item = Vec<&'static str>> {
        let settable = self.settings.iter().map(|setting| (setting.name, setting.aliases));
        let unsettable = self.unsettable.iter().map(|&(name, aliases, _)| (name, aliases));
        settable.chain(unsettable).map(|(name, aliases)| spellings(name, aliases).collect())
    }
}
