//! The judge's state while it goes through one trial, and its ways of noting what is wrong.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use enumset::EnumSet;
use streamcheck_model::{Bug, Bugs, Bytes, ClientId, Expected, Model, Reply, Situation};

use super::aspect::Aspect;
use super::compare::{Comparer, Difference};
use super::delivery::Guarantee;
use super::mismatch::Mismatch;
use super::verdict::{Divergence, Place, Verdict};
use crate::history::{Course, Trial};
use crate::plan::{Act, Actor, Capabilities, Passage, Plan, Send, Simulation};

pub const BEYOND_PROFILE: &str = "the server has a command or option that the profile lacks";

pub struct Hearing<'t> {
    pub server: &'t Capabilities,
    pub plan: &'t Plan,
    pub course: Course<'t>,
    pub verdict: Verdict,
    pub simulation: Simulation,
    pub comparer: Comparer,
    guarantee: Guarantee,
    /// The op being judged.
    pub op: usize,
    /// The latest op that was no read of the state, and what else was done within it.
    pub actor: (usize, Vec<Act>),
    /// The op that each blocked client sent.
    pub blocked: BTreeMap<ClientId, usize>,
    /// The latest read that was answered with commands waiting behind it.
    pub resumed: Option<(usize, Act)>,
    /// The ops that each client has queued since MULTI.
    pub queued: BTreeMap<ClientId, Vec<usize>>,
    /// The reads since the latest step that differ, each with what it should have given.
    pub misreads: Vec<(usize, Arc<Expected>, Vec<Difference>)>,
    /// The bookkeeping that was taken over from the server.
    pub adopted: EnumSet<Aspect>,
    /// The bookkeeping that is wrong in a way that the model cannot hold. It is judged no further.
    pub spoilt: EnumSet<Aspect>,
    /// The streams that an upstream bug has corrupted, so that nothing about them can be predicted.
    pub corrupt: BTreeSet<Bytes>,
    /// What each op should have been answered, if that is wanted.
    pub expected: Option<BTreeMap<usize, Expected>>,
    pub has_ended: bool,
}

impl<'t> Hearing<'t> {
    pub fn new(trial: &'t Trial, bugs: Bugs) -> Hearing<'t> {
        let (server, plan) = (&*trial.server, &trial.plan);
        let model = Model::new(server.setup(plan.setting.node_limits, bugs, plan.replays_log()));
        Hearing {
            server,
            plan,
            course: trial.history.course(),
            verdict: Verdict {
                bugs,
                acts: Vec::with_capacity(plan.ops.len()),
                ..Verdict::default()
            },
            simulation: Simulation::new(model),
            comparer: Comparer::new(
                plan.setting.protocol,
                server.profile.is_borrowed(),
                !server.virtual_clock,
            ),
            guarantee: Guarantee::default(),
            op: 0,
            actor: (0, Vec::new()),
            blocked: BTreeMap::new(),
            resumed: None,
            queued: BTreeMap::new(),
            misreads: Vec::new(),
            adopted: EnumSet::empty(),
            spoilt: EnumSet::empty(),
            corrupt: BTreeSet::new(),
            expected: None,
            has_ended: false,
        }
    }

    pub fn guarantee(&mut self) -> &mut Guarantee {
        &mut self.guarantee
    }

    /// Compares a reply to the op `sent`, which did `act`. The differences of a read of the state
    /// are kept until all the reads of its round are in.
    pub fn compare(
        &mut self,
        sent: usize,
        act: Act,
        expected: Expected,
        reply: &Reply,
        words: &[Bytes],
    ) {
        if let Some(all) = &mut self.expected {
            all.insert(sent, expected.clone());
        }
        self.comparer.is_flattened = act.situations.contains(Situation::InScript);
        let mut differences = self.comparer.compare(&expected, reply);
        self.comparer.is_flattened = false;
        if differences.is_empty() {
            return self.check_guarantee(sent, act, words, reply);
        } else if act.situations.contains(Situation::BeyondProfile) {
            if !matches!(reply, Reply::Error(_)) {
                self.give_up(BEYOND_PROFILE);
            }
            return;
        }
        differences.retain(|difference| !self.is_spoilt(self.aspect_of(sent, difference)));
        let expected = Arc::new(expected);
        if self.plan.ops[sent].is_read_back() {
            return self.misreads.push((sent, expected, differences));
        }
        // Lag is worked out from the counters.
        if differences
            .iter()
            .any(|difference| self.aspect_of(sent, difference).is_some_and(Aspect::is_counter))
        {
            differences.retain(|difference| self.aspect_of(sent, difference) != Some(Aspect::Lag));
        }
        for difference in differences {
            let divergence = self.in_reply(sent, act, &expected, difference);
            self.add(divergence);
        }
    }

    pub fn aspect_of(&self, sent: usize, difference: &Difference) -> Option<Aspect> {
        let Actor::Command(command) = self.plan.ops[sent].act.actor else { return None };
        Aspect::shown_by(command, &difference.field, &difference.mismatch)
    }

    fn is_spoilt(&self, aspect: Option<Aspect>) -> bool {
        let is_derived =
            |aspect| aspect == Aspect::Lag && self.spoilt.iter().any(Aspect::is_counter);
        aspect.is_some_and(|aspect| self.spoilt.contains(aspect) || is_derived(aspect))
    }

    /// Once a reply is wrong, or a bug has lost entries, a broken guarantee would only say so again.
    fn check_guarantee(&mut self, sent: usize, act: Act, words: &[Bytes], reply: &Reply) {
        let imitated = self.verdict.bugs & self.verdict.bugs_met_by(self.op);
        let is_sound = self.verdict.divergences.is_empty()
            && self.misreads.is_empty()
            && !imitated.contains(Bug::MinidTruncatesIds);
        if let (Actor::Command(command), true) = (act.actor, is_sound)
            && let Err(breach) = self.guarantee.observe(command, words, reply)
        {
            let (expected, actual) = (breach.promise.into(), breach.to_string());
            let divergence =
                self.divergence(sent, act, Place::State(Aspect::PendingRows), breach.mismatch);
            self.add(Divergence {
                expected,
                actual,
                harm: Some(Aspect::PendingRows),
                ends_case: true,
                ..divergence
            });
        }
    }

    /// A divergence for which the op that was answered is to blame itself.
    pub fn divergence(
        &self,
        answered: usize,
        act: Act,
        place: Place,
        mismatch: Mismatch,
    ) -> Divergence {
        Divergence {
            seen_at: self.op,
            answered,
            culprit: answered,
            act,
            accomplices: Vec::new(),
            is_placed: self.plan.ops[self.op].pins_blame,
            place,
            mismatch,
            harm: None,
            ends_case: false,
            bug: None,
            path: String::new(),
            expected: String::new(),
            actual: String::new(),
            whole_expected: None,
        }
    }

    pub fn in_reply(
        &self,
        answered: usize,
        act: Act,
        whole: &Arc<Expected>,
        difference: Difference,
    ) -> Divergence {
        let Difference { field, path, mismatch, expected, actual } = difference;
        let divergence = self.divergence(answered, act, Place::Reply(field), mismatch);
        let is_placed = divergence.is_placed || divergence.mismatch.is_of_form();
        Divergence {
            path,
            expected,
            actual,
            is_placed,
            whole_expected: Some(whole.clone()),
            ..divergence
        }
    }

    /// The same divergence, blamed on the latest step.
    pub fn blamed_on_step(&self, divergence: Divergence) -> Divergence {
        let (culprit, accomplices) = self.actor.clone();
        Divergence { culprit, act: self.verdict.acts[culprit], accomplices, ..divergence }
    }

    pub fn is_corrupt(&self, op: usize) -> bool {
        !self.corrupt.is_empty() && self.plan.ops[op].keys().any(|key| self.corrupt.contains(key))
    }

    fn may_stall(&self, op: usize) -> bool {
        let is_behind =
            |send: &Send| matches!(send.passage, Passage::Pipelined { is_behind: true, .. });
        self.server.profile.bugs().contains(Bug::SplitCommandStalls)
            && self.server.is_genuine
            && self.plan.ops[op]
                .send()
                .is_some_and(|send| send.run.split.is_some() && is_behind(send))
    }

    pub fn add(&mut self, mut divergence: Divergence) {
        if self.has_ended {
            return;
        } else if self.is_corrupt(divergence.answered) && divergence.place != Place::Connection {
            divergence.bug = Some(Bug::IdBelowTombstone);
        } else if divergence.mismatch == Mismatch::NoReply && self.may_stall(divergence.answered) {
            divergence.bug = Some(Bug::SplitCommandStalls);
        }
        self.has_ended = divergence.ends_case;
        self.verdict.divergences.push(divergence);
    }

    pub fn give_up(&mut self, why: &'static str) {
        if !std::mem::replace(&mut self.has_ended, true) {
            self.verdict.undecided = Some(why);
        }
    }
}
