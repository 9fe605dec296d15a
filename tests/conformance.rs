//! Every scenario and some batches of seeds: on the embedded server in each profile, and on a real
//! server if STREAMCHECK_TARGET is set or redis-server is on PATH.

mod redis_server;

use std::process::ExitCode;

use libtest_mimic::Arguments;
use streamcheck::{Embedded, Line, Profile, Suite, Target};

fn main() -> ExitCode {
    let trials = |name: &str, target| {
        Suite::new(target).named(name).failures(format!("streamcheck-failures/{name}")).trials()
    };
    let embedded = Line::all().flat_map(|line| {
        trials(
            &format!("embedded-{}", line.name()),
            Target::in_process(move || Embedded::new(Profile::of(line))),
        )
    });
    let live = match Target::from_environment() {
        Some(target) => trials("live", target),
        None => redis_server::ignored_if_missing(trials("live", Target::spawn("redis-server"))),
    };
    libtest_mimic::run(&Arguments::from_args(), embedded.chain(live).collect()).exit_code()
}
