//! Nothing that a server does wrong is forgotten, and what it lacks is told from what is broken.

use std::thread::scope;

use crate::program::Folder;
use crate::proxy::Spoil::{Close, Hang, Replace};
use crate::proxy::{Rule, Spoil, always, proxy};

const ANY_DEPTH: usize = 1 << 16;
const ERROR: Spoil = Replace("-ERR something went wrong\r\n");
const UNKNOWN: Spoil = Replace("-ERR unknown command\r\n");

fn check(rules: &[Rule], more: &str) -> String {
    format!("check --target {} --seed 1 --cases 200 --jobs 1 {more}", proxy(rules, ANY_DEPTH))
}

#[test]
fn one_spoilt_reply_fails_the_run_and_names_its_command() {
    let spoils = [
        ("XAUTOCLAIM", Hang),
        ("XCLAIM", Close),
        ("XPENDING", Replace("?what\r\n")),
        ("XDEL", ERROR),
        ("XACK", Replace(":99\r\n")),
        ("XTRIM", Replace("$1\r\n0\r\n")),
        ("XREADGROUP", Replace("*1\r\n:1\r\n")),
    ];
    scope(|threads| {
        for (words, spoil) in spoils {
            threads.spawn(move || {
                let folder = Folder::new();
                let once = Rule { words, spoil, nth: Some(60) };
                folder.run(&check(&[once], "--faults block --out out")).expect(1, "intermittent");
                let finding = &folder.report("out")["findings"][0];
                let command = finding["command"].as_str().unwrap().to_uppercase();
                assert!(command.starts_with(words), "{words}: {finding}");
                let history = finding["history"].as_str().unwrap();
                folder.run(&format!("judge out/{history}")).expect(1, words);
            });
        }
    });
}

#[test]
fn a_server_that_drops_deep_pipelines_fails() {
    let arguments = format!("check --target {} --cases 64 --fail-fast", proxy(&[], 300));
    Folder::new().run(&arguments).expect(1, "closed");
}

#[test]
fn a_replay_keeps_a_first_failure() {
    let folder = Folder::new();
    folder.write("s.yaml", "steps: [{run: XREAD BLOCK 1 STREAMS t $, client: tail}, XDEL s 1-0]");
    let url = proxy(&[Rule { words: "XDEL", spoil: Replace(":1\r\n"), nth: Some(1) }], ANY_DEPTH);
    folder.run(&format!("replay --target {url} s.yaml")).expect(1, "XDEL");
}

#[test]
fn a_probe_that_fails_is_a_finding_unless_the_server_says_that_it_lacks_the_command() {
    for (words, spoil) in [("RESTORE", ERROR), ("DUMP", Close), ("HELLO 3", Close)] {
        let (name, dumps) =
            (words.split(' ').next().unwrap(), always("DUMP", Replace("$1\r\nx\r\n")));
        Folder::new().run(&check(&[always(words, spoil), dumps], "--fail-fast")).expect(1, name);
        Folder::new().run(&check(&[always(words, UNKNOWN)], "--faults none")).expect(0, "Conforms");
    }
}

#[test]
fn a_server_is_held_to_the_release_that_it_names() {
    Folder::new().run(&check(&[always("XREAD +", ERROR)], "--fail-fast")).expect(1, "redis-7.4");
}

#[test]
fn what_was_asked_for_by_name_and_cannot_be_run_is_inconclusive() {
    let (folder, no_dump) = (Folder::new(), [always("DUMP", UNKNOWN)]);
    folder.run(&check(&no_dump, "--faults recover")).expect(3, "recover");
    folder.write("fine.yaml", "steps: [XLEN s]");
    folder.write("restart.yaml", "steps: [XLEN s, recover: rdb]");
    folder.write("later.yaml", "profiles: [redis-8.8]\nsteps: [XLEN s]");
    let replay = format!("replay --target {} fine.yaml", proxy(&[], ANY_DEPTH));
    folder.run(&format!("{replay} restart.yaml")).expect(3, "skipped 1 scenario");
    folder.run(&format!("{replay} later.yaml")).expect(0, "skipped 1 scenario");
}

#[test]
fn a_failed_start_leaves_no_earlier_verdict() {
    let folder = Folder::new();
    folder.run(&check(&[], "--out out")).expect(0, "Conforms");
    folder.run("check --spawn no-such-program --out out").expect(3, "cannot start");
    for name in ["report.json", "report.md", "report.html", "junit.xml"] {
        let left = std::fs::read_to_string(folder.0.path().join("out").join(name));
        assert!(left.is_err(), "{name}: {left:?}");
    }
}

#[test]
fn a_missing_shard_is_missed_whatever_the_seeds() {
    let (folder, url) = (Folder::new(), proxy(&[], ANY_DEPTH));
    for (seed, shard) in [(1, 1), (2, 2)] {
        let search = format!("--seed {seed} --cases 60 --shard {shard}/3 --out {shard}");
        folder.run(&format!("check --target {url} {search}")).expect(0, "Conforms");
    }
    folder.run("merge 1 2 --out both").expect(3, "shard");
}

#[test]
fn a_fault_in_the_middle_of_a_long_replay_is_seen_before_it_is_overwritten() {
    let folder = Folder::new();
    let adds = |ids: std::ops::Range<u32>| {
        String::from_iter(ids.map(|id| format!("XADD t{id} 1-0 f v\nDEL t{id}\n")))
    };
    let spoilt = "XADD s 1-0 f v\nXGROUP CREATE s g 0\nXREADGROUP GROUP g a STREAMS s >\nXCLAIM s g b 0 1-0\nDEL s\n";
    folder.write("long.txt", adds(0..333) + spoilt + &adds(333..700));
    let plant = streamcheck::Plant::ClaimKeepsCount;
    let url = crate::served(streamcheck::Planted::new(streamcheck::Embedded::default(), plant));
    folder.run(&format!("replay --target {url} long.txt")).expect(1, "long.txt:670");
}
