//! The network between the workers and the coordinator: a loopback proxy that can fail as networks do.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use tokio::io::copy_bidirectional;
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
}

impl Proxy {
    pub fn start(runtime: &Runtime) -> Self {
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let proxy = Self { address: listener.local_addr().unwrap(), state: Arc::default() };
        let state = Arc::clone(&proxy.state);
        runtime.spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                let State { target, silence, reset } = &*state.lock().unwrap();
                tokio::spawn(reset.clone().run_until_cancelled_owned(relay(client, *target, silence.clone())));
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

    /// Closes every open connection.
    pub fn reset(&self) {
        std::mem::take(&mut self.state.lock().unwrap().reset).cancel();
    }
}

async fn relay(mut client: TcpStream, target: Option<SocketAddr>, silence: CancellationToken) -> Option<()> {
    let mut server = TcpStream::connect(target?).await.ok()?;
    client.set_nodelay(true).and(server.set_nodelay(true)).ok()?;
    tokio::select! {
        biased;
        () = silence.cancelled() => std::future::pending().await,
        copied = copy_bidirectional(&mut client, &mut server) => copied.ok().map(drop),
    }
}
