//! The scripts that a host's `sh` reads from its stdin.

use crate::program::quote;
use crate::{Binary, HOME_FOLDER, Worker};

const PROCESS: &str = include_str!("process.sh");
const CONTROL: &str = include_str!("control.sh");
const ANSWER_MARK: &str = "coppice-launch: ";

/// A worker's files, as the scripts name their folder.
const CURRENT_FOLDER: &str = r#""$state"/current"#;

pub fn probe(binary: &Binary) -> String {
    step(&binary_settings(binary), "probe")
}

/// The remote command that saves its stdin. The login shell reads it, and it means the same to sh, csh and fish.
pub fn upload(upload_name: &str) -> String {
    format!("sh -c 'cd && cat >{HOME_FOLDER}/bin/{upload_name}'")
}

pub fn start(binary: &Binary, upload_name: &str, worker: &Worker, flags: &[String], keep: bool) -> String {
    let arguments = worker.arguments(CURRENT_FOLDER, flags);
    let start = format!("{}lock\nspawn \"$root\"/bin/{} {arguments}\n", opening(), binary.file_name());
    // printf is built into the shell, so the token is on no command line.
    let write = |(name, text)| format!("printf %s {} >\"$1\"/{name}\n", quote(text));
    let writes: String = worker.files().chain([("start", start.as_str())]).map(write).collect();
    let settings = format!(
        "{}upload_name={upload_name}\nkeep={}\nwrite_files() {{\n{writes}}}\n\
         ask_coordinator() {{ \"$binary\" status --json {}; }}\n",
        binary_settings(binary),
        if keep { "yes" } else { "no" },
        worker.connection_flags(r#""$1""#),
    );
    step(&settings, "start")
}

pub fn stop() -> String {
    step("", "stop")
}

pub fn answer(stdout: &str) -> Option<&str> {
    stdout.lines().rev().find_map(|line| line.strip_prefix(ANSWER_MARK))
}

fn binary_settings(binary: &Binary) -> String {
    format!("binary_name={}\nsha256={}\n", binary.file_name(), binary.sha256)
}

fn opening() -> String {
    format!("folder={HOME_FOLDER}\n{PROCESS}")
}

/// The call comes last, so a script that was cut short does nothing.
fn step(settings: &str, function: &str) -> String {
    format!("{}{CONTROL}{settings}{function} </dev/null\n", opening())
}
