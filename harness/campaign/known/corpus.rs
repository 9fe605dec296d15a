//! Choosing the cases to record: few enough to keep in a repository, and between them all that a
//! search reached. A case is kept only as far as it was judged.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::{BuildHasher, Hash};

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};
use streamcheck_model::{Reply, Situations};

use crate::history::Trial;
use crate::judge::Verdict;
use crate::plan::{Act, Actor, MAIN_CLIENT, Op};
use crate::scenario::Scenario;

/// Something that a step reached, as a hash, with what it is worth.
type Feature = (u64, u32);

/// What a mark and a step take in the file, besides the step's words.
const MARK_BYTES: usize = 70;
const STEP_BYTES: usize = 5;

#[derive(Default)]
pub struct Corpus {
    seen: FxHashSet<u64>,
    candidates: Vec<Candidate>,
}

struct Candidate {
    scenario: Scenario,
    features: Vec<Feature>,
    bytes: usize,
}

impl Corpus {
    /// The features of each step that was judged to its end, with its op. The plainer, the more they are worth.
    pub fn features(trial: &Trial, verdict: &Verdict) -> Vec<(usize, Vec<Feature>)> {
        let (ops, course) = (&trial.plan.ops, trial.history.course());
        let ending = verdict.divergences.iter().find(|one| one.ends_case).map(|one| one.seen_at);
        let last = if verdict.has_ended_early() {
            ending.or(verdict.acts.len().checked_sub(1))
        } else {
            None
        };
        let judged = (0..verdict.acts.len())
            .filter(|&op| ops[op].is_step && last.is_none_or(|last| ops[op].step < ops[last].step));
        let (mut writer, mut earlier) = (None::<Act>, Vec::<(Actor, Situations)>::new());
        let features = judged.map(|op| {
            let act = verdict.acts[op];
            let (who, shape) = ((act.actor, act.error), course.reply(op).map(shape));
            let words = ops[op].send().map(|send| send.run.words.len().min(14));
            let mut features = vec![
                feature(60, (who, trial.plan.setting.protocol, shape)),
                feature(20, (who, words)),
                feature(1, (act, shape)),
            ];
            features.extend(act.situations.iter().map(|one| feature(60, (who, one))));
            if act.error.is_none() {
                features.extend(act.situations.iter().map(|one| feature(10, (who, one, shape))));
                features.extend(
                    act.situations
                        .iter()
                        .tuple_combinations()
                        .map(|(one, other)| feature(6, (who, one, other))),
                );
                features.extend(writer.map(|writer| feature(6, (who, writer.actor))));
            }
            if act.actor == Actor::Recover {
                let carried =
                    earlier.iter().flat_map(|(actor, met)| met.iter().map(move |one| (actor, one)));
                features.extend(carried.map(|carried| feature(6, (act.situations, carried))));
            } else if act.error.is_none() && act.actor.writes() {
                writer = Some(act);
                earlier.push((act.actor, act.situations));
            }
            (op, features)
        });
        features.collect()
    }

    /// Keeps the part of a case that reaches something new, without the steps that change nothing.
    pub fn offer(&mut self, trial: &Trial, verdict: &Verdict, features: &[(usize, Vec<Feature>)]) {
        let is_new = features
            .iter()
            .map(|(_, own)| own.iter().filter(|feature| self.seen.insert(feature.0)).count() > 0)
            .collect_vec();
        let Some(last) = is_new.iter().rposition(|&is_new| is_new) else { return };
        let changes_nothing = |op: &Op, act: &Act| {
            let is_plain = op.send().is_some_and(|send| {
                send.client == MAIN_CLIENT && !send.may_block && send.run.bind.is_none()
            });
            is_plain
                && !trial.plan.private[MAIN_CLIENT.0]
                && (act.error.is_some() || !act.actor.writes())
        };
        let kept = features[..=last].iter().zip(is_new).filter(|((op, _), is_new)| {
            *is_new || !changes_nothing(&trial.plan.ops[*op], &verdict.acts[*op])
        });
        let kept = kept.map(|(step, _)| step).collect_vec();
        let origins = kept.iter().map(|(op, _)| trial.plan.ops[*op].origin).sorted_unstable();
        let steps = origins.map(|step| trial.scenario.steps[step].clone()).collect_vec();
        let marks =
            verdict.divergences.iter().filter(|one| one.seen_at <= features[last].0).count();
        let bytes = steps.iter().map(|step| STEP_BYTES + step.to_string().len()).sum::<usize>()
            + MARK_BYTES * (1 + marks);
        let features =
            kept.iter().flat_map(|(_, own)| own).copied().sorted_unstable().dedup().collect();
        let mut scenario = trial.scenario.with_steps(steps);
        scenario.protocol = Some(trial.plan.setting.protocol);
        self.candidates.push(Candidate { scenario, features, bytes });
    }

    /// What is recorded already need not be again.
    pub fn cover(&mut self, features: &[(usize, Vec<Feature>)]) {
        self.seen.extend(features.iter().flat_map(|(_, own)| own).map(|feature| feature.0));
    }

    /// The cases that add the most for their size, best first, up to about so many bytes.
    pub fn select(mut self, mut room: usize) -> Vec<Scenario> {
        let (mut covered, mut chosen) = (FxHashSet::default(), Vec::new());
        let worth = |candidate: &Candidate, covered: &FxHashSet<u64>| {
            let new = candidate.features.iter().filter(|feature| !covered.contains(&feature.0));
            (new.map(|feature| feature.1 as usize).sum::<usize>() << 16) / candidate.bytes
        };
        let mut queue = BinaryHeap::from_iter(
            (0..).zip(&self.candidates).map(|(index, own)| (worth(own, &covered), Reverse(index))),
        );
        // A case's worth only falls as others are chosen, so it is worked out again only at the top.
        while let Some((_, Reverse(index))) = queue.pop() {
            let (candidate, now) =
                (&self.candidates[index], worth(&self.candidates[index], &covered));
            if now == 0 || candidate.bytes > room {
                continue;
            } else if queue.peek().is_some_and(|next| next.0 > now) {
                queue.push((now, Reverse(index)));
                continue;
            }
            room -= candidate.bytes;
            covered.extend(candidate.features.iter().map(|feature| feature.0));
            chosen.push(std::mem::take(&mut self.candidates[index].scenario));
        }
        chosen
    }
}

fn feature(worth: u32, what: impl Hash) -> Feature {
    (FxBuildHasher.hash_one((worth, what)), worth)
}

/// Roughly how much a reply holds.
fn shape(reply: &Reply) -> (u8, u32) {
    fn leaves(reply: &Reply) -> u64 {
        if let Reply::Array(items) | Reply::Map(items) = reply {
            items.iter().map(leaves).sum()
        } else {
            1
        }
    }
    match reply {
        Reply::Int(count) => (0, count.unsigned_abs().checked_ilog2().map_or(0, |bits| bits + 1)),
        Reply::Array(_) | Reply::Map(_) => {
            (1, leaves(reply).checked_ilog2().map_or(0, |bits| bits + 1))
        }
        _ => (2 + u8::from(reply.is_nil()), 0),
    }
}
