use crate::failure::{Failure, Outcome};

#[derive(clap::Subcommand)]
pub enum Command {}

pub async fn run(_: Command) -> Outcome {
    Err(Failure::other("not built yet"))
}
