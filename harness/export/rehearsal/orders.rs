//! The replies that commands can get when their clients run at once, in every order.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use streamcheck_model::syntax::Role;
use streamcheck_model::{Bytes, Command};

use super::world::{Replies, World};
use crate::export::script::{Client, Move, Source};
use crate::export::shape::{Shape, Shaper, Slot};

const MOST_STATES: usize = 20_000;
/// With more outcomes than this, each reply is checked on its own.
const MOST_OUTCOMES: usize = 40;
/// A shorter timeout may end at any point of a race.
const LONG_TIMEOUT_MS: i64 = 1000;
const LONGEST_TIMEOUT_MS: i64 = 5000;

pub const DEPENDS: &str = "the reply depends on how fast the steps run, on the date, or on how much `~` \
    trims; use 0 or longer times, exact trims or `config`";

/// A command, with its words in each world.
pub struct Order {
    pub client: Client,
    pub slot: Slot,
    pub words: [Vec<Bytes>; 3],
}

type Outcome = BTreeMap<Slot, Shape>;

/// Every state that the steps so far can lead to, and the replies on the way there.
pub struct Possibilities {
    states: Vec<([World; 3], BTreeSet<Outcome>)>,
    by_slot: BTreeMap<Slot, BTreeSet<Shape>>,
    has_too_many_outcomes: bool,
}

/// A point in a race: the worlds, and how many of its commands each client has sent.
type Point = ([World; 3], Vec<usize>);

impl Possibilities {
    pub fn new(worlds: [World; 3]) -> Possibilities {
        let states = vec![(worlds, [Outcome::new()].into())];
        Possibilities { states, by_slot: BTreeMap::new(), has_too_many_outcomes: false }
    }

    pub fn worlds_mut(&mut self) -> impl Iterator<Item = &mut World> {
        self.states.iter_mut().flat_map(|state| &mut state.0)
    }

    /// Goes through a race, in which each list is one client's.
    pub fn race(&mut self, lists: &[Vec<Order>], shaper: &Shaper) -> Result<(), String> {
        let start = |(worlds, outcomes)| ((worlds, vec![0; lists.len()]), outcomes);
        let mut points: FxHashMap<Point, _> = self.states.drain(..).map(start).collect();
        let mut visited = 0;
        while !points.is_empty() {
            visited += points.len();
            if visited > MOST_STATES {
                return Err("its commands can run in too many orders; use fewer".into());
            }
            for (point, outcomes) in std::mem::take(&mut points) {
                let turns = turns(&point, lists)?;
                if turns.is_empty() {
                    self.states.push((point.0, outcomes.clone()));
                }
                for (next, replies) in turns {
                    let news = self.note(&replies, shaper)?;
                    let known: &mut BTreeSet<Outcome> = points.entry(next).or_default();
                    known.extend(
                        outcomes
                            .iter()
                            .map(|old| old.clone().into_iter().chain(news.clone()).collect()),
                    );
                    if known.len() > MOST_OUTCOMES {
                        self.has_too_many_outcomes = true;
                        known.clear();
                    }
                }
            }
        }
        Ok(())
    }

    fn note(&mut self, replies: &[Replies; 3], shaper: &Shaper) -> Result<Outcome, String> {
        if let Some(why) = replies.iter().find_map(|own| own.undecidable) {
            return Err(why.into());
        }
        let slots = replies.iter().map(|own| own.by_slot.keys().collect_vec()).all_equal_value();
        let shaped = slots.map_err(|_| DEPENDS)?.into_iter().map(|slot| {
            let shape =
                shaper.shape(&replies.each_ref().map(|own| &own.by_slot[slot])).ok_or(DEPENDS)?;
            self.by_slot.entry(*slot).or_default().insert(shape.clone());
            Ok((*slot, shape))
        });
        shaped.collect()
    }

    /// The checks of the kept replies, and whether they hold the replies to one and the same order.
    pub fn checks(self) -> (Vec<Move>, bool) {
        let outcomes = BTreeSet::from_iter(self.states.into_iter().flat_map(|state| state.1));
        let is_joint = !self.has_too_many_outcomes && outcomes.len() <= MOST_OUTCOMES;
        let (open, settled): (Vec<_>, Vec<_>) =
            self.by_slot.into_iter().partition(|(_, shapes)| is_joint && shapes.len() > 1);
        let mut checks = Vec::from_iter(settled.into_iter().map(|(slot, shapes)| {
            match shapes.into_iter().exactly_one() {
                Ok(shape) => Move::Check(Source::Kept(slot), shape),
                Err(shapes) => {
                    Move::CheckAny(vec![slot], shapes.map(|shape| vec![shape]).collect())
                }
            }
        }));
        let slots = open.iter().map(|(slot, _)| *slot).collect_vec();
        let rows =
            outcomes.iter().map(|outcome| slots.iter().map(|slot| outcome[slot].clone()).collect());
        let rows = rows.collect();
        checks.extend((!slots.is_empty()).then_some(Move::CheckAny(slots, rows)));
        (checks, is_joint)
    }
}

/// What can happen next: a client sends its next command, or its read times out.
fn turns(
    (worlds, sent): &Point,
    lists: &[Vec<Order>],
) -> Result<Vec<(Point, [Replies; 3])>, String> {
    let clients = || lists.iter().map(|list| list[0].client);
    let turn = |sent: Vec<usize>, act: &dyn Fn(usize, &mut World, &mut Replies)| {
        let (mut worlds, mut replies) = (worlds.clone(), <[Replies; 3]>::default());
        (0..worlds.len()).for_each(|at| act(at, &mut worlds[at], &mut replies[at]));
        ((worlds, sent), replies)
    };
    let mut turns = Vec::new();
    for (index, list) in lists.iter().enumerate() {
        let Some(order) = list.get(sent[index]).filter(|order| !worlds[0].is_blocked(order.client))
        else {
            continue;
        };
        let mut sent = sent.clone();
        sent[index] += 1;
        turns.push(turn(sent, &|at, world, replies| {
            // If every command took time, no two orders would end in the same state.
            if names_a_time(&order.words[at]) {
                world.tick(replies);
            }
            world.execute(order.client, order.slot, &order.words[at], replies)
        }));
    }
    let limit = if turns.is_empty() { LONGEST_TIMEOUT_MS } else { LONG_TIMEOUT_MS - 1 };
    for client in
        clients().filter(|&client| worlds[0].time_left(client).is_some_and(|ms| ms <= limit))
    {
        turns.push(turn(sent.clone(), &|_, world, replies| world.time_out(client, replies)));
    }
    if turns.is_empty() && clients().any(|client| worlds[0].is_blocked(client)) {
        return Err(
            "in some orders a reader stays blocked, and a test would not know how long to \
            wait; give it a timeout of 5 s or less"
                .into(),
        );
    }
    Ok(turns)
}

fn names_a_time(words: &[Bytes]) -> bool {
    let times = Command::identify(words)
        .map(|command| command.read(words).all(Role::Time).any(|time| time != b"0"));
    times == Some(true)
}
