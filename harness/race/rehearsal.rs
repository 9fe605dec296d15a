//! A dry run of a race in every order, to learn what it could meet before any server does.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};
use streamcheck_model::{Answer, ClientId, Model, Moment};

use crate::plan::{Act, Action, EPOCH_MS, Forecast, Simulation};

/// Few races have more states than this, and those take too long to go through.
const MOST_STATES: usize = 1000;

/// The actions of each client in one stage. A stage starts when the one before is over.
pub type Lanes<'a> = Vec<Vec<&'a Action>>;

pub struct Rehearsal {
    /// All that any order met.
    pub forecast: Forecast,
    /// No order was left out.
    pub is_whole: bool,
    /// The state with the most streams and groups that any order came to.
    pub richest: Model,
    /// The racers that change the state in some order.
    pub writers: BTreeSet<ClientId>,
    /// Some reply depends on the order.
    pub hinges_on_order: bool,
}

impl Rehearsal {
    pub fn of(stages: &[Lanes], empty: Model) -> Rehearsal {
        let (forecast, writers) = Default::default();
        let mut rehearsal = Rehearsal {
            forecast,
            is_whole: true,
            richest: empty.clone(),
            writers,
            hinges_on_order: false,
        };
        stages.iter().fold(vec![Simulation::new(empty)], |starts, lanes| {
            rehearsal.go_through(lanes, starts)
        });
        rehearsal
    }

    /// The states in which a stage can end.
    fn go_through(&mut self, lanes: &Lanes, starts: Vec<Simulation>) -> Vec<Simulation> {
        let mut open =
            Vec::from_iter(starts.into_iter().map(|state| (state, vec![0; lanes.len()])));
        let mut first_replies = Vec::from_iter(lanes.iter().map(|lane| vec![None; lane.len()]));
        let most = MOST_STATES + lanes.iter().map(Vec::len).sum::<usize>();
        let (mut seen, mut ends) = (FxHashSet::default(), Vec::new());
        while let Some((before, places)) = open.pop() {
            let mut is_over = true;
            for (lane, &place) in places.iter().enumerate() {
                let Some(action) =
                    lanes[lane].get(place).filter(|action| !is_held_up(action, &before.model))
                else {
                    continue;
                };
                let (mut state, mut places) = (before.clone(), places.clone());
                (places[lane], is_over) = (place + 1, false);
                let Answer { reply, .. } = self.step(&mut state, action);
                if let (Action::Send(send), 2..) = (action, lanes.len()) {
                    self.hinges_on_order |=
                        *first_replies[lane][place].get_or_insert_with(|| reply.clone()) != reply;
                    if !self.writers.contains(&send.client)
                        && state.model.keyspace() != before.model.keyspace()
                    {
                        self.writers.insert(send.client);
                    }
                }
                if seen.insert(FxBuildHasher.hash_one((&state.model, &places))) {
                    open.push((state, places));
                }
            }
            if is_over {
                ends.push(before);
            }
            if seen.len() > most && !ends.is_empty() {
                self.is_whole = false;
                break;
            }
        }
        ends
    }

    fn step(&mut self, state: &mut Simulation, action: &Action) -> Answer {
        let answer = state.step(action, &state.words(action), Moment::at(EPOCH_MS), None);
        let forecast = &mut self.forecast;
        forecast.situations |= answer.situations;
        forecast.hazards |= answer.bugs_met;
        forecast.is_undecidable |= answer.undecidable.is_some();
        let own = Act::new(action.actor(), answer.situations, answer.reply.as_ref());
        for act in state.acts_within(&answer).into_iter().chain([own]) {
            if !forecast.acts.contains(&act) {
                forecast.acts.push(act);
            }
        }
        if richness(&state.model) >= richness(&self.richest) {
            self.richest = state.model.clone();
        }
        answer
    }
}

fn is_held_up(action: &Action, model: &Model) -> bool {
    matches!(action, Action::Send(send) if model.blocked().any(|client| client == send.client))
}

fn richness(model: &Model) -> (usize, usize) {
    let streams = model.keyspace().iter().filter_map(|(key, _)| model.keyspace().get(key));
    streams.fold((0, 0), |(parts, rows), stream| {
        let groups = stream.groups().values();
        (parts + 1 + groups.len(), rows + groups.map(|group| group.pending().len()).sum::<usize>())
    })
}
