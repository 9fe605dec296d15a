//! A dry run of a race in every order, to learn what it could meet before any server does.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};
use streamcheck_model::{Model, Moment};

use crate::plan::{Act, Action, EPOCH_MS, Forecast, Simulation};

/// Few races have more states than this, and those take too long to go through.
const MOST_STATES: usize = 1500;

/// The actions of each client in one stage. A stage starts when the one before is over.
pub type Lanes<'a> = Vec<Vec<&'a Action>>;

pub struct Rehearsal {
    /// All that any order met.
    pub forecast: Forecast,
    /// No order was left out.
    pub is_whole: bool,
    /// The state with the most streams and groups that any order came to.
    pub richest: Model,
}

impl Rehearsal {
    pub fn of(stages: &[Lanes], empty: Model) -> Rehearsal {
        let mut rehearsal =
            Rehearsal { forecast: Forecast::default(), is_whole: true, richest: empty.clone() };
        let (mut acts, mut states) = (FxHashSet::default(), vec![Simulation::new(empty)]);
        for lanes in stages {
            let mut open =
                Vec::from_iter(states.drain(..).map(|state| (state, vec![0; lanes.len()])));
            let (mut seen, most) =
                (FxHashSet::default(), MOST_STATES + lanes.iter().map(Vec::len).sum::<usize>());
            while let Some((state, places)) = open.pop() {
                let is_free = |action: &&&Action| !matches!(action, Action::Send(send) if state.model.blocked().any(|client| client == send.client));
                let next = (0..lanes.len()).filter_map(|lane| {
                    Some((lane, lanes[lane].get(places[lane]).filter(is_free)?))
                });
                let mut is_over = true;
                for (lane, action) in next {
                    let (mut state, mut places) = (state.clone(), places.clone());
                    (places[lane], is_over) = (places[lane] + 1, false);
                    acts.extend(rehearsal.step(&mut state, action));
                    if seen.insert(FxBuildHasher.hash_one((&state.model, &places))) {
                        open.push((state, places));
                    }
                }
                if is_over {
                    states.push(state);
                }
                if seen.len() > most && !states.is_empty() {
                    rehearsal.is_whole = false;
                    break;
                }
            }
        }
        rehearsal.forecast.acts.extend(acts);
        rehearsal
    }

    fn step(&mut self, state: &mut Simulation, action: &Action) -> Vec<Act> {
        let answer = state.step(action, &state.words(action), Moment::at(EPOCH_MS), None);
        self.forecast.situations |= answer.situations;
        self.forecast.hazards |= answer.bugs_met;
        self.forecast.is_undecidable |= answer.undecidable.is_some();
        if richness(&state.model) >= richness(&self.richest) {
            self.richest = state.model.clone();
        }
        let mut acts = state.acts_within(&answer);
        acts.push(Act::new(action.actor(), answer.situations, answer.reply.as_ref()));
        acts
    }
}

fn richness(model: &Model) -> (usize, usize) {
    let streams = model.keyspace().iter().filter_map(|(key, _)| model.keyspace().get(key));
    streams.fold((0, 0), |(parts, rows), stream| {
        let groups = stream.groups().values();
        (parts + 1 + groups.len(), rows + groups.map(|group| group.pending().len()).sum::<usize>())
    })
}
