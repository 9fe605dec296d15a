//! What the harness makes of a server that misbehaves outside any scenario.

mod exits;
mod housekeeping;
mod mock;
