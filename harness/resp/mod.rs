//! The wire protocol. General clients merge replies that a conformance check must tell apart, and
//! trust the server's lengths, so the judged path has this small, bounded codec.

mod decode;
mod encode;

pub use decode::{Decoder, Malformed};
pub use encode::{begin_command, encode_bulk, encode_command, encode_reply};

#[cfg(test)]
mod tests;
