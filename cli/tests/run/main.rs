//! `run`, `plan` and `demo`, as a user meets them.

mod commands;
mod engines;
mod grow;
mod resume;
mod settings;
mod support;
