//! Following one sighting up. A history that the judge refuses is a fault whether or not it
//! happens again; running it again decides only whether it can be shrunk.

use std::time::{Duration, Instant};

use streamcheck_model::{Bug, Bugs};

use super::inquiry::{Control, Inquiry};
use super::sighting::Sighting;
use super::write_up::Found;
use crate::history::Trial;
use crate::judge::{Divergence, Mismatch, Place, Verdict, judge};
use crate::plan::Reads;
use crate::run::{Halted, Pace};
use crate::scenario::{Step, turns};
use crate::triage::{Marks, Signature};

/// A divergence gets so many chances to show again.
const ATTEMPTS: usize = 3;
/// Some servers take seconds to print their stack.
const ENOUGH_FOR_TRACE: Duration = Duration::from_secs(5);
const MOST_ROUNDS: usize = 4;

/// What came of running a case again.
enum Rerun {
    Shows(Box<Sighting>),
    /// What it shows is known, or is no news against the other build.
    IsAccountedFor,
    Conforms,
}

impl Inquiry<'_, '_> {
    /// A witness, unless the sighting turns out to be no news. If the run is halted meanwhile, the
    /// best evidence so far is left in `so_far`.
    pub fn pursue(
        &mut self,
        first: &Sighting,
        so_far: &mut Option<Found>,
    ) -> Halted<Option<Found>> {
        let started = Instant::now();
        let is_proof = !(first.may_be_lateness() || first.may_be_sequel_of(self.known));
        self.lab.is_alone = first.divergence.place == Place::Connection;
        *so_far = is_proof.then(|| Found::as_seen(first));
        let found = match self.rerun(first)? {
            Rerun::Shows(located) => {
                self.reduce(*located)?.or_else(|| is_proof.then(|| Found::intermittent(first)))
            }
            Rerun::Conforms if is_proof => Some(Found::intermittent(first)),
            _ => None,
        };
        self.lab.is_alone = false;
        Ok(found.map(|found| found.after(started.elapsed())))
    }

    /// A witness for a sighting in a scenario that is to stay as it is.
    pub fn examine(&mut self, first: &Sighting) -> Halted<Option<Found>> {
        let proof = match first.may_be_lateness() {
            true => self.look(&first.prefix(), first, Pace::leisurely(self.lab.capabilities()))?.1,
            false => Some(first.clone()),
        };
        proof.map(|proof| self.witness(&proof, true)).transpose()
    }

    /// Runs the case again alone, with the state read closely, to find the step at fault.
    fn rerun(&mut self, first: &Sighting) -> Halted<Rerun> {
        let (scenario, pace) = (first.prefix(), Pace::watching(self.lab.capabilities()));
        // A silence has been waited out once, and will be again before it is reported.
        let pace = if first.divergence.mismatch == Mismatch::NoReply {
            self.cheapest_look(first).1
        } else {
            pace
        };
        if let Some(rerun) = self.rerun_unbundled(first, pace)? {
            return Ok(rerun);
        }
        for _ in 0..attempts(first) {
            match self.look(&scenario, first, pace)? {
                (_, Some(sighting)) => return Ok(Rerun::Shows(sighting.into())),
                (Some(trial), None) if first.is_accounted_for_by(&trial, &self.verdict(&trial)) => {
                    return Ok(Rerun::IsAccountedFor);
                }
                _ => {}
            }
        }
        // Some faults need the commands to come in one piece, as they did.
        let (reads, pace) = (first.trial.plan.reads, Pace::searching(self.lab.capabilities()));
        let Some(again) = self.lab.run_one(&first.trial.scenario, reads, pace)? else {
            return Ok(Rerun::Conforms);
        };
        Ok(self
            .sighting_in(&again, first, false, pace)?
            .map(Box::new)
            .map_or(Rerun::Conforms, Rerun::Shows))
    }

    /// No state is read inside a pipeline or a script, so the last command there is blamed for all.
    /// Sent one by one, they show which is at fault, if it is not the bundling itself.
    fn rerun_unbundled(&mut self, first: &Sighting, pace: Pace) -> Halted<Option<Rerun>> {
        let scenario = first.prefix();
        let size = turns(&scenario.steps).last().map_or(0, <[Step]>::len);
        let plain =
            |step: &Step| step.run().map_or_else(|| step.clone(), |run| Step::Run(run.unbundled()));
        let unbundled = scenario.with_steps(scenario.steps.iter().map(plain).collect());
        if unbundled.steps == scenario.steps || !matches!(self.control, Control::None) {
            return Ok(None);
        }
        Ok(match self.look(&unbundled, first, pace)? {
            (_, Some(sighting))
                if first.is_like(&sighting.divergence) || sighting.divergence.ends_case =>
            {
                Some(Rerun::Shows(sighting.into()))
            }
            (Some(trial), _) => {
                let is_in_bundle = |one: &Divergence| {
                    trial.plan.ops[one.seen_at].step + size >= scenario.steps.len()
                };
                let is_cause = |one: &Divergence| {
                    let is_same = (&one.place, &one.mismatch)
                        == (&first.divergence.place, &first.divergence.mismatch);
                    one.bug.is_none() && is_in_bundle(one) && (one.ends_case || is_same)
                };
                self.verdict(&trial)
                    .divergences
                    .iter()
                    .any(is_cause)
                    .then_some(Rerun::IsAccountedFor)
            }
            _ => None,
        })
    }

    fn verdict(&self, trial: &Trial) -> Verdict {
        match self.control {
            Control::None => self.lab.judge(trial, self.known, Bugs::all()),
            _ => judge(trial, Bugs::empty()),
        }
    }

    /// Shrinks a sighting, and makes sure of the result. None, if no run of it is proof of a fault.
    fn reduce(&mut self, located: Sighting) -> Halted<Option<Found>> {
        let Some(time) = self.shrink_time else {
            return self.confirm(&located)?.map(|proof| self.witness(&proof, false)).transpose();
        };
        let (deadline, mut start, mut reads_closely) = (Instant::now() + time, located, false);
        for _ in 0..MOST_ROUNDS {
            let mut smallest = start.clone();
            let is_minimal = self.minimize(&mut smallest, reads_closely, deadline)?;
            match self.confirm(&smallest)? {
                Some(proof)
                    if smallest.is_like(&proof.divergence)
                        && proof.ending_at_fault().steps.len()
                            >= smallest.ending_at_fault().steps.len() =>
                {
                    return self.witness(&proof, is_minimal).map(Some);
                }
                // Read after every step, it goes wrong sooner or otherwise.
                Some(proof) => start = proof,
                // It has slid into a fault that is known, which only close reads can keep it from.
                None if !reads_closely => reads_closely = true,
                None => break,
            }
        }
        self.confirm(&start)?.map(|proof| self.witness(&proof, false)).transpose()
    }

    /// Runs a sighting's scenario with the full waits, and with no excuse left to the server.
    fn confirm(&mut self, sighting: &Sighting) -> Halted<Option<Sighting>> {
        let (scenario, server) = (sighting.ending_at_fault(), self.lab.capabilities());
        // A reader that is lost now and then, as it blocks, must not pass for one that always is.
        let pace =
            if sighting.may_be_lateness() || sighting.divergence.mismatch == Mismatch::NoReply {
                Pace::leisurely(server)
            } else {
                Pace::watching(server)
            };
        if sighting.trial.history.exit().is_some_and(|exit| exit.frames.is_empty())
            && self.shrink_time.is_some_and(|time| time >= ENOUGH_FOR_TRACE)
        {
            self.lab.server().insist_on_trace();
        }
        let mut seen = self.look(&scenario, sighting, pace)?.1;
        for _ in 0..attempts(sighting) {
            if seen.is_some() || !sighting.trial.history.is_broken() {
                break;
            }
            let again =
                self.lab.run_one(&scenario, Reads::AroundLast(None), Pace::searching(server))?;
            seen = again
                .map(|trial| self.sighting_in(&trial, sighting, false, pace))
                .transpose()?
                .flatten();
        }
        match seen {
            Some(seen) if seen.may_be_lateness() => {
                Ok(self.look(&scenario, sighting, Pace::leisurely(server))?.1)
            }
            seen => Ok(seen),
        }
    }

    fn witness(&mut self, proof: &Sighting, is_minimal: bool) -> Halted<Found> {
        let (mut signature, is_partial) = self.signature(proof)?;
        if !matches!(self.control, Control::None) {
            signature.bug = self.upstream_bug_behind(proof);
        }
        let mut found = Found::new(proof, signature);
        (found.witness.is_partial, found.finding.unshrunk) = (is_partial, !is_minimal);
        found.is_shared_with_control = self.control_wavers(proof)?;
        Ok(found)
    }

    /// Builds are compared by what the model intends, so a divergence has yet to get its bug's name.
    fn upstream_bug_behind(&self, proof: &Sighting) -> Option<Bug> {
        let (own, left) =
            (&proof.divergence, self.lab.judge(&proof.trial, self.known, Bugs::all()).divergences);
        let same = left.iter().find(|other| other.site() == own.site());
        same.or(left.iter().rfind(|other| other.bug.is_some() && other.seen_at <= own.seen_at))?.bug
    }

    /// Whether the other build, given more chances, does not always do the same.
    fn control_wavers(&mut self, proof: &Sighting) -> Halted<bool> {
        let Control::Build(other, _) = &mut self.control else { return Ok(false) };
        let tries = if proof.divergence.mismatch.is_silence() { 1 } else { 2 * ATTEMPTS };
        let runs = std::iter::repeat_n((&proof.trial.scenario, proof.trial.plan.reads), tries);
        let trials = other.run_each(runs, Pace::watching(other.capabilities()))?;
        let (own, verdict) = Marks::of(&proof.trial);
        let blamed =
            verdict.divergences.iter().position(|one| one.site() == proof.divergence.site());
        let Some(blamed) = blamed.map(|index| &own.marks[index]) else { return Ok(false) };
        // What the other build does elsewhere in the scenario has no bearing.
        let answers = trials
            .iter()
            .flatten()
            .map(|trial| Marks::of(trial).0.marks.into_iter().find(|mark| mark.is_at(blamed)));
        let answers = Vec::from_iter(answers);
        Ok(answers.iter().any(|theirs| {
            *theirs != answers[0] || theirs.as_ref().is_some_and(|theirs| theirs.is_same(blamed))
        }))
    }
}

/// A stray read of memory ends a server only as its heap happens to lie.
fn attempts(sighting: &Sighting) -> usize {
    if sighting.trial.history.exit().is_some() { 4 * ATTEMPTS } else { ATTEMPTS }
}

impl Found {
    fn intermittent(sighting: &Sighting) -> Found {
        Found::new(sighting, Signature::of_one_off(&sighting.divergence, &sighting.trial.plan))
            .seen_once()
    }
}
