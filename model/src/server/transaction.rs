//! MULTI, EXEC and DISCARD.

use super::{ClientId, Model};
use crate::commands::Call;
use crate::{
    Behaviour, Bytes, Command, Error, Expected, Observed, Reply, Situation, Situations, Span,
};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Transaction {
    queued: Vec<(Command, Vec<Bytes>)>,
    spoiled: bool,
    /// One of its commands was refused for being beyond the profile.
    is_beyond: bool,
}

/// The reply to a command that was refused before it could run.
pub(super) fn refusal(words: &[Bytes], error: Error) -> Error {
    match Command::identify(words) {
        Some(Command::Exec) => {
            Error::with("EXECABORT Transaction discarded because of: {}", &[&error.text()[4..]])
        }
        _ => error,
    }
}

impl Model {
    /// Whether the client is between MULTI and EXEC.
    pub fn in_transaction(&self, client: ClientId) -> bool {
        self.transactions.contains_key(&client)
    }

    /// An EXEC that is refused ends the transaction and the watch all the same.
    pub(super) fn abort_if_exec(&mut self, client: ClientId, words: &[Bytes]) {
        if Command::identify(words) == Some(Command::Exec) {
            self.reset(client);
        }
    }

    pub(super) fn continue_transaction(
        &mut self,
        client: ClientId,
        words: &[Bytes],
        now: Span,
        observed: Option<Observed>,
    ) -> Expected {
        self.trace.situations |= Situation::InTransaction;
        let mut transaction = self.transactions.remove(&client).unwrap_or_default();
        let reply = match Command::admit(words, &self.setup.profile) {
            Ok(Command::Discard) => {
                self.reset(client);
                return Expected::OK;
            }
            Ok(Command::Reset) => return self.reset(client),
            Ok(Command::Exec) => return self.commit(client, transaction, now, observed),
            Err(error) if Command::identify(words) == Some(Command::Exec) => {
                self.abort_if_exec(client, words);
                return Expected::Error(refusal(words, error));
            }
            Ok(command @ (Command::Multi | Command::Watch))
                if self.setup.profile.has(Behaviour::NestedMultiAborts) =>
            {
                let name = command.name().to_lowercase();
                transaction.spoiled = true;
                Expected::Error(match self.setup.profile.has(Behaviour::ErrorsNameMulti) {
                    true => Error::with(
                        "ERR Command '{}' not allowed inside a transaction",
                        &[name.as_bytes()],
                    ),
                    false => "ERR Command not allowed inside a transaction".into(),
                })
            }
            Ok(Command::Multi) => Expected::Error("ERR MULTI calls can not be nested".into()),
            Ok(Command::Watch) => Expected::Error("ERR WATCH inside MULTI is not allowed".into()),
            Ok(command) => {
                if matches!(command, Command::ClientUnblock | Command::ClientKill) {
                    self.trace.undecidable = Some("CLIENT is modelled only outside a transaction");
                }
                transaction.queued.push((command, words.to_vec()));
                Expected::Status("QUEUED")
            }
            Err(error) => {
                self.note_refusal(words, &error);
                transaction.is_beyond |= self.trace.situations.contains(Situation::BeyondProfile);
                transaction.spoiled = true;
                Expected::Error(error)
            }
        };
        self.transactions.insert(client, transaction);
        reply
    }

    /// Runs the queued commands. A read that would block finds nothing instead.
    fn commit(
        &mut self,
        client: ClientId,
        transaction: Transaction,
        now: Span,
        observed: Option<Observed>,
    ) -> Expected {
        self.check_doubtful_keys(now);
        let watch = self.trace.watches.remove(&client);
        if transaction.is_beyond {
            self.trace.situations |= Situation::BeyondProfile;
        }
        if transaction.spoiled {
            return Expected::Error(
                "EXECABORT Transaction discarded because of previous errors.".into(),
            );
        }
        if let Some(watch) = watch {
            self.trace.situations |= watch.situations();
            if watch.is_spoilt() {
                return Expected::NilArray;
            }
        }
        let own = std::mem::take(&mut self.trace.situations);
        let replies = transaction.queued.iter().enumerate().map(|(index, (command, words))| {
            self.check_whole_databases(*command, words);
            let mut call = Call::new(&self.setup, &mut self.trace, words, now);
            call.observed = observed.map(|whole| Observed {
                reply: whole.reply.items().get(index).unwrap_or(&Reply::Null),
                length: None,
            });
            let reply = command.run(&mut self.keys, &mut call);
            self.trace.committed.push((*command, std::mem::take(&mut self.trace.situations)));
            reply
        });
        let replies = Expected::list(replies);
        let met: Situations = self.trace.committed.iter().map(|(_, met)| *met).sum();
        self.trace.situations = own | (met & Situation::BeyondProfile);
        replies
    }
}
