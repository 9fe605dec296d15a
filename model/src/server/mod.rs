//! A whole server: clients, transactions, blocked readers, passing time and recovery.

mod adoption;
mod blocking;
mod expiry;
mod recovery;
mod transaction;

use std::collections::BTreeMap;

use crate::commands::{Call, Trace};
use crate::{Bugs, Bytes, Command, Error, Expected, Keyspace, Moment, NodeLimits, Observed};
use crate::{Profile, Situation, Situations};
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

/// The reference model of one database. A clone shares each stream until either side changes it.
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
        let reply = if self.in_transaction(client) {
            Some(self.continue_transaction(client, words, now.clock, observed))
        } else {
            match Command::admit(words, &self.setup.profile) {
                Ok(command) => self.run(client, command, words, now, observed),
                Err(error) => {
                    self.note_refusal(words, &error);
                    Some(Expected::Error(transaction::refusal(words, error)))
                }
            }
        };
        let woken = self.wake_stirred(now.clock);
        self.check_unannounced_claims(now.clock);
        self.check_unswept_records(now.clock);
        self.answer(reply, woken)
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
        if command == Command::Multi {
            self.transactions.insert(client, Transaction::default());
        }
        let mut call = Call::new(&self.setup, &mut self.trace, words, now.clock);
        call.observed = observed;
        let reply = command.run(&mut self.keys, &mut call);
        let Some(read) = call.wait else { return Some(reply) };
        self.block(client, read, now.timer);
        None
    }

    /// Drops a client's connection: its transaction is discarded, and it waits no longer.
    pub fn disconnect(&mut self, client: ClientId) -> Answer {
        self.trace.situations |= Situation::Crashed;
        self.transactions.remove(&client);
        let awaited = self.keys_awaited_by(client);
        self.trace.abandoned.extend(awaited);
        if self.unblock(client) {
            self.trace.situations |= Situation::CrashedBlocked;
        }
        self.answer(None, Vec::new())
    }

    /// Does what is due at `now`: readers time out or claim, and idempotency records expire.
    pub fn pass_time(&mut self, now: Moment) -> Answer {
        let mut woken = self.time_out_overdue(now.timer);
        woken.extend(self.wake_claimers(now.clock));
        self.expire_records(now.clock);
        self.answer(None, woken)
    }

    fn answer(&mut self, reply: Option<Expected>, woken: Vec<(ClientId, Expected)>) -> Answer {
        let trace = &mut self.trace;
        let (situations, bugs_met) =
            (std::mem::take(&mut trace.situations), std::mem::take(&mut trace.bugs_met));
        let (committed, undecidable) =
            (std::mem::take(&mut trace.committed), trace.undecidable.take());
        Answer { reply, woken, situations, committed, bugs_met, undecidable }
    }
}
