//! What a study's results are made with, each at one version.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Function, Learner, lightgbm};

const JOINT: &str = " + ";

/// A learner or one of a user's functions, at one version. A function's version is a hash of its code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Tool {
    pub name: Learner,
    pub version: String,
}

/// A study's learner, and the functions of its own metrics. Its text is part of the key of every result, so results
/// of two versions never mix, and a job goes only to a worker that has each of its tools.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Toolset {
    pub learner: Tool,
    pub metrics: Vec<Tool>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is no learner and version that this release knows; upgrade Coppice")]
pub struct UnknownTool(String);

impl Tool {
    /// The LightGBM that this release links.
    pub fn linked() -> Self {
        Self { name: Learner::Lightgbm, version: lightgbm::VERSION.to_owned() }
    }

    pub fn is_version(text: &str) -> bool {
        let fits = |letter: char| letter.is_ascii_alphanumeric() || ".+-_".contains(letter);
        (1..=64).contains(&text.len()) && text.chars().all(fits)
    }

    pub fn function(&self) -> Option<&Function> {
        if let Learner::Own(function) = &self.name { Some(function) } else { None }
    }

    /// As a sentence names it: "XGBoost 3.2.0".
    pub fn title(&self) -> String {
        match &self.name {
            Learner::Own(function) => format!("{function} (code {})", self.version),
            learner => format!("{} {}", learner.library_title(), self.version),
        }
    }

    /// How a worker comes to have it.
    pub fn cure(&self) -> String {
        match (self.function(), self.name.package()) {
            (Some(function), _) => {
                format!("start a worker with `--allow {function}`, where it finds the same code and packages")
            }
            (_, Some(package)) => {
                format!(
                    "run `pip install {package}=={}` in a worker's Python, and start that worker again",
                    self.version
                )
            }
            _ => "submit the study again, to train it with this release's LightGBM".to_owned(),
        }
    }
}

impl Toolset {
    pub fn tools(&self) -> impl Iterator<Item = &Tool> {
        [&self.learner].into_iter().chain(&self.metrics)
    }

    /// The first of its tools that is neither linked nor among `installed`.
    pub fn lacking(&self, installed: &[Tool]) -> Option<&Tool> {
        self.tools().find(|&tool| *tool != Tool::linked() && !installed.contains(tool))
    }

    pub fn needs_python(&self) -> bool {
        self.tools().any(|tool| !tool.name.is_lightgbm())
    }
}

impl Default for Toolset {
    fn default() -> Self {
        Self { learner: Tool::linked(), metrics: Vec::new() }
    }
}

/// LightGBM is written as its version alone, which is how its results have always been stored.
impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.name.is_lightgbm() { f.write_str(&self.version) } else { write!(f, "{} {}", self.name, self.version) }
    }
}

impl FromStr for Tool {
    type Err = UnknownTool;

    fn from_str(text: &str) -> Result<Self, UnknownTool> {
        let (name, version) = text.split_once(' ').unwrap_or(("lightgbm", text));
        let name = name.parse().ok().filter(|_| Self::is_version(version));
        Ok(Self { name: name.ok_or_else(|| UnknownTool(text.to_owned()))?, version: version.to_owned() })
    }
}

impl TryFrom<String> for Tool {
    type Error = UnknownTool;

    fn try_from(text: String) -> Result<Self, UnknownTool> {
        text.parse()
    }
}

impl From<Tool> for String {
    fn from(tool: Tool) -> Self {
        tool.to_string()
    }
}

impl fmt::Display for Toolset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.tools().map(Tool::to_string)).join(JOINT))
    }
}

impl FromStr for Toolset {
    type Err = UnknownTool;

    fn from_str(text: &str) -> Result<Self, UnknownTool> {
        let mut tools = text.split(JOINT);
        let learner = tools.next().unwrap_or_default().parse()?;
        Ok(Self { learner, metrics: tools.map(str::parse).collect::<Result<_, _>>()? })
    }
}
