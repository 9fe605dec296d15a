//! Running many plans, and finding the one that breaks a server.

use std::sync::atomic::{AtomicBool, Ordering};

use itertools::Itertools;

use super::halt::{Halt, Halted};
use super::pace::Pace;
use super::rounds;
use super::wires::Foresight;
use crate::history::{Happening, History};
use crate::net::Break;
use crate::plan::Plan;
use crate::scenario::Scenario;
use crate::server::Server;

pub type Case = (Scenario, Plan);

pub struct Runner<'a> {
    pub server: &'a mut Server,
    pub stop: &'a AtomicBool,
    pub pace: Pace,
    pub is_foregone: Foresight<'a>,
}

impl Runner<'_> {
    /// The history of each case; none for those that were cut short when another broke the server.
    pub fn run(&mut self, cases: &[Case]) -> Halted<Vec<Option<History>>> {
        let mut histories = vec![None; cases.len()];
        for indices in self.groups(cases) {
            let group = indices.iter().map(|&index| &cases[index]).collect_vec();
            let mut own = self.run_together(&group, self.pace)?;
            if !(self.pace.stepwise && group.len() == 1) {
                self.find_breaker(&group, &mut own)?;
            }
            indices.into_iter().zip(own).for_each(|(index, history)| histories[index] = history);
        }
        Ok(histories)
    }

    /// The cases that can run side by side: those of one setting, with no more connections between
    /// them than the server is likely to bear.
    fn groups(&self, cases: &[Case]) -> Vec<Vec<usize>> {
        // A server that states no limit may spend a busy thread on each connection.
        const FEW: usize = 8;
        let server = &self.server.capabilities;
        let is_unstated = server.most_connections == usize::MAX && !server.in_order;
        let most = if is_unstated { FEW } else { server.most_connections };
        let (mut groups, mut connections) = (Vec::<Vec<usize>>::new(), 0);
        for (index, (_, plan)) in cases
            .iter()
            .enumerate()
            .sorted_by_key(|(_, (_, plan))| (&plan.setting, plan.connections()))
        {
            connections += plan.connections();
            match groups.last_mut() {
                Some(group)
                    if cases[group[0]].1.setting == plan.setting
                        && !plan.setting.is_alone
                        && connections <= most =>
                {
                    group.push(index)
                }
                _ => {
                    groups.push(vec![index]);
                    connections = plan.connections();
                }
            }
        }
        groups
    }

    /// A server may lose the replies that it had ready, so the first op without one need not be to
    /// blame. The suspects are run again singly and op by op, until one breaks it. The first
    /// history is given up only for one that breaks in the same way.
    fn find_breaker(&mut self, cases: &[&Case], histories: &mut [Option<History>]) -> Halted<()> {
        let Some(first) =
            histories.iter().position(|history| history.as_ref().is_some_and(History::is_broken))
        else {
            return Ok(());
        };
        let evidence = histories[first].clone().unwrap_or_default();
        let concerns_all = !matches!(
            last_of(&evidence),
            Some(Happening::Push(_) | Happening::Break(Break::Malformed(_)))
        );
        let others = (0..cases.len()).filter(|&index| concerns_all && histories[index].is_none());
        for suspect in Vec::from_iter([first].into_iter().chain(others)) {
            let alone = self
                .run_together(&cases[suspect..=suspect], Pace { stepwise: true, ..self.pace })?
                .remove(0);
            let breaks_alike = alone.as_ref().is_some_and(|alone| ends_alike(alone, &evidence));
            let is_broken = alone.as_ref().is_some_and(History::is_broken);
            if breaks_alike {
                histories[first] = None;
            }
            if breaks_alike || suspect != first {
                histories[suspect] = alone;
            }
            if is_broken {
                break;
            }
        }
        Ok(())
    }

    fn run_together(&mut self, cases: &[&Case], pace: Pace) -> Halted<Vec<Option<History>>> {
        let plans = cases.iter().map(|(_, plan)| plan).collect_vec();
        let (stop, is_foregone) = (self.stop, self.is_foregone);
        self.around(cases, |server| {
            rounds::perform(server, &plans, pace.allowing_for(&plans), stop, is_foregone)
        })
    }

    /// Sets the server up for cases of one setting, has them performed, and leaves it working and free of their keys.
    pub fn around(
        &mut self,
        cases: &[&Case],
        perform: impl FnOnce(&mut Server) -> Halted<Vec<Option<History>>>,
    ) -> Halted<Vec<Option<History>>> {
        let plans = cases.iter().map(|(_, plan)| plan).collect_vec();
        if rounds::set_up(self.server, &plans).is_err() {
            let again = self.server.revive().and_then(|()| rounds::set_up(self.server, &plans));
            again.map_err(|cause| self.down(cause, &[]))?;
        }
        let mut histories = perform(self.server)?;
        let broken = histories.iter_mut().flatten().find(|history| history.is_broken());
        let Some(broken) = broken else {
            let emptied =
                if plans[0].setting.is_alone { self.server.empty_databases() } else { Ok(()) };
            return emptied
                .and_then(|()| self.server.clean_up())
                .or_else(|_| self.server.revive())
                .map(|()| histories)
                .map_err(|cause| self.down(cause, cases));
        };
        // A server that only spoke out of turn or hung up needs new connections, and no restart.
        let is_mute = matches!(
            last_of(broken),
            Some(Happening::Break(Break::Silent(_)) | Happening::Failure(_))
        );
        let exit = self.server.exit();
        if is_mute
            || exit.is_some()
            || plans[0].setting.is_alone
            || self.server.reconnect().is_err()
        {
            exit.or_else(|| self.server.exit()).into_iter().for_each(|exit| broken.add_exit(exit));
            self.server.revive().map_err(|cause| self.down(cause, cases))?;
        }
        Ok(histories)
    }

    fn down(&self, cause: String, running: &[&Case]) -> Halt {
        match self.stop.load(Ordering::Relaxed) {
            true => Halt::Interrupted,
            false => {
                Halt::Down(cause, running.iter().map(|(scenario, _)| scenario.clone()).collect())
            }
        }
    }
}

fn last_of(history: &History) -> Option<&Happening> {
    history.events.last().map(|event| &event.what)
}

fn ends_alike(one: &History, other: &History) -> bool {
    match (last_of(one), last_of(other)) {
        (Some(Happening::Exit(one)), Some(Happening::Exit(other))) => {
            one.headline == other.headline
        }
        (Some(Happening::Break(one)), Some(Happening::Break(other))) => {
            std::mem::discriminant(one) == std::mem::discriminant(other)
        }
        (one, other) => one.map(std::mem::discriminant) == other.map(std::mem::discriminant),
    }
}
