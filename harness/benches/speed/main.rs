//! Times the program beside its peers, in one run. `REDIS_SERVER` names the server, and `PYTHON`
//! an interpreter with hypothesis and redis. An argument picks the sections whose names have it.

mod delay;
mod limit;
mod programs;

use std::fmt::Write;
use std::fs;

use programs::{Redis, baseline, redis_server, streamcheck};

const CASES: u64 = 20_480;

fn main() {
    let filter =
        std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let sections: [(&str, fn()); 5] = [
        ("search", search),
        ("start", start),
        ("distance", distance),
        ("files", files),
        ("size", size),
    ];
    for (name, section) in sections.iter().filter(|(name, _)| name.contains(&filter)) {
        println!("\n{name}");
        section();
    }
}

fn row(label: &str, value: String) {
    println!("  {label:<52}{value}");
}

fn search() {
    let rate = |more: &[&str]| {
        streamcheck(&[&["check", "--spawn", &redis_server(), "--seed", "1"], more].concat())
            .steps_per_second()
    };
    let cases = CASES.to_string();
    let (peer, traffic) = (baseline(), limit::Traffic::record(CASES));
    let (one_server, two_servers) = (traffic.steps_per_second(1), traffic.steps_per_second(2));
    let against_peer = |rate: f64| {
        format!(
            "{rate:>9.0} steps/s{}",
            peer.map_or(String::new(), |peer| format!(", {:.0} x the baseline", rate / peer))
        )
    };
    row(
        "Hypothesis baseline",
        peer.map_or("skipped: PYTHON is not set".into(), |peer| format!("{peer:>9.0} steps/s")),
    );
    row("limit: the same commands, replayed to one server", against_peer(one_server));
    row("the same, to two servers at once", against_peer(two_servers));
    let plain = rate(&["--faults", "none", "--cases", &cases]);
    row(
        "check --faults none",
        format!("{}, {:.0}% of the limit", against_peer(plain), 100.0 * plain / one_server),
    );
    row(
        "check --faults none --jobs 1",
        against_peer(rate(&["--faults", "none", "--cases", &cases, "--jobs", "1"])),
    );
    row("check", against_peer(rate(&["--cases", &cases])));
}

fn start() {
    row(
        "check --spawn, one case",
        streamcheck(&["check", "--spawn", &redis_server(), "--seed", "1", "--cases", "1"]).cost(),
    );
    row(
        "replay --spawn, the built-in scenarios",
        streamcheck(&["replay", "--spawn", &redis_server()]).cost(),
    );
    row("demo", streamcheck(&["demo", "--seed", "1"]).cost());
}

fn distance() {
    let redis = Redis::start();
    for (label, port) in [("on loopback", redis.port), ("5 ms away", delay::proxy(redis.port))] {
        let run = streamcheck(&[
            "check",
            "--target",
            &format!("redis://127.0.0.1:{port}"),
            "--seed",
            "1",
            "--time",
            "5s",
        ]);
        row(
            &format!("check --target, {label}"),
            format!("{:>9.0} steps/s", run.steps_per_second()),
        );
    }
}

/// A scenario that leaves every entry pending, and then claims and acknowledges half of them.
fn pending(entries: usize) -> String {
    let mut text = String::from("steps:\n  - XGROUP CREATE s g 0 MKSTREAM\n");
    for id in 1..=entries {
        writeln!(text, "  - XADD s {id}-0 f v").unwrap();
    }
    text + "  - XREADGROUP GROUP g a STREAMS s >\n"
        + &format!("  - XAUTOCLAIM s g b 0 0 COUNT {} JUSTID\n", entries / 2)
        + "  - XACK s g 1-0\n"
}

fn replay(files: impl Iterator<Item = String>) -> String {
    let folder = tempfile::tempdir().unwrap();
    for (number, text) in files.enumerate() {
        fs::write(folder.path().join(format!("{number}.yaml")), text).unwrap();
    }
    streamcheck(&["replay", "--spawn", &redis_server(), folder.path().to_str().unwrap()]).cost()
}

fn files() {
    row(
        "replay, 1,000 files of 6 to 25 steps",
        replay((0..1000).map(|number| pending(2 + number % 20))),
    );
}

fn size() {
    row("replay, 100,000 steps and pending rows", replay([pending(100_000)].into_iter()));
    row("replay, 1,000,000 steps and pending rows", replay([pending(1_000_000)].into_iter()));
}
