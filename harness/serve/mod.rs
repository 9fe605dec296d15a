//! The model as a server: inside this process, behind a loopback socket, or with a planted fault.

mod embedded;
mod housekeeping;
mod plant;
mod planted;
mod planted_races;
mod socket;

pub use embedded::Embedded;
pub use plant::Plant;
pub use planted::Planted;
pub use socket::serve;
