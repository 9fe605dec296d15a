//! The programs that are timed, and the server that they run against.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use streamcheck::Report;

pub fn redis_server() -> String {
    std::env::var("REDIS_SERVER").unwrap_or("redis-server".into())
}

pub struct Redis {
    child: Child,
    pub port: u16,
}

impl Redis {
    pub fn start() -> Redis {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let flags = ["--bind", "127.0.0.1", "--save", "", "--port", &port.to_string()];
        let child = Command::new(redis_server())
            .args(flags)
            .stdout(Stdio::null())
            .spawn()
            .expect("REDIS_SERVER names a server");
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            sleep(Duration::from_millis(5));
        }
        Redis { child, port }
    }
}

impl Drop for Redis {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

/// The steps a second of the Hypothesis baseline.
pub fn baseline() -> Option<f64> {
    let python = std::env::var("PYTHON").ok()?;
    let servers = [Redis::start(), Redis::start()];
    let [oracle, target] = servers.each_ref().map(|redis| format!("127.0.0.1:{}", redis.port));
    let (script, scratch) = (
        concat!(env!("CARGO_MANIFEST_DIR"), "/harness/benches/peers/hypothesis_baseline.py"),
        tempfile::tempdir().unwrap(),
    );
    let arguments =
        [script, "--oracle", &oracle, "--target", &target, "--seconds", "10", "--seed", "1"];
    let output = String::from_utf8(
        Command::new(python).args(arguments).current_dir(&scratch).output().unwrap().stdout,
    )
    .unwrap();
    serde_json::from_str::<serde_json::Value>(output.lines().last().unwrap()).unwrap()["steps_per_second"].as_f64()
}

pub struct Measured {
    seconds: f64,
    peak_kb: u64,
    steps: u64,
}

/// Runs the program, which must pass. The time is from its start to its exit, reports included.
pub fn streamcheck(arguments: &[&str]) -> Measured {
    let (out, started) = (tempfile::tempdir().unwrap(), Instant::now());
    let mut command = Command::new(env!("CARGO_BIN_EXE_streamcheck"));
    let mut child =
        command.args(arguments).arg("--out").arg(out.path()).stdout(Stdio::null()).spawn().unwrap();
    let mut peak_kb = 0;
    let status = loop {
        let memory =
            std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let peak = memory
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse().ok());
        peak_kb = peak.unwrap_or(peak_kb);
        match child.try_wait().unwrap() {
            Some(status) => break status,
            None => sleep(Duration::from_millis(2)),
        }
    };
    assert!(status.success(), "streamcheck {arguments:?} ended with {status}");
    Measured {
        seconds: started.elapsed().as_secs_f64(),
        peak_kb,
        steps: Report::open(out.path()).unwrap().steps,
    }
}

impl Measured {
    pub fn steps_per_second(&self) -> f64 {
        self.steps as f64 / self.seconds
    }

    pub fn cost(&self) -> String {
        format!("{:>9.2} s, {} MB", self.seconds, self.peak_kb / 1024)
    }
}
