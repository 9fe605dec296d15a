//! TCP and Unix sockets as wires.

use std::io::{self, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use socket2::SockRef;

use super::connection::Wire;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Tcp {
    pub stream: TcpStream,
}

impl Tcp {
    /// A connection that still blocks.
    pub fn connect(address: impl ToSocketAddrs) -> io::Result<Tcp> {
        let mut attempts =
            address.to_socket_addrs()?.map(|at| TcpStream::connect_timeout(&at, CONNECT_TIMEOUT));
        let first = attempts.next().ok_or(io::ErrorKind::AddrNotAvailable)?;
        let stream = first.or_else(|error| attempts.find_map(Result::ok).ok_or(error))?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(CONNECT_TIMEOUT))?;
        // Closing resets the connection, as a killed client's does, and ties up no port.
        SockRef::from(&stream).set_linger(Some(Duration::ZERO))?;
        Ok(Tcp { stream })
    }

    pub fn into_wire(self) -> io::Result<Box<dyn Wire>> {
        self.stream.set_nonblocking(true)?;
        Ok(Box::new(self))
    }

    pub(super) fn receive(&self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = (&self.stream).read(buffer);
        // A server without TCP_NODELAY holds each reply back until the one before is acknowledged.
        #[cfg(target_os = "linux")]
        if read.is_err() {
            SockRef::from(&self.stream).set_tcp_quickack(true)?;
        }
        read
    }
}

/// Closing alone may come too late: while another thread starts a process, that has the socket too.
impl Drop for Tcp {
    fn drop(&mut self) {
        // On Linux this resets the connection at once.
        #[cfg(target_os = "linux")]
        let _ = rustix::net::connect_unspec(&self.stream);
        #[cfg(not(target_os = "linux"))]
        let _ = self.stream.shutdown(std::net::Shutdown::Both);
    }
}

impl Read for Tcp {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.receive(buffer)
    }
}

impl Write for Tcp {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Wire for Tcp {
    fn socket(&self) -> Option<BorrowedFd<'_>> {
        Some(self.stream.as_fd())
    }
}

pub fn unix(path: &Path) -> io::Result<Box<dyn Wire>> {
    let stream = UnixStream::connect(path)?;
    stream.set_nonblocking(true)?;
    Ok(Box::new(stream))
}

impl Wire for UnixStream {
    fn socket(&self) -> Option<BorrowedFd<'_>> {
        Some(self.as_fd())
    }
}
