//! The search for an order that explains a try. It is a pure function of the history.
//!
//! A call can come next if no call that is still to come was answered before it was sent. The search
//! goes depth first, and comes to each pair of model and progress once.
//!
//! A reader that blocks is either served by the model in the step that wakes it, as on one thread,
//! or looks again by itself at any time before its reply, as on several.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use streamcheck_model::syntax::Role;
use streamcheck_model::{
    Bugs, Bytes, ClientId, Command, Expected, Id, Model, Observed, Setup, Situation, Stream,
};

use super::calls::{Call, calls};
use super::program::Program;
use crate::history::{Ending, History};
use crate::judge::{Comparer, Difference, Mismatch, show_expected};
use crate::plan::Capabilities;
use crate::text::show;

/// How many steps the search may take, beyond one for each call.
const MOST_STEPS: usize = 200_000;

/// What a server gets wrong with no race at all: an op, a field of its reply, and how.
pub type Excuses = BTreeSet<(usize, String, Mismatch)>;

#[derive(Clone)]
pub enum Verdict {
    Explained,
    Refused(Box<Objection>),
    /// Neither explained nor refused, for this reason.
    Undecided(&'static str),
}

/// How far the best order gets, and the op at which it fails.
#[derive(Clone)]
pub struct Objection {
    pub order: Vec<usize>,
    pub op: usize,
    /// There is at least one.
    pub differences: Vec<Difference>,
    pub expected: Option<Expected>,
}

impl Objection {
    fn whole(op: usize, mismatch: Mismatch, expected: String, actual: String) -> Objection {
        let (field, path) = Default::default();
        let differences = vec![Difference { field, path, mismatch, expected, actual }];
        Objection { order: Vec::new(), op, differences, expected: None }
    }

    pub fn mismatch(&self) -> &Mismatch {
        &self.differences[0].mismatch
    }

    pub fn is_silence(&self) -> bool {
        *self.mismatch() == Mismatch::NoReply
    }

    /// The excuses that would meet it. Nothing excuses a broken `expect`.
    pub fn excuses(&self) -> impl Iterator<Item = (usize, String, Mismatch)> {
        let differences =
            self.differences.iter().filter(|one| one.mismatch != Mismatch::Unexpected);
        differences.map(|one| (self.op, one.field.clone(), one.mismatch.clone()))
    }
}

impl Verdict {
    pub fn objection(&self) -> Option<&Objection> {
        if let Verdict::Refused(objection) = self { Some(objection) } else { None }
    }

    /// Whether a reply that is yet to come could settle it.
    pub fn awaits_reader(&self) -> bool {
        self.objection().is_some_and(Objection::is_silence)
    }
}

pub struct Judge<'a> {
    pub program: &'a Program,
    pub server: &'a Capabilities,
    /// The upstream bugs that the server may have.
    pub bugs: Bugs,
    pub excuses: &'a Excuses,
}

impl Judge<'_> {
    pub fn verdict(&self, history: &History) -> Verdict {
        if history.is_broken() {
            return self.of_break(history);
        }
        let mut lanes = calls(self.program, history);
        if let Some(call) = lanes.iter().flatten().find(|call| call.breaks_pin) {
            let pin = call.send.run.expect.as_ref().map(|pin| pin.to_yaml()).unwrap_or_default();
            let actual = call.reply.map(show).unwrap_or_default();
            return Verdict::Refused(
                Objection::whole(call.index, Mismatch::Unexpected, pin, actual).into(),
            );
        }
        let verdict = self.search(&lanes);
        let waiting = lanes.iter().flatten().find(|call| call.is_waiting()).map(|call| call.index);
        let (Verdict::Refused(objection), Some(reader)) = (&verdict, waiting) else {
            return verdict;
        };
        // If all else is in order, the readers' silence is what is wrong.
        lanes.iter_mut().flatten().for_each(|call| call.is_dropped = call.reply.is_none());
        match self.search(&lanes) {
            Verdict::Refused(other) => Verdict::Refused(other),
            _ if verdict.awaits_reader() => verdict,
            _ if self.excuses.contains(&(reader, String::new(), Mismatch::NoReply)) => {
                Verdict::Explained
            }
            _ => {
                let silence = Objection::whole(
                    reader,
                    Mismatch::NoReply,
                    "a reply".into(),
                    "no reply".into(),
                );
                Verdict::Refused(Objection { order: objection.order.clone(), ..silence }.into())
            }
        }
    }

    fn of_break(&self, history: &History) -> Verdict {
        let Some((op, ending)) = history.course().ending else {
            return Verdict::Undecided("it was cut short");
        };
        let (mismatch, actual) = match ending {
            Ending::Exit(exit) => (Mismatch::Exit(exit.headline.clone()), exit.headline.clone()),
            Ending::Break(cause) => (cause.into(), cause.to_string()),
            Ending::Push(reply) => {
                (Mismatch::OutOfStep, format!("a surplus reply: {}", show(reply)))
            }
            _ => (Mismatch::Hang, "no reply".into()),
        };
        Verdict::Refused(Objection::whole(op, mismatch, "a reply".into(), actual).into())
    }

    /// A server need not have the bugs of its profile.
    fn search(&self, lanes: &[Vec<Call>]) -> Verdict {
        let mut search = Search::new(self, lanes);
        let verdict = search.run(self.bugs);
        if matches!(verdict, Verdict::Explained) || search.bugs_met.is_disjoint(self.bugs) {
            return verdict;
        }
        match Search::new(self, lanes).run(Bugs::empty()) {
            Verdict::Refused(_) => verdict,
            other => other,
        }
    }
}

#[derive(Clone, Hash)]
struct State {
    model: Model,
    /// For each connection, how many of its calls are over, and where the next one stands.
    seats: Vec<(usize, Wait)>,
}

#[derive(Clone, Hash, PartialEq)]
enum Wait {
    NotYet,
    /// It has blocked, and the model will serve it.
    Served,
    /// It has blocked, and may look again with these words.
    Retries(Arc<[Bytes]>),
}

/// One way to carry out a connection's next call.
#[derive(Clone, Copy)]
struct Move {
    lane: usize,
    /// If it blocks, it looks again by itself.
    retries: bool,
    /// The length that a trim which shows in no reply leaves.
    length: Option<i64>,
}

/// A state, and the moves from it that have yet to be tried.
struct Fork {
    state: State,
    moves: Vec<Move>,
    depth: usize,
}

struct Search<'a> {
    judge: &'a Judge<'a>,
    lanes: &'a [Vec<Call<'a>>],
    comparer: Comparer,
    /// The ops that are over in the order being tried.
    order: Vec<usize>,
    /// The objection to the longest order so far, with its rank.
    best: Option<((usize, usize, bool), Objection)>,
    doubt: Option<&'static str>,
    bugs_met: Bugs,
}

impl<'a> Search<'a> {
    fn new(judge: &'a Judge, lanes: &'a [Vec<Call>]) -> Search<'a> {
        let server = judge.server;
        let comparer = Comparer::new(
            judge.program.protocol(),
            server.profile.is_borrowed(),
            !server.virtual_clock,
        );
        Search {
            judge,
            lanes,
            comparer,
            order: Vec::new(),
            best: None,
            doubt: None,
            bugs_met: Bugs::empty(),
        }
    }

    fn run(&mut self, bugs: Bugs) -> Verdict {
        let model = Model::new(Setup { bugs, ..self.judge.program.setup });
        let mut reached = Some(State { model, seats: vec![(0, Wait::NotYet); self.lanes.len()] });
        let (mut forks, mut seen, hasher) =
            (Vec::<Fork>::new(), FxHashSet::default(), RandomState::new());
        let mut has_turned_back = false;
        for _ in 0..MOST_STEPS + self.judge.program.ops.len() {
            if let Some(state) = reached.take() {
                if self.is_complete(&state) {
                    return Verdict::Explained;
                }
                let moves = self.moves(&state);
                has_turned_back |= moves.is_empty();
                // Most tries are explained by the first order, and need no memory of states.
                let is_plain =
                    moves.len() < 2 || !(has_turned_back || moves.iter().any(|one| one.retries));
                if !moves.is_empty() && (is_plain || seen.insert(hasher.hash_one(&state))) {
                    forks.push(Fork { state, moves, depth: self.order.len() });
                }
            }
            let Some(mut fork) = forks.pop() else { return self.conclude() };
            let Some(chosen) = fork.moves.pop() else { continue };
            self.order.truncate(fork.depth);
            let is_final = self.leaves_no_trace(&fork.state, chosen);
            let (mut state, rest) = if fork.moves.is_empty() {
                (fork.state, None)
            } else {
                (fork.state.clone(), Some(fork))
            };
            let fits = self.make(&mut state, chosen);
            has_turned_back |= !fits && rest.is_none();
            if !(fits && is_final) {
                forks.extend(rest);
            }
            reached = fits.then_some(state);
        }
        Verdict::Undecided("the search for an order ran out of its bound")
    }

    fn conclude(&mut self) -> Verdict {
        let has_lost_choice = self.lanes.iter().flatten().any(|call| {
            let is_open =
                |word: &Bytes| word == b"~" || (word == b"*" && !self.judge.server.virtual_clock);
            call.is_dropped
                && (call.send.run.command == Command::Exec || call.words.iter().any(is_open))
        });
        match (self.doubt, self.best.take()) {
            (Some(why), _) => Verdict::Undecided(why),
            (None, Some((_, objection))) if !has_lost_choice => Verdict::Refused(objection.into()),
            _ => Verdict::Undecided("what the server chose was in a reply that was never read"),
        }
    }

    fn next(&self, state: &State, lane: usize) -> Option<&'a Call<'a>> {
        self.lanes[lane].get(state.seats[lane].0)
    }

    fn is_complete(&self, state: &State) -> bool {
        (0..self.lanes.len()).all(|lane| {
            self.next(state, lane).is_none_or(|call| {
                call.is_dropped || (call.is_waiting() && state.seats[lane].1 == Wait::Served)
            })
        })
    }

    /// A call that fits and changes nothing for the others is as well taken now as at any later time.
    fn leaves_no_trace(&self, state: &State, chosen: Move) -> bool {
        self.next(state, chosen.lane).is_some_and(|call| {
            let (send, command) = (call.send, call.send.run.command);
            let is_read = !command.writes() && !send.may_block && command != Command::Exec;
            call.reply.is_some() && (is_read || send.in_transaction)
        })
    }

    /// The likeliest comes last.
    fn moves(&mut self, state: &State) -> Vec<Move> {
        let heads =
            || (0..self.lanes.len()).filter_map(|lane| Some((lane, self.next(state, lane)?)));
        let horizon = heads().filter_map(|(_, call)| call.returned).min().unwrap_or(usize::MAX);
        let mut moves = Vec::new();
        for (lane, call) in Vec::from_iter(heads().filter(|(_, call)| call.invoked < horizon)) {
            let plain = Move { lane, retries: false, length: None };
            if state.seats[lane].1 == Wait::Served {
                if let Some(reply) = call.reply {
                    self.object(
                        call,
                        || {
                            Objection::whole(
                                call.index,
                                Mismatch::EarlyReply,
                                "no reply yet".into(),
                                show(reply),
                            )
                        },
                        true,
                    );
                }
            } else if call.op.hides_trim && !call.send.in_transaction {
                let length = call
                    .words
                    .get(1)
                    .and_then(|key| state.model.keyspace().get(key))
                    .map_or(0, Stream::length);
                moves.extend(
                    (0..=length as i64 + 1).map(|length| Move { length: Some(length), ..plain }),
                );
            } else {
                moves.extend(call.send.may_block.then_some(Move { retries: true, ..plain }));
                moves.push(plain);
            }
        }
        if moves.len() > 1 {
            moves.sort_by_key(|&one| {
                let returned = self.next(state, one.lane).and_then(|call| call.returned);
                (self.leaves_no_trace(state, one), usize::MAX - returned.unwrap_or(usize::MAX))
            });
        }
        moves
    }

    /// Tells whether all the replies that the move brings about are those that were given.
    fn make(&mut self, state: &mut State, chosen: Move) -> bool {
        let Some(call) = self.next(state, chosen.lane) else { return false };
        let (client, wait) = (
            ClientId(chosen.lane),
            std::mem::replace(&mut state.seats[chosen.lane].1, Wait::Served),
        );
        let words = if let Wait::Retries(words) = &wait { words } else { &call.words[..] };
        let observed = call.reply.map(|reply| Observed { reply, length: chosen.length });
        let answer = state.model.execute(client, words, call.at, observed);
        self.bugs_met |= answer.bugs_met;
        let is_beyond = answer.situations.contains(Situation::BeyondProfile);
        if let Some(why) = answer
            .undecidable
            .or(is_beyond.then_some("it has a command or option that the profile lacks"))
        {
            self.doubt = Some(why);
            return false;
        }
        let fits = match answer.reply {
            Some(_) if chosen.retries => false,
            Some(expected) => self.finish(state, client, Some(expected)),
            None if call.has_timed_out()
                || (call.reply.is_some() && self.is_excused(call, "", &Mismatch::EarlyReply)) =>
            {
                state.model.unblock(client);
                self.finish(state, client, None)
            }
            None => {
                if chosen.retries {
                    state.model.unblock(client);
                    state.seats[chosen.lane].1 =
                        Wait::Retries(from_present_ends(words, &state.model).into());
                }
                true
            }
        };
        fits && answer
            .woken
            .into_iter()
            .all(|(reader, expected)| self.finish(state, reader, Some(expected)))
    }

    /// Ends a client's call, unless its reply is not the one that is due.
    fn finish(&mut self, state: &mut State, client: ClientId, expected: Option<Expected>) -> bool {
        let Some(call) = self.next(state, client.0) else { return false };
        let mut differences = match (&expected, call.reply) {
            (Some(expected), Some(reply)) => self.comparer.compare(expected, reply),
            (Some(expected), None) if call.is_waiting() => {
                let expected = show_expected(expected, self.judge.program.protocol());
                Objection::whole(call.index, Mismatch::NoReply, expected, "no reply".into())
                    .differences
            }
            _ => Vec::new(),
        };
        // Which of two errors with one code a server gives says nothing of the order of events.
        differences.retain(|one| {
            one.mismatch != Mismatch::Wording && !self.is_excused(call, &one.field, &one.mismatch)
        });
        if !differences.is_empty() {
            self.object(
                call,
                || Objection { order: Vec::new(), op: call.index, differences, expected },
                false,
            );
            return false;
        }
        state.seats[client.0] = (state.seats[client.0].0 + 1, Wait::NotYet);
        self.order.push(call.index);
        true
    }

    fn is_excused(&self, call: &Call, field: &str, mismatch: &Mismatch) -> bool {
        !self.judge.excuses.is_empty()
            && self.judge.excuses.contains(&(call.index, field.into(), mismatch.clone()))
    }

    /// Keeps the objection to the longest order, and among those the one to the earliest reply.
    fn object(&mut self, call: &Call, objection: impl FnOnce() -> Objection, is_vague: bool) {
        let rank = (self.order.len(), usize::MAX - call.returned.unwrap_or(usize::MAX), !is_vague);
        if self.best.as_ref().is_none_or(|(best, _)| rank > *best) {
            self.best = Some((rank, Objection { order: self.order.clone(), ..objection() }));
        }
    }
}

/// An XREAD, with the last ID of each stream in place of its `$` or `+`.
pub fn from_present_ends(words: &[Bytes], model: &Model) -> Vec<Bytes> {
    let mut fixed = words.to_vec();
    if Command::identify(words) == Some(Command::Xread) {
        let keys = Command::Xread.key_positions(words);
        let roles = Command::Xread.read(words).roles().collect::<Vec<_>>();
        for (key, id) in keys.clone().zip(keys.end..words.len()) {
            if roles.get(id) == Some(&Role::Id) && matches!(&words[id][..], b"$" | b"+") {
                fixed[id] =
                    model.keyspace().get(&words[key]).map_or(Id::ZERO, Stream::last_id).to_bytes();
            }
        }
    }
    fixed
}
