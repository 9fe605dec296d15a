//! Generated scenarios as a proptest strategy, which shrinks with the harness's own passes.

use std::sync::Arc;

use enumset::EnumSet;
use proptest::prelude::{Rng, Strategy};
use proptest::strategy::{NewTree, ValueTree};
use proptest::test_runner::TestRunner;
use streamcheck_model::Profile;

use crate::generate::Generator;
use crate::plan::{Capabilities, Plan, Reads};
use crate::scenario::Scenario;
use crate::shrink::Shrinker;

/// Scenarios that any server of the profile can run: RESP2, the real clock and no restarts. None
/// is known to crash the profile's reference build.
///
/// ```
/// use proptest::prelude::*;
/// use streamcheck::{Embedded, Options, Session, Target, scenarios};
///
/// let session = Session::open(Target::in_process(Embedded::default), Options::default()).unwrap();
/// proptest!(ProptestConfig::with_cases(20), |(scenario in scenarios(session.profile()))| {
///     let report = session.replay([Ok(scenario.into())])?;
///     prop_assert_eq!(report.failures().count(), 0, "{}", report);
/// });
/// ```
pub fn scenarios(profile: Profile) -> impl Strategy<Value = Scenario> + Clone {
    Scenarios(Arc::new(Capabilities { is_borrowed: true, ..Capabilities::plain(profile) }))
}

#[derive(Clone, Debug)]
struct Scenarios(Arc<Capabilities>);

impl Strategy for Scenarios {
    type Tree = Tree;
    type Value = Scenario;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        let server = &*self.0;
        let generator = Generator {
            seed: runner.rng().next_u64(),
            server,
            disruptions: EnumSet::all(),
            reads: Reads::AroundLast(None),
            detours: &[],
            hazards: server.hazards,
        };
        Ok(Tree {
            server: self.0.clone(),
            shrinker: Shrinker::new(generator.case(0).0),
            on_trial: None,
        })
    }
}

struct Tree {
    server: Arc<Capabilities>,
    shrinker: Shrinker,
    on_trial: Option<Scenario>,
}

impl Tree {
    fn move_on(&mut self, has_failed: bool) -> bool {
        if let Some(tried) = self.on_trial.take() {
            self.shrinker.settle(has_failed.then_some((0, tried)));
        }
        while let Some(candidate) = self.shrinker.propose(&self.server, 1).pop() {
            if Plan::new(&candidate, &self.server, Reads::AroundLast(None)).is_ok() {
                self.on_trial = Some(candidate);
                break;
            }
            self.shrinker.settle(None);
        }
        self.on_trial.is_some()
    }
}

impl ValueTree for Tree {
    type Value = Scenario;

    fn current(&self) -> Scenario {
        self.on_trial.as_ref().unwrap_or(&self.shrinker.best).clone()
    }

    fn simplify(&mut self) -> bool {
        self.move_on(true)
    }

    fn complicate(&mut self) -> bool {
        self.on_trial.is_some() && self.move_on(false)
    }
}
