//! A check does not hurt a server that someone else runs, and leaves nothing behind.

use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process, test_kill_process};

use crate::program::Ran;
use crate::{Folder, Redis, eventually};

/// A long check that is well under way.
fn running_check(folder: &Folder, redis: &Redis) -> Child {
    let mut command =
        folder.command(&format!("check --time 10m --out out --target {}", redis.url()));
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    eventually(|| {
        redis
            .ask::<String>(0, "INFO commandstats")
            .split("cmdstat_xadd:calls=")
            .nth(1)
            .is_some_and(|calls| calls.find(',') > Some(4))
    });
    child
}

pub fn other_keys_are_a_reason_to_refuse_and_are_never_touched() {
    let folder = Folder::new();
    let redis = Redis::start(&folder, "");
    let check = format!("check --cases 300 --target {}", redis.url());
    redis.ask::<()>(0, "SET streamcheck:0123456789ab:1:s from-another-run");
    folder
        .run(&check)
        .expect(0, "1 key of another run of streamcheck (streamcheck:0123456789ab:*)");
    redis.ask::<()>(9, "SET s mine");
    folder.run(&check).expect(3, "database 9 holds keys that are not streamcheck's");
    folder.run(&format!("{check}/9 --allow-shared")).expect(0, "Conforms");
    assert_eq!(
        (
            redis.ask::<usize>(0, "DBSIZE"),
            redis.ask::<usize>(9, "DBSIZE"),
            redis.ask::<String>(9, "GET s")
        ),
        (1, 1, "mine".into())
    );
    let sent = redis.ask::<String>(0, "INFO commandstats");
    assert!(
        ["flush", "config|set", "debug", "save", "client|kill"]
            .iter()
            .all(|name| !sent.contains(&format!("cmdstat_{name}"))),
        "{sent}"
    );

    redis.ask::<()>(0, "ACL SETUSER default -scan");
    folder.run(&check).expect(3, "cannot be shown to hold no keys");
}

pub fn known_crashes_and_restarts_are_kept_from_a_target() {
    let folder = Folder::new();
    let redis = Redis::start(&folder, "");
    folder.write("crash.txt", format!("XADD s 10 a 1\nXADD s 20 a 1\nXDEL s 20\nXTRIM s MINID 15\nXSETID s 1 MAXDELETEDID 1\nXSETID s 1\nXADD s 8 a 1\nXADD s 10 a {}\nXTRIM s MAXLEN 0\nXSETID s 21\n", "x".repeat(5000)));
    folder.write("restart.yaml", "steps:\n  - XADD s 1 f v\n  - recover: rdb\n");
    let text = folder
        .run(&format!("replay --target {} restart.yaml", redis.url()))
        .expect(3, "needs a spawned");
    assert!(text.contains("1 skipped"));
    let hazard = folder
        .run(&format!("replay --strict --profile redis-7.0 --target {} crash.txt", redis.url()));
    hazard.expect(3, "could crash this server");
    folder.run(&format!("replay --target {}", redis.url())).expect(0, "Conforms");
    assert_eq!(redis.ask::<usize>(0, "DBSIZE"), 0);
}

pub fn ctrl_c_writes_the_report_and_removes_the_keys() {
    let folder = Folder::new();
    let redis = Redis::start(&folder, "");
    let check = running_check(&folder, &redis);
    kill_process(Pid::from_child(&check), Signal::INT).unwrap();
    Ran::from(check.wait_with_output().unwrap()).expect(3, "interrupted");
    assert!(folder.report("out")["steps"].as_u64() > Some(0));
    assert_eq!(redis.ask::<usize>(0, "DBSIZE"), 0);
}

pub fn a_target_that_stays_down_leaves_what_led_there() {
    let folder = Folder::new();
    let redis = Redis::start(&folder, "");
    let check = running_check(&folder, &redis);
    // Paused, the server is sure to have cases in hand when it goes.
    redis.ask::<()>(0, "CLIENT PAUSE 5000");
    std::thread::sleep(std::time::Duration::from_millis(500));
    drop(redis);
    Ran::from(check.wait_with_output().unwrap()).expect(1, "did not come back");
    folder.run("replay --spawn redis-server out/findings").expect(0, "Conforms");
}

pub fn a_spawned_server_does_not_outlive_the_harness() {
    let folder = Folder::new();
    folder.write("server.sh", "echo $$ > pid; exec redis-server \"$@\"\n");
    let mut check = folder
        .command("check --time 10m --jobs 1 --faults none --spawn 'sh server.sh'")
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    eventually(|| std::fs::read(folder.0.path().join("pid")).is_ok_and(|pid| pid.ends_with(b"\n")));
    let server = Pid::from_raw(folder.read("pid").trim().parse().unwrap()).unwrap();
    assert!(test_kill_process(server).is_ok());
    check.kill().and_then(|()| check.wait()).unwrap();
    // Where nothing reaps orphans, a process that has ended stays listed.
    let is_listed_as_ended = || {
        std::fs::read_to_string(format!("/proc/{}/stat", server.as_raw_nonzero()))
            .is_ok_and(|stat| stat.contains(") Z "))
    };
    eventually(|| test_kill_process(server).is_err() || is_listed_as_ended());
}
