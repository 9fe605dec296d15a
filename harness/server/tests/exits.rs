//! Each exit that the harness did not order is told exactly once.

use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

use streamcheck_model::{Protocol, Recovery, word};

use super::mock;
use crate::net::{Break, Connection, Tcp};
use crate::plan::EPOCH_MS;
use crate::server::replies::Info;
use crate::server::{Incident, Server, Survey, Target, Wishes};

const GO_PANIC: &str =
    "panic: no such entry\n\ngoroutine 1 [running]:\nmain.f()\n\t/a/f.go:3 +0x1d";

#[test]
#[ignore = "this is the server that the other tests spawn"]
fn server() {
    let Ok(port) = std::env::var("MOCK_PORT") else { return };
    let mischief = |command: &str| {
        if command == "HANG UP" {
            return Some("");
        } else if command.ends_with("panic") {
            eprintln!("password: {}\n{GO_PANIC}", std::env::var("MOCK_PASSWORD").unwrap());
            std::process::exit(2);
        } else if command == "LINGER" {
            eprintln!("Ooops! Mock got signal: Segmentation fault (11)");
            std::thread::sleep(Duration::from_millis(700));
            eprintln!(
                "#0  0x000055aa8d344166 in linger at mock.cc:1\nIt would be greatly appreciated"
            );
            std::thread::sleep(Duration::from_secs(3600));
        }
        None
    };
    mock::serve(&TcpListener::bind(format!("127.0.0.1:{port}")).unwrap(), Arc::new(mischief));
}

/// The mock, behind a shell that goes on with `afterwards`.
fn spawned(afterwards: &str) -> (Survey, Server) {
    let tests = crate::text::shell_word(std::env::current_exe().unwrap().to_str().unwrap());
    let script =
        format!("\"$0\" --exact server::tests::exits::server --ignored --nocapture; {afterwards}");
    let line = format!("env MOCK_PORT={{port}} MOCK_PASSWORD=hunter2 sh -c '{script}' {tests}");
    Survey::of(&Target::spawn(line), Wishes::default()).unwrap()
}

fn breaks(server: &mut Server, words: &[&str]) {
    assert_eq!(server.connection(Protocol::Resp2).unwrap().ask(words), Err(Break::Closed));
}

fn exits(incidents: Vec<Incident>) -> Vec<(Option<String>, String)> {
    let told = |incident| match incident {
        Incident::Exited { command, exit } => (command, exit.headline),
        other => panic!("{other:?}"),
    };
    incidents.into_iter().map(told).collect()
}

#[test]
fn a_hang_up_is_told_from_an_exit_however_late_a_wrapper_ends() {
    for afterwards in ["exit 1", "sleep 0.3; exit 1", "sleep 3600"] {
        let (survey, mut server) = spawned(afterwards);
        breaks(&mut server, &["HANG", "UP"]);
        assert_eq!(server.exit(), None);
        breaks(&mut server, &["panic"]);
        let exit = server.exit().unwrap();
        assert_eq!(exit.headline, "panic: no such entry");
        assert_eq!(exit.frames, ["main.f at a/f.go:3"]);
        assert!(exit.log.contains("password: ***\npanic:"), "{}", exit.log);
        assert_eq!(server.exit(), None);
        server.revive().unwrap();
        drop(server);
        assert_eq!(survey.take_incidents(), []);
    }
}

#[test]
fn an_exit_that_no_one_asks_about_is_an_incident() {
    let (survey, mut server) = spawned("exit 1");
    let panic =
        |command: Option<&str>| [(command.map(String::from), "panic: no such entry".into())];
    server.fresh_prefix(&[word("panic")]);
    assert!(server.clean_up().is_err());
    server.revive().unwrap();
    assert_eq!(exits(server.take_incidents()), panic(Some("DEL panic")));

    breaks(&mut server, &["panic"]);
    server.revive().unwrap();
    assert_eq!(exits(server.take_incidents()), panic(None));

    breaks(&mut server, &["panic"]);
    drop(server);
    assert_eq!(exits(survey.take_incidents()), panic(None));
    assert_eq!(survey.take_incidents(), []);
}

#[test]
fn a_slow_trace_is_awaited_once_and_when_asked_for() {
    let (_, mut server) = spawned("exit 1");
    for (insists, frames) in [(false, 1), (false, 0), (true, 1)] {
        if insists {
            server.insist_on_trace();
        }
        breaks(&mut server, &["LINGER"]);
        let exit = server.exit().unwrap();
        assert_eq!(
            (&*exit.headline, exit.frames.len()),
            ("Segmentation fault (signal 11)", frames)
        );
        server.revive().unwrap();
    }
    assert_eq!(server.take_incidents(), []);
}

#[test]
fn so_is_the_exit_of_a_replica() {
    let surveyed = Survey::of(&Target::spawn("redis-server"), Wishes::default());
    if let (Err(error), None) = (&surveyed, std::env::var_os("CI")) {
        return eprintln!("skipped: {error}");
    }
    let (_, mut server) = surveyed.unwrap();
    for is_asked in [true, false] {
        server.prepare(Recovery::Replica, EPOCH_MS).unwrap();
        let info = server.connection(Protocol::Resp2).unwrap().ask(&["INFO"]).unwrap();
        let info = Info::of(&info);
        let port = info.get("slave0").unwrap().split(',').find_map(|it| it.strip_prefix("port="));
        let replica = Tcp::connect(format!("127.0.0.1:{}", port.unwrap())).unwrap();
        let shutdown = Connection::new(replica.into_wire().unwrap()).ask(&["SHUTDOWN", "NOSAVE"]);
        assert_eq!(shutdown, Err(Break::Closed));
        assert!(server.recover(Recovery::Replica).is_err());
        let asked = if is_asked { server.exit() } else { None };
        server.revive().unwrap();
        let incidents = exits(server.take_incidents()).into_iter().map(|(_, headline)| headline);
        let told = Vec::from_iter(asked.map(|exit| exit.headline).into_iter().chain(incidents));
        assert_eq!(told, ["Exited with status 0"]);
    }
    server.prepare(Recovery::Replica, EPOCH_MS).unwrap();
    server.recover(Recovery::Replica).unwrap();
    assert_eq!(server.take_incidents(), []);
}
