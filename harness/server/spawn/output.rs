//! What a spawned server prints, kept only as far as it can tell how the server ended.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, PipeReader, Read};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::crash::{self, Ending, REPORT_LINES};
use crate::server::incident::Exit;
use crate::server::secrets::Secrets;
use crate::text::{abridge, printable};

const MOST_LINES: usize = 2000;
const MOST_LINE_BYTES: u64 = 64 << 10;
const MOST_LINE_CHARACTERS: usize = 500;
/// A panic or a traceback that the server outlived by more than this did not end it.
const RECENT: Duration = Duration::from_secs(3);
/// How long the rest of the output may take to be read, once the server is gone.
const DRAIN_TIME: Duration = Duration::from_millis(500);

pub struct Output {
    log: Arc<Mutex<Log>>,
    /// Hangs up when the pipe has closed.
    reading: Receiver<()>,
}

#[derive(Default)]
struct Log {
    /// Printable, and without passwords.
    lines: VecDeque<(Instant, String)>,
    /// How many lines have come since the server said that it had crashed.
    since_notice: Option<usize>,
    has_trace: bool,
    closed: Option<Instant>,
}

impl Output {
    /// Reads the pipe until it closes, and calls `on_dying` if the server says that it has crashed.
    pub fn follow(
        pipe: PipeReader,
        secrets: Secrets,
        on_dying: impl Fn() + Send + 'static,
    ) -> Output {
        let (log, (done, reading)) = (Arc::<Mutex<Log>>::default(), mpsc::channel());
        let output = Output { log: log.clone(), reading };
        std::thread::spawn(move || {
            let (mut pipe, mut bytes) = (BufReader::new(pipe), Vec::new());
            while let Ok(1..) = pipe.by_ref().take(MOST_LINE_BYTES).read_until(b'\n', &mut bytes) {
                let line = secrets.remove_from(String::from_utf8_lossy(&bytes).trim_end());
                let line = abridge(printable(line.replace('\t', "    ")), MOST_LINE_CHARACTERS);
                bytes.clear();
                if lock(&log).add(line) {
                    on_dying();
                }
            }
            lock(&log).closed = Some(Instant::now());
            drop(done);
        });
        output
    }

    pub fn says_dying(&self) -> bool {
        lock(&self.log).since_notice.is_some()
    }

    pub fn has_trace(&self) -> bool {
        lock(&self.log).has_trace
    }

    /// For a server that is gone: waits until all that it printed has been read.
    pub fn drain(&self) {
        let _ = self.reading.recv_timeout(DRAIN_TIME);
    }

    pub fn exit(&self, ending: Ending) -> Exit {
        let log = lock(&self.log);
        let end = log.closed.unwrap_or_else(Instant::now);
        let recent = log.lines.partition_point(|(at, _)| end.duration_since(*at) > RECENT);
        crash::read(&log.lines.iter().map(|(_, line)| &line[..]).collect_vec(), recent, ending)
    }
}

impl Log {
    /// Tells whether the line is the first to say that the server has crashed.
    fn add(&mut self, line: String) -> bool {
        self.since_notice = match self.since_notice {
            Some(count) => Some(count + 1),
            None => crash::death_notice(&line).map(|_| 0),
        };
        self.has_trace |= self.since_notice.is_some() && crash::ends_trace(&line);
        if self.since_notice < Some(REPORT_LINES) {
            if self.lines.len() == MOST_LINES {
                self.lines.pop_front();
            }
            self.lines.push_back((Instant::now(), line));
        }
        self.since_notice == Some(0)
    }
}

fn lock(log: &Mutex<Log>) -> MutexGuard<'_, Log> {
    log.lock().unwrap_or_else(PoisonError::into_inner)
}
