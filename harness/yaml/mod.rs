//! YAML, for every file that has it: one reader, one writer of scalars, and one editor.
//!
//! [`Document::parse`] gives a tree of [`Node`]s, each of which knows its line, so that whatever is
//! wrong with one becomes a [`Mistake`]. [`edit`] changes a file and leaves the rest of its text alone.

mod document;
mod editor;
mod mistake;
mod node;
mod restyle;
mod scalar;

pub use document::Document;
pub use editor::edit;
pub use mistake::Mistake;
pub use node::{Map, Node};
pub use scalar::{Scalar, double_quoted, scalar};

#[cfg(test)]
mod tests;
