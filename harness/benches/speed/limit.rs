//! The limit: what a check sends, state reads included, replayed with no generating or judging.

use std::collections::HashMap;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use streamcheck::model::{Command, NodeLimits};
use streamcheck::{
    Backend, Budget, Bytes, ClientId, Embedded, Options, Reply, Search, Session, Target,
};

use crate::programs::Redis;

pub struct Traffic {
    bytes: Vec<u8>,
    steps: u64,
}

/// Writes down, as one connection's bytes, what all the clients of a server send.
#[derive(Default)]
struct Recorder {
    server: Embedded,
    tape: Arc<Mutex<Vec<u8>>>,
    /// A transaction goes on the tape in one piece.
    transactions: HashMap<ClientId, Vec<u8>>,
    resp3: Vec<ClientId>,
    is_tape_in_resp3: bool,
}

fn packed(words: &[impl AsRef<[u8]>]) -> Vec<u8> {
    words
        .iter()
        .fold(&mut redis::Cmd::new(), |command, word| command.arg(word.as_ref()))
        .get_packed_command()
}

impl Backend for Recorder {
    fn execute(&mut self, client: ClientId, command: &[Bytes]) -> Option<Reply> {
        let mut tape = self.tape.lock().unwrap();
        self.resp3.extend((command[0] == b"HELLO").then_some(client));
        if let Some(kind) = Command::identify(command) {
            let mut bytes = self.transactions.remove(&client).unwrap_or_default();
            let stays_open = (kind == Command::Multi || !bytes.is_empty())
                && ![Command::Exec, Command::Discard].contains(&kind);
            bytes.extend(packed(command));
            let is_resp3 = self.resp3.contains(&client);
            if std::mem::replace(&mut self.is_tape_in_resp3, is_resp3) != is_resp3 {
                tape.extend(packed(&["HELLO", if is_resp3 { "3" } else { "2" }]));
            }
            if stays_open {
                drop(self.transactions.insert(client, bytes))
            } else {
                tape.extend(bytes)
            }
        }
        self.server.execute(client, command)
    }

    fn poll(&mut self, client: ClientId) -> Option<Reply> {
        self.server.poll(client)
    }

    fn set_clock(&mut self, unix_ms: i64) -> bool {
        self.server.set_clock(unix_ms)
    }

    fn set_node_limits(&mut self, limits: NodeLimits) -> bool {
        for (name, value) in limits.settings() {
            self.tape.lock().unwrap().extend(packed(&["CONFIG", "SET", name, &value.to_string()]));
        }
        self.server.set_node_limits(limits)
    }
}

impl Traffic {
    pub fn record(cases: u64) -> Traffic {
        let tape = Arc::<Mutex<Vec<u8>>>::default();
        let shared = tape.clone();
        let session = Session::open(
            Target::in_process(move || Recorder { tape: shared.clone(), ..Recorder::default() }),
            Options::default(),
        );
        let search = Search {
            seed: 1,
            budget: Budget::Cases(cases),
            jobs: Some(1),
            faults: Default::default(),
            ..Search::default()
        };
        let steps = session.unwrap().check(&search).unwrap().steps;
        let bytes = [tape.lock().unwrap().clone(), packed(&["QUIT"])].concat();
        Traffic { bytes, steps }
    }

    /// One thread writes without pause, and another throws the replies away.
    pub fn steps_per_second(&self, servers: usize) -> f64 {
        let servers = Vec::from_iter((0..servers).map(|_| Redis::start()));
        let started = Instant::now();
        std::thread::scope(|scope| {
            for redis in &servers {
                let mut reader = TcpStream::connect(("127.0.0.1", redis.port)).unwrap();
                let mut writer = reader.try_clone().unwrap();
                scope.spawn(move || writer.write_all(&self.bytes).unwrap());
                scope.spawn(move || {
                    let mut buffer = vec![0; 1 << 20];
                    while reader.read(&mut buffer).unwrap() > 0 {}
                });
            }
        });
        (self.steps * servers.len() as u64) as f64 / started.elapsed().as_secs_f64()
    }
}
