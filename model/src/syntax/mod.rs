//! What each command looks like, declared once: its words and their roles, its options, its arity
//! and what it may touch.
//!
//! A [`Request`] is a command line read by that declaration. Reading never fails and checks no
//! value, because the order in which a server checks values and state is behaviour.
//!
//! ```
//! use streamcheck_model::syntax::Role;
//! use streamcheck_model::{Command, Situation, word};
//!
//! let words = ["XREADGROUP", "GROUP", "BLOCK", "a", "NOACK", "STREAMS", "s", ">"].map(word);
//! let request = Command::Xreadgroup.read(&words);
//! assert_eq!(request.first(Role::Group), Some(&word("BLOCK")));
//! assert_eq!(request.options_used(), Situation::Noack);
//! ```

mod area;
mod command;
mod grammar;
mod keyword;
mod operand;
mod request;
mod uses;

pub use area::{Area, Areas};
pub use command::Command;
pub use grammar::Scope;
pub use keyword::Keyword;
pub(crate) use keyword::spells;
pub use operand::Role;
pub(crate) use operand::{Form, forms};
pub use request::{Clause, Request};

use crate::{Behaviour, Situation};

impl Situation {
    /// What a profile must have for this situation to arise.
    pub fn needs(self) -> Option<Behaviour> {
        let mut options = Command::all().flat_map(|command| command.grammar().features());
        options.find(|option| option.0 == self).map_or(self.case_needs(), |option| option.1)
    }
}
