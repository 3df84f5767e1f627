//! A coordinator process on a database of its own, and what it uses of the machine.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use coppice_proto::{Client, Connection, Session, Token};
use sqlx::{AssertSqlSafe, Connection as _, PgConnection};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};
use tempfile::TempDir;

use crate::fixture;
use crate::server::{Running, serve};

pub struct Rig {
    pub client: Client,
    /// The spool of splits, and the commands' folder.
    pub folder: TempDir,
    binary: PathBuf,
    token: Token,
    database_url: String,
    coordinator: Running,
}

#[derive(Clone, Copy)]
pub struct CpuSeconds {
    pub coordinator: f64,
    pub postgres: f64,
}

impl Rig {
    pub fn start(binary: &Path, database_url: String) -> Result<Self> {
        let folder = TempDir::new()?;
        let mut command = Command::new(binary);
        command.args(["serve", "--listen=127.0.0.1:0", "--database-url", &database_url]).current_dir(&folder);
        let (coordinator, url) = serve(command.env_remove("COPPICE_TOKEN"));
        let token: Token = std::fs::read_to_string(folder.path().join("coppice.token"))?.parse()?;
        let client = Client::new(&Connection::new(url, Some(token.clone())))?;
        Ok(Self { client, token, folder, binary: binary.to_owned(), database_url, coordinator })
    }

    pub fn coppice(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(arguments).args(["--coordinator", self.client.url()]).current_dir(&self.folder);
        command
    }

    /// On connections of its own.
    pub async fn worker(&self, id: &str) -> Result<Session> {
        Ok(Client::new(&Connection::new(self.client.url(), Some(self.token.clone())))?
            .register(&fixture::worker(id))
            .await?)
    }

    /// The numbers that a statement selects.
    pub async fn sql(&self, statement: &str) -> Result<Vec<i64>> {
        let mut connection = PgConnection::connect(&self.database_url).await?;
        Ok(sqlx::query_scalar(AssertSqlSafe(statement)).fetch_all(&mut connection).await?)
    }

    pub fn peak_bytes(&self) -> u64 {
        peak_bytes(self.coordinator.0.id())
    }

    /// That of the coordinator's child, or 0 if it has none at present.
    pub fn analysis_peak_bytes(&self) -> Result<u64> {
        let system = processes()?;
        let coordinator = Some(Pid::from_u32(self.coordinator.0.id()));
        let children = system.processes().values().filter(|process| process.parent() == coordinator);
        Ok(children.map(|child| peak_bytes(child.pid().as_u32())).max().unwrap_or(0))
    }

    /// So far. That of Postgres covers all its processes, those that have ended too.
    pub async fn cpu_seconds(&self) -> Result<CpuSeconds> {
        let helper = self.sql("SELECT pid::bigint FROM pg_stat_activity WHERE backend_type = 'checkpointer'").await?[0];
        let system = processes()?;
        let postmaster = system.process(Pid::from_u32(helper as u32)).and_then(sysinfo::Process::parent);
        let is_postgres = |process: &&sysinfo::Process| [process.parent(), Some(process.pid())].contains(&postmaster);
        let postgres =
            system.processes().values().filter(is_postgres).map(|process| cpu_seconds(process.pid().as_u32()));
        Ok(CpuSeconds { coordinator: cpu_seconds(self.coordinator.0.id()), postgres: postgres.sum() })
    }
}

fn processes() -> Result<System> {
    let mut system = System::new()?;
    system.refresh_processes_specifics(ProcessesToUpdate::All, false, ProcessRefreshKind::nothing().without_tasks());
    Ok(system)
}

fn peak_bytes(pid: u32) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let kibibytes =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok());
    1024 * kibibytes.unwrap_or(0)
}

/// Of the process and of its children that have ended.
fn cpu_seconds(pid: u32) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    let fields = stat.rsplit_once(')').unwrap_or_default().1.split_whitespace();
    let ticks: f64 = fields.skip(11).take(4).filter_map(|field| field.parse::<f64>().ok()).sum();
    ticks / rustix::param::clock_ticks_per_second() as f64
}
