//! A spawned server never gets to what is the user's, whatever its configuration says.

use std::collections::BTreeMap;
use std::net::TcpStream;
use std::os::unix::net::UnixStream;
use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::program::Ran;
use crate::{Folder, Redis, eventually, free_port};

const RECOVERIES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/scenarios/recovery");

fn files(folder: &Folder) -> BTreeMap<std::path::PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(&folder.0).into_iter().flatten();
    entries
        .map(|entry| (entry.path().into(), std::fs::read(entry.path()).unwrap_or_default()))
        .collect()
}

fn check(folder: &Folder, spawn: &str) -> Ran {
    folder.run(&format!("check --seed 1 --cases 200 --out out --spawn \"{spawn}\""))
}

/// A snapshot with a key that the virtual clock would expire.
fn save_a_session(folder: &Folder) {
    let redis = Redis::start(folder, "");
    redis.ask::<()>(0, "SET session 1 EX 86400");
    redis.ask::<()>(0, "SAVE");
}

pub fn the_users_files_socket_and_primary_are_left_alone() {
    let (home, folder) = (Folder::new(), Folder::new());
    save_a_session(&home);
    let live = Redis::start(&home, "--unixsocket live.sock --pidfile live.pid");
    eventually(|| home.0.path().join("live.pid").exists());
    let (at, port) = (home.0.path().display(), live.port);
    home.write("live.log", "one line\n");
    home.write("more.conf", format!("replicaof 127.0.0.1 {port}\r\nmasterauth hunter2\r\n"));
    home.write(
        "my.conf",
        format!(
            "dir {at}\nport {port}\ndaemonize yes\nsave 1 1\nappendonly yes\ntimeout 300\n\
             unixsocket {at}/live.sock\npidfile {at}/live.pid\nlogfile {at}/live.log\n\
             requirepass hunter2\ntls-port {port}\ninclude {at}/more.conf\n"
        ),
    );
    folder.write("relative.conf", format!("include {at}/my.conf\ncluster-enabled yes\n"));
    folder.write("flags.sh", format!("exec redis-server {at}/my.conf \"$@\"\n"));
    folder.write("port.sh", format!("exec redis-server {at}/my.conf --port \"$1\"\n"));
    let before = files(&home);
    for spawn in [
        &format!("redis-server {at}/my.conf"),
        &format!("env X=1 redis-server {at}/my.conf --port {{port}}"),
        &format!("redis-server --port {{port}} --dir {at} --logfile {at}/new.log --daemonize yes"),
        "redis-server relative.conf",
        "sh flags.sh",
    ] {
        let text =
            folder.run(&format!("replay --spawn '{spawn}' '{RECOVERIES}'")).expect(0, "Conforms");
        assert!(!text.contains("real clock") && !text.contains("not tested"), "{text}");
    }
    check(&folder, "sh port.sh {port}").expect(3, "cannot start sh");
    assert!(files(&home) == before);
    assert!(UnixStream::connect(home.0.path().join("live.sock")).is_ok());
    assert!(live.ask::<String>(0, "INFO stats").contains("sync_full:0"));
}

pub fn hidden_settings_are_judged_by_what_the_server_comes_up_with() {
    let folder = Folder::new();
    folder.write("saves.sh", "exec redis-server --bind 127.0.0.1 --port $1\n");
    folder.write("loads.sh", "exec redis-server --bind 127.0.0.1 --port $1 --save ''\n");
    check(&folder, "sh saves.sh {port}").expect(3, "it would save its data in");
    check(&folder, "sh loads.sh {port}").expect(0, "Conforms");
    save_a_session(&folder);
    let snapshot = || std::fs::read(folder.0.path().join("dump.rdb")).unwrap();
    let before = snapshot();
    check(&folder, "sh loads.sh {port}").expect(3, "holds keys from the start");
    folder.write("holds.sh", "exec redis-server --bind 127.0.0.1 --port $1 --dir $2 7>>dump.rdb\n");
    check(&folder, "sh holds.sh {port} {dir}").expect(3, "dump.rdb, which was there before");
    assert_eq!(snapshot(), before);

    folder
        .write("idle.sh", "exec redis-server --bind 127.0.0.1 --port $1 --dir $2 --timeout 300\n");
    check(&folder, "sh idle.sh {port} {dir}").expect(0, "drops idle clients");
}

pub fn no_daemon_is_left_running() {
    let folder = Folder::new();
    let start = "echo $1 > port; hidden=yes; redis-server --bind 127.0.0.1 --port $1 --dir $2 --pidfile $2/pid --daemonize $hidden";
    for (rest, status, phrase) in [("", 3, "in the foreground"), ("sleep 3600", 0, "Conforms")] {
        folder.write("daemon.sh", format!("{start}\n{rest}\n"));
        folder
            .run("check --cases 1 --jobs 1 --spawn 'sh daemon.sh {port} {dir}'")
            .expect(status, phrase);
        std::thread::sleep(Duration::from_millis(300));
        let port: u16 = folder.read("port").trim().parse().unwrap();
        assert!(TcpStream::connect(("127.0.0.1", port)).is_err());
    }
}

pub fn no_password_is_shown_or_saved() {
    let folder = Folder::new();
    let spawn = "env API_TOKEN=hunter1 TO=redis://:hunter2@host redis-server --masterauth hunter3";
    let mut texts = vec![
        folder
            .run(&format!("check --profile redis-6.2 --fail-fast --out out --spawn '{spawn}'"))
            .expect(1, "--masterauth ***"),
        check(&folder, "sh -c 'echo bad: $0 $1; exit 1' --requirepass hunter4 {port}")
            .expect(3, "bad: --requirepass ***"),
        check(&folder, "PASSWORD=hunter5 redis-server").expect(3, "cannot start PASSWORD=***"),
    ];
    texts.extend(files(&folder).values().map(|bytes| String::from_utf8_lossy(bytes).into_owned()));
    assert!(texts.iter().all(|text| !text.contains("hunter")));
}

pub fn a_renamed_command_costs_only_the_recoveries_that_need_it() {
    for (command, lost) in [
        ("SAVE", "rdb."),
        ("BGREWRITEAOF", "aof-rewrite."),
        ("CONFIG", "aof, aof-rewrite, replica."),
        ("REPLICAOF", "replica."),
    ] {
        let note = format!("no {command}, so these recoveries were not tested: {lost}");
        check(&Folder::new(), &format!("redis-server --rename-command {command} ''"))
            .expect(0, &note);
    }
}

pub fn few_clients_are_enough() {
    let folder = Folder::new();
    folder.write("few.sh", "exec redis-server --maxclients 30 \"$@\"\n");
    check(&folder, "sh few.sh").expect(0, "Conforms");
    let check = |flags: &str| {
        let redis = Redis::start(&folder, flags);
        folder.run(&format!("check --seed 1 --cases 600 --jobs 4 --target {}", redis.url()))
    };
    check("--maxclients 30").expect(0, "Conforms");
    check("--maxclients 1").expect(3, "max number of clients");
}

pub fn a_server_on_the_wrong_port_fails_fast() {
    let (folder, port, started) = (Folder::new(), free_port(), Instant::now());
    folder.write("own.sh", format!("exec redis-server --bind 127.0.0.1 --port {port} --save ''\n"));
    check(&folder, "sh own.sh").expect(3, &format!("it listens on port {port}"));
    assert!(started.elapsed() < Duration::from_secs(10));
}

pub fn a_replica_that_never_syncs_fails_fast() {
    let (folder, started) = (Folder::new(), Instant::now());
    folder.write("locked.sh", "exec redis-server \"$@\" --masterauth wrong\n");
    folder.write("failover.yaml", "steps:\n  - XADD s 1 f v\n  - recover: replica\n");
    folder.run("replay --spawn 'sh locked.sh' failover.yaml").expect(3, "did not settle");
    assert!(started.elapsed() < Duration::from_secs(20));
}

pub fn one_signal_ends_any_wait() {
    let folder = Folder::new();
    let paused = Redis::start(&folder, "");
    paused.ask::<()>(0, "CLIENT PAUSE 60000");
    let servers =
        ["--spawn 'sh -c \"sleep 3600\" {port}'".into(), format!("--target {}", paused.url())];
    for (server, signal) in servers.iter().zip([Signal::INT, Signal::TERM]) {
        let mut command = folder.command(&format!("check {server}"));
        let check = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        std::thread::sleep(Duration::from_secs(1));
        kill_process(Pid::from_child(&check), signal).unwrap();
        let signalled = Instant::now();
        Ran::from(check.wait_with_output().unwrap()).expect(3, "interrupted");
        assert!(signalled.elapsed() < Duration::from_secs(5));
    }
}
