//! One worker on each of a list of hosts, through the user's own `ssh` and its configuration.

mod hosts;
mod script;

use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroUsize;
use std::time::Duration;

use futures_util::stream::{self, Stream, StreamExt};
pub use hosts::{Host, hosts};

use crate::program::{self, quote, quote_all};
use crate::{Binary, Error, HOME_FOLDER, Worker};

/// A password prompt would stall every host, and a dead host must not be waited on for minutes.
const DEFAULT_OPTIONS: [&str; 4] =
    ["BatchMode=yes", "ConnectTimeout=10", "ServerAliveInterval=10", "ServerAliveCountMax=3"];

/// How to reach the hosts.
#[derive(clap::Args)]
pub struct Ssh {
    /// An option of ssh, such as Port=2222 or IdentityFile=~/.ssh/lab; may be repeated
    #[arg(short = 'o', long = "ssh-option", value_name = "OPTION")]
    options: Vec<String>,
    /// A configuration file for ssh, in place of ~/.ssh/config
    #[arg(short = 'F', long = "ssh-config", value_name = "FILE")]
    config: Option<String>,
    /// How many hosts to work on at once
    #[arg(long, value_name = "N", default_value = "8")]
    parallel: NonZeroUsize,
    /// How long one step on one host may take, copying included
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

/// What to start on each host.
#[derive(clap::Args)]
pub struct Start {
    /// Trainers on each host; a hosts file can override it [default: one for each core]
    #[arg(long, value_name = "N")]
    slots: Option<NonZeroUsize>,
    /// The memory that each host's trainers may use together, such as 8G; a hosts file can override it
    #[arg(long, value_name = "SIZE")]
    memory: Option<String>,
    /// The workers' niceness; at 19 a person at the machine comes first
    #[arg(long, value_name = "N", default_value_t = 19, value_parser = clap::value_parser!(u8).range(..=19))]
    nice: u8,
    /// Start each worker again after a reboot or a crash, from the user's crontab
    #[arg(long)]
    keep: bool,
}

impl Start {
    /// The flags of `coppice worker` that these settings give a host.
    pub fn worker_flags(&self, host: &Host) -> Vec<String> {
        let slots = host.slots.or(self.slots).map(|slots| format!("--slots={slots}"));
        let memory = host.memory.as_ref().or(self.memory.as_ref()).map(|size| format!("--memory={size}"));
        [Some(format!("--nice={}", self.nice)), slots, memory].into_iter().flatten().collect()
    }
}

impl Ssh {
    /// Runs `work` on every host, and yields each outcome as it comes.
    pub fn on_each<'a, F: Future<Output = Result<String, Error>>>(
        &self,
        hosts: &'a [Host],
        work: impl Fn(&'a Host) -> F,
    ) -> impl Stream<Item = (&'a Host, Result<String, Error>)> {
        let outcomes = stream::iter(hosts).map(move |host| {
            let outcome = work(host);
            async move { (host, outcome.await) }
        });
        outcomes.buffer_unordered(self.parallel.get())
    }

    /// Leaves the host with one worker of this binary and these settings, and says what that took.
    pub async fn start(&self, host: &Host, binary: &Binary, worker: &Worker, start: &Start) -> Result<String, Error> {
        // Hosts that share a home folder upload at the same time.
        let upload_name = format!("coppice-upload-{:x}", RandomState::new().hash_one(&host.name));
        let copy = self.step(host, &script::probe(binary)).await? == "missing";
        if copy {
            self.run(host, &script::upload(&upload_name), &binary.bytes).await?;
        }
        let script = script::start(binary, &upload_name, worker, &start.worker_flags(host), start.keep);
        let outcome = self.step(host, &script).await?;
        Ok(if copy { format!("copied the binary, {outcome}") } else { outcome })
    }

    /// Ends the host's worker, and removes its token and its lines in the crontab.
    pub async fn stop(&self, host: &Host) -> Result<String, Error> {
        self.step(host, &script::stop()).await
    }

    /// What [`Self::start`] would do.
    pub fn describe_start(&self, host: &Host, binary: &Binary, worker: &Worker, start: &Start) -> String {
        let path = format!("~/{HOME_FOLDER}/bin/{}", binary.file_name());
        let arguments = worker.arguments(&format!("~/{HOME_FOLDER}/hosts/HOST/current"), &start.worker_flags(host));
        let keep = if start.keep { "\n  keep it running from the crontab" } else { "" };
        format!("{}\n  copy the binary to {path}, unless it is there\n  run {path} {arguments}{keep}", self.login(host))
    }

    /// What [`Self::stop`] would do.
    pub fn describe_stop(&self, host: &Host) -> String {
        format!("{}\n  stop the worker, and remove its token and its lines in the crontab", self.login(host))
    }

    fn login(&self, host: &Host) -> String {
        format!("{}: ssh {}", quote(&host.name), quote_all(&self.arguments(host)))
    }

    async fn step(&self, host: &Host, script: &str) -> Result<String, Error> {
        let stdout = self.run(host, "sh -s", script.as_bytes()).await?;
        let silent = || Error::Refused(format!("the host did not run our script, and said: {}", stdout.trim()));
        script::answer(&stdout).map(str::to_owned).ok_or_else(silent)
    }

    async fn run(&self, host: &Host, command: &str, input: &[u8]) -> Result<String, Error> {
        let mut arguments = self.arguments(host);
        arguments.push(command.to_owned());
        program::run("ssh", &arguments, input, Duration::from_secs(self.timeout.into())).await
    }

    fn arguments(&self, host: &Host) -> Vec<String> {
        // A terminal would echo the token and damage the binary.
        let mut arguments = vec!["-T", "-C"];
        arguments.extend(self.config.iter().flat_map(|path| ["-F", path]));
        // ssh takes the first value of each option, so the user's come first.
        let options = self.options.iter().map(String::as_str).chain(DEFAULT_OPTIONS);
        arguments.extend(options.flat_map(|option| ["-o", option]));
        let destination = host.destination();
        arguments.extend(["--", &destination]);
        arguments.into_iter().map(str::to_owned).collect()
    }
}
