//! The ways in which a race's clients could take turns instead.

use itertools::Itertools;

use super::program::{Op, Program, Stage, lanes};
use crate::generate::dice::Dice;

/// Stages with one client each.
pub type Turns = Vec<Stage>;

const NEVER: Stage = 0..0;

impl Program {
    /// For each client of a stage, its turns: single commands, and whole transactions.
    fn turns_in(&self, stage: &Stage) -> Vec<Turns> {
        let mut start = stage.start;
        let mut turns = |lane: &[_]| {
            let lengths = lane.split_inclusive(|op: &Op| !op.is_in_transaction()).map(<[_]>::len);
            Vec::from_iter(lengths.map(|length| {
                start += length;
                start - length..start
            }))
        };
        lanes(&self.ops[stage.clone()]).map(&mut turns).collect()
    }

    /// The order in which `choose` picks, each time, from the next turns of the clients that have any left.
    fn order(&self, mut choose: impl FnMut(&[Stage]) -> usize) -> Turns {
        let mut order = Turns::new();
        for stage in &self.stages {
            let mut lanes = self.turns_in(stage);
            for lane in &mut lanes {
                // A last command that goes unanswered may come after all else, or never.
                lane.pop_if(|last| {
                    let op = &self.ops[last.start];
                    op.is_racing && op.is_open_ended() && choose(&[last.clone(), NEVER]) == 1
                });
                lane.reverse();
            }
            lanes.retain(|lane| !lane.is_empty());
            let first = order.len();
            while !lanes.is_empty() {
                let next = lanes.iter().filter_map(|lane| lane.last().cloned()).collect_vec();
                let chosen = if next.len() == 1 { 0 } else { choose(&next) };
                let turn = next[chosen].clone();
                lanes[chosen].pop();
                lanes.retain(|lane| !lane.is_empty());
                // What one client sends in a row is sent in one piece, as it may be in the race.
                match order[first..].last_mut() {
                    Some(last) if self.continues(last, &turn) => last.end = turn.end,
                    _ => order.push(turn),
                }
            }
        }
        order
    }

    fn continues(&self, last: &Stage, turn: &Stage) -> bool {
        let before = &self.ops[last.end - 1];
        last.end == turn.start
            && before.client == self.ops[turn.start].client
            && !before.is_open_ended()
    }

    /// An order that starts with these ops, and leaves out those others that can be.
    pub fn order_starting(&self, ops: &[usize]) -> Turns {
        let rank = |turn: &Stage| {
            (ops.iter().position(|&op| op + 1 == turn.end).unwrap_or(usize::MAX), *turn != NEVER)
        };
        self.order(|next| next.iter().position_min_by_key(|turn| rank(turn)).unwrap_or(0))
    }

    /// Every order, if there are no more than `most`, and otherwise so many at random.
    pub fn orders(&self, most: usize, dice: &mut Dice) -> Vec<Turns> {
        // Each choice so far, and how many there were to choose from.
        let (mut all, mut choices) = (Vec::new(), Vec::<(usize, usize)>::new());
        while all.len() < most {
            let mut depth = 0;
            all.push(self.order(|next| {
                choices.resize(choices.len().max(depth + 1), (0, next.len()));
                depth += 1;
                choices[depth - 1].0
            }));
            while choices.pop_if(|(chosen, count)| *chosen + 1 == *count).is_some() {}
            let Some((chosen, _)) = choices.last_mut() else { return all };
            *chosen += 1;
        }
        all.iter().map(|_| self.random_order(dice)).collect()
    }

    /// Clients change places after every command in some orders, and hardly ever in others.
    fn random_order(&self, dice: &mut Dice) -> Turns {
        let (odds, mut chosen) = (dice.pick(&[1, 1, 2, 4, 16]), dice.below(12));
        self.order(|next| {
            if dice.one_in(odds) {
                chosen = dice.below(12);
            }
            chosen % next.len()
        })
    }
}
