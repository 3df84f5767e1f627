//! `run`, `plan` and `demo`, as a user meets them.

mod analysis;
mod commands;
mod engines;
mod grow;
mod resume;
#[path = "../support/server.rs"]
mod server;
mod settings;
mod support;
