//! PgBouncer in front of a private Postgres. Its program comes from `COPPICE_TEST_PGBOUNCER`, `PATH` or `/usr/sbin`.

use std::fs::{self, File};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Child;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::postgres::{Postgres, unprivileged};

const PATIENCE: Duration = Duration::from_secs(60);

/// It ends when it is dropped.
pub struct PgBouncer {
    process: Child,
    port: u16,
    postgres_port: u16,
    _folder: TempDir,
}

impl PgBouncer {
    /// `settings` are lines for the `[pgbouncer]` section. Without any, it runs as it comes.
    pub fn start(postgres: &Postgres, settings: &str) -> Self {
        // Another process can take the port between our finding it free and PgBouncer binding it.
        let mut log = String::new();
        for _ in 0..5 {
            match Self::try_to_start(postgres.port(), settings) {
                Ok(pooler) => return pooler,
                Err(said) => log = said,
            }
        }
        panic!("PgBouncer did not start:\n{log}");
    }

    fn try_to_start(postgres_port: u16, settings: &str) -> Result<Self, String> {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let port = TcpListener::bind("127.0.0.1:0").and_then(|free| free.local_addr()).expect("a port").port();
        let (ini, log) = (folder.path().join("pgbouncer.ini"), folder.path().join("log"));
        let text = format!(
            "[databases]\n* = host=127.0.0.1 port={postgres_port} user=coppice\n[pgbouncer]\n\
             listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n{settings}\n"
        );
        fs::write(&ini, text).expect("a file for PgBouncer's settings");
        for path in [folder.path(), &ini] {
            fs::set_permissions(path, fs::Permissions::from_mode(0o755)).expect("chmod");
        }
        let process = unprivileged(program()).arg(&ini).stderr(File::create(&log).expect("a log")).spawn();
        let mut pooler = Self { process: process.expect("PgBouncer starts"), port, postgres_port, _folder: folder };
        let deadline = Instant::now() + PATIENCE;
        loop {
            let said = fs::read_to_string(&log).unwrap_or_default();
            if said.contains("process up") {
                return Ok(pooler);
            }
            if Instant::now() > deadline || pooler.process.try_wait().is_ok_and(|status| status.is_some()) {
                return Err(said);
            }
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// The URL that reaches a database of its Postgres through it.
    pub fn url_of(&self, database_url: &str) -> String {
        database_url.replace(&format!(":{}/", self.postgres_port), &format!(":{}/", self.port))
    }
}

impl Drop for PgBouncer {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn program() -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&path).chain(["/usr/sbin".into()]);
    let installed = folders.map(|folder| folder.join("pgbouncer")).find(|program| program.is_file());
    let found = std::env::var_os("COPPICE_TEST_PGBOUNCER").map(PathBuf::from).or(installed);
    found.expect("this test needs PgBouncer: install it, or set COPPICE_TEST_PGBOUNCER to the program's path")
}
