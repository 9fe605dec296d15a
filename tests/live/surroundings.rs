//! What surrounds a stream: all of it on a spawned server, and on a target only what is harmless.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use crate::{Folder, Redis};

pub fn every_area_is_reached_and_conforms() {
    let folder = Folder::new();
    let check = "check --spawn redis-server --seed 1 --cases 6000 --faults block,clock --out out";
    let text = folder.run(check).expect(0, "Conforms");
    assert!(!text.contains("Not reached") && !text.contains("lacks"), "{text}");
}

pub fn what_a_server_lacks_is_one_note() {
    let folder = Folder::new();
    let renamed = ["WATCH", "PTTL", "EVAL", "PSUBSCRIBE", "FLUSHDB", "SWAPDB", "CLIENT", "RESET"];
    let flags = renamed.map(|name| format!("--rename-command {name} {name}-GONE")).join(" ");
    let lacking = "lacks or has off: WATCH, key expiry, scripts, keyspace events, FLUSHDB, \
        other databases, CLIENT UNBLOCK, CLIENT KILL, RESET.";
    let text =
        folder.run(&format!("check --cases 500 --spawn 'redis-server {flags}'")).expect(0, lacking);
    assert_eq!(text.matches("lacks").count(), 1, "{text}");
    folder.write("watch.yaml", "steps: [WATCH s]");
    folder
        .run(&format!("replay watch.yaml --spawn 'redis-server {flags}'"))
        .expect(3, "it needs WATCH");
}

/// Every command that the server gets is read from MONITOR, with those that scripts call.
pub fn a_target_is_sent_nothing_that_reaches_others() {
    let folder = Folder::new();
    let redis = Redis::start(&folder, "--notify-keyspace-events KEA");
    let mut monitor = BufReader::new(TcpStream::connect(("127.0.0.1", redis.port)).unwrap());
    monitor.get_mut().write_all(b"MONITOR\r\n").unwrap();
    monitor.read_line(&mut String::new()).unwrap();
    let lines = monitor.lines().map(Result::unwrap).take_while(|line| !line.contains("the-end"));
    let capture = std::thread::spawn(move || Vec::from_iter(lines));

    let target = format!("--target {}", redis.url());
    let check = format!("check --seed 1 --cases 2500 --faults block,crash,recover {target}");
    folder.run(&check).expect(0, "Conforms");
    folder.run(&format!("replay {target}")).expect(0, "Conforms");
    for step in [
        "FLUSHDB",
        "SWAPDB 0 1",
        "MOVE s 1",
        "COPY s t db 1",
        "RESET",
        "CLIENT KILL ID main",
        "CLIENT UNBLOCK main",
        "pipeline: [FLUSHDB]",
    ] {
        folder.write("wide.yaml", format!("steps:\n  - XADD s * f v\n  - {step}\n"));
        folder.run(&format!("replay {target} wide.yaml")).expect(3, "could reach other users");
    }
    redis.ask::<()>(0, "ECHO the-end");

    let mut sent = BTreeSet::new();
    for line in capture.join().unwrap() {
        let words = Vec::from_iter(line.split_once("] \"").unwrap().1.split("\" \""));
        let name = words[0].trim_end_matches('"').to_uppercase();
        let are_ours = |keys: &[&str]| keys.iter().all(|key| key.starts_with("streamcheck:"));
        let is_harmless = match &name[..] {
            "PING" | "HELLO" | "INFO" | "TIME" | "SCAN" | "SELECT" | "COMMAND" => true,
            "MULTI" | "EXEC" | "DISCARD" | "UNWATCH" => true,
            "DEL" | "UNLINK" | "EXISTS" | "WATCH" | "RENAME" => are_ours(&words[1..]),
            "COPY" => {
                are_ours(&words[1..3])
                    && !words[3..].iter().any(|word| word.eq_ignore_ascii_case("db"))
            }
            "EXPIRE" | "PEXPIRE" | "EXPIREAT" | "PEXPIREAT" | "PERSIST" | "TTL" | "PTTL" => {
                are_ours(&words[1..2])
            }
            "SET" | "TYPE" | "DUMP" | "RESTORE" => are_ours(&words[1..2]),
            "EVAL" => are_ours(&words[3..][..words[2].parse().unwrap()]),
            "PSUBSCRIBE" => words[1].starts_with("__keyspace@0__:streamcheck:"),
            name => name.starts_with('X'),
        };
        assert!(is_harmless, "{line}");
        sent.insert(name);
    }
    for name in ["WATCH", "PEXPIRE", "EVAL", "PSUBSCRIBE"] {
        assert!(sent.contains(name), "{name} was never sent");
    }
    // MONITOR leaves out the commands of an administrator.
    let counted = redis.ask::<String>(0, "INFO commandstats");
    let is_administered = ["client|", "config|set", "debug"]
        .iter()
        .any(|name| counted.replace("client|setinfo", "").contains(&format!("cmdstat_{name}")));
    assert!(!is_administered, "{counted}");
    assert_eq!(redis.ask::<usize>(0, "DBSIZE"), 0);
}
