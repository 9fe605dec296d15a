//! Reading from what a server printed how it ended.

use itertools::Itertools;

use super::frames;
use crate::server::incident::Exit;
use crate::server::keys::without_prefixes;
use crate::text::abridge;

const LINES_BEFORE: usize = 30;
pub const REPORT_LINES: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Signal(i32),
    Status(i32),
    /// The process that was started runs on, but no server is behind it.
    Deaf,
}

/// The headline of a line after which a server only writes its crash report.
pub fn death_notice(line: &str) -> Option<String> {
    let after = |mark: &str| line.split_once(mark).map(|(_, rest)| rest);
    let signal = |number: &str| Some(signal_headline(number.parse().ok()?));
    if let Some(rest) = after(" crashed by signal: ") {
        signal(rest.split(',').next()?)
    } else if let Some(rest) = after("Ooops! ").filter(|rest| rest.contains(" got signal: ")) {
        signal(rest.rsplit_once('(')?.1.trim_end_matches(')'))
    } else if let Some(assertion) = after("==> ").filter(|rest| rest.contains("is not true")) {
        Some(format!("Assertion failed: {}", assertion.trim_end_matches('"')))
    } else if let Some(rest) = after("Guru Meditation: ") {
        Some(format!("Guru Meditation: {rest}"))
    } else if let Some((tool, rest)) = after("ERROR: ").and_then(|it| it.split_once("Sanitizer: "))
    {
        Some(format!("{tool}Sanitizer: {}", rest.split(" on ").next()?))
    } else if let Some(check) = after("] Check failed: ")
        && line.starts_with('F')
    {
        Some(format!("Check failed: {check}"))
    } else {
        let name = line.strip_prefix("*** ").filter(|rest| rest.contains(" received "))?;
        let name = name.split(' ').next()?;
        SIGNALS
            .iter()
            .find(|signal| signal.1 == name && signal.0 != 15)
            .map(|it| signal_headline(it.0))
    }
}

/// Whether a line follows the stack trace of a report that goes on.
pub fn ends_trace(line: &str) -> bool {
    ["STACK TRACE DONE", "- REGISTERS -", "- INFO OUTPUT -", "greatly appreciated", "SUMMARY: "]
        .iter()
        .any(|mark| line.contains(mark))
}

/// A server can outlive some reports, so those count only from the line `recent` on.
pub fn read(lines: &[&str], recent: usize, ending: Ending) -> Exit {
    let notice = lines.iter().enumerate().find_map(|(at, line)| Some((at, death_notice(line)?)));
    let is_own_doing =
        matches!(ending, Ending::Status(1..=128 | 134) | Ending::Signal(6) | Ending::Deaf);
    let last_report = |headline: fn(&[&str]) -> Option<String>| {
        (recent..lines.len()).rev().find_map(|at| Some((at, headline(&lines[at..])?)))
    };
    // A wrapper's own complaint comes after the server's, and is more likely to be in Python.
    let readers = if is_own_doing { &[go, rust, native, python][..] } else { &[] };
    let report = notice.or_else(|| readers.iter().find_map(|&reader| last_report(reader)));
    let start = report.as_ref().map_or(lines.len().saturating_sub(REPORT_LINES), |it| it.0);
    let log =
        lines.iter().skip(start.saturating_sub(LINES_BEFORE)).take(LINES_BEFORE + REPORT_LINES);
    Exit {
        frames: report.as_ref().map(|_| frames::of(&lines[start..])).unwrap_or_default(),
        headline: report.map_or_else(|| plain_headline(ending), |it| steady(&it.1)),
        log: log.copied().join("\n"),
    }
}

fn go(lines: &[&str]) -> Option<String> {
    let is_report = ["panic: ", "fatal error: "].iter().any(|start| lines[0].starts_with(start));
    is_report.then(|| lines[0].into())
}

fn rust(lines: &[&str]) -> Option<String> {
    let (_, place) = lines[0].strip_prefix("thread '")?.split_once(" panicked at ")?;
    let message = lines.get(1).copied().unwrap_or_default();
    let is_echo =
        ["PoisonError", "JoinError::Panic", "Any { .. }"].iter().any(|it| message.contains(it));
    (!is_echo).then(|| format!("panicked at {place} {message}"))
}

fn python(lines: &[&str]) -> Option<String> {
    let rest =
        if lines[0].starts_with("Traceback (most recent call last)") { &lines[1..] } else { &[] };
    rest.iter().find(|line| !line.starts_with(' ')).map(|&exception| exception.into())
}

/// What C and C++ print before they abort, and Redis before it gives up on a snapshot.
fn native(lines: &[&str]) -> Option<String> {
    let from = |mark: &str| lines[0].find(mark).map(|at| &lines[0][at..]);
    if let Some(thrown) = from("terminate called") {
        let what = lines.get(1).map(|line| line.trim()).filter(|line| line.starts_with("what():"));
        return Some([thrown].into_iter().chain(what).join("; "));
    }
    let damage = from("Internal error in RDB").and_then(|rest| rest.split_once(", function at "));
    let assertion = from("Assertion `").or_else(|| from("Fatal Python error: "));
    damage
        .map(|(_, place)| format!("Internal error in RDB at {place}"))
        .or(assertion.map(Into::into))
}

const SIGNALS: [(i32, &str, &str); 7] = [
    (4, "SIGILL", "Illegal instruction"),
    (6, "SIGABRT", "Aborted"),
    (rustix::process::Signal::BUS.as_raw(), "SIGBUS", "Bus error"),
    (8, "SIGFPE", "Floating point exception"),
    (9, "SIGKILL", "Killed"),
    (11, "SIGSEGV", "Segmentation fault"),
    (15, "SIGTERM", "Terminated"),
];

fn signal_headline(number: i32) -> String {
    let known = SIGNALS.iter().find(|signal| signal.0 == number);
    format!("{} (signal {number})", known.map_or("Ended", |signal| signal.2))
}

fn plain_headline(ending: Ending) -> String {
    match ending {
        Ending::Signal(number) => signal_headline(number),
        // That is how a shell reports a signal.
        Ending::Status(status @ 129..160) => signal_headline(status - 128),
        Ending::Status(status) => format!("Exited with status {status}"),
        Ending::Deaf => "Stopped listening".into(),
    }
}

/// A headline without the addresses and key prefixes of this run.
fn steady(headline: &str) -> String {
    const ADDRESS_DIGITS: usize = 6;
    let plain = without_prefixes(headline);
    let mut pieces = plain.split("0x");
    let first = pieces.next().unwrap_or_default().to_owned();
    let steady = pieces.fold(first, |text, piece| {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_hexdigit());
        let is_address = piece.len() - rest.len() >= ADDRESS_DIGITS;
        if is_address { format!("{text}0x…{rest}") } else { format!("{text}0x{piece}") }
    });
    abridge(steady.trim().into(), 300)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_report_gives_its_headline_and_first_frames() {
        let samples = include_str!("crash_samples.txt").split("\n%%% ").skip(1).collect_vec();
        assert_eq!(samples.len(), 12);
        for sample in samples {
            let lines = sample.lines().collect_vec();
            let wanted = lines[0].split(" | ").collect_vec();
            let ending = match wanted[0].parse().unwrap() {
                signal @ ..0 => Ending::Signal(-signal),
                status => Ending::Status(status),
            };
            let exit = read(&lines[1..], 0, ending);
            assert_eq!(exit.headline, wanted[1]);
            assert_eq!(exit.frames.iter().take(2).collect_vec(), wanted[2..]);
            assert_eq!(exit.log, lines[1..].join("\n"));
        }
    }

    #[test]
    fn an_old_report_is_not_blamed_and_a_long_log_is_cut() {
        let lines = [&["panic: outlived"][..], &["chatter"; 5000], &["last"]].concat();
        let exit = read(&lines, 1, Ending::Status(2));
        assert_eq!(exit.headline, "Exited with status 2");
        assert!(exit.log.ends_with("last") && exit.log.lines().count() < 500);
    }
}
