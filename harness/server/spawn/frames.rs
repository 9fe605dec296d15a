//! The first frames of a stack trace, without their addresses.

use itertools::Itertools;

use crate::text::abridge;

const MOST_FRAMES: usize = 8;
/// Frames that report a crash and did not cause it.
#[rustfmt::skip]
const MACHINERY: [&str; 13] = [
    "SegvHandler", "sigsegvHandler", "sigaction", "__restore_rt", "FailureSignalHandler", "libc.so",
    "libpthread.so", "(unknown)", "rust_begin_unwind", "::panicking::", "runtime/panic.go",
    "_serverAssert", "_serverPanic",
];

/// From the lines that follow the start of a crash report, innermost first.
pub fn of(report: &[&str]) -> Vec<String> {
    // Redis prints the stack of every thread, and marks the one that crashed.
    let crashed = report.iter().position(|line| line.ends_with(" *") && !line.ends_with("* *"));
    let unmarked = report.iter().position(|line| line.starts_with("Backtrace:"));
    let lines = &report[crashed.or(unmarked).unwrap_or(0)..];
    let is_python = lines.first().is_some_and(|line| line.starts_with("Traceback"));
    let mut frames = Vec::new();
    for (line, next) in lines.iter().copied().chain([""]).tuple_windows() {
        match frame(line.trim(), next.trim()) {
            Some(frame) => frames.push(frame),
            None if !frames.is_empty() && (line.is_empty() || !line.starts_with(' ')) => break,
            None => {}
        }
    }
    if is_python {
        frames.reverse();
    }
    let is_machinery = |frame: &String| MACHINERY.iter().any(|name| frame.contains(name));
    let own = frames.into_iter().skip_while(is_machinery);
    own.take(MOST_FRAMES).map(|frame| abridge(frame, 200)).collect()
}

fn frame(line: &str, next: &str) -> Option<String> {
    numbered(line)
        .or_else(|| glibc(line))
        .or_else(|| python(line))
        .or_else(|| two_lines(line, next))
}

/// `#2 0x55aa in f(int) at /src/f.cc:3` of cpptrace, ASan and gdb, or glog's `@ 0x55aa f(int)`.
fn numbered(line: &str) -> Option<String> {
    let (marker, rest) = line.split_once(' ')?;
    (marker == "@" || marker.strip_prefix('#').is_some_and(is_number)).then(|| {
        let words = rest.split_whitespace();
        let named =
            words.skip_while(|word| word.starts_with("0x") || is_number(word) || *word == "in");
        named.map(short_path).join(" ")
    })
}

/// `/bin/redis-server 127.0.0.1:6379(call+0xdb)[0x5612]`, as Redis prints it.
fn glibc(line: &str) -> Option<String> {
    let (place, _) = line.strip_suffix(']')?.rsplit_once("[0x")?;
    let (program, symbol) =
        place.strip_suffix(')').and_then(|it| it.rsplit_once('(')).unwrap_or((place, ""));
    Some(match symbol.split_once('+') {
        Some((name, _)) if !name.is_empty() => name.into(),
        _ => format!("{}{symbol}", program.split(' ').next()?.rsplit('/').next()?),
    })
}

/// `File "/src/f.py", line 3, in f`
fn python(line: &str) -> Option<String> {
    let (file, rest) = line.strip_prefix("File \"")?.split_once("\", line ")?;
    let (number, name) = rest.split_once(" in ")?;
    Some(format!("{name} at {}:{}", short_path(file), number.trim_end_matches(',')))
}

/// Go's `main.f(0xc0)` above `/src/f.go:3 +0x1d`, or Rust's `4: f` perhaps above `at src/f.rs:3:5`.
fn two_lines(line: &str, next: &str) -> Option<String> {
    if let Some((_, name)) = line.split_once(": ").filter(|(number, _)| is_number(number)) {
        let place = next.strip_prefix("at ").map(|place| format!(" at {}", short_path(place)));
        return Some(format!("{name}{}", place.unwrap_or_default()));
    }
    let place = next.split(' ').next().filter(|place| place.contains(".go:"))?;
    let name = line.strip_suffix(')').and_then(|call| call.rsplit_once('(')).map(|call| call.0);
    Some(format!("{} at {}", name.or(line.split(" in goroutine").next())?, short_path(place)))
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The last two parts of a path, which say where it is without saying where it was built.
fn short_path(word: &str) -> &str {
    word.rmatch_indices('/').nth(1).map_or(word, |(at, _)| &word[at + 1..])
}
