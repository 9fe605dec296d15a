//! Who a server says it is.

use itertools::Itertools;
use streamcheck_model::{Profile, Release, Reply};

use crate::server::replies::Info;
use crate::text::{abridge, printable};

/// What INFO gives a version of, and is no other product.
const NO_PRODUCTS: [&str; 5] = ["redis", "valkey", "gcc", "clang", "rocksdb"];
/// Only a server that is built from Redis's source has all of these.
const INTERNALS: [&str; 4] = ["redis_build_id", "multiplexing_api", "configured_hz", "lru_clock"];

pub struct Identity {
    /// The product and version, for reports.
    pub name: String,
    /// The release that the server claims to be, or to be compatible with.
    pub claim: Option<Release>,
    /// It is a build of Redis or Valkey, and not a fork or another implementation.
    pub is_genuine: bool,
}

impl Identity {
    pub fn of(info: &Info, hello: &Reply) -> Identity {
        let greeted = |field: &str| str::from_utf8(hello.field(field)?.text()?).ok();
        let numbers = |text: Option<&str>| {
            let parts = text?.split(['.', '-']).take(3).map(|part| part.parse().ok());
            parts.collect::<Option<Vec<u32>>>()?.into_iter().collect_tuple()
        };
        let is_valkey = greeted("server") == Some("valkey");
        let valkey =
            info.get("valkey_version").or(if is_valkey { greeted("version") } else { None });
        let claim = match numbers(valkey) {
            Some((a, b, c)) => Some(Release::Valkey(a, b, c)),
            None => numbers(info.get("redis_version").or(greeted("version")))
                .map(|(a, b, c)| Release::Redis(a, b, c)),
        };
        let other = other_product(info, greeted("server"), greeted("version"));
        // Another product may greet with a version of its own, which is no release of Redis.
        let is_own_version = other.is_some()
            && info.get("redis_version").is_none()
            && claim.and_then(Profile::nearest).is_none();
        let claim = if is_own_version { None } else { claim };
        let has_internals = INTERNALS.iter().all(|key| info.get(key).is_some());
        let is_genuine = claim.is_some() && other.is_none() && has_internals;
        let name = match (other, claim) {
            (Some(product), _) => product,
            (None, Some(release)) if is_genuine => release.to_string(),
            (None, Some(release)) => format!("a server that says it is {release}"),
            (None, None) => "a server that gives no version".into(),
        };
        Identity { name: abridge(printable(name), 80), claim, is_genuine }
    }
}

/// The name and version of a server that shows in any way that it is neither Redis nor Valkey.
fn other_product(
    info: &Info,
    greeted: Option<&str>,
    greeted_version: Option<&str>,
) -> Option<String> {
    let is_other = |name: &&str| !NO_PRODUCTS.contains(&&*name.to_lowercase());
    let named = |name: &str, version: Option<&str>| [name].into_iter().chain(version).join(" ");
    // Modules give their own versions in other sections.
    let section = info.section("Server");
    let server = section.as_ref().unwrap_or(info);
    let versions =
        server.fields().filter_map(|(key, value)| Some((key.strip_suffix("_version")?, value)));
    let mut products = versions.filter(|(name, _)| is_other(name) && !name.starts_with("redis_"));
    // KeyDB gives its own version as Redis's, and has only a section to its name.
    let is_keydb = info.section("KeyDB").is_some();
    (products.next().map(|(name, version)| named(name, Some(version))))
        .or_else(|| is_keydb.then(|| named("KeyDB", info.get("redis_version"))))
        .or_else(|| Some(named(greeted.filter(is_other)?, greeted_version)))
        .or_else(|| Some(named(server.get("server_name").filter(is_other)?, None)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_redis_and_valkey_are_taken_for_themselves() {
        let internals = INTERNALS.map(|key| format!("{key}:1\r\n")).concat();
        let (redis, valkey) = (|a, b, c| Some(Release::Redis(a, b, c)), Release::Valkey);
        #[rustfmt::skip]
        let servers = [
            ("redis_version:8.0.2 gcc_version:12 #Modules search_version:8", "redis 8.0.2", "Redis 8.0.2", redis(8, 0, 2), true),
            ("redis_version:7.2.4 server_name:valkey valkey_version:8.0.1", "valkey 8.0.1", "Valkey 8.0.1", Some(valkey(8, 0, 1)), true),
            ("redis_version:6.3.4 #KeyDB mvcc_depth:0", "redis 6.3.4", "KeyDB 6.3.4", redis(6, 3, 4), false),
            ("redict_version:7.3.6 redis_version:7.2.4", "redict 7.3.6", "redict 7.3.6", redis(7, 2, 4), false),
            ("redis_version:7.2.4", "fork 1.0.0", "fork 1.0.0", redis(7, 2, 4), false),
            ("redis_version:7.2.4 server_name:fork", "redis 7.2.4", "fork", redis(7, 2, 4), false),
            ("rocksdb_version:10 kvrocks_version:2.14.0 redis_version:4.0.0", "redis 4.0.0", "kvrocks 2.14.0", redis(4, 0, 0), false),
            ("", "valkey 9.1.0", "a server that says it is Valkey 9.1.0", Some(valkey(9, 1, 0)), false),
            ("", "fakeredis 2.34.0", "fakeredis 2.34.0", None, false),
            ("", "", "a server that gives no version", None, false),
        ];
        for (fields, greeting, name, claim, is_genuine) in servers {
            let text = format!("# Server\r\n{internals}{}", fields.replace(' ', "\r\n"));
            let info =
                if fields.is_empty() { Info::default() } else { Info::of(&Reply::bulk(text)) };
            let greeted =
                ["server", "version"].into_iter().interleave_shortest(greeting.split_whitespace());
            let identity = Identity::of(&info, &Reply::Map(greeted.map(Reply::bulk).collect()));
            assert_eq!(
                (&*identity.name, identity.claim, identity.is_genuine),
                (name, claim, is_genuine)
            );
        }
    }
}
