//! Running ssh and Slurm's commands, and quoting for the shell at the other end.

use std::process::Stdio;
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::Error;

/// sbatch gives a job all of its own environment, and ssh can be set to. These would let a worker do everything.
const SECRETS: [&str; 2] = ["COPPICE_TOKEN", "COPPICE_DATABASE_URL"];

/// Feeds `input` to the program and returns what it printed. A failure is told in the words of its stderr.
pub async fn run(program: &str, arguments: &[String], input: &[u8], limit: Duration) -> Result<String, Error> {
    let spawn_error = |source| Error::Spawn { program: program.to_owned(), source };
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    for name in SECRETS {
        command.env_remove(name);
    }
    let mut child = command.spawn().map_err(spawn_error)?;
    let stdin = child.stdin.take();
    let feed = async move {
        if let Some(mut stdin) = stdin {
            // A program that stops reading has failed, and its own message says more than a broken pipe.
            let _ = stdin.write_all(input).await;
        }
    };
    let finished = tokio::time::timeout(limit, async { tokio::join!(feed, child.wait_with_output()).1 }).await;
    let late = |_| Error::Late { program: program.to_owned(), seconds: limit.as_secs() };
    let output = finished.map_err(late)?.map_err(spawn_error)?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let said = String::from_utf8_lossy(&output.stderr).trim().replace('\r', "");
    Err(Error::Refused(if said.is_empty() { format!("{program} ended with {}", output.status) } else { said }))
}

/// One word of a POSIX shell, whatever the text holds.
pub fn quote(text: &str) -> String {
    // Only a NUL is ever refused, and a shell passes over one.
    shlex::Quoter::new().allow_nul(true).quote(text).unwrap_or_default().into_owned()
}

pub fn quote_all(words: &[String]) -> String {
    words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ")
}
