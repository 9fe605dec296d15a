//! Connections that can be cut from another thread.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::BorrowedFd;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::connection::Wire;
use super::socket::Tcp;

/// The connections to one server. A server that is writing its crash report keeps them open, and
/// would seem to hang.
#[derive(Clone, Default)]
pub struct Tethers(Arc<Mutex<Vec<Weak<Tcp>>>>);

struct Tethered(Arc<Tcp>);

impl Tethers {
    pub fn tie(&self, tcp: Tcp) -> io::Result<Box<dyn Wire>> {
        tcp.stream.set_nonblocking(true)?;
        let (tcp, mut tied) =
            (Arc::new(tcp), self.0.lock().unwrap_or_else(PoisonError::into_inner));
        if tied.len() == tied.capacity() {
            tied.retain(|tcp| tcp.strong_count() > 0);
        }
        tied.push(Arc::downgrade(&tcp));
        Ok(Box::new(Tethered(tcp)))
    }

    /// Each connection closes, once what has arrived on it is read.
    pub fn cut(&self) {
        let tied = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for tcp in tied.iter().filter_map(Weak::upgrade) {
            // It fails only if the connection has closed already.
            let _ = tcp.stream.shutdown(Shutdown::Both);
        }
    }
}

impl Read for Tethered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.receive(buffer)
    }
}

impl Write for Tethered {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (&self.0.stream).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Wire for Tethered {
    fn socket(&self) -> Option<BorrowedFd<'_>> {
        self.0.socket()
    }
}
