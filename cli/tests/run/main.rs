//! `run`, `plan` and `demo`, as a user meets them.

mod analysis;
mod commands;
mod engines;
#[cfg(target_os = "linux")]
mod full_disk;
mod grow;
mod resume;
#[path = "../support/server.rs"]
mod server;
mod settings;
mod support;
mod unchanged;
