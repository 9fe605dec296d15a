//! What the user gives for TLS, which is named even in a build without it.

use std::path::PathBuf;

/// PEM files for a `rediss://` URL.
#[derive(Clone, Debug, Default)]
pub struct TlsFiles {
    /// The certificates to trust, in place of the system's.
    pub ca: Option<PathBuf>,
    /// A client certificate and its key.
    pub identity: Option<(PathBuf, PathBuf)>,
}
