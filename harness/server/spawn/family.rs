//! The processes that a spawned command has become, and what they hold. Only Linux tells.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rustix::process::{Pid, getpgrp};

/// Names the server's folder in its environment, by which a daemon is recognized.
pub const MARK: &str = "STREAMCHECK_FOLDER";

pub struct Member {
    /// Its folder in /proc.
    entry: PathBuf,
    pub group: Pid,
    started: u64,
}

/// The process group of `leader`, and the processes that have left it.
pub fn of(leader: Pid, folder: &Path) -> Vec<Member> {
    let Some(leader) = Member::at(format!("/proc/{}", leader.as_raw_nonzero()).into()) else {
        return Vec::new();
    };
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let processes = entries.filter(|entry| entry.file_name().as_bytes()[0].is_ascii_digit());
    processes
        .filter_map(|entry| Member::at(entry.path()))
        .filter(|member| member.started >= leader.started && member.group != getpgrp())
        .filter(|member| member.group == leader.group || member.is_marked(folder))
        .collect()
}

impl Member {
    fn at(entry: PathBuf) -> Option<Member> {
        let stat = fs::read_to_string(entry.join("stat")).ok()?;
        let fields = stat.rsplit_once(") ")?.1.split(' ').collect_vec();
        let group = Pid::from_raw(fields.get(2)?.parse().ok()?)?;
        Some(Member { entry, group, started: fields.get(19)?.parse().ok()? })
    }

    /// Redis writes its title over its environment, but it has loaded the clock from the folder.
    fn is_marked(&self, folder: &Path) -> bool {
        let holds = |file: &str, mark: String| {
            let bytes = fs::read(self.entry.join(file)).unwrap_or_default();
            memchr::memmem::find(&bytes, mark.as_bytes()).is_some()
        };
        let folder = folder.display();
        holds("environ", format!("{MARK}={folder}\0"))
            || holds("maps", format!("{folder}/clock.so"))
    }

    pub fn works_in(&self, folder: &Path) -> bool {
        fs::read_link(self.entry.join("cwd")).is_ok_and(|own| own == folder)
    }

    /// Its descriptors beyond the standard three, each with what it leads to.
    fn descriptors(&self) -> impl Iterator<Item = (PathBuf, PathBuf)> {
        let entries = fs::read_dir(self.entry.join("fd")).into_iter().flatten().flatten();
        entries
            .filter(|entry| !matches!(entry.file_name().as_bytes(), b"0" | b"1" | b"2"))
            .filter_map(|entry| Some((entry.path(), fs::read_link(entry.path()).ok()?)))
    }

    /// The regular files that it has open for writing.
    pub fn written_files(&self) -> impl Iterator<Item = PathBuf> {
        let is_writable = |link: &Path| {
            fs::symlink_metadata(link).is_ok_and(|link| link.permissions().mode() & 0o200 != 0)
        };
        let written = self.descriptors().filter(move |(link, _)| is_writable(link));
        written.map(|(_, file)| file).filter(|file| file.is_absolute() && file.is_file())
    }

    /// The TCP ports on which it listens.
    pub fn ports(&self) -> Vec<u16> {
        const LISTENING: &str = "0A";
        let tables = ["net/tcp", "net/tcp6"]
            .map(|table| fs::read_to_string(self.entry.join(table)).unwrap_or_default());
        let listener = |row: &str| {
            let cells = row.split_whitespace().collect_vec();
            let port = u16::from_str_radix(cells.get(1)?.rsplit_once(':')?.1, 16).ok()?;
            let socket = PathBuf::from(format!("socket:[{}]", cells.get(9)?));
            (cells[3] == LISTENING).then_some((socket, port))
        };
        let listeners =
            BTreeMap::from_iter(tables.iter().flat_map(|table| table.lines()).filter_map(listener));
        self.descriptors().filter_map(|(_, socket)| listeners.get(&socket).copied()).collect()
    }
}
