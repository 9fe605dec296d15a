//! The program against a real redis-server from PATH.

#[path = "../program/mod.rs"]
mod program;
#[path = "../redis_server/mod.rs"]
mod redis_server;

mod endpoints;
mod safety;
mod simulation;
mod spawning;
mod surroundings;

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use libtest_mimic::{Arguments, Trial};

use program::Folder;

macro_rules! trials {
    ($($test:path),* $(,)?) => { vec![$(Trial::test(stringify!($test), || { $test(); Ok(()) })),*] };
}

fn main() -> ExitCode {
    let trials = trials![
        endpoints::an_acl_user_and_a_database_number,
        endpoints::a_user_with_few_rights,
        endpoints::a_unix_socket,
        endpoints::tls_with_a_private_ca,
        endpoints::a_server_that_will_not_take_part_is_no_divergence,
        safety::other_keys_are_a_reason_to_refuse_and_are_never_touched,
        safety::known_crashes_and_restarts_are_kept_from_a_target,
        safety::ctrl_c_writes_the_report_and_removes_the_keys,
        safety::a_target_that_stays_down_leaves_what_led_there,
        safety::a_spawned_server_does_not_outlive_the_harness,
        spawning::the_users_files_socket_and_primary_are_left_alone,
        spawning::hidden_settings_are_judged_by_what_the_server_comes_up_with,
        spawning::no_daemon_is_left_running,
        spawning::no_password_is_shown_or_saved,
        spawning::a_renamed_command_costs_only_the_recoveries_that_need_it,
        spawning::few_clients_are_enough,
        spawning::a_server_on_the_wrong_port_fails_fast,
        spawning::a_replica_that_never_syncs_fails_fast,
        spawning::one_signal_ends_any_wait,
        simulation::the_digest_is_the_same_at_any_number_of_jobs,
        simulation::the_clock_is_virtual_and_every_recovery_runs,
        simulation::another_lines_profile_is_told_apart,
        surroundings::every_area_is_reached_and_conforms,
        surroundings::what_a_server_lacks_is_one_note,
        surroundings::a_target_is_sent_nothing_that_reaches_others,
    ];
    libtest_mimic::run(&Arguments::from_args(), redis_server::ignored_if_missing(trials))
        .exit_code()
}

struct Redis {
    child: Child,
    port: u16,
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

#[track_caller]
fn eventually(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(30), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

impl Redis {
    fn start(folder: &Folder, flags: &str) -> Redis {
        let port = free_port();
        let flags =
            shlex::split(&format!("--bind 127.0.0.1 --port {port} --save '' {flags}")).unwrap();
        let child = Command::new("redis-server")
            .args(flags)
            .current_dir(&folder.0)
            .stdout(Stdio::null())
            .spawn()
            .expect("redis-server is on PATH");
        eventually(|| TcpStream::connect(("127.0.0.1", port)).is_ok());
        Redis { child, port }
    }

    fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    fn ask<T: redis::FromRedisValue>(&self, database: u8, line: &str) -> T {
        let mut connection = redis::Client::open(format!("{}/{database}", self.url()))
            .unwrap()
            .get_connection()
            .unwrap();
        redis::Cmd::new().arg(shlex::split(line).unwrap()).query(&mut connection).unwrap()
    }
}

impl Drop for Redis {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}
