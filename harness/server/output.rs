//! What a spawned server prints, kept only as far as it tells how the server ended.

use std::io::{BufRead, BufReader, PipeReader, Read};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use itertools::Itertools;

const MOST_LINE_BYTES: u64 = 1000;
const TELLING: [&str; 8] =
    ["ASSERT", "Guru", "panick", "crashed by", "got signal", "FATAL", "Internal error", "==>"];
/// After these a server only writes its crash report, which can take it many seconds.
const DYING: [&str; 3] =
    ["crashed by signal", "got signal: Segmentation fault", "got signal: Abort"];

pub struct Output {
    lines: Arc<Mutex<Lines>>,
    reader: JoinHandle<()>,
}

#[derive(Default)]
struct Lines {
    telling: Vec<String>,
    last: String,
}

impl Output {
    /// Reads the pipe until it closes, and calls `on_dying` if the server says that it has crashed.
    pub fn follow(pipe: PipeReader, on_dying: impl Fn() + Send + 'static) -> Output {
        let lines = Arc::new(Mutex::new(Lines::default()));
        let kept = lines.clone();
        let reader = std::thread::spawn(move || {
            let (mut pipe, mut bytes) = (BufReader::new(pipe), Vec::new());
            while pipe
                .by_ref()
                .take(MOST_LINE_BYTES)
                .read_until(b'\n', &mut bytes)
                .is_ok_and(|count| count > 0)
            {
                let line = String::from_utf8_lossy(&std::mem::take(&mut bytes)).trim().to_owned();
                let Ok(mut kept) = kept.lock() else { return };
                if DYING.iter().any(|words| line.contains(words)) {
                    on_dying();
                }
                if kept.telling.len() < 2 && TELLING.iter().any(|word| line.contains(word)) {
                    kept.telling.push(line);
                } else if !line.is_empty() {
                    kept.last = line;
                }
            }
        });
        Output { lines, reader }
    }

    /// The lines that say most about the end of a server that has ended.
    pub fn last_words(&self) -> String {
        let started = Instant::now();
        while !self.reader.is_finished() && started.elapsed() < Duration::from_millis(100) {
            std::thread::sleep(Duration::from_millis(1));
        }
        let Ok(lines) = self.lines.lock() else { return String::new() };
        let said = if lines.telling.is_empty() {
            std::slice::from_ref(&lines.last)
        } else {
            &lines.telling
        };
        // Redis starts each line with its process number and the time.
        said.iter()
            .map(|line| line.split_once(" # ").map_or(&line[..], |(_, text)| text))
            .join("; ")
    }
}
