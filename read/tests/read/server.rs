//! A loopback HTTP server that plays OpenML from scripted replies.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use coppice_read::openml::Settings;
use tempfile::TempDir;

pub const ATTEMPTS: usize = 3;

/// The bytes of one whole response.
pub type Reply = Vec<u8>;

pub fn reply(status: u16, headers: &str, body: impl AsRef<[u8]>) -> Reply {
    let head =
        format!("HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}\r\n{headers}\r\n", body.as_ref().len());
    [head.as_bytes(), body.as_ref()].concat()
}

pub fn ok(body: impl AsRef<[u8]>) -> Reply {
    reply(200, "", body)
}

#[derive(Default)]
struct Script {
    replies: HashMap<String, Vec<Reply>>,
    requests: Vec<String>,
    is_down: bool,
}

pub struct Server {
    pub url: String,
    pub folder: TempDir,
    script: Arc<Mutex<Script>>,
}

impl Server {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let script = Arc::<Mutex<Script>>::default();
        let shared = script.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let head: Vec<_> =
                    BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
                let path = head[0].split(' ').nth(1).unwrap().trim_start_matches("/api/v1/json/");
                let answer = shared.lock().unwrap().answer(path);
                // The client may have read enough.
                let _ = stream.write_all(&answer);
            }
        });
        Self { url, folder: tempfile::tempdir().unwrap(), script }
    }

    /// Gives these replies in turn, and the last from then on. A path under the API's root is given without it.
    pub fn on(&self, path: &str, replies: impl Into<Vec<Reply>>) {
        self.script.lock().unwrap().replies.insert(path.to_owned(), replies.into());
    }

    /// From now on, hangs up without a word.
    pub fn go_down(&self) {
        self.script.lock().unwrap().is_down = true;
    }

    /// How many requests so far had a path that starts so.
    pub fn hits(&self, start: &str) -> usize {
        self.script.lock().unwrap().requests.iter().filter(|path| path.starts_with(start)).count()
    }

    pub fn settings(&self) -> Settings {
        let cache = self.folder.path().join("cache");
        Settings { url: self.url.clone(), cache, attempts: ATTEMPTS as u32, first_wait: Duration::from_millis(1) }
    }
}

impl Script {
    fn answer(&mut self, path: &str) -> Reply {
        self.requests.push(path.to_owned());
        match self.replies.get_mut(path) {
            _ if self.is_down => Vec::new(),
            Some(replies) if replies.len() > 1 => replies.remove(0),
            Some(replies) => replies[0].clone(),
            None => reply(404, "", "not found"),
        }
    }
}
