//! From one divergence to a witness: finding the step at fault, shrinking, and learning by
//! experiment what brings the fault out. `check` and `replay` share it.

mod build;
mod inquiry;
mod lab;
mod minimize;
mod pursue;
mod sighting;
mod trigger;
mod write_up;

pub use build::{Build, unpoisoned};
pub use inquiry::{Control, Inquiry};
pub use lab::Lab;
pub use sighting::Sighting;
pub use write_up::Found;
