//! Making MONITOR output runnable. It shows when a read blocked, but not when or why that ended,
//! so a dry run on the model finds the waits that a replay has to end.

use std::collections::{BTreeMap, HashMap};

use streamcheck_model::{ClientId, Command, Line, Model, Moment, Profile, Protocol, Setup};

use super::entry::{Entry, number};
use crate::scenario::{Bindings, MAIN, Name, Run, Step};

/// A replay on a real clock sleeps through timeouts, for so long in all. Later waits are cut off.
const MOST_WAITING_MS: i64 = 2000;
/// Past so many clients, a new connection takes the name of one that has finished.
const MOST_CLIENTS: usize = 64;

/// The entries with the names `main`, `c2`, `c3` and so on for their connections, and with the
/// steps that pass time and end waits.
pub fn arrange(entries: Vec<Entry>) -> Vec<Entry> {
    let runs = || entries.iter().filter_map(|entry| entry.step.run());
    let has_all = |profile: &Profile| runs().all(|run| run.command.is_in(profile));
    let profile =
        [Profile::default()].into_iter().chain(Line::all().map(Profile::of)).find(has_all);
    let last_lines: HashMap<Name, usize> = entries
        .iter()
        .filter_map(|entry| Some((entry.step.client()?.clone(), entry.line)))
        .collect();
    let start_ms = entries.iter().find_map(|entry| entry.time_ms).unwrap_or(0);
    let mut replay = DryRun {
        model: Model::new(Setup::new(profile.unwrap_or_default())),
        tick_ms: runs().filter_map(least_idle_ms).min().map(|ms| (ms / 10).max(1)),
        now_ms: start_ms,
        waited_ms: 0,
        bindings: Bindings::default(),
        clients: HashMap::new(),
        last_lines: Vec::new(),
        deadlines: BTreeMap::new(),
        entries: Vec::new(),
    };
    for Entry { line, step, time_ms, .. } in entries {
        let (Step::Run(run), Some(time_ms)) = (&step, time_ms) else { continue };
        replay.catch_up(line, time_ms);
        let client = replay.client(&run.client, line, last_lines[&run.client]);
        replay.end_waits(line, time_ms, client);
        replay.send(line, time_ms, client, run);
    }
    replay.entries
}

/// The idle time that a command asks of pending entries, if it asks any.
fn least_idle_ms(run: &Run) -> Option<i64> {
    let ms = match run.command {
        Command::Xclaim | Command::Xautoclaim => number(run.words.get(4)?),
        Command::Xpending => run.number_after("IDLE"),
        Command::Xreadgroup => run.number_after("CLAIM"),
        _ => None,
    };
    ms.filter(|&ms| ms > 0)
}

struct DryRun {
    model: Model,
    /// How closely the clock follows the capture's. It need not, if no command looks at idle times.
    tick_ms: Option<i64>,
    now_ms: i64,
    waited_ms: i64,
    bindings: Bindings,
    clients: HashMap<Name, ClientId>,
    /// For each client, the last line of the connection that it stands for.
    last_lines: Vec<usize>,
    /// When each client's latest read timed out by the capture's clock, or would have.
    deadlines: BTreeMap<ClientId, i64>,
    entries: Vec<Entry>,
}

impl DryRun {
    fn catch_up(&mut self, line: usize, time_ms: i64) {
        if self.tick_ms.is_some_and(|tick| time_ms - self.now_ms >= tick) {
            self.advance(line, time_ms - self.now_ms);
        }
    }

    fn advance(&mut self, line: usize, ms: i64) {
        self.now_ms += ms;
        self.model.pass_time(Moment::at(self.now_ms));
        self.entries.push(Entry::new(line, Step::Advance(ms)));
    }

    fn client(&mut self, connection: &Name, line: usize, last_line: usize) -> ClientId {
        if let Some(&client) = self.clients.get(connection) {
            return client;
        }
        let count = self.last_lines.len();
        let is_free = |&client: &ClientId| {
            self.last_lines[client.0] < line
                && !self.model.in_transaction(client)
                && !self.is_blocked(client)
        };
        let free = if count < MOST_CLIENTS { None } else { (0..count).map(ClientId).find(is_free) };
        let client = free.unwrap_or(ClientId(count));
        self.last_lines.resize(count.max(client.0 + 1), 0);
        self.last_lines[client.0] = last_line;
        self.clients.insert(connection.clone(), client);
        client
    }

    fn is_blocked(&self, client: ClientId) -> bool {
        self.model.blocked().any(|blocked| blocked == client)
    }

    /// Ends the waits that had timed out by now, and that of the client which is about to send.
    fn end_waits(&mut self, line: usize, time_ms: i64, sender: ClientId) {
        loop {
            let is_overdue = |client| self.deadlines.get(&client).is_some_and(|&ms| ms <= time_ms);
            let ended = self.model.blocked().find(|&client| client == sender || is_overdue(client));
            let Some(client) = ended else { return };
            let left = self.model.deadline(client).map(|deadline| deadline.high - self.now_ms);
            match left.map(|ms| ms.max(0).saturating_add(1)) {
                Some(ms) if is_overdue(client) && ms <= MOST_WAITING_MS - self.waited_ms => {
                    self.waited_ms += ms;
                    self.advance(line, ms);
                }
                _ => {
                    self.model.disconnect(client);
                    self.entries.push(Entry::new(line, Step::Crash(name(client))));
                }
            }
        }
    }

    fn send(&mut self, line: usize, time_ms: i64, client: ClientId, run: &Run) {
        let words = self.bindings.resolve(&run.words);
        let answer = self.model.execute(client, &words, Moment::at(self.now_ms), None);
        if let (Some(name), Some(reply)) = (&run.bind, answer.reply) {
            self.bindings.bind(name, &reply.to_reply(Protocol::Resp2));
        }
        let timeout_ms = run.timeout_ms().filter(|&ms| ms > 0).unwrap_or(i64::MAX);
        self.deadlines.insert(client, time_ms.saturating_add(timeout_ms));
        self.entries.push(Entry::new(line, Step::Run(Run { client: name(client), ..run.clone() })));
    }
}

fn name(client: ClientId) -> Name {
    if client.0 == 0 { MAIN } else { format!("c{}", client.0 + 1).into() }
}
