//! `coppice serve` as a real process.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

/// Killed when dropped.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Starts `serve` with its stderr in the file `log`, and returns its URL on loopback.
pub fn serve(command: &mut Command) -> (Running, String) {
    let log = command.get_current_dir().unwrap().join("log");
    let mut server = Running(command.stdout(Stdio::piped()).stderr(fs::File::create(&log).unwrap()).spawn().unwrap());
    let line = BufReader::new(server.0.stdout.take().unwrap()).lines().next();
    let line = line.unwrap_or_else(|| panic!("{}", fs::read_to_string(log).unwrap())).unwrap();
    (server, line.strip_prefix("listening on ").unwrap().replace("0.0.0.0", "127.0.0.1"))
}
