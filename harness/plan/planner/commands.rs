//! The steps that send commands: one by one, in a pipeline, or in a script.

use itertools::Itertools;
use streamcheck_model::{Area, ClientId, Command, Situation};

use super::{Planner, Unrunnable};
use crate::plan::op::{Action, Passage, Send};
use crate::plan::reads::View;
use crate::scenario::{Bundle, Run};

impl Planner<'_> {
    pub(super) fn send(&mut self, run: &Run) -> Result<(), Unrunnable> {
        let client = self.free_client(run)?;
        let send = self.address(client, run)?;
        let hides_trim = self.carry_out(self.steps - 1, send)?;
        let (ops, key) = (self.plan.ops.len(), hides_trim.then(|| run.words[1].literal_part()));
        self.resume()?;
        if let (Some(key), true) = (key, self.plan.ops.len() == ops) {
            self.read_back(View::Length.of(&key, None));
        }
        Ok(())
    }

    /// Sends the latest steps together. Each is then carried out when the server gets to it.
    pub(super) fn write(&mut self, bundle: Bundle, runs: &[&Run]) -> Result<(), Unrunnable> {
        let client = match bundle {
            Bundle::Pipeline => self.client(&runs[0].client),
            Bundle::Script => self.free_client(runs[0])?,
        };
        self.plan.private[client.0] |= bundle == Bundle::Pipeline;
        let (first, mut sends) = (self.steps - runs.len(), Vec::new());
        for (origin, run) in (first..).zip(runs) {
            if let Some(why) = self.misfit(bundle, client, run) {
                return Err(Unrunnable::Senseless(origin, why));
            }
            let passage = match bundle {
                Bundle::Pipeline => {
                    Passage::Pipelined { write: self.plan.ops.len(), is_behind: false }
                }
                Bundle::Script => Passage::Scripted { is_last: origin + 1 == self.steps },
            };
            sends.push(Send { passage, ..self.address(client, run)? });
        }
        self.backlogs.entry(client).or_default().extend((first..).zip(sends.clone()));
        let action = Action::Write(bundle, sends);
        let answer = self.simulate(&action, &[])?;
        self.add(action, false, answer);
        self.resume()
    }

    /// Why a command cannot be part of a bundle, if it cannot.
    fn misfit(&self, bundle: Bundle, client: ClientId, run: &Run) -> Option<String> {
        use Command::*;
        let is_misfit = match bundle {
            Bundle::Script if self.model().in_transaction(client) => {
                return Some("a script is modelled only outside a transaction".into());
            }
            Bundle::Script => {
                matches!(run.command, Multi | Exec | Discard | Watch | Unwatch)
                    || run.areas().iter().any(Area::reaches_server)
            }
            Bundle::Pipeline => matches!(run.command, ClientUnblock | ClientKill),
        };
        let (command, bundle) = (run.command.name(), bundle.name());
        (is_misfit || run.unread).then(|| format!("this {command} cannot be part of a {bundle}"))
    }

    /// The client of a step, once it is no longer blocked.
    fn free_client(&mut self, run: &Run) -> Result<ClientId, Unrunnable> {
        let client = self.client(&run.client);
        self.wait_out(client, self.steps - 1, || {
            format!("the client `{}` is still blocked; give this step another `client`", run.client)
        })?;
        Ok(client)
    }

    /// What is known of a command when it is sent.
    fn address(&mut self, client: ClientId, run: &Run) -> Result<Send, Unrunnable> {
        let mut variables = run.words.iter().flat_map(|word| word.variables());
        if let Some(name) = variables.find(|name| !self.bindings().has(name)) {
            return Err(self.senseless(format!("`${{{name}}}` has no value yet when this is sent")));
        }
        self.require(run.areas())?;
        let words = self.bindings().resolve(&run.words);
        let mut send = Send::new(client, run.clone(), &words);
        self.keys.extend(words[send.keys.clone()].iter().cloned());
        if let Some((at, name)) = run.subject() {
            let unknown = || self.senseless(format!("no earlier step has `client: {name}`"));
            let subject = self.known_client(&name).ok_or_else(unknown)?;
            self.plan.private[subject.0] = true;
            self.plan.named.push(subject);
            send.subject = Some((at, subject));
        }
        Ok(send)
    }

    /// Carries out a command, and tells whether it hides how much it trimmed.
    fn carry_out(&mut self, origin: usize, mut send: Send) -> Result<bool, Unrunnable> {
        let (client, run) = (send.client, send.run.clone());
        let senseless = |why: &str| Err(Unrunnable::Senseless(origin, why.into()));
        let mut sent = self.backlogs.values().flatten().flat_map(|(_, sent)| sent.run.words.iter());
        if run.bind.as_ref().is_some_and(|name| sent.any(|word| word.variables().contains(name))) {
            return senseless("a command that was sent already has the earlier value of this `as`");
        } else if run.command == Command::Reset && self.backlogs.contains_key(&client) {
            return senseless("RESET has to be the last command of its pipeline");
        }
        let words = self.simulation.words_of(&send);
        send.may_block = run.asks_to_block(&words)
            && run.bundle != Some(Bundle::Script)
            && !self.model().in_transaction(client);
        if send.may_block && run.unread {
            return senseless("use `crash` to drop a client that may be blocked");
        }
        let leaves_mark = matches!(run.command, Command::Multi | Command::Watch | Command::Reset);
        self.plan.private[client.0] |= send.may_block || run.unread || leaves_mark;

        let mut action = Action::Send(send);
        let answer = self.simulate(&action, &words)?;
        if let Action::Send(send) = &mut action {
            send.in_transaction = self.model().in_transaction(client);
            send.is_watching = self.model().is_watching(client);
        }
        if answer.reply.is_none() && run.expect.is_some() {
            self.watched.insert(client, origin);
        }
        self.plan.setting.has_records |= run.command == Command::Xidmprecord
            || !answer.situations.is_disjoint(Situation::Idmp | Situation::Idmpauto);
        let hides_trim = self.server.hides_trim(run.command, answer.situations);
        self.add(action, true, answer).origin = origin;
        Ok(hides_trim)
    }

    /// Carries out the commands that have been sent, as far as their clients are not blocked.
    pub(super) fn resume(&mut self) -> Result<(), Unrunnable> {
        while let Some(client) = self.next_to_resume()?
            && let Some(backlog) = self.backlogs.get_mut(&client)
            && let Some((origin, send)) = backlog.pop_front()
        {
            self.backlogs.retain(|_, backlog| !backlog.is_empty());
            self.carry_out(origin, send)?;
        }
        for (_, send) in self.backlogs.values_mut().flatten() {
            if let Passage::Pipelined { is_behind, .. } = &mut send.passage {
                *is_behind = true;
            }
        }
        Ok(())
    }

    /// The client that goes on now. Where that races with another, no one order of replies is right.
    fn next_to_resume(&self) -> Result<Option<ClientId>, Unrunnable> {
        if self.backlogs.is_empty() {
            return Ok(None);
        }
        let (server, blocked) = (self.server, self.model().blocked().collect_vec());
        let free = self.backlogs.keys().filter(|client| !blocked.contains(client)).collect_vec();
        let (resumed, others): (Vec<&ClientId>, Vec<_>) =
            self.woken.iter().partition(|one| free.contains(one));
        let is_sure_of_waits = server.in_order && server.virtual_timers;
        let could_wake = |client: &ClientId| self.writes_later(*client) && blocked.len() > 1;
        let races = match free[..] {
            [] => !is_sure_of_waits && self.backlogs.keys().any(could_wake),
            [_] => !others.is_empty() && (!resumed.is_empty() || !server.in_order),
            _ => true,
        };
        match races {
            true => Err(Unrunnable::Unavailable(format!(
                "at step {}, the rest of a pipeline would race with a blocked reader",
                self.steps
            ))),
            false => Ok(free.first().map(|client| **client)),
        }
    }

    pub(super) fn writes_later(&self, client: ClientId) -> bool {
        let mut sends = self.backlogs.get(&client).into_iter().flatten();
        sends.any(|(_, send)| send.run.command.writes())
    }
}
