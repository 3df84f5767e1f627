//! The choice of engine.

use std::fmt;
use std::str::FromStr;

use coppice_grower::InstructionSet;

/// What grows the trees. Both give the same bits, so the engine is no part of a result's key.
#[derive(Clone, Copy, Debug)]
pub enum Engine {
    /// The grower for the settings that it covers, and LightGBM for the rest.
    Grower(InstructionSet),
    Lightgbm,
}

impl Default for Engine {
    fn default() -> Self {
        Self::Grower(InstructionSet::fastest())
    }
}

impl Engine {
    /// The default one, unless the grower fails its checkup on this machine.
    pub fn checked() -> Self {
        let instructions = InstructionSet::fastest();
        if crate::checkup::first_difference(instructions).is_none() {
            Self::Grower(instructions)
        } else {
            Self::Lightgbm
        }
    }

    /// Every engine that this processor can run.
    pub fn available() -> Vec<Self> {
        InstructionSet::available().into_iter().map(Self::Grower).chain([Self::Lightgbm]).collect()
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Grower(instructions) => f.pad(&format!("grower-{instructions}")),
            Self::Lightgbm => f.pad("lightgbm"),
        }
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("the engines of this machine are grower, {}", Vec::from_iter(Engine::available().iter().map(Engine::to_string)).join(", "))]
pub struct UnknownEngine;

impl FromStr for Engine {
    type Err = UnknownEngine;

    /// Reads the displayed form, or `grower` for the fastest instruction set.
    fn from_str(name: &str) -> Result<Self, UnknownEngine> {
        if name == "grower" {
            return Ok(Self::default());
        }
        Self::available().into_iter().find(|engine| engine.to_string() == name).ok_or(UnknownEngine)
    }
}
