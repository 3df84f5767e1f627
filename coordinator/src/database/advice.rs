//! What to do about the ways in which a connection to Postgres is commonly refused.

use rustls::CertificateError;

const PROPER_CERTIFICATE: &str = "give the server an X.509 version 3 certificate that names its host, as with \
    `openssl req -x509 -addext subjectAltName=DNS:HOST -addext basicConstraints=CA:FALSE ...`";

pub const SESSION_POOLING: &str = "a pooler lends one session to several connections, and Coppice needs its own; \
    set `pool_mode = session` for this database in pgbouncer.ini, or connect to Postgres directly";

pub fn cure(error: &sqlx::Error) -> Option<String> {
    match error {
        // sqlx always sends this, and cannot be told not to through the driver that serves both databases.
        sqlx::Error::Database(refusal) if refusal.message().contains("parameter: extra_float_digits") => Some(
            "add `ignore_startup_parameters = extra_float_digits` to pgbouncer.ini and reload PgBouncer; \
             no result depends on that setting"
                .to_owned(),
        ),
        sqlx::Error::Io(error) => match error.get_ref()?.downcast_ref()? {
            rustls::Error::InvalidCertificate(fault) => cure_for_certificate(fault),
            _ => None,
        },
        _ => None,
    }
}

fn cure_for_certificate(fault: &CertificateError) -> Option<String> {
    Some(match fault {
        CertificateError::UnknownIssuer | CertificateError::BadSignature => {
            "no trusted authority signed the server's certificate; name the right one's file with sslrootcert=FILE"
                .to_owned()
        }
        CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. } => {
            format!(
                "Coppice checks the host's name whenever it verifies a certificate, under sslmode=verify-ca too; \
                connect by a name that is in the certificate's subjectAltName, or {PROPER_CERTIFICATE}"
            )
        }
        // rustls passes these two on from its verifier without a variant of its own.
        CertificateError::Other(other) if other.to_string().contains("UnsupportedCertVersion") => format!(
            "the server's certificate is of X.509 version 1, which cannot be read; {PROPER_CERTIFICATE}, \
             or on a trusted network use sslmode=disable"
        ),
        CertificateError::Other(other) if other.to_string().contains("CaUsedAsEndEntity") => {
            format!("the server's certificate is marked as an authority's; {PROPER_CERTIFICATE}")
        }
        _ => return None,
    })
}
