//! A whole server: clients, transactions, scripts, blocked readers, passing time and recovery.

mod adoption;
mod blocking;
mod connections;
mod expiry;
mod recovery;
mod script;
mod transaction;

use std::collections::BTreeMap;

use crate::commands::{Call, Trace};
use crate::{Area, Bugs, Bytes, Command, Error, Expected, Keyspace, Moment, NodeLimits, Observed};
use crate::{Profile, Situation, Situations, Span};
use blocking::Waiter;
pub use recovery::Recovery;
use transaction::Transaction;

/// A connection to the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClientId(pub usize);

/// The kind of server to model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Setup {
    /// Its behaviours.
    pub profile: Profile,
    /// The upstream bugs to imitate. With none, the model does what is intended.
    pub bugs: Bugs,
    /// How it packs entries. If that is unknown, approximate trims are left open.
    pub node_limits: Option<NodeLimits>,
    /// Whether to keep the log that [`Recovery::Aof`] and [`Recovery::Replica`] need.
    pub keeps_log: bool,
}

impl Setup {
    /// A server of this profile with default settings and no bugs.
    pub fn new(profile: Profile) -> Setup {
        let node_limits = Some(NodeLimits::default());
        Setup { profile, bugs: Bugs::empty(), node_limits, keeps_log: false }
    }
}

/// What comes of one step.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    /// The reply, unless the client is now blocked or the step was no command.
    pub reply: Option<Expected>,
    /// The blocked readers that get their reply now, in order.
    pub woken: Vec<(ClientId, Expected)>,
    /// The options that the step used and the cases that it met.
    pub situations: Situations,
    /// For EXEC, the same for each command that it ran.
    pub committed: Vec<(Command, Situations)>,
    /// The bugs that could have changed the outcome, and the fatal ones whose precondition held.
    pub bugs_met: Bugs,
    /// Why the model cannot tell what a correct server holds from here on, if it cannot.
    pub undecidable: Option<&'static str>,
}

/// A keyspace event of a stream.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Event {
    /// The stream's key.
    pub key: Bytes,
    /// Such as `xadd` or `xgroup-create`.
    pub name: &'static str,
}

/// The reference model of a server. A clone shares each stream until either side changes it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Model {
    setup: Setup,
    keys: Keyspace,
    trace: Trace,
    /// The state to which the log in `trace` applies.
    logged_from: Keyspace,
    transactions: BTreeMap<ClientId, Transaction>,
    /// In the order in which they will be served.
    waiters: Vec<Waiter>,
}

impl Model {
    /// An empty server.
    pub fn new(setup: Setup) -> Model {
        let (keys, trace, logged_from) = Default::default();
        Model {
            setup,
            keys,
            trace,
            logged_from,
            transactions: BTreeMap::new(),
            waiters: Vec::new(),
        }
    }

    /// What the server holds.
    pub fn keyspace(&self) -> &Keyspace {
        &self.keys
    }

    /// The kind of server.
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// The kind of server, which may be changed between commands.
    pub fn setup_mut(&mut self) -> &mut Setup {
        &mut self.setup
    }

    /// Runs a command for a client that is not blocked. Where a server has a choice, the model
    /// follows the `observed` one if that is legal, and otherwise makes its own.
    pub fn execute(
        &mut self,
        client: ClientId,
        words: &[Bytes],
        now: Moment,
        observed: Option<Observed>,
    ) -> Answer {
        self.expire_keys(now.clock);
        let reply = if self.in_transaction(client) {
            Some(self.continue_transaction(client, words, now.clock, observed))
        } else {
            match Command::admit(words, &self.setup.profile) {
                Ok(Command::ClientUnblock) => return self.dismiss(words, now.clock),
                Ok(command) => self.run(client, command, words, now, observed),
                Err(error) => {
                    self.note_refusal(words, &error);
                    self.abort_if_exec(client, words);
                    Some(Expected::Error(transaction::refusal(words, error)))
                }
            }
        };
        self.conclude(reply, now.clock)
    }

    /// Serves the readers that a command, a transaction or a script has stirred.
    fn conclude(&mut self, reply: Option<Expected>, now: Span) -> Answer {
        self.check_doubtful_keys(now);
        let woken = self.wake_stirred(now);
        self.check_unannounced_claims(now);
        self.check_unswept_records(now);
        self.answer(reply, woken)
    }

    /// Turns keyspace events on, and gives those since the last call.
    pub fn take_events(&mut self) -> Vec<Event> {
        self.trace.events.replace(Vec::new()).unwrap_or_default()
    }

    fn note_refusal(&mut self, words: &[Bytes], error: &Error) {
        self.trace.situations |= error.situations();
        if Command::is_beyond(words, &self.setup.profile) {
            self.trace.situations |= Situation::BeyondProfile;
        }
    }

    fn run(
        &mut self,
        client: ClientId,
        command: Command,
        words: &[Bytes],
        now: Moment,
        observed: Option<Observed>,
    ) -> Option<Expected> {
        match self.deal_with_connections(client, command, words) {
            Ok(None) => self.check_whole_databases(command, words),
            Ok(reply) => return reply,
            Err(error) => return Some(Expected::Error(error)),
        }
        let mut call = Call::new(&self.setup, &mut self.trace, words, now.clock);
        call.observed = observed;
        let reply = command.run(&mut self.keys, &mut call);
        let Some(read) = call.wait else { return Some(reply) };
        self.block(client, read, now.timer);
        None
    }

    /// Gives up where a command on whole databases meets what a server does in an order of its own.
    fn check_whole_databases(&mut self, command: Command, words: &[Bytes]) {
        if !command.area_of(words).is_some_and(Area::reaches_all_keys) {
            return;
        }
        let has_timers = self.trace.has_records
            || self.trace.has_claim_watch
            || !self.trace.expired.is_empty()
            || self.keys.others.values().any(|other| !other.deadlines.is_empty());
        let awaited = || self.awaited_keys();
        if has_timers {
            self.trace.undecidable = Some("a server's timers may or may not reach other databases");
        } else if command == Command::Swapdb && awaited().min() != awaited().max() {
            self.trace.undecidable = Some("SWAPDB may serve the readers of its keys in any order");
        }
    }

    /// Drops a client's connection: its transaction is discarded, and it waits no longer.
    pub fn disconnect(&mut self, client: ClientId) -> Answer {
        self.drop_connection(client);
        self.answer(None, Vec::new())
    }

    /// Does what is due at `now`: readers time out or claim, and keys and idempotency records expire.
    pub fn pass_time(&mut self, now: Moment) -> Answer {
        self.expire_keys(now.clock);
        self.check_doubtful_keys(now.clock);
        let mut woken = self.time_out_overdue(now.timer);
        woken.extend(self.wake_stirred(now.clock));
        woken.extend(self.wake_claimers(now.clock));
        self.expire_records(now.clock);
        self.answer(None, woken)
    }

    fn answer(&mut self, reply: Option<Expected>, woken: Vec<(ClientId, Expected)>) -> Answer {
        let trace = &mut self.trace;
        if trace.events.is_some() {
            trace.situations |= Situation::Announced;
        }
        let (situations, bugs_met) =
            (std::mem::take(&mut trace.situations), std::mem::take(&mut trace.bugs_met));
        let (committed, undecidable) =
            (std::mem::take(&mut trace.committed), trace.undecidable.take());
        Answer { reply, woken, situations, committed, bugs_met, undecidable }
    }
}
