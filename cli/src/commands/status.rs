use crate::failure::{Failure, Outcome};

#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args) -> Outcome {
    Err(Failure::other("not built yet"))
}
