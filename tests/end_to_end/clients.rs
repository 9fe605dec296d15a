//! `serve`, driven by a client that shares no code with the harness.

use redis::streams::{
    StreamInfoGroupsReply, StreamPendingCountReply, StreamReadOptions, StreamReadReply,
};
use redis::{Commands, RedisResult};
use streamcheck::Embedded;

use crate::served;

#[test]
fn the_redis_crate_runs_a_consumer_group_in_both_protocols() -> RedisResult<()> {
    for protocol in ["resp2", "resp3"] {
        let client =
            redis::Client::open(format!("{}/?protocol={protocol}", served(Embedded::default())))?;
        let (mut producer, mut worker) = (client.get_connection()?, client.get_connection()?);
        () = producer.xgroup_create_mkstream("jobs", "workers", "$")?;
        let waiting = std::thread::spawn(move || {
            worker.xread_options::<_, _, StreamReadReply>(
                &["jobs"],
                &[">"],
                &StreamReadOptions::default().group("workers", "a").block(10_000),
            )
        });
        let id: String = producer.xadd("jobs", "*", &[("task", "sweep")])?;
        assert_eq!(
            waiting.join().unwrap()?.keys[0].ids[0].get::<String>("task").as_deref(),
            Some("sweep")
        );

        () = producer.xclaim("jobs", "workers", "b", 0, &[&id])?;
        let pending: StreamPendingCountReply =
            producer.xpending_count("jobs", "workers", "-", "+", 10)?;
        assert_eq!((pending.ids[0].consumer.as_str(), pending.ids[0].times_delivered), ("b", 2));
        let (acknowledged, groups): (i64, StreamInfoGroupsReply) = redis::pipe()
            .atomic()
            .xack("jobs", "workers", &[&id])
            .xinfo_groups("jobs")
            .query(&mut producer)?;
        assert_eq!((acknowledged, groups.groups[0].pending, groups.groups[0].consumers), (1, 0, 2));
    }
    Ok(())
}
