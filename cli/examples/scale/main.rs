//! A real `coppice serve` on Postgres, at sizes that no test has time for. Linux only.
//!
//!     scale [--binary COPPICE] [--results N,N] [results] [submit] [idle] [downloads] [delete]
//!
//! With no part named, it runs them all. Scores are made up, and nothing is trained.

#[expect(dead_code, reason = "the tests use more of it")]
#[path = "../../../coordinator/tests/coordinator/fixture.rs"]
mod fixture;
mod rig;
#[path = "../../tests/support/server.rs"]
mod server;
mod sizes;
mod workers;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use coppice_testkit::postgres::Postgres;

use self::rig::Rig;

#[derive(Parser)]
struct Args {
    parts: Vec<Part>,
    /// The coppice to measure [default: the one that was built with this]
    #[arg(long)]
    binary: Option<PathBuf>,
    /// The sizes of study for the part `results`
    #[arg(long, value_delimiter = ',', default_value = "100000,1000000,5000000")]
    results: Vec<u64>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// Peak memory of the coordinator and of the analysis, while a study is concluded and exported
    Results,
    /// Peak memory of the coordinator, while it plans 490,000 configurations with 4 repeats
    Submit,
    /// CPU time of the coordinator and Postgres, with 2,000 idle workers and 20 studies
    Idle,
    /// Claims, while 100 workers fetch one split
    Downloads,
    /// The time to delete a study that shares its splits, at two sizes
    Delete,
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    let binary = match args.binary {
        Some(binary) => binary.canonicalize()?,
        None => std::env::current_exe()?.with_file_name("../coppice").canonicalize()?,
    };
    let postgres = Postgres::new();
    let rig = || Rig::start(&binary, postgres.fresh_database());
    for part in if args.parts.is_empty() { Part::value_variants() } else { &args.parts } {
        match part {
            Part::Results => {
                for &results in &args.results {
                    println!("{}", sizes::conclude_and_export(rig()?, results).await?);
                }
            }
            Part::Submit => println!("{}", sizes::submit(rig()?).await?),
            Part::Idle => println!("{}", workers::idle(rig()?).await?),
            Part::Downloads => println!("{}", workers::downloads(rig()?).await?),
            Part::Delete => {
                for datasets in [40, 400] {
                    println!("{}", sizes::delete(rig()?, datasets).await?);
                }
            }
        }
    }
    Ok(())
}
