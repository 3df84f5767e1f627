//! The network in front of the coordinator or of Postgres: a loopback proxy that can fail as networks do.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncReadExt, AsyncWriteExt, copy, sink};
use tokio::net::tcp::ReadHalf;
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;

pub struct Proxy {
    pub address: SocketAddr,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    target: Option<SocketAddr>,
    /// These two reach the connections that are open, and are then replaced.
    silence: CancellationToken,
    reset: CancellationToken,
    cut_at: Option<&'static str>,
}

impl Proxy {
    pub fn start(runtime: &Runtime) -> Self {
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let proxy = Self { address: listener.local_addr().unwrap(), state: Arc::default() };
        let state = Arc::clone(&proxy.state);
        runtime.spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                let reset = state.lock().unwrap().reset.clone();
                tokio::spawn(reset.run_until_cancelled_owned(relay(client, state.clone())));
            }
        });
        proxy
    }

    /// Without a target, new connections are closed at once.
    pub fn point_at(&self, target: Option<SocketAddr>) {
        self.state.lock().unwrap().target = target;
    }

    /// Every open connection stays open, and never carries another byte. Neither end is told.
    pub fn cut_silently(&self) {
        std::mem::take(&mut self.state.lock().unwrap().silence).cancel();
    }

    /// Does the same to the next connection whose client sends these words, which do not get through.
    pub fn cut_silently_at(&self, words: &'static str) {
        self.state.lock().unwrap().cut_at = Some(words);
    }

    pub fn has_cut(&self) -> bool {
        self.state.lock().unwrap().cut_at.is_none()
    }

    /// Closes every open connection.
    pub fn reset(&self) {
        std::mem::take(&mut self.state.lock().unwrap().reset).cancel();
    }
}

async fn relay(mut client: TcpStream, state: Arc<Mutex<State>>) -> Option<()> {
    let (target, silence) = state.lock().map(|state| (state.target, state.silence.child_token())).unwrap();
    let mut server = TcpStream::connect(target?).await.ok()?;
    client.set_nodelay(true).and(server.set_nodelay(true)).ok()?;
    let ((mut from_client, mut to_client), (mut from_server, mut to_server)) = (client.split(), server.split());
    let upstream = async {
        let mut bytes = vec![0; 1 << 16];
        while let count @ 1.. = from_client.read(&mut bytes).await? {
            let is_there = |words: &mut &str| bytes[..count].windows(words.len()).any(|part| part == words.as_bytes());
            if state.lock().unwrap().cut_at.take_if(is_there).is_some() {
                silence.cancel();
                return std::future::pending().await;
            }
            to_server.write_all(&bytes[..count]).await?;
        }
        std::io::Result::Ok(())
    };
    tokio::select! {
        biased;
        () = silence.cancelled() => {}
        _ = upstream => return None,
        _ = copy(&mut from_server, &mut to_client) => return None,
    }
    // Neither end hears that the other has given up.
    let swallow = async |end: &mut ReadHalf<'_>| copy(end, &mut sink()).await.ok();
    tokio::join!(swallow(&mut from_client), swallow(&mut from_server)).0.map(drop)
}
