//! Finding the upstream bugs that account for a history. A bug counts only if the model, imitating
//! it, predicts the replies exactly.

use std::collections::{BTreeSet, VecDeque};

use streamcheck_model::Bugs;

use super::verdict::{Divergence, Place, Verdict};
use super::walk::judge;
use crate::history::Trial;

const MOST_GUESSES: usize = 48;

/// A verdict, and the first of its divergences that is news.
struct Reading {
    verdict: Verdict,
    news: Option<usize>,
}

impl Divergence {
    /// Where in its history it lies.
    pub fn site(&self) -> (usize, usize, &Place) {
        (self.seen_at, self.answered, &self.place)
    }
}

impl Reading {
    /// Greater if more of the history is accounted for.
    fn progress(&self) -> (usize, usize) {
        let Some(index) = self.news else { return (usize::MAX, 0) };
        let first = &self.verdict.divergences[index];
        let at_op = self.verdict.divergences[index..]
            .iter()
            .take_while(|other| other.seen_at == first.seen_at);
        (first.seen_at, usize::MAX - at_op.count() - usize::from(first.ends_case) * MOST_GUESSES)
    }

    fn is_settled(&self) -> bool {
        self.news
            .map(|index| &self.verdict.divergences[index])
            .is_none_or(|news| news.place == Place::Connection)
    }

    fn neighbours(&self, among: Bugs) -> impl Iterator<Item = Bugs> + use<> {
        let (bugs, met) = (self.verdict.bugs, self.verdict.bugs_met_by(self.progress().0));
        (met & among).iter().filter(|bug| !bug.is_fatal()).map(move |bug| bugs ^ bug)
    }
}

/// The verdict under the bugs that account for most of the history, starting from those that are
/// `assumed`. Each `wanted` bug that the history cannot do without adds a divergence in its name.
pub fn judge_with_upstream_bugs(
    trial: &Trial,
    assumed: Bugs,
    wanted: Bugs,
    is_known: impl Fn(&Divergence) -> bool,
) -> Verdict {
    let read = |bugs: Bugs| {
        let verdict = judge(trial, bugs);
        Reading {
            news: verdict.divergences.iter().position(|one| one.bug.is_none() && !is_known(one)),
            verdict,
        }
    };
    let (mut best, mut shown) = (best_guess(read(assumed), Bugs::all(), read), Vec::new());
    // Two bugs may cancel out, so one that the profile lacks is not blamed if the history can do without.
    let own = trial.server.profile.bugs();
    if !own.is_superset(best.verdict.bugs & wanted & best.verdict.bugs_met_by(usize::MAX)) {
        let starts = [best.verdict.bugs & own, Bugs::empty()];
        let mut plainer = starts.into_iter().map(|bugs| best_guess(read(bugs), own, read));
        best = plainer.find(|other| other.progress() >= best.progress()).unwrap_or(best);
    }
    for bug in (best.verdict.bugs & wanted & best.verdict.bugs_met_by(usize::MAX))
        .iter()
        .filter(|bug| !bug.is_fatal())
    {
        let mut without = read(best.verdict.bugs - bug);
        let is_bugs_own = |one: &Divergence| {
            best.verdict.divergences.iter().all(|other| other.site() != one.site())
        };
        let own = without.news.and_then(|first| {
            (first..).zip(&without.verdict.divergences[first..]).find(|(_, one)| is_bugs_own(one))
        });
        match own.map(|(index, _)| index) {
            Some(index) if without.progress() < best.progress() => {
                let divergence = without.verdict.divergences.swap_remove(index);
                shown.push(Divergence { bug: Some(bug), ends_case: false, ..divergence });
            }
            _ => best = without,
        }
    }
    if !shown.is_empty() {
        best.verdict.divergences.splice(..0, shown);
        best.verdict.divergences.sort_by_key(|divergence| divergence.seen_at);
    }
    best.verdict
}

/// Switches bugs on and off, fewest changes first, for as long as that gets further.
fn best_guess(mut best: Reading, among: Bugs, read: impl Fn(Bugs) -> Reading) -> Reading {
    if best.is_settled() {
        return best;
    }
    let mut tried = BTreeSet::from([best.verdict.bugs]);
    let (mut guesses, mut budget) = (VecDeque::from_iter(best.neighbours(among)), MOST_GUESSES);
    while budget > 0
        && !best.is_settled()
        && let Some(bugs) = guesses.pop_front()
    {
        if !tried.insert(bugs) {
            continue;
        }
        let reading = read(bugs);
        budget -= 1;
        if reading.progress() > best.progress() {
            (guesses, budget) = (reading.neighbours(among).collect(), MOST_GUESSES);
            best = reading;
        } else {
            guesses.extend(reading.neighbours(among));
        }
    }
    best
}
