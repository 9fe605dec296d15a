//! Edits that the passes share.

use itertools::Itertools;
use streamcheck_model::syntax::Role;
use streamcheck_model::{Bytes, word};

use crate::scenario::{Run, Scenario, Step, Word, split};

pub type Candidates<'a> = Box<dyn Iterator<Item = Scenario> + 'a>;

/// The role of each word of a command.
pub fn roles(run: &Run) -> Vec<Role> {
    // A `${name}` nearly always stands for an ID, and must not end a list of those.
    let stand_in = |own: &Word| own.text().cloned().unwrap_or(word("0"));
    let words: Vec<Bytes> = run.words.iter().map(stand_in).collect();
    run.command.read(&words).roles().collect()
}

pub fn step(line: &str) -> Step {
    Step::Run(split(line, false).and_then(Run::new).expect("these commands are modelled"))
}

impl Scenario {
    pub(super) fn runs(&self) -> impl Iterator<Item = (usize, &Run)> + Clone {
        self.steps.iter().enumerate().filter_map(|(index, step)| Some((index, step.run()?)))
    }

    pub(super) fn keeping(&self, keep: impl Fn(usize, &Step) -> bool) -> Scenario {
        let kept = self.steps.iter().enumerate().filter(|(index, step)| keep(*index, step));
        self.with_steps(kept.map(|(_, step)| step.clone()).collect())
    }

    pub(super) fn replacing(&self, index: usize, step: Step) -> Scenario {
        let mut scenario = self.with_steps(self.steps.clone());
        scenario.steps[index] = step;
        scenario
    }

    pub(super) fn rewording(&self, index: usize, words: Vec<Word>) -> Option<Scenario> {
        let run = self.steps[index].run()?.reworded(words)?;
        let is_safe = !run.command.read(&run.plain_words()).has_doubtful_keys();
        is_safe.then(|| self.replacing(index, Step::Run(run)))
    }

    /// With every word replaced by what `change` makes of it and its role.
    pub(super) fn mapping_words(
        &self,
        mut change: impl FnMut(&Word, Role) -> Option<Word>,
    ) -> Scenario {
        let steps = self.steps.iter().map(|step| {
            let changed = step.run().and_then(|run| {
                let words = run.words.iter().zip(roles(run));
                run.reworded(
                    words
                        .map(|(word, role)| change(word, role).unwrap_or_else(|| word.clone()))
                        .collect(),
                )
            });
            changed.map_or_else(|| step.clone(), Step::Run)
        });
        self.with_steps(steps.collect())
    }

    /// The distinct words that play `role`, in the order in which they first appear.
    pub(super) fn words_playing(&self, role: Role) -> Vec<Word> {
        let all = self.runs().flat_map(|(_, run)| run.words.iter().zip(roles(run)));
        all.filter(|(_, own)| *own == role).map(|(word, _)| word.clone()).unique().collect()
    }
}
