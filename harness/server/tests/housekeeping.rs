//! Absent is not broken.

use std::sync::atomic::{AtomicBool, Ordering};

use streamcheck_model::{Bug, Line, Protocol, Recovery, word};

use super::mock;
use crate::server::{Incident, Server, Survey, Target, Wishes};

const HANG_UP: &str = "";
const GARBLE: &str = "?what\r\n";
const ODD_ERROR: &str = "-ERR something went wrong\r\n";
const UNKNOWN: &str = "-ERR unknown command\r\n";

/// A server that answers so, always or only once, to each command that starts with `start`.
fn spoiling(start: &'static str, instead: &'static str, is_once: bool) -> Target {
    let is_spent = AtomicBool::new(false);
    mock::target(move |command| {
        if command.starts_with(start) && !is_spent.swap(is_once, Ordering::Relaxed) {
            return Some(instead);
        }
        match command.split(' ').next()? {
            "DUMP" => Some("$1\r\nx\r\n"),
            "RESTORE" => Some("+OK\r\n"),
            _ => None,
        }
    })
}

fn surveyed(target: &Target) -> (Survey, Server) {
    Survey::of(target, Wishes::default()).unwrap()
}

/// The commands that are blamed, after a survey and a job's usual housekeeping.
fn blamed(server: &mut Server) -> Vec<String> {
    server.synchronize().unwrap();
    server.fresh_prefix(&[word("s")]);
    server.clean_up().unwrap();
    let command = |incident| match incident {
        Incident::Broke { command, .. } | Incident::Misanswered { command, .. } => command,
        Incident::Exited { .. } => unreachable!("no one sees a target end"),
    };
    server.take_incidents().into_iter().map(command).collect()
}

#[test]
fn each_failure_of_each_command_is_one_incident_and_the_run_goes_on() {
    let commands = ["PING", "HELLO 3", "INFO", "TIME", "DEL s", "DUMP s", "RESTORE s 0 x REPLACE"];
    for (command, instead, is_once) in
        itertools::iproduct!(commands, [HANG_UP, GARBLE, ODD_ERROR], [true, false])
    {
        let start = command.split(' ').next().unwrap();
        let (survey, mut server) = surveyed(&spoiling(start, instead, is_once));
        assert_eq!(blamed(&mut server), [command], "{instead:?}, once: {is_once}");
        if is_once {
            assert!(survey.capabilities.recoveries.contains(Recovery::Dump));
            assert!(survey.capabilities.protocols.contains(&Protocol::Resp3));
        }
    }
}

#[test]
fn what_a_server_says_that_it_lacks_is_no_incident() {
    for start in ["HELLO", "INFO", "TIME", "CONFIG", "SELECT", "DUMP", "RESTORE"] {
        let (survey, mut server) = surveyed(&spoiling(start, UNKNOWN, false));
        assert_eq!(blamed(&mut server), [""; 0]);
        let can_dump = survey.capabilities.recoveries.contains(Recovery::Dump);
        assert_eq!(can_dump, !["DUMP", "RESTORE"].contains(&start));
    }
}

#[test]
fn a_server_that_hangs_up_after_each_error_can_be_surveyed() {
    let was_error = std::sync::Mutex::new(std::collections::HashSet::new());
    let (_, mut server) = surveyed(&mock::target(move |command| {
        // Each connection has a thread of its own.
        let (mut spoiled, connection) = (was_error.lock().unwrap(), std::thread::current().id());
        if spoiled.contains(&connection) {
            return Some(HANG_UP);
        }
        let is_unknown = ["INFO", "CONFIG", "DUMP"].iter().any(|name| command.starts_with(name));
        (is_unknown && spoiled.insert(connection)).then_some(UNKNOWN)
    }));
    assert_eq!(blamed(&mut server), [""; 0]);
}

#[test]
fn a_server_is_held_to_the_release_that_it_names() {
    let claiming = |info: &'static str| {
        let target = mock::target(move |command| match command {
            "INFO" => Some(info),
            _ => command.ends_with(" +").then_some(ODD_ERROR),
        });
        surveyed(&target).0.capabilities
    };
    assert_eq!(claiming("+redis_version:7.4.0\r\n").profile.line(), Line::Redis74);
    assert_eq!(claiming("+redis_version:4.0.0\r\n").profile.line(), Line::Redis72);
    let negative_lag = Bug::LagNegativeEntriesread | Bug::LagNegativeSetid;
    assert!(claiming("+redis_version:8.10.0\r\n").hazards.is_superset(negative_lag));
    assert!(claiming("+redis_version:8.8.0\r\n").hazards.is_disjoint(negative_lag));
}
