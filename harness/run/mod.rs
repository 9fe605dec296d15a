//! Plans in, histories out.
//!
//! Each plan is a lane with its own key prefix. In a round every lane sends what it can without
//! waiting, and then all replies are read, so a round trip is paid once for all of them.

mod exchange;
mod halt;
mod lane;
mod pace;
mod rounds;
mod runner;
mod wires;

pub use exchange::{accept, encode};
pub use halt::{Halt, Halted};
pub use pace::Pace;
pub use runner::{Case, Runner};
pub use wires::{Stop, unsolicited};
