//! Ports for servers to listen on.

use std::collections::BTreeSet;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Mutex, PoisonError};

use socket2::{Domain, Socket, Type};

/// A free loopback port that no other job of this harness will be given.
pub struct Port {
    pub number: u16,
    _claim: Option<Socket>,
}

static IN_USE: Mutex<BTreeSet<u16>> = Mutex::new(BTreeSet::new());

impl Port {
    /// Linux lets a server that sets SO_REUSEADDR bind a port that we hold. Then no other program is
    /// given it either, and whatever answers there is ours.
    pub fn reserve(server_reuses_address: bool) -> io::Result<Port> {
        loop {
            let socket = Socket::new(Domain::IPV4, Type::STREAM, None)?;
            socket.set_reuse_address(true)?;
            socket.bind(&SocketAddr::from((Ipv4Addr::LOCALHOST, 0)).into())?;
            let address = socket.local_addr()?.as_socket();
            let number = address.ok_or(io::ErrorKind::AddrNotAvailable)?.port();
            if IN_USE.lock().unwrap_or_else(PoisonError::into_inner).insert(number) {
                let is_held = server_reuses_address && cfg!(target_os = "linux");
                return Ok(Port { number, _claim: is_held.then_some(socket) });
            }
        }
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        IN_USE.lock().unwrap_or_else(PoisonError::into_inner).remove(&self.number);
    }
}
