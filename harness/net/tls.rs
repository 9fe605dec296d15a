//! TLS for `rediss://` targets.

use std::io;
use std::os::fd::BorrowedFd;
use std::path::Path;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

use super::connection::Wire;
use super::socket::Tcp;
use super::tls_files::TlsFiles;
use crate::{Error, Result};

#[derive(Clone)]
pub struct Tls(Arc<ClientConfig>);

impl Tls {
    pub fn new(files: &TlsFiles) -> Result<Tls> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(match &files.ca {
            Some(path) => certificates(path)?,
            None => rustls_native_certs::load_native_certs().certs,
        });
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| Error::Input(error.to_string()))?
            .with_root_certificates(roots);
        let config = match &files.identity {
            Some((chain, key)) => {
                let secret =
                    PrivateKeyDer::from_pem_file(key).map_err(|error| Error::file(key, error))?;
                builder
                    .with_client_auth_cert(certificates(chain)?, secret)
                    .map_err(|error| Error::file(key, error))?
            }
            None => builder.with_no_client_auth(),
        };
        Ok(Tls(Arc::new(config)))
    }

    pub fn wrap(&self, host: &str, mut tcp: Tcp) -> io::Result<Box<dyn Wire>> {
        let name = ServerName::try_from(host.to_owned()).map_err(io::Error::other)?;
        let mut session = ClientConnection::new(self.0.clone(), name).map_err(io::Error::other)?;
        while session.is_handshaking() {
            session.complete_io(&mut tcp).map_err(|error| {
                io::Error::other(format!(
                    "the TLS handshake failed ({error}); for a private CA, use --tls-ca"
                ))
            })?;
        }
        tcp.stream.set_nonblocking(true)?;
        Ok(Box::new(StreamOwned::new(session, tcp)))
    }
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let read = CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect::<std::result::Result<Vec<_>, _>>);
    let found = read.map_err(|error| Error::file(path, error))?;
    if found.is_empty() { Err(Error::file(path, "it holds no PEM certificate")) } else { Ok(found) }
}

impl Wire for StreamOwned<ClientConnection, Tcp> {
    fn socket(&self) -> Option<BorrowedFd<'_>> {
        self.sock.socket()
    }
}
