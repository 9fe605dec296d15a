//! Connections: TCP, Unix and TLS, pipelined and never blocking for longer than they are told to.

mod connection;
mod socket;
#[cfg(feature = "tls")]
mod tls;

use std::path::PathBuf;

pub use connection::{Break, Connection, Wire, wait_for_any};
pub use socket::{Tcp, unix};
#[cfg(feature = "tls")]
pub use tls::Tls;

/// PEM files for a `rediss://` URL.
#[derive(Clone, Debug, Default)]
pub struct TlsFiles {
    /// The certificates to trust, in place of the system's.
    pub ca: Option<PathBuf>,
    /// A client certificate and its key.
    pub identity: Option<(PathBuf, PathBuf)>,
}
