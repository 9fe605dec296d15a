"""Written by `streamcheck export`. Run it with pytest and redis-py 5 or later; REDIS_URL names the server.

redis-py does not tell a status from a string, one nil from another, or `ERR NOGROUP` from `NOGROUP`.
"""

import os
import re
import time  # noqa: F401
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import pytest
import redis


@dataclass
class Error:
    """Errors are compared by their code."""

    code: str
    text: str = field(default="", compare=False)


@dataclass(eq=False)
class Hole:
    """A part of a reply in which a server has a choice."""

    name: str
    admits: Callable[[Any], bool] = field(repr=False)

    def __eq__(self, other: object) -> bool:
        return self.admits(other)


ANY_ID = Hole("an ID", lambda reply: isinstance(reply, bytes) and bool(re.fullmatch(rb"\d+-\d+", reply)))
ANY_HELP = Hole("help", lambda reply: isinstance(reply, list) and bool(reply))


def between(low: int, high: int) -> Hole:
    return Hole(f"{low} to {high}", lambda reply: isinstance(reply, int) and low <= reply <= high)


def with_errors(reply: Any) -> Any:
    if isinstance(reply, redis.exceptions.ExecAbortError):
        return Error("EXECABORT", str(reply))
    if isinstance(reply, redis.ResponseError):
        code = re.match("WRONGTYPE|NOGROUP|BUSYGROUP|UNBLOCKED|INVALIDOBJ", str(reply))  # redis-py takes ERR off
        return Error(code[0] if code else "ERR", str(reply))
    return [with_errors(item) for item in reply] if isinstance(reply, list) else reply


class Client:
    """One connection, with the replies as the server sends them."""

    def __init__(self, protocol: int) -> None:
        url = os.environ.get("REDIS_URL", "redis://127.0.0.1:6379")
        self.connection: Any = redis.ConnectionPool.from_url(
            url, protocol=protocol, socket_timeout=10
        ).make_connection()
        self.connection.connect()

    def send(self, *words: str | bytes) -> None:
        self.connection.send_command(*words)

    def pipeline(self, *commands: list[str | bytes]) -> None:
        self.connection.send_packed_command([b"".join(self.connection.pack_commands(commands))])

    def receive(self) -> Any:
        try:
            return with_errors(self.connection.read_response())
        except redis.ResponseError as error:
            return with_errors(error)

    def call(self, *words: str | bytes) -> Any:
        self.send(*words)
        return self.receive()

    def is_blocked(self) -> bool:
        return not self.connection.can_read(timeout=0.1)

    def drop(self) -> None:
        self.connection.disconnect()


Connect = Callable[[int], Client]


@pytest.fixture
def connect() -> Iterator[Connect]:
    clients: list[Client] = []

    def one(protocol: int) -> Client:
        clients.append(Client(protocol))
        return clients[-1]

    yield one
    for client in clients:
        client.drop()


def tries(count: int, *clients: Client) -> Iterator[int]:
    """Connections are renewed now and then, since a server may tie each to a thread."""
    for number in range(count):
        if number % 200 == 199:
            for client in clients:
                client.drop()
                client.connection.connect()
        yield number
