//! `run`, `plan` and `demo`, as a user meets them.

mod commands;
mod grow;
mod resume;
mod support;
