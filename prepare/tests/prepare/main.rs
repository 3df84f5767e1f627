mod columns;
mod honesty;
mod new_rows;
mod recipe;
mod settings;
mod splits;
mod studies;
#[allow(dead_code, reason = "the tests of `read` and `prepare` each use a part of it")]
mod support;
mod tasks;
