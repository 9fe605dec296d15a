//! The commands that turn up in bug reports besides those on streams.

use streamcheck_model::{Bytes, Command};

/// What leaving a command out would do to a scenario.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bearing {
    /// Nothing.
    Housekeeping,
    /// Nothing, unless one of its words is a stream's key.
    OnItsKeys,
    /// Nothing, if it comes before the first step.
    OnEverything,
    /// It runs commands that cannot be seen.
    Script,
}

const HOUSEKEEPING: &str = "ACL ASKING AUTH BGREWRITEAOF BGSAVE CLEAR CLIENT CLUSTER COMMAND \
    CONFIG DBSIZE ECHO EXIT FUNCTION HELLO HELP INFO KEYS LASTSAVE LATENCY MODULE MONITOR PING \
    PSUBSCRIBE PUBLISH PUNSUBSCRIBE QUIT RANDOMKEY READONLY READWRITE REPLCONF ROLE SAVE SCAN \
    SCRIPT SELECT SLOWLOG SUBSCRIBE TIME UNSUBSCRIBE UNWATCH WAIT";
const ON_EVERYTHING: &str = "CLIENT|KILL CLIENT|UNBLOCK DEBUG|LOADAOF DEBUG|RELOAD DEBUG|RESTART \
    DEBUG|SLEEP FAILOVER FLUSHALL FLUSHDB REPLICAOF RESET SHUTDOWN SLAVEOF SWAPDB";
const SCRIPTS: &str = "EVAL EVALSHA EVAL_RO EVALSHA_RO FCALL FCALL_RO";
const ON_ITS_KEYS: &str = "APPEND BLPOP BRPOP COPY DEBUG DECR DECRBY DUMP EXPIRE EXPIREAT GET \
    GETDEL GETEX GETSET HDEL HGET HGETALL HINCRBY HMGET HMSET HSET INCR INCRBY LLEN LPOP LPUSH \
    LRANGE MEMORY MGET MIGRATE MOVE MSET OBJECT PERSIST PEXPIRE PEXPIREAT PSETEX PTTL RENAMENX \
    RESTORE RPOP RPUSH SADD SCARD SET SETEX SETNX SISMEMBER SMEMBERS SREM TOUCH TTL UNLINK WATCH \
    ZADD ZCARD ZRANGE ZREM ZSCORE";

/// The bearing of a command that is listed here.
pub fn bearing(words: &[Bytes]) -> Option<Bearing> {
    let is_named = |name: &str| {
        let is = |(at, part): (usize, &str)| {
            words.get(at).is_some_and(|word| word.eq_ignore_ascii_case(part.as_bytes()))
        };
        name.split('|').enumerate().all(is)
    };
    let lists = [
        (ON_EVERYTHING, Bearing::OnEverything),
        (HOUSEKEEPING, Bearing::Housekeeping),
        (SCRIPTS, Bearing::Script),
        (ON_ITS_KEYS, Bearing::OnItsKeys),
    ];
    lists.into_iter().find(|(names, _)| names.split(' ').any(is_named)).map(|(_, bearing)| bearing)
}

/// Whether it names a command that every server with streams has.
pub fn is_modelled_name(name: &str) -> bool {
    Command::identify(&[name.as_bytes().into()]).is_some_and(|command| command.area().is_none())
}

pub fn is_command_name(name: &str) -> bool {
    is_modelled_name(name) || bearing(&[name.as_bytes().into()]).is_some()
}

pub fn is_housekeeping(name: &str) -> bool {
    !is_modelled_name(name) && bearing(&[name.as_bytes().into()]) == Some(Bearing::Housekeeping)
}
