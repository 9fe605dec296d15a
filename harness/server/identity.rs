//! Who a server says it is, and which profile to hold it to.

use std::collections::BTreeMap;

use itertools::Itertools;
use streamcheck_model::{Line, Profile, Release, Reply};

use super::Server;
use crate::text::{abridge, printable};
use crate::{Error, Result};

/// The fields of an INFO reply; none if the server has no INFO.
#[derive(Default)]
pub struct Info(BTreeMap<String, String>);

impl Info {
    pub fn of(reply: &Reply) -> Info {
        let text = String::from_utf8_lossy(reply.text().map_or(&[], |text| text));
        Info(
            text.lines()
                .filter_map(|line| line.split_once(':'))
                .map(|(k, v)| (k.into(), v.into()))
                .collect(),
        )
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}

pub struct Identity {
    /// The product and version, for reports.
    pub name: String,
    /// The release that the server claims to be, or to be compatible with.
    pub claim: Option<Release>,
    /// It is a build of Redis or Valkey, and not another implementation.
    pub is_genuine: bool,
}

impl Identity {
    pub fn of(info: &Info, hello: &Reply) -> Identity {
        let numbers = |text: &str| {
            text.split('.')
                .map(|part| part.parse().ok())
                .collect::<Option<Vec<u32>>>()?
                .into_iter()
                .collect_tuple()
        };
        let greeted = hello
            .field("version")
            .and_then(Reply::text)
            .map(|text| String::from_utf8_lossy(text).into_owned());
        let claim = match info.get("valkey_version") {
            Some(version) => numbers(version).map(|(a, b, c)| Release::Valkey(a, b, c)),
            None => info
                .get("redis_version")
                .or(greeted.as_deref())
                .and_then(numbers)
                .map(|(a, b, c)| Release::Redis(a, b, c)),
        };
        let products = info.keys().filter_map(|key| key.strip_suffix("_version"));
        let other = products.filter(|product| !["redis", "valkey", "gcc"].contains(product)).min();
        let has_internals = ["redis_build_id", "multiplexing_api", "configured_hz", "lru_clock"]
            .iter()
            .all(|key| info.get(key).is_some());
        let is_genuine = claim.is_some() && other.is_none() && has_internals;
        let name = match (other, claim) {
            (Some(product), _) => {
                format!("{product} {}", info.get(&format!("{product}_version")).unwrap_or_default())
            }
            (None, Some(release)) if is_genuine => release.to_string(),
            (None, Some(release)) => format!("a server that says it is {release}"),
            (None, None) => "a server that gives no version".into(),
        };
        Identity { name: abridge(printable(name), 80), claim, is_genuine }
    }

    /// The profile, and why it was chosen. Another implementation is taken at its word only if it
    /// has the feature by which that release is told from the one before.
    pub fn choose_profile(&self, server: &mut Server) -> Result<(Profile, String)> {
        let claimed = self.claim.and_then(|release| Some((release, Profile::nearest(release)?)));
        let reason = |release: Release, profile: Profile| match profile.is_borrowed() {
            true => format!(
                "{release} has no profile; this is the nearest, kept to the commands and fields of that release"
            ),
            false => format!("the server reports {release}"),
        };
        if self.is_genuine {
            let too_old = || {
                Error::Inconclusive(format!(
                    "{} is older than any profile; the oldest is redis-6.2",
                    self.name
                ))
            };
            return claimed
                .map(|(release, profile)| (profile, reason(release, profile)))
                .ok_or_else(too_old);
        }
        let shown = telltales(server)?;
        if let Some((release, profile)) = claimed {
            let line = if profile.line() == Line::Valkey9 { Line::Redis74 } else { profile.line() };
            if line == Line::Redis62 || shown.iter().any(|telltale| telltale.0 == line) {
                return Ok((profile, reason(release, profile)));
            }
        }
        let doubt = match self.claim {
            Some(release) => {
                format!("the server reports {release}, which its stream commands do not bear out")
            }
            None => "the server reports no version".into(),
        };
        Ok(match shown.last() {
            Some((line, feature)) => (
                Profile::of(*line),
                format!("{doubt}; the newest feature that it has is {feature}"),
            ),
            None => (
                Profile::of(Line::Redis62),
                format!("{doubt}, and it has no feature of a later line"),
            ),
        })
    }
}

/// The lines whose telltale feature the server has, oldest first.
fn telltales(server: &mut Server) -> Result<Vec<(Line, &'static str)>> {
    let key = server.scratch_key();
    let mut ask = |line: &str| -> Result<Reply> {
        let words = Vec::from_iter(
            line.split(' ').map(|word| if word == "s" { &key[..] } else { word.as_bytes() }),
        );
        server.ask_gently(&words)
    };
    for setup in ["XADD s 1-0 f v", "XGROUP CREATE s g 0", "XREADGROUP GROUP g a STREAMS s >"] {
        ask(setup)?;
    }
    let is_accepted = |reply: Reply| !matches!(reply, Reply::Error(_));
    let consumers = ask("XINFO CONSUMERS s g")?;
    let features = [
        (
            Line::Redis70,
            "entries-added in XINFO STREAM",
            ask("XINFO STREAM s")?.field("entries-added").is_some(),
        ),
        (
            Line::Redis72,
            "inactive in XINFO CONSUMERS",
            consumers.items().iter().any(|row| row.field("inactive").is_some()),
        ),
        (Line::Redis74, "XREAD with the ID +", !ask("XREAD STREAMS s +")?.items().is_empty()),
        (Line::Redis86, "XCFGSET", is_accepted(ask("XCFGSET s IDMP-MAXSIZE 100")?)),
        (Line::Redis88, "XNACK", is_accepted(ask("XNACK s g FAIL IDS 1 1-0")?)),
    ];
    Ok(features
        .into_iter()
        .filter(|feature| feature.2)
        .map(|(line, name, _)| (line, name))
        .collect())
}
