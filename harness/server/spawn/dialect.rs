//! The servers whose flags the harness knows, and how to keep each to a folder and a port of its own.

use std::path::Path;

/// A flag without its dashes, and its values.
pub type Flag = (&'static str, &'static [&'static str]);

#[derive(PartialEq, Eq)]
pub struct Dialect {
    /// How the names of its programs start.
    programs: &'static [&'static str],
    /// The flags that name a configuration file. With none, the first argument does.
    pub config_flags: &'static [&'static str],
    /// What every start is given.
    pub home: &'static [Flag],
    /// What undoes the private settings of a configuration that the harness cannot rewrite.
    pub undo: &'static [Flag],
}

pub static REDIS: Dialect = Dialect {
    programs: &["redis-server", "valkey-server", "redict-server", "keydb-server"],
    config_flags: &[],
    home: &[
        ("port", &["{port}"]),
        ("bind", &["127.0.0.1"]),
        ("dir", &["{dir}"]),
        ("save", &[""]),
        ("daemonize", &["no"]),
        ("appendonly", &["no"]),
    ],
    undo: &[
        ("supervised", &["no"]),
        ("pidfile", &[""]),
        ("logfile", &[""]),
        ("syslog-enabled", &["no"]),
        ("unixsocket", &[""]),
        ("cluster-enabled", &["no"]),
        ("replicaof", &["no", "one"]),
        ("min-replicas-to-write", &["0"]),
        ("requirepass", &[""]),
        ("masterauth", &[""]),
        ("masteruser", &[""]),
        ("aclfile", &[""]),
        ("timeout", &["0"]),
    ],
};

/// Only a build with TLS takes these.
pub const UNDO_TLS: &[Flag] = &[("tls-port", &["0"]), ("tls-replication", &["no"])];

pub static KVROCKS: Dialect = Dialect {
    programs: &["kvrocks"],
    config_flags: &["-c", "--config"],
    home: &[
        ("port", &["{port}"]),
        ("bind", &["127.0.0.1"]),
        ("dir", &["{dir}"]),
        ("daemonize", &["no"]),
        ("log-dir", &["stdout"]),
    ],
    undo: &[],
};

impl Dialect {
    /// The dialect of a program such as `src/redis-server` or `valkey-server-9.1`.
    pub fn of(program: &str) -> Option<&'static Dialect> {
        let name = Path::new(program).file_name()?.to_str()?;
        let is_suffix = |rest: &str| {
            rest.is_empty() || (rest.starts_with(['-', '_', '.']) && !rest.contains([' ', '=']))
        };
        let is_named = |start: &&str| name.strip_prefix(start).is_some_and(is_suffix);
        let is_file_of_its =
            [".conf", ".log", ".pid", ".sock"].iter().any(|end| name.ends_with(end));
        let dialect = [&REDIS, &KVROCKS].into_iter().find(|it| it.programs.iter().any(is_named))?;
        (!is_file_of_its).then_some(dialect)
    }
}

/// The settings that name a place of the user's: a folder, a file, a socket or another server.
#[rustfmt::skip]
const PLACES: &[&str] = &[
    "dir", "backup-dir", "log-dir", "logfile", "pidfile", "unixsocket", "cluster-config-file",
    "replicaof", "slaveof", "primaryof", "preload-file", "storage-provider", "scratch-file-path",
    "db-s3-object", "rocksdb.wal_dir",
];

/// The other settings that fit a server into the user's system, and say nothing about streams. An
/// idle timeout would fire whenever the virtual clock jumps.
#[rustfmt::skip]
const ARRANGEMENTS: &[&str] = &[
    "port", "bind", "socket-fd", "daemonize", "supervised", "syslog-enabled", "log-format", "save",
    "appendonly", "dbfilename", "appendfilename", "appenddirname", "timeout", "maxclients",
    "requirepass", "user", "aclfile", "masterauth", "masteruser", "primaryauth", "primaryuser",
    "active-replica", "multi-master",
];

const ARRANGEMENT_FAMILIES: &[&str] = &[
    "tls-",
    "rdma-",
    "cluster-",
    "unixsocket",
    "min-replicas-",
    "min-slaves-",
    "replica-announce",
    "slave-announce",
    "namespace.",
];

pub fn names_place(setting: &str) -> bool {
    PLACES.contains(&setting)
}

/// Whether a spawned server has to do without a setting of the user's.
pub fn is_private(setting: &str) -> bool {
    names_place(setting)
        || ARRANGEMENTS.contains(&setting)
        || ARRANGEMENT_FAMILIES.iter().any(|start| setting.starts_with(start))
}
