//! A short `-h`: the flags that most people need. `--help` shows them all.

use clap::Command;

/// The flags in the short help of each command. One that is not listed has few flags, and shows them all.
const COMMON_FLAGS: [(&str, &[&str]); 16] = [
    ("demo", &["full", "out", "slots"]),
    ("init", &["target", "task", "targets"]),
    ("inspect", &["target", "task", "drop", "json"]),
    ("openml", &["suite", "task", "max-rows", "limit", "json"]),
    ("plan", &["target", "task", "slots", "json"]),
    ("run", &["target", "task", "learner", "drop", "group", "time", "out", "slots"]),
    ("serve", &["listen", "database-url"]),
    ("submit", &["target", "task", "name", "wait", "coordinator", "token-file"]),
    ("worker", &["coordinator", "token-file", "slots", "memory", "nice", "python", "exit-when-idle"]),
    ("ssh", &["hosts", "slots", "keep", "stop", "dry-run", "coordinator", "token-file"]),
    ("slurm", &["workers", "cpus", "memory", "time", "stop", "dry-run", "coordinator", "token-file"]),
    ("verify", &["sample", "coordinator"]),
    ("analyze", &["metrics", "clusters", "exclude", "summary", "out", "better"]),
    ("compare", &["out", "metric", "better", "fits", "coordinator"]),
    ("recommend", &["target", "task", "drop", "group", "metric", "fit", "time-budget", "threshold", "out", "json"]),
    ("predict", &["out", "keep", "threshold", "explain", "features"]),
];

pub fn shortened(command: Command) -> Command {
    let Some((_, common)) = COMMON_FLAGS.iter().find(|(name, _)| *name == command.get_name()) else {
        return command.mut_subcommands(shortened);
    };
    command.mut_args(|argument| {
        let is_rare = argument.get_long().is_some_and(|flag| !common.contains(&flag));
        argument.hide_short_help(is_rare)
    })
}
