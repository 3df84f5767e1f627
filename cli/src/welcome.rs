//! What a coordinator that has started leaves and says, so that its owner, a browser and workers can come in.

use std::io::IsTerminal;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::Path;

use coppice_coordinator::{Coordinator, Encryption};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

use crate::own_coordinators::Listed;
use crate::terminal::note;

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// While this lasts, the owner's commands on this machine find the coordinator's token.
pub struct Welcome<'a> {
    coordinator: &'a Coordinator,
    listed: Option<Listed>,
}

impl<'a> Welcome<'a> {
    pub fn new(coordinator: &'a Coordinator) -> Self {
        let token = coordinator.token().with_fingerprint(Some(coordinator.fingerprint()));
        let link = coordinator.sign_in_link(&url_on_this_machine(coordinator));
        let listed = Listed::new(coordinator.address().port(), &token, &link).inspect_err(|error| {
            note(format_args!(
                "warning: commands on this machine need --token-file, since the token cannot be left for them in \
                 ~/.local/state or XDG_STATE_HOME: {error}"
            ));
        });
        Self { coordinator, listed: listed.ok() }
    }

    /// A link that signs a browser in at `url`. Others may read a log, so one gets the name of a private page instead.
    pub fn link(&self, url: &str) -> String {
        match &self.listed {
            _ if std::io::stderr().is_terminal() => self.coordinator.sign_in_link(url),
            Some(listed) => {
                let page = listed.sign_in_page();
                format!("file://{}", percent_encode(page.as_os_str().as_encoded_bytes(), ESCAPED_IN_PATHS))
            }
            None => format!("{url}/"),
        }
    }

    /// Without `worker_file`, the admin gave the token, and no file was written.
    pub fn how_to_join(&self, encryption: &Encryption, worker_file: Option<&Path>) -> String {
        let (url, link) = match encryption {
            Encryption::Proxy => ("https://YOUR-PROXY".to_owned(), self.link(&url_on_this_machine(self.coordinator))),
            _ => (public_url(self.coordinator), self.link(&public_url(self.coordinator))),
        };
        let (address, mut lines) = (quoted(&url), vec![format!("Watch:    {link}")]);
        let file = worker_file.map_or("worker.token".to_owned(), |path| quoted(&path.to_string_lossy()));
        lines.push(format!("Join:     coppice worker --coordinator {address} --token-file {file}"));
        if worker_file.is_none() {
            lines.push(format!("          after (umask 077; coppice launch token --coordinator {address} > {file})"));
        }
        lines.push(format!("Submit:   coppice submit study.toml --coordinator {address}"));
        if matches!(encryption, Encryption::SelfMade) && !self.coordinator.address().ip().is_loopback() {
            lines.push(format!(
                "On other machines, a token must end with this certificate's fingerprint, as new tokens do:\n  {}\n\
                 A browser at {url}/ warns of the certificate. If it shows that SHA-256 fingerprint, go on.",
                self.coordinator.fingerprint()
            ));
        }
        lines.join("\n")
    }
}

fn quoted(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into_owned()
}

/// Loopback needs no TLS, so a browser gives no warning there.
fn url_on_this_machine(coordinator: &Coordinator) -> String {
    let loopback = match coordinator.address().ip() {
        ip if ip.is_loopback() => ip,
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
        _ => return format!("https://{}", coordinator.address()),
    };
    format!("http://{}", SocketAddr::new(loopback, coordinator.address().port()))
}

fn public_url(coordinator: &Coordinator) -> String {
    match coordinator.address() {
        address if address.ip().is_unspecified() => {
            format!("https://{}:{}", rustix::system::uname().nodename().to_string_lossy(), address.port())
        }
        _ => coordinator.url(),
    }
}
