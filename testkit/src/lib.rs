//! A private Postgres and a headless browser for the tests. Both are the real programs; a test fails without them.

pub mod browser;
pub mod postgres;
