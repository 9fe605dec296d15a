//! The user's wish to stop, as every wait sees it.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// How often a long wait looks at the flag.
pub const GLANCE: Duration = Duration::from_millis(25);
/// How long waits go on as usual, so that a healthy server finishes its work and is cleaned up.
const GRACE: Duration = Duration::from_millis(1500);
/// For a while after that, a wait still gets the time of a distant round trip.
const LAST_CALL: Duration = Duration::from_millis(3500);
const ROUND_TRIP: Duration = Duration::from_millis(300);

#[derive(Clone, Debug, Default)]
pub struct Stop {
    flag: Arc<AtomicBool>,
    noticed: Arc<Mutex<Option<Instant>>>,
}

impl Stop {
    pub fn on(flag: Arc<AtomicBool>) -> Stop {
        Stop { flag, noticed: Arc::default() }
    }

    pub fn is_set(&self) -> bool {
        self.flag.load(Ordering::Relaxed)
    }

    /// Whether a wait that began at `started` has to end now.
    pub fn ends_wait(&self, started: Instant) -> bool {
        let mut noticed = self.noticed.lock().unwrap_or_else(PoisonError::into_inner);
        *noticed = self.is_set().then(|| noticed.unwrap_or_else(Instant::now));
        noticed.map(|at| at.elapsed()).is_some_and(|since| {
            since > GRACE && started.elapsed() > if since < LAST_CALL { ROUND_TRIP } else { GLANCE }
        })
    }

    /// Looks again and again, ever less often, until there is something to see or no time left.
    pub fn watch<T>(&self, patience: Duration, mut look: impl FnMut() -> Option<T>) -> Option<T> {
        let started = Instant::now();
        loop {
            let seen = look();
            if seen.is_some() || started.elapsed() >= patience || self.ends_wait(started) {
                return seen;
            }
            std::thread::sleep(GLANCE.min(Duration::from_micros(300) + started.elapsed() / 20));
        }
    }

    /// Does work that blocks, such as looking up a name, and leaves it behind if the wait has to end.
    pub fn abandoning<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let (started, (sender, done)) = (Instant::now(), mpsc::channel());
        std::thread::Builder::new().spawn(move || sender.send(work()).is_ok())?;
        loop {
            match done.recv_timeout(GLANCE) {
                Ok(result) => return result,
                Err(RecvTimeoutError::Timeout) if !self.ends_wait(started) => {}
                Err(_) => return Err(io::ErrorKind::Interrupted.into()),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::net::UnixStream;

    use super::*;
    use crate::net::{Break, Connection};

    #[test]
    fn any_number_of_endless_waits_are_over_in_under_five_seconds() {
        let (stop, started) = (Stop::on(Arc::new(true.into())), Instant::now());
        let (near, _far) = UnixStream::pair().unwrap();
        near.set_nonblocking(true).unwrap();
        let mut mute = Connection::new(Box::new(near)).heeding(&stop);
        let hour = Duration::from_secs(3600);
        for _ in 0..4 {
            assert!(matches!(mute.ask(&["PING"]), Err(Break::Silent(_))));
            assert_eq!(stop.watch(hour, || None::<()>), None);
            let (_never, waiting) = mpsc::channel::<()>();
            assert!(stop.abandoning(move || waiting.recv().map_err(io::Error::other)).is_err());
        }
        assert!((GRACE..Duration::from_secs(5)).contains(&started.elapsed()));
    }
}
