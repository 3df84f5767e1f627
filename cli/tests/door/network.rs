//! Three hosts in network namespaces: a coordinator's, a worker's, and a relay through which alone they can talk.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::server::{Running, serve};
use crate::{BINARY, Home, PRIVATE_NAME, exits};

/// Makes the namespaces `head` and `node`, each linked to this one, and keeps them until its stdin closes.
const WIRING: &str = "mount -t tmpfs tmpfs /run; PATH=$PATH:/usr/sbin; net=0
    for host in head node; do
        net=$((net + 1))
        ip netns add $host
        ip link add name $host type veth peer name eth0 netns $host
        ip address add 10.99.$net.1/24 dev $host; ip link set dev $host up
        ip -n $host address add 10.99.$net.2/24 dev eth0; ip -n $host link set eth0 up; ip -n $host link set lo up
    done
    echo ready; read -r _";
/// The relay's address as the worker's host sees it.
const RELAY: &str = "10.99.2.1:7420";
const SERVE: &str = "serve --listen 0.0.0.0:7420";

struct Network(Running);

impl Network {
    fn new() -> Self {
        let mut unshare = Command::new("unshare");
        unshare.args(["--map-root-user", "--net", "--mount", "sh", "-ec", WIRING]);
        let mut network = Self(Running(unshare.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()));
        assert_eq!(first_line(&mut network.0), "ready", "this test needs iproute2, and root or user namespaces");
        network
    }

    fn enter(&self, home: &Home, network: &str) -> Command {
        let id = self.0.0.id();
        let mut command = home.command("nsenter", &format!("--target {id} --user --preserve-credentials"));
        command.arg(network.replace("ID", &id.to_string()));
        command
    }

    fn on(&self, host: &str, home: &Home, program: &str, line: &str) -> Command {
        let mut command = self.enter(home, &format!("--net=/proc/ID/root/run/netns/{host}"));
        command.arg(program).args(line.split_whitespace());
        command
    }

    /// It keeps all that it can read in the file `seen`. With `flags`, it ends TLS with a certificate of its own.
    fn relay(&self, home: &Home, flags: &str) -> Running {
        let mut command = self.enter(home, "--net");
        command.args(["python3", "-c", include_str!("relay.py"), RELAY, "10.99.1.2:7420", "seen"]);
        let mut relay = Running(command.args(flags.split_whitespace()).stdout(Stdio::piped()).spawn().unwrap());
        assert_eq!(first_line(&mut relay), "listening");
        relay
    }
}

fn first_line(process: &mut Running) -> String {
    BufReader::new(process.0.stdout.as_mut().unwrap()).lines().next().and_then(Result::ok).unwrap_or_default()
}

fn seen(relay: &Home) -> String {
    String::from_utf8_lossy(&fs::read(relay.path("seen")).unwrap()).into_owned()
}

fn make_certificate(home: &Home) {
    let key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout own.key -out own.crt -subj /CN=own";
    let uses = "-addext subjectAltName=IP:10.99.2.1 -addext basicConstraints=critical,CA:FALSE";
    exits(0, home.command("openssl", &format!("req -x509 -days 2 -config /dev/null {key} {uses}")));
}

#[test]
fn a_relay_reads_no_token_and_no_data() {
    let (network, head, node, between) = (Network::new(), Home::new(), Home::new(), Home::new());
    let _server = serve(&mut network.on("head", &head, BINARY, SERVE));
    let _relay = network.relay(&between, "");
    for file in ["coppice.token", "worker.token"] {
        fs::copy(head.path(file), node.path(file)).unwrap();
    }
    let remote = |line: &str| network.on("node", &node, BINARY, line);
    exits(0, remote(&format!("submit study.toml --coordinator {RELAY} --token-file coppice.token")));
    // An address that was written down for an earlier release leads to TLS too.
    let worker = format!("worker --exit-when-idle --coordinator http://{RELAY} --token-file worker.token");
    assert!(exits(0, remote(&worker)).contains("jobs: 1,"));
    exits(0, network.on("head", &head, BINARY, "submit study.toml --wait --token-file coppice.token"));
    assert!(exits(0, network.on("head", &head, BINARY, "status")).contains("finished"));

    // HTTP/2 compresses a header, so a search for the token alone would not show that the connection was encrypted.
    let encrypted = seen(&between);
    assert!(encrypted.len() > 5000 && !encrypted.contains("HTTP/2"));
    for private in [&head.secret_in("coppice.token"), &head.secret_in("worker.token"), PRIVATE_NAME, "max_depth"] {
        assert!(!encrypted.contains(private), "{private}");
    }

    // Plain HTTP is refused even with the token, and a browser is sent on to TLS.
    let curl = |flags: &str| exits(0, network.on("node", &node, "curl", &format!("-si {flags} http://{RELAY}/status")));
    let refusal = curl(&format!("--oauth2-bearer {}", head.secret_in("coppice.token")));
    assert!(refusal.starts_with("HTTP/1.1 403") && refusal.contains("@sha256:"), "{refusal}");
    assert!(curl("-H Accept:text/html").contains(&format!("location: https://{RELAY}/status")));
    assert!(seen(&between).contains(&head.secret_in("coppice.token")), "the relay does read what is in the clear");
}

#[test]
fn a_relay_with_its_own_certificate_is_refused_before_any_secret_is_sent() {
    let (network, head, node, between) = (Network::new(), Home::new(), Home::new(), Home::new());
    let _server = serve(&mut network.on("head", &head, BINARY, SERVE));
    make_certificate(&between);
    let _relay = network.relay(&between, "own.crt own.key");
    fs::copy(between.path("own.crt"), node.path("relay.crt")).unwrap();
    fs::copy(head.path("worker.token"), node.path("new.token")).unwrap();
    fs::write(node.path("old.token"), head.secret_in("worker.token")).unwrap();
    let remote = |line: &str| network.on("node", &node, BINARY, &format!("{line} --coordinator http://{RELAY}"));
    for line in ["worker", "status", "status --tls-ca relay.crt"] {
        let said = exits(2, remote(&format!("{line} --token-file new.token")));
        assert!(said.contains("is not the one that the token names"), "{said}");
    }
    exits(2, remote("worker --token-file old.token"));
    assert_eq!(seen(&between), "");

    // The relay does work, for a client that is told to trust it and has no fingerprint.
    exits(0, remote("status --token-file old.token --tls-ca relay.crt"));
    assert!(seen(&between).contains("HTTP/2"));
}

#[test]
fn an_old_tokens_error_names_the_step_and_the_step_works() {
    let (network, head, node, between) = (Network::new(), Home::new(), Home::new(), Home::new());
    let _server = serve(network.on("head", &head, BINARY, SERVE).env("COPPICE_TOKEN", "chosen-by-the-admin"));
    let _relay = network.relay(&between, "");
    let status = |token: &str| {
        let mut command = network.on("node", &node, BINARY, &format!("status --coordinator http://{RELAY}"));
        command.env("COPPICE_TOKEN", token);
        command
    };
    let said = exits(2, status("chosen-by-the-admin"));
    assert!(said.contains("add the `@sha256:...` that `coppice serve` prints"), "{said}");
    assert!(!seen(&between).contains("HTTP/2"));
    let log = head.read("log");
    let fingerprint = log.lines().map(str::trim).find(|line| line.starts_with("@sha256:")).unwrap();
    exits(0, status(&format!("chosen-by-the-admin{fingerprint}")));

    // On its own machine, the admin's commands know the fingerprint.
    let mut own = network.on("head", &head, BINARY, "status --coordinator 10.99.1.2");
    own.env("COPPICE_TOKEN", "chosen-by-the-admin");
    exits(0, own);
}

#[test]
fn ones_own_certificate_works_and_so_does_a_proxy_with_its_flag() {
    let (network, home, between) = (Network::new(), Home::new(), Home::new());
    make_certificate(&between);
    let files = ["own.crt", "own.key"];
    files.iter().for_each(|file| assert!(fs::copy(between.path(file), home.path(file)).is_ok()));
    let status = format!("status --coordinator {RELAY} --tls-ca own.crt --token-file worker.token");
    for (serve_flags, relay_flags) in
        [("--tls-cert own.crt --tls-key own.key", ""), ("--behind-proxy", "own.crt own.key plain")]
    {
        let _server = serve(&mut network.on("head", &home, BINARY, &format!("{SERVE} {serve_flags}")));
        let _relay = network.relay(&between, relay_flags);
        assert!(!home.read("worker.token").contains('@'));
        exits(0, network.on("node", &home, BINARY, &status));
        exits(0, network.on("head", &home, BINARY, "list"));
    }
    let _server = serve(&mut network.on("head", &home, BINARY, SERVE));
    let _proxy = network.relay(&between, "own.crt own.key plain");
    fs::write(home.path("worker.token"), home.secret_in("worker.token")).unwrap();
    assert!(exits(2, network.on("node", &home, BINARY, &status)).contains("--behind-proxy"));
}
