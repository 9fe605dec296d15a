//! The model behind the [`Backend`] trait.

use std::collections::{BTreeMap, BTreeSet};

use streamcheck_model::{Answer, Bugs, Bytes, ClientId, Expected, Model, Moment, NodeLimits};
use streamcheck_model::{Profile, Protocol, Recovery, Reply, Setup};

use crate::server::{Backend, wall_ms};

/// A server that does what the model intends.
#[derive(Debug)]
pub struct Embedded {
    pub(super) model: Model,
    /// The virtual time, once it has been set.
    clock_ms: Option<i64>,
    pub(super) resp3_clients: BTreeSet<ClientId>,
    /// A rewritten log starts with a snapshot, and not with commands.
    pub(super) rewrites_as_snapshot: bool,
    /// Replies that blocked clients have yet to collect.
    pub(super) due: BTreeMap<ClientId, Expected>,
}

impl Embedded {
    /// An empty server of this profile, with no bugs.
    pub fn new(profile: Profile) -> Embedded {
        Embedded::imitating(profile, Bugs::empty())
    }

    /// An empty server that has these upstream bugs.
    pub fn imitating(profile: Profile, bugs: Bugs) -> Embedded {
        let model = Model::new(Setup { bugs, ..Setup::new(profile) });
        let (clock_ms, resp3_clients, due) = Default::default();
        Embedded { model, clock_ms, resp3_clients, rewrites_as_snapshot: true, due }
    }

    pub(super) fn now_ms(&self) -> i64 {
        self.clock_ms.unwrap_or_else(wall_ms)
    }

    pub(super) fn protocol(&self, client: ClientId) -> Protocol {
        if self.resp3_clients.contains(&client) { Protocol::Resp3 } else { Protocol::Resp2 }
    }

    fn apply(&mut self, step: impl FnOnce(&mut Model, Moment) -> Answer) -> Option<Expected> {
        let now = Moment::at(self.now_ms());
        let answer = step(&mut self.model, now);
        self.due.extend(answer.woken);
        answer.reply
    }

    /// A virtual clock says when it moves; the real one has to be looked at.
    fn catch_up(&mut self) {
        if self.clock_ms.is_none() {
            self.apply(Model::pass_time);
        }
    }
}

impl Default for Embedded {
    fn default() -> Embedded {
        Embedded::new(Profile::default())
    }
}

impl Backend for Embedded {
    fn execute(&mut self, client: ClientId, command: &[Bytes]) -> Option<Reply> {
        self.catch_up();
        self.housekeeping(client, command).or_else(|| {
            let reply = self.apply(|model, now| model.execute(client, command, now, None))?;
            Some(reply.to_reply(self.protocol(client)))
        })
    }

    fn poll(&mut self, client: ClientId) -> Option<Reply> {
        self.catch_up();
        Some(self.due.remove(&client)?.to_reply(self.protocol(client)))
    }

    fn disconnect(&mut self, client: ClientId) {
        self.model.disconnect(client);
        self.resp3_clients.remove(&client);
        self.due.remove(&client);
    }

    fn set_clock(&mut self, unix_ms: i64) -> bool {
        self.clock_ms = Some(unix_ms);
        self.apply(Model::pass_time);
        true
    }

    fn set_node_limits(&mut self, limits: NodeLimits) -> bool {
        self.model.setup_mut().node_limits = Some(limits);
        true
    }

    fn prepare(&mut self, recovery: Recovery) -> bool {
        self.model.keep_log(recovery.replays_log());
        true
    }

    fn recover(&mut self, recovery: Recovery) {
        self.apply(|model, now| model.recover(recovery, now.clock));
        self.model.keep_log(false);
    }
}
