//! Connections: TCP, Unix and TLS, pipelined and never blocking for longer than they are told to.

mod connection;
mod socket;
mod stop;
mod tether;
#[cfg(feature = "tls")]
mod tls;
mod tls_files;

pub use connection::{Break, Connection, PATIENCE, Wire, wait_for_any};
pub use socket::{Tcp, unix};
pub use stop::Stop;
pub use tether::Tethers;
#[cfg(feature = "tls")]
pub use tls::Tls;
pub use tls_files::TlsFiles;
