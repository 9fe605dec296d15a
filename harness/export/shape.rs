//! What a test can assert of a reply: that on which the worlds agree.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use streamcheck_model::{Bytes, Expected, Id, Protocol, word};

/// A command, by its number in the scenario. It shows as the name of the variable for its reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(pub usize);

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "reply{}", self.0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    /// A string or a status. Client libraries do not tell them apart.
    Text(Bytes),
    Int(i64),
    Nil,
    /// An error with this code.
    Error(String),
    List(Vec<Shape>),
    Map(Vec<(Bytes, Shape)>),
    /// An integer within bounds, both included.
    Between(i64, i64),
    /// Any entry ID.
    Id,
    /// The ID that a kept reply was.
    Same(Slot),
    /// A list that is not empty.
    Help,
}

#[derive(Clone)]
pub struct Shaper {
    pub protocol: Protocol,
    /// How much slower than the slow world a test may run.
    pub slack_ms: i64,
    /// The kept replies that are IDs from the clock, by what they were in each world.
    pub ids: BTreeMap<Vec<Id>, Slot>,
}

impl Shaper {
    /// The shape of the replies in the ideal, the fast and the slow world, if they have one.
    pub fn shape(&self, replies: &[&Expected]) -> Option<Shape> {
        let is_unanimous = replies.iter().all_equal();
        Some(match replies[0] {
            // No time is negative: this is the mark for "never".
            Expected::Time(span) if is_unanimous && span.high < 0 => Shape::Int(span.high),
            Expected::Time(_) => {
                let (Expected::Time(fast), Expected::Time(slow)) = (replies[1], replies[2]) else {
                    return None;
                };
                let (low, high) = (fast.low.min(slow.low), fast.high.max(slow.high));
                // An idle time grows with a delay, and a time to live shrinks.
                let [less, more] = [slow.low <= fast.low, slow.high >= fast.high]
                    .map(|may| i64::from(may) * self.slack_ms);
                Shape::Between(low.saturating_sub(less).max(low.min(0)), high.saturating_add(more))
            }
            Expected::AnySize(_) => Shape::Between(0, i64::MAX),
            Expected::Id(id) if is_unanimous => Shape::Text(id.to_bytes()),
            Expected::Id(_) => {
                self.ids.get(&ids(replies)?).map_or(Shape::Id, |&slot| Shape::Same(slot))
            }
            Expected::Error(_) => {
                Shape::Error(each(replies, code)?.into_iter().all_equal_value().ok()?)
            }
            Expected::List(_) | Expected::Row(_) | Expected::Record(_) | Expected::ByKey(_) => {
                self.compound(replies)?
            }
            _ if !is_unanimous => return None,
            Expected::Status(text) => Shape::Text(word(text)),
            Expected::Bulk(text) => Shape::Text(text.clone()),
            Expected::Int(value) => Shape::Int(*value),
            Expected::NilBulk | Expected::NilArray => Shape::Nil,
            Expected::Help(_) => Shape::Help,
            Expected::Fields(fields) => {
                Shape::List(fields.iter().cloned().map(Shape::Text).collect())
            }
        })
    }

    fn compound(&self, replies: &[&Expected]) -> Option<Shape> {
        let all = each(replies, parts)?;
        let names = all.iter().map(|parts| parts.iter().map(|part| &part.0).collect_vec());
        let names = names.into_iter().all_equal_value().ok()?;
        let shapes = (0..names.len())
            .map(|at| self.shape(&all.iter().map(|parts| parts[at].1).collect_vec()));
        let shapes = shapes.collect::<Option<Vec<_>>>()?;
        if matches!(replies[0], Expected::List(_) | Expected::Row(_)) {
            return Some(Shape::List(shapes));
        }
        let pairs = names.into_iter().cloned().zip(shapes);
        let pair = |(name, shape)| [Shape::Text(name), shape];
        Some(match (self.protocol, replies[0]) {
            (Protocol::Resp3, _) => Shape::Map(pairs.collect()),
            (_, Expected::Record(_)) => Shape::List(pairs.flat_map(pair).collect()),
            _ => Shape::List(pairs.map(|it| Shape::List(pair(it).into())).collect()),
        })
    }
}

impl Shape {
    /// Itself and all within it, each with the indices that lead there. A map counts as a flat list.
    pub fn walk(&self) -> Vec<(Vec<usize>, &Shape)> {
        let inner: Vec<(usize, &Shape)> = match self {
            Shape::List(items) => items.iter().enumerate().collect(),
            Shape::Map(pairs) => (1..).step_by(2).zip(pairs.iter().map(|pair| &pair.1)).collect(),
            _ => Vec::new(),
        };
        let below = inner.into_iter().flat_map(|(index, item)| {
            item.walk().into_iter().map(move |(path, shape)| ([vec![index], path].concat(), shape))
        });
        [(Vec::new(), self)].into_iter().chain(below).collect()
    }
}

/// The ID that each world replied with, if each did.
pub fn ids(replies: &[&Expected]) -> Option<Vec<Id>> {
    each(replies, |reply| if let Expected::Id(id) = reply { Some(*id) } else { None })
}

fn each<'e, T>(
    replies: &[&'e Expected],
    part: impl Fn(&'e Expected) -> Option<T>,
) -> Option<Vec<T>> {
    replies.iter().copied().map(part).collect()
}

fn code(reply: &Expected) -> Option<String> {
    let Expected::Error(error) = reply else { return None };
    String::from_utf8_lossy(&error.text()).split(' ').next().map(String::from)
}

/// What a reply holds, each with its name if it has one.
fn parts(reply: &Expected) -> Option<Vec<(Bytes, &Expected)>> {
    Some(match reply {
        Expected::List(items) => items.iter().map(|item| (word(""), item)).collect(),
        Expected::Row(cells) | Expected::Record(cells) => {
            cells.iter().map(|(name, cell)| (word(name), cell)).collect()
        }
        Expected::ByKey(keys) => keys.iter().map(|(key, entries)| (key.clone(), entries)).collect(),
        _ => return None,
    })
}
