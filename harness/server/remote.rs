//! A server that is already running, named by a URL.

use std::io;

use redis::{ConnectionAddr, ConnectionInfo, IntoConnectionInfo};

use super::host::{Host, Ownership};
use crate::net::{self, Stop, Tcp, TlsFiles, Wire};
use crate::text::printable;
use crate::{Error, Result};

#[derive(Clone)]
pub struct Remote {
    stop: Stop,
    info: ConnectionInfo,
    #[cfg(feature = "tls")]
    tls: Option<net::Tls>,
}

pub fn may_hold_secret(url: &str) -> bool {
    url.contains(['@', '?'])
}

impl Remote {
    pub fn new(
        url: &str,
        #[cfg_attr(not(feature = "tls"), expect(unused))] files: &TlsFiles,
        stop: &Stop,
    ) -> Result<Remote> {
        let url = url.trim();
        let whole = if url.contains(":/") { url.to_owned() } else { format!("redis://{url}") };
        // The URL is not repeated, and one whose password was cut in two is not used, because
        // part of the password would be taken for the host and be printed.
        let is_cut = redis::parse_redis_url(&whole).is_some_and(|parts| {
            parts.host().is_some()
                && [Some(parts.path()), parts.query(), parts.fragment()]
                    .iter()
                    .flatten()
                    .any(|part| part.contains('@'))
        });
        let info = whole.into_connection_info().ok();
        let (Some(info), false) = (info, is_cut) else {
            let tls = if cfg!(feature = "tls") {
                "rediss://…"
            } else {
                "rediss://… (with the `tls` feature)"
            };
            return Err(Error::Input(format!(
                "the target is not a URL like redis://[[user]:password@]host[:port][/db], {tls} or \
                 unix:///path; percent-encode any / ? # @ in a password"
            )));
        };
        Ok(Remote {
            #[cfg(feature = "tls")]
            tls: matches!(info.addr(), ConnectionAddr::TcpTls { .. })
                .then(|| net::Tls::new(files))
                .transpose()?,
            info,
            stop: stop.clone(),
        })
    }

    fn connect(&self) -> io::Result<Box<dyn Wire>> {
        #[cfg(feature = "tls")]
        if let (ConnectionAddr::TcpTls { host, port, .. }, Some(tls)) =
            (self.info.addr(), &self.tls)
        {
            return tls.wrap(host, Tcp::connect((host.as_str(), *port))?);
        }
        match self.info.addr() {
            ConnectionAddr::Tcp(host, port) => Tcp::connect((host.as_str(), *port))?.into_wire(),
            ConnectionAddr::Unix(path) => net::unix(path),
            _ => Err(io::ErrorKind::Unsupported.into()),
        }
    }
}

impl Host for Remote {
    fn ownership(&self) -> Ownership {
        Ownership::Borrowed
    }

    fn place(&self) -> String {
        printable(self.info.addr().to_string())
    }

    fn dial(&mut self) -> io::Result<Box<dyn Wire>> {
        let remote = self.clone();
        self.stop.abandoning(move || remote.connect())
    }

    fn database(&self) -> i64 {
        self.info.redis_settings().db()
    }

    fn login(&self) -> Vec<Vec<String>> {
        let settings = self.info.redis_settings();
        let auth =
            settings.password().map(|password| [Some("AUTH"), settings.username(), Some(password)]);
        let auth = auth.map(|words| words.into_iter().flatten().map(String::from).collect());
        let select = (settings.db() != 0).then(|| vec!["SELECT".into(), settings.db().to_string()]);
        auth.into_iter().chain(select).collect()
    }
}
