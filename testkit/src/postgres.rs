//! A private Postgres server, in a temporary folder and on loopback only.
//!
//! Its programs come from `COPPICE_TEST_POSTGRES_BIN`, from `PATH` or from `/usr/lib/postgresql/*/bin`.

use std::io::Write;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

/// `nobody`, since Postgres refuses to run as root.
const UNPRIVILEGED: u32 = 65534;

/// Waits for its stdin to close, which happens however the test's process ends, and then cleans up.
const WATCHDOG: &str = r#"trap '' INT TERM HUP; read -r _; "$1" stop -D "$2/data" -m immediate; rm -rf "$2""#;

/// Every method panics on failure. The server and its folder go when this is dropped or the process ends, even by
/// `kill -9`.
pub struct Postgres {
    programs: PathBuf,
    folder: PathBuf,
    port: u16,
    durable: bool,
    databases: AtomicU32,
    watchdog: Child,
}

impl Postgres {
    /// A running server that does not sync to disk. It survives any crash but the machine's.
    pub fn new() -> Self {
        Self::create(false)
    }

    /// A running server with Postgres's default durability, for benchmarks.
    pub fn durable() -> Self {
        Self::create(true)
    }

    /// One server for all the tests of this process that do not stop it.
    pub fn shared() -> &'static Self {
        static SHARED: OnceLock<Postgres> = OnceLock::new();
        SHARED.get_or_init(Self::new)
    }

    fn create(durable: bool) -> Self {
        let programs = find_programs();
        let folder = tempfile::Builder::new().prefix("coppice-postgres-").tempdir().expect("a temporary folder").keep();
        if is_root() {
            std::os::unix::fs::chown(&folder, Some(UNPRIVILEGED), Some(UNPRIVILEGED)).expect("chown of the folder");
        }
        let mut watchdog = unprivileged("sh".into());
        watchdog.args(["-c", WATCHDOG, "sh"]).arg(programs.join("pg_ctl")).arg(&folder).process_group(0);
        let watchdog = watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().expect("sh");
        let mut server = Self { programs, folder, port: 0, durable, databases: AtomicU32::new(0), watchdog };
        let options = ["-U", "coppice", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"];
        server.must(server.command("initdb").args(options));
        // Another process can take the port between our finding it free and Postgres binding it.
        let started = (0..5).any(|_| {
            server.port = TcpListener::bind("127.0.0.1:0").and_then(|free| free.local_addr()).expect("a port").port();
            server.start_command().output().is_ok_and(|output| output.status.success())
        });
        assert!(started, "Postgres did not start:\n{}", server.log());
        server
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// Creates an empty database and returns its URL.
    pub fn fresh_database(&self) -> String {
        let name = format!("test_{}", self.databases.fetch_add(1, Ordering::Relaxed));
        self.must(self.command("createdb").args(["-T", "template0", &name]));
        format!("postgres://coppice@127.0.0.1:{}/{name}", self.port)
    }

    /// Starts a stopped server on the same port, and waits until it takes connections.
    pub fn start(&self) {
        self.must(&mut self.start_command());
    }

    /// Stops the server as a crash would: without a checkpoint, and without a word to its clients.
    pub fn stop(&self) {
        self.must(self.command("pg_ctl").args(["stop", "-w", "-t", "120", "-m", "immediate"]));
    }

    pub fn restart(&self) {
        self.stop();
        self.start();
    }

    /// Starts it again with TLS on, and with these PEM files.
    pub fn restart_with_tls(&self, certificate: &Path, key: &Path) {
        let data = self.folder.join("data");
        for (source, name) in [(certificate, "server.crt"), (key, "server.key")] {
            let copy = data.join(name);
            std::fs::copy(source, &copy).expect("a copy in the data folder");
            std::fs::set_permissions(&copy, std::fs::Permissions::from_mode(0o600)).expect("chmod of the copy");
            if is_root() {
                std::os::unix::fs::chown(&copy, Some(UNPRIVILEGED), Some(UNPRIVILEGED)).expect("chown of the copy");
            }
        }
        let settings = std::fs::OpenOptions::new().append(true).open(data.join("postgresql.conf"));
        settings.and_then(|mut file| file.write_all(b"ssl = on\n")).expect("a line in postgresql.conf");
        self.restart();
    }

    fn start_command(&self) -> Command {
        let fsync = if self.durable { "on" } else { "off" };
        let options = format!(
            "-p {} -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c max_connections=200 -c fsync={fsync}",
            self.port
        );
        let mut command = self.command("pg_ctl");
        command.args(["start", "-w", "-t", "120", "-o", &options, "-l"]).arg(self.folder.join("log"));
        command
    }

    fn command(&self, program: &str) -> Command {
        let mut command = unprivileged(self.programs.join(program));
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"PG")) {
            command.env_remove(name);
        }
        command.env("PGDATA", self.folder.join("data")).env("HOME", &self.folder).env("LC_ALL", "C");
        command.env("PGHOST", "127.0.0.1").env("PGUSER", "coppice");
        if self.port != 0 {
            command.env("PGPORT", self.port.to_string());
        }
        command
    }

    fn must(&self, command: &mut Command) {
        let program = PathBuf::from(command.get_program());
        let output = command.output().unwrap_or_else(|error| panic!("cannot run {}: {error}", program.display()));
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{} failed: {complaint}\n{}", program.display(), self.log());
    }

    fn log(&self) -> String {
        std::fs::read_to_string(self.folder.join("log")).unwrap_or_default()
    }
}

impl Default for Postgres {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        if let Some(mut stdin) = self.watchdog.stdin.take() {
            // A process that is being forked may hold the pipe open for a moment, so do not rely on closing it.
            let _ = stdin.write_all(b"\n");
        }
        let _ = self.watchdog.wait();
    }
}

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

pub(crate) fn unprivileged(program: PathBuf) -> Command {
    let mut command = Command::new(program);
    command.current_dir("/");
    if is_root() {
        command.uid(UNPRIVILEGED).gid(UNPRIVILEGED);
    }
    command
}

/// The folder that holds `initdb`, `psql` and the rest.
pub fn find_programs() -> PathBuf {
    if let Some(folder) = std::env::var_os("COPPICE_TEST_POSTGRES_BIN").filter(|folder| !folder.is_empty()) {
        return std::path::absolute(folder).expect("COPPICE_TEST_POSTGRES_BIN names a folder");
    }
    let installed = std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let mut installed: Vec<_> = installed.map(|version| version.path().join("bin")).collect();
    installed.sort();
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path)
        .chain(installed.into_iter().rev())
        .find(|folder| ["initdb", "pg_ctl", "postgres", "createdb"].iter().all(|name| folder.join(name).is_file()))
        .expect("the tests need Postgres: install it, or set COPPICE_TEST_POSTGRES_BIN to the folder of its initdb")
}
