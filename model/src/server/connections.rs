//! The commands that concern connections, and no key's value: MULTI, WATCH, RESET and CLIENT.

use super::{Answer, ClientId, Model};
use crate::error::{NOT_AN_INTEGER, Result};
use crate::syntax::spells;
use crate::{Behaviour, Bytes, Command, Expected, Situation, Span, integer};

impl Model {
    /// Does what a command does to connections. Any reply takes the place of the command's own.
    pub(super) fn deal_with_connections(
        &mut self,
        client: ClientId,
        command: Command,
        words: &[Bytes],
    ) -> Result<Option<Expected>> {
        match command {
            Command::Multi => drop(self.transactions.insert(client, Default::default())),
            Command::Watch => self.watch(client, &words[1..]),
            Command::Unwatch => drop(self.trace.watches.remove(&client)),
            Command::Reset => return Ok(Some(self.reset(client))),
            Command::ClientKill => {
                let victim = client_in(&words[3])?;
                if victim != client {
                    self.drop_connection(victim);
                }
                return Ok(Some(Expected::flag(victim != client)));
            }
            _ => {}
        }
        Ok(None)
    }

    /// Whether the client's next transaction depends on some key.
    pub fn is_watching(&self, client: ClientId) -> bool {
        self.trace.watches.contains_key(&client)
    }

    fn watch(&mut self, client: ClientId, keys: &[Bytes]) {
        let may_linger =
            |key: &Bytes| self.trace.expired.contains(key) && self.keys.held(key).is_none();
        if !self.setup.profile.has(Behaviour::WatchSkipsExpired) && keys.iter().any(may_linger) {
            self.trace.undecidable = Some("a watched key that has expired may yet be removed");
        }
        self.trace.situations.extend((keys.len() > 1).then_some(Situation::SeveralKeys));
        self.trace.watches.entry(client).or_default().keys.extend(keys.iter().cloned());
    }

    pub(super) fn reset(&mut self, client: ClientId) -> Expected {
        self.transactions.remove(&client);
        self.trace.watches.remove(&client);
        Expected::Status("RESET")
    }

    pub(super) fn drop_connection(&mut self, client: ClientId) {
        self.trace.situations |= Situation::Crashed;
        self.reset(client);
        let awaited = self.keys_awaited_by(client);
        self.trace.abandoned.extend(awaited);
        if self.unblock(client) {
            self.trace.situations |= Situation::CrashedBlocked;
        }
    }

    /// CLIENT UNBLOCK.
    pub(super) fn dismiss(&mut self, words: &[Bytes], now: Span) -> Answer {
        let mut dismissed = None;
        let reply = dismissal(words.get(3)).and_then(|(situation, reply)| {
            let reader = client_in(&words[2])?;
            if self.unblock(reader) {
                self.trace.situations |= situation;
                dismissed = Some((reader, reply));
            }
            Ok(Expected::flag(dismissed.is_some()))
        });
        let mut answer = self.conclude(Some(reply.unwrap_or_else(Expected::Error)), now);
        answer.woken.extend(dismissed);
        answer
    }
}

/// How a wait ends, and with what reply.
fn dismissal(how: Option<&Bytes>) -> Result<(Situation, Expected)> {
    const UNBLOCKED: &str = "UNBLOCKED client unblocked via CLIENT UNBLOCK";
    match how {
        Some(how) if spells(how, "ERROR") => {
            Ok((Situation::Released, Expected::Error(UNBLOCKED.into())))
        }
        Some(how) if !spells(how, "TIMEOUT") => {
            Err("ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR".into())
        }
        _ => Ok((Situation::TimedOut, Expected::NilArray)),
    }
}

fn client_in(word: &[u8]) -> Result<ClientId> {
    Ok(ClientId(integer(word).and_then(|number| number.try_into().ok()).ok_or(NOT_AN_INTEGER)?))
}
