//! A private Postgres, PgBouncer and a headless browser for the tests. All are the real programs; a test fails without them.

pub mod browser;
pub mod pgbouncer;
pub mod postgres;
