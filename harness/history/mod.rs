//! What a server did with a plan, as a list of events. Nothing here is judged.

mod course;
mod event;
mod saved;
mod trial;

pub use course::{Course, Ending, Exchange};
pub use event::{Event, Happening, History};
pub use trial::Trial;
