//! From a scenario to the operations that run it: its steps, the reads that check the state
//! between them, and what a dry run on the model says that the runner must wait for.

mod act;
mod capabilities;
mod op;
mod planner;
mod reads;
mod simulation;

pub use act::{Act, Actor, Trigger};
pub use capabilities::{Capabilities, EPOCH_MS, TIME_OF_DAY_MS};
pub use op::{Action, Barrier, MAIN_CLIENT, OBSERVER, Op, Passage, Plan, SWEEP_LAG, Send};
pub use planner::{Forecast, Planner, Unrunnable};
pub use reads::{Reads, View};
pub use simulation::Simulation;
