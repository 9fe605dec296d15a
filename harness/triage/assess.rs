//! Sorting a history's divergences into upstream bugs, faults that are known, and news.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use streamcheck_model::{Bug, Bugs};

use super::{Fault, Reach};
use crate::judge::{Divergence, Kind, Verdict, judge};
use crate::plan::{Capabilities, Plan};
use crate::run::History;

const MOST_GUESSES: usize = 48;

pub struct Assessor<'a> {
    pub server: &'a Capabilities,
    pub faults: &'a [Fault],
    /// The bugs to try first. This changes how long an assessment takes, and not its result.
    pub assumed: Bugs,
    /// The bugs to give leads for, if the history shows them.
    pub wanted: Bugs,
}

pub struct Assessment {
    /// Under the bugs that account for most of the history.
    pub verdict: Arc<Verdict>,
    pub bugs: Bugs,
    pub leads: Vec<Lead>,
    /// The faults that were seen, by index, each with its first divergence.
    pub seen: Vec<(usize, Divergence)>,
    /// How many ops were judged before the server's state left the model's.
    pub judged_ops: usize,
    /// A known fault spoilt the state there.
    pub is_spoilt: bool,
}

/// Something to report.
pub struct Lead {
    /// The upstream bug that predicts it exactly, or whose precondition a crash met.
    pub bug: Option<Bug>,
    pub divergence: Divergence,
    /// The verdict in which it is a divergence.
    pub verdict: Arc<Verdict>,
}

/// A verdict, and how far known faults account for it.
struct Reading {
    bugs: Bugs,
    verdict: Verdict,
    /// The first divergence that they do not, leaving `expect` aside.
    news: Option<usize>,
    broken_pin: Option<usize>,
    seen: Vec<(usize, Divergence)>,
    judged_ops: usize,
}

impl Reading {
    fn progress(&self) -> (usize, usize) {
        let Some(index) = self.news else { return (usize::MAX, 0) };
        let op = self.verdict.divergences[index].op;
        let at_op = self.verdict.divergences[index..].iter().take_while(|other| other.op == op);
        (op, usize::MAX - at_op.count())
    }
}

impl Assessor<'_> {
    pub fn assess(&self, plan: &Plan, history: &History) -> Assessment {
        let read = |bugs: Bugs| self.read(plan, history, bugs);
        let mut best = best_guess(read(self.assumed), read);
        let mut leads = Vec::new();
        // A bug counts only if the history cannot do without it.
        for bug in (best.bugs & self.wanted & best.verdict.bugs_met_by(usize::MAX))
            .iter()
            .filter(|bug| !bug.is_fatal())
        {
            let without = read(best.bugs - bug);
            match without.news.filter(|_| without.progress() < best.progress()) {
                Some(index) => {
                    let divergence = without.verdict.divergences[index].clone();
                    leads.push(Lead {
                        bug: Some(bug),
                        divergence,
                        verdict: Arc::new(without.verdict),
                    });
                }
                None => best = without,
            }
        }

        // An `expect` states what is intended, so a bug that has shown breaks it too.
        let Reading { bugs, verdict, seen, judged_ops, .. } = best;
        let verdict = Arc::new(verdict);
        let is_own_mistake = |&index: &usize| {
            leads.iter().all(|lead: &Lead| lead.divergence.op > verdict.divergences[index].op)
        };
        let news = best.news.into_iter().chain(best.broken_pin.filter(is_own_mistake)).min();
        if let Some(divergence) = news.map(|index| verdict.divergences[index].clone()) {
            let hazards = verdict.bugs_met_by(divergence.op) & self.server.hazards;
            let suits = |bug: &Bug| {
                (*bug == Bug::EmptyNodeRdbUnloadable)
                    == (divergence.symptom.kind == Kind::NotRecovered)
            };
            let bug = hazards
                .iter()
                .find(suits)
                .or(hazards.iter().find(|bug| *bug == Bug::IdBelowTombstone));
            // What Redis makes of a corrupt stream cannot be predicted, short of a crash either.
            let is_corrupt = self.server.is_genuine && bug == Some(Bug::IdBelowTombstone);
            let bug = bug.filter(|_| {
                is_corrupt || matches!(divergence.symptom.kind, Kind::Crash | Kind::NotRecovered)
            });
            if bug.is_none_or(|bug| self.wanted.contains(bug)) {
                leads.push(Lead { bug, divergence, verdict: verdict.clone() });
            }
        }
        let is_spoilt =
            seen.iter().any(|(fault, _)| self.faults[*fault].reach == Reach::Everything);
        Assessment { verdict, bugs, leads, seen, judged_ops, is_spoilt }
    }

    fn read(&self, plan: &Plan, history: &History, bugs: Bugs) -> Reading {
        let verdict = judge(self.server, plan, history, bugs);
        let (mut news, mut broken_pin, mut seen) = (None, None, Vec::<(usize, Divergence)>::new());
        let mut judged_ops = verdict.situations.len();
        let step_of = |divergence: &Divergence| plan.ops[divergence.op].step;
        let mut first = 0;
        // What one step does wrong is taken together: if part of it is a fault that spoils the
        // state, the rest is that fault's doing.
        for of_step in verdict.divergences.chunk_by(|a, b| step_of(a) == step_of(b)) {
            let cause = |divergence: &Divergence| {
                self.faults.iter().position(|fault| fault.explains(divergence, plan, &verdict))
            };
            let causes = Vec::from_iter(of_step.iter().map(cause));
            for (fault, divergence) in
                causes.iter().zip(of_step).filter_map(|(fault, one)| Some(((*fault)?, one)))
            {
                if seen.iter().all(|earlier| earlier.0 != fault) {
                    seen.push((fault, divergence.clone()));
                }
            }
            if causes.iter().flatten().any(|&fault| self.faults[fault].reach == Reach::Everything) {
                judged_ops = judged_ops.min(of_step[0].op + 1);
                break;
            }
            let unexplained = (first..)
                .zip(of_step)
                .zip(&causes)
                .filter(|(_, cause)| cause.is_none())
                .map(|(one, _)| one);
            let (pins, others): (Vec<_>, Vec<_>) =
                unexplained.partition(|(_, one)| one.symptom.kind == Kind::Unexpected);
            let is_only_pins = pins.len() == of_step.len();
            broken_pin = broken_pin.or(pins.first().filter(|_| is_only_pins).map(|pin| pin.0));
            if let Some((index, divergence)) = others.first() {
                (news, judged_ops) = (Some(*index), judged_ops.min(divergence.op + 1));
                break;
            }
            first += of_step.len();
        }
        Reading { bugs, verdict, news, broken_pin, seen, judged_ops }
    }
}

/// Switches bugs on and off, fewest changes first, for as long as that gets further.
fn best_guess(mut best: Reading, read: impl Fn(Bugs) -> Reading) -> Reading {
    let next_guesses = |reading: &Reading| {
        let met = reading.verdict.bugs_met_by(reading.progress().0);
        let bugs = reading.bugs;
        met.iter().filter(|bug| !bug.is_fatal()).map(move |bug| bugs ^ bug)
    };
    let is_settled = |reading: &Reading| {
        reading
            .news
            .is_none_or(|index| reading.verdict.divergences[index].symptom.kind.breaks_server())
    };
    if is_settled(&best) {
        return best;
    }
    let mut tried = BTreeSet::from([best.bugs]);
    let mut guesses = VecDeque::from_iter(next_guesses(&best));
    let mut budget = MOST_GUESSES;
    while let Some(bugs) = guesses.pop_front().filter(|_| budget > 0 && !is_settled(&best)) {
        if !tried.insert(bugs) {
            continue;
        }
        let reading = read(bugs);
        budget -= 1;
        if reading.progress() > best.progress() {
            (guesses, budget) = (next_guesses(&reading).collect(), MOST_GUESSES);
            best = reading;
        } else {
            guesses.extend(next_guesses(&reading));
        }
    }
    best
}
