mod columns;
mod new_rows;
mod settings;
mod splits;
mod studies;
#[allow(dead_code, reason = "the tests of `read` and `prepare` each use a part of it")]
mod support;
