//! The certificate that a coordinator shows: one that it makes and keeps in its database, or the admin's own.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use coppice_proto::Fingerprint;
use rcgen::{CertificateParams, DnType, KeyPair};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::TlsAcceptor;

use crate::error::SetupError;

/// How traffic from other machines is encrypted.
#[derive(Clone, Debug, Default)]
pub enum Encryption {
    /// With a certificate that clients know by the fingerprint in their tokens.
    #[default]
    SelfMade,
    /// With one that clients know by its authority. Tokens carry no fingerprint, so they outlast its renewal.
    Own(Tls),
    /// By a proxy, which passes it on as plain HTTP. Tokens carry no fingerprint.
    Proxy,
}

/// PEM files: the certificate with its chain, and its private key.
#[derive(Clone, Debug)]
pub struct Tls {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

pub struct Certificate {
    pub acceptor: TlsAcceptor,
    pub fingerprint: Fingerprint,
}

impl Certificate {
    /// A new certificate and its key, as PEM. Its names are for browsers and `curl`; Coppice's clients need none.
    pub fn make() -> Result<String, SetupError> {
        let make = || {
            let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
            let names = [&host, "localhost", "127.0.0.1", "::1"].into_iter().filter(|name| name.is_ascii());
            let mut params = CertificateParams::new(Vec::from_iter(names.map(str::to_owned)))?;
            params.distinguished_name.push(DnType::CommonName, "Coppice coordinator");
            let key = KeyPair::generate()?;
            Ok(params.self_signed(&key)?.pem() + &key.serialize_pem())
        };
        make().map_err(SetupError::Certificate)
    }

    /// From what [`Self::make`] gave.
    pub fn from_pem(pem: &str) -> Result<Self, SetupError> {
        let bad = |cause: &dyn Display| SetupError::BadSettings(format!("the stored certificate is damaged: {cause}"));
        let certificate = CertificateDer::from_pem_slice(pem.as_bytes()).map_err(|error| bad(&error))?;
        let key = PrivateKeyDer::from_pem_slice(pem.as_bytes()).map_err(|error| bad(&error))?;
        Self::new(vec![certificate], key).map_err(|error| bad(&error))
    }

    pub fn read(files: &Tls) -> Result<Self, SetupError> {
        let bad = |path: &Path, what, cause: &dyn Display| {
            SetupError::BadSettings(format!("cannot use {} as the TLS {what}: {cause}", path.display()))
        };
        let chain = CertificateDer::pem_file_iter(&files.certificate).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let chain = chain.map_err(|error| bad(&files.certificate, "certificate", &error))?;
        if chain.is_empty() {
            return Err(bad(&files.certificate, "certificate", &"it holds no PEM certificate"));
        }
        let key = PrivateKeyDer::from_pem_file(&files.key).map_err(|error| bad(&files.key, "key", &error))?;
        Self::new(chain, key).map_err(|error| bad(&files.key, "certificate's key", &error))
    }

    fn new(chain: Vec<CertificateDer<'static>>, key: PrivateKeyDer<'static>) -> Result<Self, rustls::Error> {
        let fingerprint = Fingerprint::of(chain.first().ok_or(rustls::Error::NoCertificatesPresented)?);
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but it needs no further build tools")]
        let provider = rustls::crypto::ring::default_provider();
        let builder =
            rustls::ServerConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions()?;
        let mut config = builder.with_no_client_auth().with_single_cert(chain, key)?;
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        Ok(Self { acceptor: Arc::new(config).into(), fingerprint })
    }
}
