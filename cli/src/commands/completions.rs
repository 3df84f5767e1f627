use clap::CommandFactory;
use clap_complete::Shell;

use crate::failure::Outcome;
use crate::terminal::print;

/// Print a script that makes a shell complete coppice's commands and flags
#[derive(clap::Args)]
#[command(after_help = "Example:\n  coppice completions bash > ~/.local/share/bash-completion/completions/coppice")]
pub struct Args {
    /// The shell to write it for
    shell: Shell,
}

pub fn run(args: Args) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::Cli::command(), "coppice", &mut script);
    print(String::from_utf8_lossy(&script).trim_end())
}
