//! A scenario, and what a server did with it.

use std::sync::Arc;

use super::event::History;
use crate::plan::{Capabilities, Plan};
use crate::scenario::Scenario;

/// All that a verdict depends on.
#[derive(Clone, Debug)]
pub struct Trial {
    pub server: Arc<Capabilities>,
    pub scenario: Scenario,
    pub plan: Plan,
    pub history: History,
}
