//! Certificates for the tests, made with `openssl`.

use std::path::Path;
use std::process::Command;

use coppice_coordinator::Tls;

/// Makes `NAME.crt` and `NAME.key`, signed by `authority` or else by itself. Without `extensions` it is of version 1,
/// as long as openssl still makes those.
pub fn certificate(folder: &Path, name: &str, authority: Option<&str>, extensions: &[&str]) -> Tls {
    let openssl = |arguments: String| {
        let output = Command::new("openssl").args(arguments.split_whitespace()).current_dir(folder).output();
        let output = output.expect("this test needs openssl");
        assert!(output.status.success(), "{output:?}");
    };
    let new_key = format!("-newkey rsa:2048 -nodes -subj /CN={name} -config /dev/null -keyout {name}.key");
    let signer = authority.map(|authority| format!("-CA {authority}.crt -CAkey {authority}.key")).unwrap_or_default();
    let mut extensions: String = extensions.iter().map(|extension| format!(" -addext {extension}")).collect();
    // From 3.2 on, openssl has this option, and makes version 3 without it.
    let help = Command::new("openssl").args(["req", "-help"]).output().expect("this test needs openssl");
    if extensions.is_empty() && String::from_utf8_lossy(&[help.stdout, help.stderr].concat()).contains("-x509v1") {
        extensions = "-x509v1".to_owned();
    }
    openssl(format!("req -x509 -days 2 {new_key} {signer} -out {name}.crt {extensions}"));
    Tls { certificate: folder.join(format!("{name}.crt")), key: folder.join(format!("{name}.key")) }
}

pub const AUTHORITY: [&str; 1] = ["basicConstraints=critical,CA:TRUE"];
pub const LOOPBACK: [&str; 2] = ["subjectAltName=IP:127.0.0.1", "basicConstraints=critical,CA:FALSE"];
