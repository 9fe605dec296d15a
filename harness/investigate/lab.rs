//! One thread's means of putting scenarios to a build.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use itertools::Itertools;
use streamcheck_model::{Bugs, Situation, integer};

use super::build::{Build, unpoisoned};
use crate::Result;
use crate::history::Trial;
use crate::judge::{Divergence, Mismatch, Place, Verdict, judge_with_upstream_bugs};
use crate::plan::{Actor, Capabilities, Op, Plan, Reads};
use crate::run::{Case, Halt, Halted, Pace, Runner};
use crate::scenario::Scenario;
use crate::server::{Incident, Server};
use crate::triage::Signature;

pub struct Lab<'b> {
    pub build: &'b Build,
    /// Given back to the build when the lab is dropped.
    server: Option<Server>,
    /// The upstream bugs that the server seems to have. This saves time, and changes no verdict.
    pub assumed: Bugs,
    /// Keeps other labs off a shared server during each run.
    pub is_alone: bool,
    /// The faults that need not be seen again, so that a silence of theirs is not waited out.
    pub known: Arc<[Signature]>,
    /// What it ran last, which is all there is to suspect if a target goes down between runs.
    pub latest: Vec<Arc<Trial>>,
    /// Ends the run in hand.
    pub stop: &'b AtomicBool,
}

impl<'b> Lab<'b> {
    pub fn new(build: &'b Build) -> Result<Lab<'b>> {
        let spare = unpoisoned(build.spare.lock()).pop();
        let server = Some(spare.map_or_else(|| Server::open(&build.survey), Ok)?);
        Ok(Lab {
            build,
            server,
            assumed: build.capabilities.profile.bugs(),
            is_alone: false,
            known: Arc::default(),
            latest: Vec::new(),
            stop: &build.stop,
        })
    }

    pub fn capabilities(&self) -> &'b Capabilities {
        &self.build.capabilities
    }

    pub fn server(&mut self) -> &mut Server {
        self.server.as_mut().expect("only dropping takes the server")
    }

    /// A scenario with its plan, unless the server cannot run it.
    pub fn case(&self, scenario: Scenario, reads: Reads) -> Option<Case> {
        Plan::new(&scenario, self.capabilities(), reads).ok().map(|plan| (scenario, plan))
    }

    pub fn with_runner<T>(&mut self, pace: Pace, work: impl FnOnce(&mut Runner) -> T) -> T {
        let build = self.build;
        let _turn = match self.is_alone && build.target.is_shared() {
            true => Ok(unpoisoned(build.turns.write())),
            false => Err(unpoisoned(build.turns.read())),
        };
        let (stop, assumed, known) = (self.stop, self.assumed, self.known.clone());
        // After a fault that ends its case, readers often wait for what the server no longer has.
        let is_foregone = |plan: &Plan, history| {
            let (server, scenario) = (build.capabilities.clone(), Scenario::default());
            let trial = Trial { server, scenario, plan: plan.clone(), history };
            let is_known = |one: &Divergence| is_known(&known, one);
            let verdict = judge_with_upstream_bugs(&trial, assumed, Bugs::empty(), is_known);
            // Only passing time can make a reader due that is not due yet.
            let awaits_timer = verdict.acts.len() == trial.history.course().exchanges.len()
                && verdict.acts.last().is_some_and(|act| act.actor == Actor::Advance);
            let is_given_up = verdict.undecided.is_some() && !awaits_timer;
            is_given_up
                || verdict.divergences.last().is_some_and(|last| {
                    last.ends_case && (last.mismatch != Mismatch::NoReply || is_known(last))
                })
        };
        work(&mut Runner { server: self.server(), stop, pace, is_foregone: &is_foregone })
    }

    /// Whether a reader's timeout is so short that chance decides whether it is still waiting at
    /// the next step, or at the end.
    pub fn is_up_to_chance(&self, plan: &Plan) -> bool {
        const SAFE_MS: i64 = 10_000;
        let is_brief = |op: &Op| {
            let words = op.send().map(|send| &send.run.words[..]).unwrap_or_default();
            let mut timeouts = words.iter().tuple_windows().filter(|(name, _)| name.is("BLOCK"));
            timeouts.any(|(_, ms)| {
                ms.text().and_then(|ms| integer(ms)).is_some_and(|ms| (1..SAFE_MS).contains(&ms))
            })
        };
        let steps = plan.ops.iter().filter(|op| !op.is_read_back());
        let next_steps = steps.clone().skip(1).map(Some).chain([None]);
        let is_waited_out = |next: Option<&Op>| {
            next.is_some_and(|next| next.act.actor == Actor::Advance && next.wakes)
        };
        !self.capabilities().virtual_timers
            && steps.zip(next_steps).any(|(op, next)| {
                op.act.situations.contains(Situation::Blocked)
                    && is_brief(op)
                    && !is_waited_out(next)
            })
    }

    /// A trial for each case, or the case itself if it was cut short when another broke the server.
    pub fn run(
        &mut self,
        cases: Vec<Case>,
        pace: Pace,
    ) -> Halted<Vec<std::result::Result<Arc<Trial>, Box<Case>>>> {
        let build = self.build;
        let histories = self.with_runner(pace, |runner| runner.run(&cases))?;
        let trials =
            cases.into_iter().zip(histories).map(|((scenario, plan), history)| match history {
                Some(history) => Ok(Arc::new(Trial {
                    server: build.capabilities.clone(),
                    scenario,
                    plan,
                    history,
                })),
                None => Err(Box::new((scenario, plan))),
            });
        let trials = trials.collect_vec();
        if build.capabilities.is_borrowed && trials.iter().any(|ran| ran.is_ok()) {
            self.latest = trials.iter().flatten().cloned().collect();
        }
        Ok(trials)
    }

    /// A trial for each case, however often the server breaks.
    pub fn run_all(&mut self, cases: Vec<Case>, pace: Pace) -> Halted<Vec<Arc<Trial>>> {
        let (mut trials, mut waiting) =
            (vec![None; cases.len()], Vec::from_iter(cases.into_iter().enumerate()));
        while !waiting.is_empty() {
            let (indices, cases): (Vec<_>, Vec<_>) = waiting.drain(..).unzip();
            for (index, ran) in indices.into_iter().zip(self.run(cases, pace)?) {
                match ran {
                    Ok(trial) => trials[index] = Some(trial),
                    Err(case) => waiting.push((index, *case)),
                }
            }
        }
        Ok(trials.into_iter().flatten().collect())
    }

    /// Runs each scenario that the server can run.
    pub fn run_each<'s>(
        &mut self,
        scenarios: impl IntoIterator<Item = (&'s Scenario, Reads)>,
        pace: Pace,
    ) -> Halted<Vec<Option<Arc<Trial>>>> {
        let cases = Vec::from_iter(
            scenarios.into_iter().map(|(scenario, reads)| self.case(scenario.clone(), reads)),
        );
        let is_planned = Vec::from_iter(cases.iter().map(Option::is_some));
        let mut trials = self.run_all(cases.into_iter().flatten().collect(), pace)?.into_iter();
        Ok(is_planned
            .into_iter()
            .map(|is_planned| if is_planned { trials.next() } else { None })
            .collect())
    }

    /// Runs the witness of a crash. One that strays in memory ends a new server most surely, and
    /// spoils one that it does not end.
    pub fn run_crash(&mut self, witness: &Scenario, reads: Reads) -> Halted<Option<Arc<Trial>>> {
        let pace = Pace { stepwise: true, ..Pace::watching(self.capabilities()) };
        self.start_afresh()?;
        self.is_alone = true;
        let trial = self.run_one(witness, reads, pace);
        self.is_alone = false;
        if trial
            .as_ref()
            .is_ok_and(|trial| trial.iter().all(|trial| trial.history.exit().is_none()))
        {
            self.start_afresh()?;
        }
        trial
    }

    fn start_afresh(&mut self) -> Halted<()> {
        if self.capabilities().is_borrowed {
            return Ok(());
        }
        self.server().revive().map_err(|cause| Halt::Down(cause, Vec::new()))
    }

    pub fn run_one(
        &mut self,
        scenario: &Scenario,
        reads: Reads,
        pace: Pace,
    ) -> Halted<Option<Arc<Trial>>> {
        Ok(self.run_each([(scenario, reads)], pace)?.pop().flatten())
    }

    /// The verdict, with a divergence for each of the `wanted` upstream bugs that shows.
    pub fn judge(&self, trial: &Trial, known: &[Signature], wanted: Bugs) -> Verdict {
        judge_with_upstream_bugs(trial, self.assumed, wanted, |divergence| {
            is_known(known, divergence)
        })
    }

    pub fn take_incidents(&mut self) -> Vec<Incident> {
        [self.server().take_incidents(), self.build.survey.take_incidents()].concat()
    }
}

/// Wrong state that was not pinned on one step cannot be told from the step that it is blamed on.
pub fn is_known(known: &[Signature], divergence: &Divergence) -> bool {
    let is_blame_sure = divergence.is_placed
        || divergence.bug.is_some()
        || !matches!(divergence.place, Place::State(_));
    is_blame_sure && Signature::any_covers(known, divergence)
}

impl Drop for Lab<'_> {
    fn drop(&mut self) {
        unpoisoned(self.build.spare.lock()).extend(self.server.take());
    }
}
