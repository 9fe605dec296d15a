//! Looking at the keys that a server holds before the harness writes any.

use std::collections::BTreeSet;

use streamcheck_model::{Reply, integer, word};

use crate::Result;
use crate::net::Connection;
use crate::server::hold::Server;
use crate::server::keys::plain_name;
use crate::server::link::{Answer, TRIES};
use crate::server::replies::{Info, is_ok, says};
use crate::text::show;

/// Some servers accept any database number and keep only one database.
const MOST_DATABASES: i64 = 256;
const MOST_SCANS: usize = 100_000;
/// A server that is known to be shared gets only a glance.
const MOST_SHARED_SCANS: usize = 20;

#[derive(Default)]
pub struct Census {
    /// A database that holds someone else's keys.
    pub occupied: Option<String>,
    /// Why some keys may not have been seen.
    pub doubt: Option<String>,
    /// The keys of other runs of streamcheck.
    pub left_over: BTreeSet<Vec<u8>>,
}

impl Census {
    /// Of every database, as far as the first key that is someone else's.
    pub fn whole(server: &mut Server, info: &Info) -> Result<Census> {
        // SCAN is the evidence, since some servers count no keys in INFO and DBSIZE when they have some.
        let (mut census, own) = (Census::default(), server.link.host.database());
        let mut unseen = BTreeSet::from_iter(info.fields().filter_map(|(name, counts)| {
            let number = name.strip_prefix("db")?.parse::<i64>().ok()?;
            (!counts.starts_with("keys=0,")).then_some(number)
        }));
        if census.visit(server, &mut None, None, false)?.is_none() && census.doubt.is_none() {
            unseen.remove(&own);
        }
        let count = server.setting("databases")?.and_then(|count| integer(count.as_bytes()));
        let numbers =
            (0..count.unwrap_or(MOST_DATABASES).min(MOST_DATABASES)).chain(unseen.clone());
        let mut connection = None;
        for number in BTreeSet::from_iter(numbers.filter(|&number| number != own)) {
            if census.occupied.is_some() || census.doubt.is_some() {
                break;
            }
            let Some(denial) = census.visit(server, &mut connection, Some(number), false)? else {
                unseen.remove(&number);
                continue;
            };
            // A user who may not SELECT does not know of other databases, unless INFO tells.
            if says(&denial, &["noperm"]) && info.section("Keyspace").is_none() {
                census.doubt = Some(format!("SELECT {number} gave {}", show(&denial)));
            }
            break;
        }
        let listed = unseen.first().map(|number| format!("database {number}"));
        census.occupied = census.occupied.or(if census.doubt.is_none() { listed } else { None });
        Ok(census)
    }

    /// Of the first keys of the database in use, among which there may be anyone's.
    pub fn glance(server: &mut Server) -> Result<Census> {
        let mut census = Census::default();
        census.visit(server, &mut None, None, true)?;
        Ok(census)
    }

    /// Scans a database, or gives the error with which the server will not go there. The connection
    /// changes its database, so it is not handed back.
    fn visit(
        &mut self,
        server: &mut Server,
        kept: &mut Option<Connection>,
        database: Option<i64>,
        is_shared: bool,
    ) -> Result<Option<Reply>> {
        for _ in 0..TRIES {
            let mut connection = kept.take().map_or_else(|| server.housekeeper(), Ok)?;
            if let Some(number) = database {
                let select = ["SELECT", &number.to_string()];
                connection.queue(&select);
                let is_right =
                    |reply: &Reply| is_ok(reply) || says(reply, &["db", "database", "range"]);
                match server.link.hear(&mut connection, &select, is_right)? {
                    Answer::Given(error @ Reply::Error(_)) | Answer::Absent(error) => {
                        return Ok(Some(error));
                    }
                    Answer::Given(_) => {}
                    Answer::Failed => continue,
                }
            }
            if self.scan(server, &mut connection, database, is_shared)? {
                *kept = Some(connection);
                return Ok(None);
            }
        }
        self.doubt = Some("SELECT or SCAN keeps failing".into());
        Ok(None)
    }

    /// Tells whether the server answered as it should.
    fn scan(
        &mut self,
        server: &mut Server,
        connection: &mut Connection,
        database: Option<i64>,
        is_shared: bool,
    ) -> Result<bool> {
        let mut cursor = word("0");
        for _ in 0..if is_shared { MOST_SHARED_SCANS } else { MOST_SCANS } {
            let words = [word("SCAN"), cursor, word("COUNT"), word("1000")];
            connection.queue(&words);
            let is_page = |reply: &Reply| matches!(reply.items(), [next, Reply::Array(_)] if next.text().is_some());
            let page = match server.link.hear(connection, &words, is_page)? {
                Answer::Given(page) => page,
                Answer::Absent(reply) => {
                    self.doubt = Some(format!("SCAN gave {}", show(&reply)));
                    return Ok(true);
                }
                Answer::Failed => return Ok(false),
            };
            for key in page.items()[1].items() {
                match key.text().filter(|key| plain_name(key).is_some()) {
                    Some(key) => _ = self.left_over.insert(key.to_vec()),
                    None if is_shared => {}
                    None => {
                        let name = database.map(|number| format!("database {number}"));
                        self.occupied = Some(name.unwrap_or("its database".into()));
                        return Ok(true);
                    }
                }
            }
            match page.items()[0].text() {
                Some(next) if next != b"0" && !server.link.stop.is_set() => cursor = next.clone(),
                Some(next) if next != b"0" => break,
                _ => return Ok(true),
            }
        }
        self.doubt = Some("SCAN did not come to an end".into());
        Ok(true)
    }
}
