//! Comparing one reply with what the model expects, field by field.

use std::hash::{Hash, Hasher};

use itertools::Itertools;
use rustc_hash::FxHasher;
use streamcheck_model::{Bytes, Error, Expected, Id, Protocol, Reply};

use super::describe::{mismatch, of_type, show_expected, stem};
use super::mismatch::Mismatch;
use crate::text::{abridge, quote, show, show_items};

const MOST_DIFFERENCES: usize = 16;

#[derive(Clone)]
pub struct Difference {
    /// The names on the way to the value that differs.
    pub field: String,
    /// The same with the indices.
    pub path: String,
    pub mismatch: Mismatch,
    pub expected: String,
    pub actual: String,
}

impl Difference {
    /// Whether what lies within the value could not be compared.
    pub fn hides_contents(&self) -> bool {
        !matches!(self.mismatch, Mismatch::Wrong | Mismatch::Order | Mismatch::Unknown)
    }
}

enum Part {
    Name(&'static str),
    Index(usize),
}

pub struct Comparer {
    protocol: Protocol,
    /// The reply has come through a script, which has turned its maps into arrays.
    pub is_flattened: bool,
    /// A release that is newer than its profile may have more fields.
    allows_unknown_fields: bool,
    /// IDs from the time of day differ from run to run.
    has_free_ids: bool,
    path: Vec<Part>,
    differences: Vec<Difference>,
    /// Of every value that a server has no freedom in.
    pub digest: FxHasher,
}

impl Comparer {
    pub fn new(protocol: Protocol, allows_unknown_fields: bool, has_free_ids: bool) -> Comparer {
        let (is_flattened, path, differences, digest) = Default::default();
        Comparer {
            protocol,
            is_flattened,
            allows_unknown_fields,
            has_free_ids,
            path,
            differences,
            digest,
        }
    }

    pub fn compare(&mut self, expected: &Expected, actual: &Reply) -> Vec<Difference> {
        self.visit(expected, actual);
        std::mem::take(&mut self.differences)
    }

    fn visit(&mut self, expected: &Expected, actual: &Reply) {
        let resp3 = self.protocol == Protocol::Resp3;
        let agrees =
            match (expected, actual) {
                (Expected::Error(error), _) => return self.error(error, actual),
                (_, Reply::Error(text)) => {
                    return self.differ(Mismatch::Refused(stem(text)), expected, actual);
                }
                (Expected::Status(own), Reply::Status(text)) => self.hashed(text) == own.as_bytes(),
                (Expected::Int(own), Reply::Int(value)) => self.hashed(value) == own,
                (Expected::Time(span), Reply::Int(value)) if span.is_exact() => {
                    *self.hashed(value) == span.low
                }
                (Expected::Time(span), Reply::Int(value)) => span.contains(*value),
                (Expected::AnySize(_), Reply::Int(value)) => *value >= 0,
                (Expected::Help(_), Reply::Array(lines)) => {
                    !lines.is_empty() && lines.iter().all(|line| line.text().is_some())
                }
                (Expected::Bulk(own), Reply::Bulk(text)) => self.hashed(text) == own,
                (Expected::Id(id), Reply::Bulk(text)) => self.id(*id, text),
                (Expected::NilBulk, Reply::NilBulk) | (Expected::NilArray, Reply::NilArray)
                    if !resp3 =>
                {
                    true
                }
                (Expected::NilBulk | Expected::NilArray, Reply::Null) if resp3 => true,
                (Expected::Fields(fields), Reply::Array(items)) => fields.len() == items.len()
                    && fields.iter().zip(items).all(
                        |(own, item)| matches!(item, Reply::Bulk(text) if self.hashed(text) == own),
                    ),
                (Expected::List(own), Reply::Array(items)) if own.len() == items.len() => {
                    return self.list(own, items);
                }
                (Expected::Row(cells), Reply::Array(items)) if cells.len() == items.len() => {
                    return self.row(cells, items);
                }
                (Expected::Record(fields), Reply::Array(items) | Reply::Map(items)) => {
                    self.container(expected, actual);
                    return self.record(fields, items);
                }
                (Expected::ByKey(keys), Reply::Array(pairs) | Reply::Map(pairs)) => {
                    let is_map = self.container(expected, actual);
                    let pairs = if is_map {
                        pairs.chunks(2).collect_vec()
                    } else {
                        pairs.iter().map(Reply::items).collect()
                    };
                    return self.by_key(keys, &pairs, expected, actual);
                }
                _ => false,
            };
        if !agrees {
            self.differ(mismatch(expected, actual, self.protocol), expected, actual);
        }
    }

    /// Tells whether the reply is a map. The wrong container must not hide what is in it.
    fn container(&mut self, expected: &Expected, actual: &Reply) -> bool {
        let is_map = matches!(actual, Reply::Map(_));
        let protocol = if self.is_flattened { Protocol::Resp2 } else { self.protocol };
        if is_map != (protocol == Protocol::Resp3) {
            self.add(
                of_type(expected, actual, protocol),
                show_expected(expected, protocol),
                show(actual),
            );
        }
        is_map
    }

    fn hashed<'v, T: Hash>(&mut self, value: &'v T) -> &'v T {
        value.hash(&mut self.digest);
        value
    }

    fn id(&mut self, id: Id, text: &Bytes) -> bool {
        if !(self.has_free_ids && crate::plan::TIME_OF_DAY_MS.contains(&id.ms)) {
            self.hashed(&id);
        }
        let mut buffer = itoa::Buffer::new();
        let seq = text
            .strip_prefix(buffer.format(id.ms).as_bytes())
            .and_then(|rest| rest.strip_prefix(b"-"));
        seq == Some(buffer.format(id.seq).as_bytes())
    }

    fn within(&mut self, part: Part, expected: &Expected, actual: &Reply) {
        self.path.push(part);
        self.visit(expected, actual);
        self.path.pop();
    }

    fn error(&mut self, error: &Error, actual: &Reply) {
        let code = |text: &[u8]| text.split(|&byte| byte == b' ').next().map(<[u8]>::to_vec);
        let own = error.text();
        let mismatch = match actual {
            Reply::Error(text)
                if *text == own
                    || error.is_any()
                    || error.alternative().is_some_and(|other| text == other.as_bytes()) =>
            {
                return own.hash(&mut self.digest);
            }
            Reply::Error(text) if code(text) == code(&own) => Mismatch::Wording,
            Reply::Error(_) => Mismatch::ErrorCode,
            _ => Mismatch::Accepted,
        };
        self.differ(mismatch, &Expected::Error(error.clone()), actual);
    }

    /// Groups or consumers in another order are one fault, and not one for each of their fields.
    fn list(&mut self, own: &[Expected], items: &[Reply]) {
        self.digest.write_usize(items.len());
        let reordered = in_order_of_names(own, items);
        if reordered.is_some() {
            let names = |items: &mut dyn Iterator<Item = &Reply>| {
                items.filter_map(name_of).map(|name| quote(name)).join(" ")
            };
            self.path.push(Part::Name("name"));
            self.add(
                Mismatch::Order,
                names(&mut reordered.iter().flatten().copied()),
                names(&mut items.iter()),
            );
            self.path.pop();
        }
        for (index, own) in own.iter().enumerate() {
            self.within(
                Part::Index(index),
                own,
                reordered.as_ref().map_or(&items[index], |items| items[index]),
            );
        }
    }

    /// A row for another ID or name differs in everything, so only that is reported.
    fn row(&mut self, cells: &[(&'static str, Expected)], items: &[Reply]) {
        let found = self.differences.len();
        for ((name, own), item) in cells.iter().zip(items) {
            self.within(Part::Name(name), own, item);
            if matches!(*name, "id" | "name") && self.differences.len() > found {
                return;
            }
        }
    }

    fn record(&mut self, fields: &[(&'static str, Expected)], items: &[Reply]) {
        let is_named = |pair: &[Reply], name: &str| matches!(pair, [Reply::Bulk(text), _] if text == name.as_bytes());
        if items.len() == 2 * fields.len()
            && fields.iter().zip(items.chunks(2)).all(|(own, pair)| is_named(pair, own.0))
        {
            return fields
                .iter()
                .zip(items.chunks(2))
                .for_each(|((name, own), pair)| self.within(Part::Name(name), own, &pair[1]));
        }
        let names = Vec::from_iter(
            items
                .chunks(2)
                .map(|pair| pair[0].text().map_or("?".into(), |name| abridge(quote(name), 40))),
        );
        let (mut missing, mut positions) = (Vec::new(), Vec::new());
        for (name, own) in fields {
            match names
                .iter()
                .position(|given| given == name)
                .filter(|position| 2 * position + 1 < items.len())
            {
                Some(position) => {
                    positions.push(position);
                    self.within(Part::Name(name), own, &items[2 * position + 1]);
                }
                None => missing.push(*name),
            }
        }
        let all_own = fields.iter().map(|field| field.0).join(" ");
        let has_unknown = names.len() > positions.len() && !self.allows_unknown_fields;
        let is_loosely_typed = items.iter().step_by(2).any(|name| !matches!(name, Reply::Bulk(_)));
        for (mismatch, applies) in [
            (Mismatch::Missing(missing.join(" ")), !missing.is_empty()),
            (Mismatch::Unknown, has_unknown),
            (Mismatch::Order, !positions.is_sorted()),
            (Mismatch::Type { due: "string".into(), given: "other".into() }, is_loosely_typed),
        ] {
            if applies {
                self.path.push(Part::Name("fields"));
                let expected =
                    if let Mismatch::Missing(names) = &mismatch { names } else { &all_own }.clone();
                self.add(mismatch, expected, show_items(items.iter().step_by(2).map(show)));
                self.path.pop();
            }
        }
    }

    fn by_key(
        &mut self,
        keys: &[(Bytes, Expected)],
        pairs: &[&[Reply]],
        expected: &Expected,
        actual: &Reply,
    ) {
        if pairs.iter().any(|pair| pair.len() != 2) {
            return self.differ(
                Mismatch::Type { due: "pairs".into(), given: "other".into() },
                expected,
                actual,
            );
        } else if keys.len() != pairs.len() {
            return self.differ(
                if pairs.len() < keys.len() { Mismatch::TooFew } else { Mismatch::TooMany },
                expected,
                actual,
            );
        }
        for (index, ((key, entries), pair)) in keys.iter().zip(pairs).enumerate() {
            self.path.push(Part::Index(index));
            self.within(Part::Name("key"), &Expected::Bulk(key.clone()), &pair[0]);
            self.within(Part::Name("entries"), entries, &pair[1]);
            self.path.pop();
        }
    }

    fn differ(&mut self, mismatch: Mismatch, expected: &Expected, actual: &Reply) {
        self.add(mismatch, show_expected(expected, self.protocol), show(actual));
    }

    /// The path to where the comparison stands, without indices.
    fn field(&self) -> String {
        self.path
            .iter()
            .filter_map(|part| if let Part::Name(name) = part { Some(name) } else { None })
            .join(".")
    }

    fn add(&mut self, mismatch: Mismatch, expected: String, actual: String) {
        let field = self.field();
        let is_repeat =
            self.differences.iter().any(|seen| seen.field == field && seen.mismatch == mismatch);
        if is_repeat || self.differences.len() == MOST_DIFFERENCES {
            return;
        }
        let path = String::from_iter(self.path.iter().map(|part| match part {
            Part::Name(name) => format!(".{name}"),
            Part::Index(index) => format!("[{index}]"),
        }));
        let (path, expected, actual) =
            (path.trim_start_matches('.').into(), abridge(expected, 2000), abridge(actual, 2000));
        self.differences.push(Difference { field, path, mismatch, expected, actual });
    }
}

fn name_of(item: &Reply) -> Option<&Bytes> {
    item.field("name").or(item.items().first())?.text()
}

/// The items as the model orders them, if they have the same names in another order.
fn in_order_of_names<'r>(own: &[Expected], items: &'r [Reply]) -> Option<Vec<&'r Reply>> {
    fn own_name(own: &Expected) -> Option<&Bytes> {
        let (Expected::Record(cells) | Expected::Row(cells)) = own else { return None };
        if let ("name", Expected::Bulk(name)) = cells.first()? { Some(name) } else { None }
    }
    own_name(own.get(1)?)?;
    if items.iter().map(name_of).is_sorted() {
        return None;
    }
    let sorted = items.iter().sorted_by_key(|item| name_of(item)).collect_vec();
    sorted.iter().map(|item| name_of(item)).eq(own.iter().map(own_name)).then_some(sorted)
}
