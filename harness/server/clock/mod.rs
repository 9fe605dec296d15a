//! The virtual clock of a spawned server: a preloaded library, and the file from which it reads.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{SystemTime, UNIX_EPOCH};

/// Empty on systems for which the library is not built.
const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/clock.so"));

pub const IS_AVAILABLE: bool = !LIBRARY.is_empty();

/// A clock that is set to this shows the real time.
pub const REAL_TIME: i64 = 0;

pub struct VirtualClock {
    folder: PathBuf,
    file: File,
}

impl VirtualClock {
    pub fn create(folder: &Path, ms: i64) -> io::Result<VirtualClock> {
        fs::write(folder.join("clock.so"), LIBRARY)?;
        let clock =
            VirtualClock { folder: folder.into(), file: File::create(folder.join("clock"))? };
        clock.set(ms)?;
        Ok(clock)
    }

    pub fn set(&self, ms: i64) -> io::Result<()> {
        self.file.write_all_at(&ms.to_ne_bytes(), 0)
    }

    /// Makes a program follow this clock. What the user preloads stays first, as sanitizers need.
    pub fn attach(&self, command: &mut Command) {
        let mut preload: OsString = std::env::var_os("LD_PRELOAD").unwrap_or_default();
        if !preload.is_empty() {
            preload.push(":");
        }
        preload.push(self.folder.join("clock.so"));
        command.env("LD_PRELOAD", preload).env("STREAMCHECK_CLOCK", self.folder.join("clock"));
    }
}

/// The real Unix time in milliseconds.
pub fn wall_ms() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() as i64)
}
