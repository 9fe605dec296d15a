//! The stream commands and options that a server lists and the model lacks.

use itertools::Itertools;
use streamcheck_model::syntax::Keyword;
use streamcheck_model::{Bytes, Command, Reply, word};

use crate::Result;
use crate::server::hold::Server;
use crate::text::{abridge, printable};

/// A note that names them, if there are any. A server need not list its commands, in any form.
pub fn unmodelled(server: &mut Server) -> Result<Option<String>> {
    let all = server.probe(&["COMMAND"], |_| true)?.given().unwrap_or(Reply::Null);
    let is_on_streams =
        |name: &&Bytes| matches!(name.first(), Some(b'x' | b'X')) && !name.contains(&b'.');
    let names = all.items().iter().filter_map(|info| info.items().first()?.text());
    let names = names.filter(is_on_streams).cloned().collect_vec();
    if names.is_empty() {
        return Ok(None);
    }
    let ask = [vec![word("COMMAND"), word("DOCS")], names.clone()].concat();
    let docs = server.probe(&ask, |_| true)?.given().unwrap_or(Reply::Null);
    let lacking = lacking(&names, &docs).join(", ");
    Ok((!lacking.is_empty()).then(|| {
        format!(
            "The server lists what the model lacks, so this was not tested: {}.",
            abridge(printable(lacking), 400)
        )
    }))
}

fn lacking(names: &[Bytes], docs: &Reply) -> Vec<String> {
    let text = |name: &Bytes| String::from_utf8_lossy(name).into_owned();
    let commands = names.iter().map(|name| (text(name), docs.field(&text(name))));
    let subcommands = commands.clone().filter_map(|(_, doc)| doc?.field("subcommands"));
    let subcommands = subcommands.flat_map(|all| all.items().iter().tuples());
    let subcommands = subcommands.filter_map(|(name, doc)| Some((text(name.text()?), Some(doc))));
    let lacking = commands.chain(subcommands).flat_map(|(name, doc)| {
        let name = name.to_uppercase().replace('|', " ");
        let Ok(command) = name.parse::<Command>() else { return vec![name] };
        let modes = [Keyword::Silent, Keyword::Fail, Keyword::Fatal];
        let is_known =
            |token: &Bytes| command.keywords().iter().chain(&modes).any(|own| own.is(token));
        let options = doc.into_iter().flat_map(tokens).filter(|token| !is_known(token));
        options.map(|option| format!("{name} {}", text(option))).collect()
    });
    lacking.sorted().dedup().collect()
}

/// The keywords among the arguments that a part of COMMAND DOCS describes. Signs are none.
fn tokens(doc: &Reply) -> Vec<&Bytes> {
    let own = doc
        .field("token")
        .and_then(Reply::text)
        .filter(|token| token.iter().any(u8::is_ascii_alphabetic));
    let inner = doc.field("arguments").map_or(&[][..], Reply::items);
    own.into_iter().chain(inner.iter().flat_map(tokens)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record<const N: usize>(fields: [(&str, Reply); N]) -> Reply {
        Reply::Array(
            fields.into_iter().flat_map(|(name, value)| [Reply::bulk(name), value]).collect(),
        )
    }

    #[test]
    fn commands_subcommands_and_options_outside_the_model_are_named() {
        let arguments = |all: Vec<Reply>| record([("arguments", Reply::Array(all))]);
        let token = |text| record([("token", Reply::bulk(text))]);
        let read = arguments(vec![token("COUNT"), arguments(vec![token("MAXSIZE"), token("$")])]);
        let subcommands = record([("xinfo|groups", record([])), ("xinfo|nodes", record([]))]);
        let docs = record([("xread", read), ("xinfo", record([("subcommands", subcommands)]))]);
        assert_eq!(
            lacking(&["xread", "xinfo", "xlen", "xpeek"].map(word), &docs),
            ["XINFO NODES", "XPEEK", "XREAD MAXSIZE"]
        );
    }
}
