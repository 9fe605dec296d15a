//! Running plans against a server, many side by side, and recording what happens.
//!
//! Each plan is a lane with its own key prefix. In a round every lane sends what it can without
//! waiting, and then all replies are read, so a round trip is paid once for all of them.

mod history;
mod lane;
mod pace;
mod stage;

use std::sync::atomic::AtomicBool;

use itertools::Itertools;

pub use history::{End, History, Late, Outcome, Record};
pub use pace::Pace;

use crate::Error;
use crate::net::Break;
use crate::plan::Plan;
use crate::scenario::Scenario;
use crate::server::Server;

/// Why nothing more can be run.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Halt {
    #[error("interrupted")]
    Interrupted,
    #[error("{0}")]
    Refused(Error),
    /// With the scenarios that were running.
    #[error("the server went down and stayed down: {0}")]
    Down(String, Vec<Scenario>),
}

pub type Case = (Scenario, Plan);

pub struct Runner<'a> {
    pub server: &'a mut Server,
    pub stop: &'a AtomicBool,
    pub pace: Pace,
}

impl Runner<'_> {
    /// Runs the plans. If the server breaks, the unfinished ones are run again singly to see which
    /// did it, and those after the first that does are abandoned.
    pub fn run(&mut self, cases: &[Case]) -> Result<Vec<History>, Halt> {
        let mut histories = vec![History::default(); cases.len()];
        for indices in self.groups(cases) {
            for (&index, history) in
                indices.iter().zip(self.run_together(cases, &indices, self.pace)?)
            {
                histories[index] = history;
            }
            if indices.iter().any(|&index| histories[index].is_broken()) {
                self.find_breaker(cases, &indices, &mut histories)?;
            }
        }
        Ok(histories)
    }

    /// The cases that can run side by side: those of one stage, with no more connections between
    /// them than the server is likely to bear. Some servers spend a busy thread on each.
    fn groups(&self, cases: &[Case]) -> Vec<Vec<usize>> {
        let server = &self.server.capabilities;
        let most = if server.in_order || server.is_borrowed { server.most_connections } else { 6 };
        let (mut groups, mut connections) = (Vec::<Vec<usize>>::new(), 0);
        for (index, (_, plan)) in cases
            .iter()
            .enumerate()
            .sorted_by_key(|(_, (_, plan))| (&plan.stage, plan.connections()))
        {
            connections += plan.connections();
            match groups
                .last_mut()
                .filter(|group| cases[group[0]].1.stage == plan.stage && connections <= most)
            {
                Some(group) => group.push(index),
                None => {
                    groups.push(vec![index]);
                    connections = plan.connections();
                }
            }
        }
        groups
    }

    fn find_breaker(
        &mut self,
        cases: &[Case],
        indices: &[usize],
        histories: &mut [History],
    ) -> Result<(), Halt> {
        let unfinished = indices
            .iter()
            .copied()
            .filter(|&index| !matches!(histories[index].end, End::Complete | End::Overdue))
            .collect_vec();
        let died = |history: &History| {
            matches!(history.end, End::Broken(_, _, Some(_)) | End::NotRecovered(..))
        };
        let evidence = unfinished.iter().find(|&&index| {
            died(&histories[index]) || (indices.len() == 1 && histories[index].is_broken())
        });
        let evidence = evidence.map(|&index| (index, histories[index].clone()));
        unfinished.iter().for_each(|&index| histories[index] = History::default());
        for index in unfinished {
            histories[index] =
                self.run_together(cases, &[index], Pace { stepwise: true, ..self.pace })?.remove(0);
            if histories[index].is_broken() {
                return Ok(());
            }
        }
        // No plan does it step by step, but it did happen.
        if let Some((index, history)) = evidence {
            histories[index] = history;
        }
        Ok(())
    }

    /// Runs plans of one stage, and leaves the server working and free of their keys.
    fn run_together(
        &mut self,
        cases: &[Case],
        indices: &[usize],
        pace: Pace,
    ) -> Result<Vec<History>, Halt> {
        let plans = indices.iter().map(|&index| &cases[index].1).collect_vec();
        let pace = pace.allowing_for(&plans);
        let down = |cause: String| {
            Halt::Down(cause, indices.iter().map(|&index| cases[index].0.clone()).collect())
        };
        if stage::set_up(self.server, &plans).is_err() {
            self.server
                .revive()
                .and_then(|()| stage::set_up(self.server, &plans))
                .map_err(|cause| Halt::Down(cause, Vec::new()))?;
        }
        let mut histories = stage::perform(self.server, &plans, pace, self.stop)?;
        if !histories.iter().any(History::is_broken) && self.server.clean_up().is_ok() {
            return Ok(histories);
        }
        // A server that only spoke out of turn or hung up needs new connections, and no restart.
        let is_mute = |history: &History| {
            matches!(history.end, End::Broken(_, Break::Silent(_), _) | End::NotRecovered(..))
        };
        if !histories.iter().any(is_mute) && self.server.reconnect().is_ok() {
            return Ok(histories);
        }
        let obituary = self.server.exit().map(|exit| exit.headline);
        for history in &mut histories {
            if let End::Broken(_, _, last_words) = &mut history.end {
                last_words.clone_from(&obituary);
            }
        }
        self.server.revive().map_err(down)?;
        Ok(histories)
    }
}
