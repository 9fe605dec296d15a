#!/usr/bin/env python3
"""Drive `streamcheck serve` with redis-py, in both protocols.

    redis_py.py STREAMCHECK
"""

import subprocess
import sys
from typing import Any

import redis


def consumer_group(client: Any) -> None:
    client.xgroup_create("jobs", "workers", "$", mkstream=True)
    first, second = (client.xadd("jobs", {"task": task}) for task in ("sweep", "mop"))
    assert client.xreadgroup("workers", "a", {"jobs": ">"})
    assert not client.xreadgroup("workers", "a", {"jobs": ">"}, block=5)
    assert client.xdel("jobs", first) == 1
    assert client.xautoclaim("jobs", "workers", "b", 0) == ["0-0", [(second, {"task": "mop"})], [first]]
    [row] = client.xpending_range("jobs", "workers", "-", "+", 10)
    assert (row["consumer"], row["times_delivered"]) == ("b", 2)
    assert client.pipeline().xack("jobs", "workers", second).xlen("jobs").execute() == [1, 1]
    assert client.xinfo_stream("jobs", full=True)["groups"][0]["pel-count"] == 0
    assert client.flushall()


def main() -> None:
    with subprocess.Popen([sys.argv[1], "serve", "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            url = server.stdout.readline().split()[-1]
            for protocol in (2, 3):
                consumer_group(redis.Redis.from_url(url, protocol=protocol, decode_responses=True))
                print(f"redis-py {redis.__version__} works in RESP{protocol}")
        finally:
            server.kill()


if __name__ == "__main__":
    main()
