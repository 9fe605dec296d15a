//! The plainest words for each role, towards which all others are shrunk.

use streamcheck_model::syntax::Role;

/// The roles whose words are arbitrary names.
pub const NAMES: [Role; 5] = [Role::Key, Role::Group, Role::Consumer, Role::Field, Role::Value];

/// The plainest words for a role, in order.
pub fn words(role: Role) -> &'static [&'static str] {
    match role {
        Role::Keyword | Role::Token | Role::Client => &[],
        Role::Key => &["s", "t", "u", "s4", "s5"],
        Role::Group => &["g", "h", "i", "g4", "g5"],
        Role::Consumer => &["a", "b", "c", "c4", "c5"],
        Role::Field => &["f", "e", "d"],
        Role::Value => &["v", "w", "x"],
        Role::Id => &["0", ">", "-", "+", "1-0", "2-0", "3-0", "4-0"],
        Role::Count => &["1", "0", "2", "3", "4", "10", "-1"],
        Role::Time => &["0", "1", "2", "3", "4", "10", "-1"],
        Role::Stray => &["x"],
    }
}
