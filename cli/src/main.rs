//! The `coppice` binary. It only wires the other crates together.

mod changed_splits;
mod commands;
mod connect;
mod dataset_flags;
mod download;
mod failure;
mod help;
mod input;
mod own_coordinators;
mod progress;
mod python;
mod run_folder;
mod studies_source;
mod table;
mod terminal;
mod units;
mod welcome;

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use tracing_subscriber::EnvFilter;

use crate::commands::*;
use crate::failure::{Failure, Outcome};

/// Which LightGBM hyperparameters matter, on what kind of data, and what to try first
#[derive(Parser)]
#[command(name = "coppice", version, after_help = "Examples:\n  coppice demo\n  coppice run data.csv --target churned")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Args),
    Init(init::Args),
    Inspect(inspect::Args),
    Openml(openml::Args),
    Plan(plan::Args),
    Run(run::Args),
    Serve(serve::Args),
    Submit(submit::Args),
    Worker(worker::Args),
    Launch(launch::Args),
    Status(status::Args),
    List(list::Args),
    Token(token::Args),
    #[command(flatten)]
    Control(control::Command),
    #[command(flatten)]
    Upkeep(upkeep::Command),
    Export(export::Args),
    Verify(verify::Args),
    Analyze(analyze::Args),
    Compare(compare::Args),
    Recommend(recommend::Args),
    Predict(predict::Args),
    Completions(completions::Args),
    #[command(hide = true)]
    Trainer,
    #[command(hide = true)]
    Fitter,
    #[command(hide = true)]
    Predictor {
        model: PathBuf,
    },
    #[command(hide = true)]
    Analyst {
        tables: PathBuf,
        out: PathBuf,
    },
}

fn main() -> ExitCode {
    let matches = help::shortened(Cli::command()).get_matches();
    let Cli { command } = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let filter =
        EnvFilter::try_from_env("COPPICE_LOG").unwrap_or_else(|_| EnvFilter::new("warn,coppice=info,sqlx=error"));
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_target(false).log_internal_errors(false);
    logs.with_ansi(std::io::stderr().is_terminal()).with_writer(std::io::stderr).init();
    let Err(failure) = dispatch(command) else { return ExitCode::SUCCESS };
    terminal::note(format_args!("error: {}", failure.message()));
    failure.status()
}

fn dispatch(command: Command) -> Outcome {
    match command {
        Command::Demo(args) => block_on(demo::run(args)),
        Command::Init(args) => init::run(args),
        Command::Inspect(args) => inspect::run(args),
        Command::Openml(args) => openml::run(args),
        Command::Plan(args) => block_on(plan::run(args)),
        Command::Run(args) => block_on(run::run(args)),
        Command::Serve(args) => block_on(serve::run(args)),
        Command::Submit(args) => block_on(submit::run(args)),
        Command::Worker(args) => block_on(worker::run(args)),
        Command::Launch(args) => block_on(launch::run(args)),
        Command::Status(args) => block_on(status::run(args)),
        Command::List(args) => block_on(list::run(args)),
        Command::Token(args) => block_on(token::run(args)),
        Command::Control(command) => block_on(control::run(command)),
        Command::Upkeep(command) => block_on(until_stopped(upkeep::run(command))),
        Command::Export(args) => block_on(until_stopped(export::run(args))),
        Command::Verify(args) => block_on(verify::run(args)),
        Command::Analyze(args) => analyze::run(args),
        Command::Compare(args) => block_on(until_stopped(compare::run(args))),
        Command::Recommend(args) => recommend::run(args),
        Command::Predict(args) => predict::run(args),
        Command::Completions(args) => completions::run(args),
        Command::Trainer => worker::run_trainer(),
        Command::Fitter => Ok(coppice_fit::serve_as_fitter()?),
        Command::Predictor { model } => predictor::run(&model),
        Command::Analyst { tables, out } => coppice_outputs::serve_as_analyst(&tables, &out),
    }
}

/// Ctrl-C drops the command, which removes the files that it has not finished.
async fn until_stopped(command: impl Future<Output = Outcome>) -> Outcome {
    tokio::select! {
        outcome = command => outcome,
        () = coppice_worker::stop_signal()? => Err(Failure::other("interrupted")),
    }
}

fn block_on(command: impl Future<Output = Outcome>) -> Outcome {
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(command);
    // Waiting for an analysis that is under way would hold up Ctrl-C; the next start does it again.
    runtime.shutdown_background();
    outcome
}
