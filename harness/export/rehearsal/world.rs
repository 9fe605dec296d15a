//! The model under one set of the conditions that a test cannot control.

use std::collections::BTreeMap;

use streamcheck_model::{Answer, Bugs, Bytes, ClientId, Expected, Model, Moment, Setup};

use crate::export::script::{Client, PAUSE_MS};
use crate::export::shape::Slot;
use crate::plan::{EPOCH_MS, TIME_OF_DAY_MS};

/// How time passes in a world.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Pace {
    /// As on the virtual clock: only when the scenario says so. This is what the scenario means.
    Ideal,
    /// Commands take no time, and the date is as early as can be.
    Fast,
    /// Commands and pauses take long, and the date is as late as can be.
    Slow,
}

const SLOW_COMMAND_MS: i64 = 30;
const SLOW_PAUSE_MS: i64 = 2 * PAUSE_MS;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct World {
    pace: Pace,
    model: Model,
    now_ms: i64,
    /// The read that each blocked client waits in.
    waits: BTreeMap<Client, Slot>,
    /// The rest of the pipelines whose first command is blocked.
    backlogs: BTreeMap<Client, Vec<(Slot, Vec<Bytes>)>>,
}

/// What has come of the steps so far in a world.
#[derive(Clone, Default)]
pub struct Replies {
    pub by_slot: BTreeMap<Slot, Expected>,
    pub bugs_met: Bugs,
    pub undecidable: Option<&'static str>,
}

impl World {
    /// Unless the scenario fixes the node size, the ideal world trims all that `~` allows.
    pub fn all(setup: Setup) -> [World; 3] {
        let packed = Setup { node_limits: Some(setup.node_limits.unwrap_or_default()), ..setup };
        let dates = TIME_OF_DAY_MS;
        [
            (Pace::Ideal, setup, EPOCH_MS),
            (Pace::Fast, packed, dates.start as i64),
            (Pace::Slow, packed, dates.end as i64),
        ]
        .map(|(pace, setup, now_ms)| World {
            pace,
            model: Model::new(setup),
            now_ms,
            waits: BTreeMap::new(),
            backlogs: BTreeMap::new(),
        })
    }

    pub fn is_blocked(&self, client: Client) -> bool {
        self.waits.contains_key(&client)
    }

    pub fn in_transaction(&self, client: Client) -> bool {
        self.model.in_transaction(ClientId(client.0))
    }

    /// How long a blocked client has until its timeout, if it has one.
    pub fn time_left(&self, client: Client) -> Option<i64> {
        Some(self.model.deadline(ClientId(client.0))?.high.saturating_sub(self.now_ms))
    }

    pub fn execute(&mut self, client: Client, slot: Slot, words: &[Bytes], replies: &mut Replies) {
        let mut answer =
            self.model.execute(ClientId(client.0), words, Moment::at(self.now_ms), None);
        match answer.reply.take() {
            Some(reply) => _ = replies.by_slot.insert(slot, reply),
            None => _ = self.waits.insert(client, slot),
        }
        self.take(answer, replies);
    }

    pub fn pipeline(
        &mut self,
        client: Client,
        mut commands: impl Iterator<Item = (Slot, Vec<Bytes>)>,
        replies: &mut Replies,
    ) {
        let first = commands.next();
        self.backlogs.insert(client, commands.collect());
        first.into_iter().for_each(|(slot, words)| self.execute(client, slot, &words, replies));
    }

    pub fn call_from_script(
        &mut self,
        slot: Slot,
        words: &[Bytes],
        is_last: bool,
        replies: &mut Replies,
    ) {
        let mut answer = self.model.call_from_script(words, Moment::at(self.now_ms), None, is_last);
        replies.by_slot.extend(answer.reply.take().map(|reply| (slot, reply)));
        self.take(answer, replies);
    }

    pub fn disconnect(&mut self, client: Client) {
        self.backlogs.remove(&client);
        self.waits.remove(&client);
        self.model.disconnect(ClientId(client.0));
    }

    /// Ends a client's wait as its timeout would, with no time passing.
    pub fn time_out(&mut self, client: Client, replies: &mut Replies) {
        self.model.unblock(ClientId(client.0));
        replies.by_slot.extend(self.waits.remove(&client).map(|slot| (slot, Expected::NilArray)));
    }

    /// Lets the time of one command pass.
    pub fn tick(&mut self, replies: &mut Replies) {
        if self.pace == Pace::Slow {
            self.pass(SLOW_COMMAND_MS, replies);
        }
    }

    /// Lets the time of a pause pass that the scenario does not have.
    pub fn pause(&mut self, replies: &mut Replies) {
        match self.pace {
            Pace::Ideal => {}
            Pace::Fast => self.pass(PAUSE_MS, replies),
            Pace::Slow => self.pass(SLOW_PAUSE_MS, replies),
        }
    }

    /// The scenario moves the clock by `asked_ms`, and the test sleeps for `slept_ms`.
    pub fn sleep(&mut self, asked_ms: i64, slept_ms: i64, replies: &mut Replies) {
        self.pass(if self.pace == Pace::Ideal { asked_ms } else { slept_ms }, replies);
    }

    pub fn pass(&mut self, ms: i64, replies: &mut Replies) {
        self.now_ms += ms;
        let answer = self.model.pass_time(Moment::at(self.now_ms));
        self.take(answer, replies);
    }

    fn take(&mut self, answer: Answer, replies: &mut Replies) {
        for (client, reply) in answer.woken {
            replies.by_slot.extend(self.waits.remove(&Client(client.0)).map(|slot| (slot, reply)));
        }
        replies.bugs_met |= answer.bugs_met;
        replies.undecidable = replies.undecidable.or(answer.undecidable);

        let freed = Vec::from_iter(
            self.backlogs.extract_if(.., |client, _| !self.waits.contains_key(client)),
        );
        if freed.len() > 1 {
            replies.undecidable = Some("two pipelines go on at once");
        }
        for (client, commands) in freed {
            for (slot, words) in commands {
                self.execute(client, slot, &words, replies);
                if self.is_blocked(client) {
                    replies.undecidable = Some("only the first command of a pipeline may block");
                    return;
                }
            }
        }
    }
}
