//! The coordinator, through its client, on real databases. Made-up scores stand in for training.

/// Runs each `async fn(Lab)` once on SQLite and once on Postgres.
macro_rules! on_both_databases {
    ($($test:ident),* $(,)?) => {
        mod sqlite {
            $(#[tokio::test]
            async fn $test() {
                super::$test(crate::lab::Lab::sqlite().await).await
            })*
        }

        mod postgres {
            $(#[tokio::test]
            async fn $test() {
                super::$test(crate::lab::Lab::postgres().await).await
            })*
        }
    };
}

mod access;
mod buttons;
mod certificates;
mod checkpoints;
mod connections;
mod control;
mod fixture;
mod health;
mod idle;
mod lab;
mod lab_page;
mod leases;
mod members;
mod outages;
mod page;
mod queue;
mod studies;
mod transfers;
mod upkeep;
mod view;
