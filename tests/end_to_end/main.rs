//! The library and the program as users drive them, against servers that need no installing.

#[path = "../program/mod.rs"]
mod program;

mod baseline;
mod clients;
mod determinism;
mod docs;
mod exports;
mod files;
mod hostile;
mod layers;
mod planted;
mod proxy;
mod races;
mod reports;
mod surroundings;
mod upstream;
mod verdicts;

use std::net::TcpListener;

use streamcheck::{
    Backend, Budget, Bytes, ClientId, Embedded, Options, Reply, Search, Session, Target,
};

/// Serves a backend for the rest of the test run, and gives its URL.
fn served(backend: impl Backend + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("redis://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || streamcheck::serve(backend, &listener));
    url
}

fn session<B: Backend + 'static>(new: impl Fn() -> B + Send + Sync + 'static) -> Session {
    Session::open(Target::in_process(new), Options::default()).unwrap()
}

fn cases(seed: u64, count: u64) -> Search {
    Search { seed, budget: Budget::Cases(count), jobs: Some(1), ..Search::default() }
}

/// A server with its replies changed, and with only what a backend has to have.
struct Altered<B = Embedded>(B, fn(&[Bytes], Reply) -> Reply);

fn altered(change: fn(&[Bytes], Reply) -> Reply) -> Altered {
    Altered(Embedded::default(), change)
}

impl<B: Backend> Backend for Altered<B> {
    fn execute(&mut self, client: ClientId, command: &[Bytes]) -> Option<Reply> {
        self.0.execute(client, command).map(|reply| self.1(command, reply))
    }

    fn poll(&mut self, client: ClientId) -> Option<Reply> {
        self.0.poll(client)
    }

    fn disconnect(&mut self, client: ClientId) {
        self.0.disconnect(client);
    }
}
