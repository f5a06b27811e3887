"""A load tool that asks once for each of many tags or keys, and knows what every answer must be."""

import select
import socket
import time
from contextlib import ExitStack
from dataclasses import dataclass

from asks import Ask, numbered, resp
from loads import Effort
from processes import Failure, Server
from results import Run
from rig import TAG, first_id

AT_ONCE = 1000
# leafd works on 256 commands of a connection at a time.
PIPELINE = 250


def numbered_tags(count: int) -> list[str]:
    return [numbered(TAG, number) for number in range(count)]


@dataclass
class Exchange:
    request: bytes
    expected: bytes
    is_http: bool
    answer: bytes = b""

    def ends_with(self, received: bytes) -> bool:
        """Takes in a part of the answer, and returns whether that was the last."""
        self.answer += received
        body = self.answer.partition(b"\r\n\r\n")[2] if self.is_http else self.answer
        if not received or not self.expected.startswith(body):
            raise Failure(f"{self.request[:80]!r} got {self.answer[-300:]!r}")
        return body == self.expected


def over_http(number: int, used: int) -> Exchange:
    request = f"GET {Ask(tag=numbered(TAG, number)).path()} HTTP/1.1\r\nHost: leafd\r\n\r\n"
    return Exchange(request.encode(), b"%d" % (first_id(number) + used), is_http=True)


def over_redis(numbers: range, used: int) -> Exchange:
    return Exchange(b"".join(resp(Ask(tag=numbered(TAG, number)).command()) for number in numbers),
                    b"".join(b"$10\r\n%d\r\n" % (first_id(number) + used) for number in numbers),
                    is_http=False)


def converse(connections: list[socket.socket], exchanges: list[Exchange]) -> None:
    """Each connection begins the next exchange as soon as its last one ends."""
    waiting = iter(exchanges)
    open_ones: dict[int, tuple[socket.socket, Exchange]] = {}

    def begin(connection: socket.socket) -> None:
        if exchange := next(waiting, None):
            connection.sendall(exchange.request)
            open_ones[connection.fileno()] = connection, exchange

    with select.epoll() as poller:
        for connection in connections:
            poller.register(connection, select.EPOLLIN)
            begin(connection)
        while open_ones:
            if not (events := poller.poll(10)):
                raise Failure(f"{len(open_ones)} connections got no answer in 10 seconds")
            for descriptor, _ in events:
                if descriptor not in open_ones:
                    raise Failure("a connection was closed, or answered more than it was asked")
                connection, exchange = open_ones[descriptor]
                if exchange.ends_with(connection.recv(8192)):
                    del open_ones[descriptor]
                    begin(connection)


def in_pipelines(numbers: range) -> list[range]:
    return [numbers[start:start + PIPELINE] for start in range(0, len(numbers), PIPELINE)]


def timed(node: Server, port: int, width: int, exchanges: list[Exchange], requests: int) -> Run:
    with ExitStack() as stack:
        connections = [stack.enter_context(socket.create_connection(("127.0.0.1", port)))
                       for _ in range(width)]
        start, server, tool = time.monotonic(), node.cpu_seconds(), time.process_time()
        converse(connections, exchanges)
        effort = Effort("", node.cpu_seconds() - server, time.process_time() - tool)
        seconds = time.monotonic() - start
    return effort.run(requests, seconds, 1, None)


def first_use(node: Server, numbers: range, redis: bool = False, used: int = 0) -> Run:
    """Takes a segment ID of each numbered tag, from which the node has served `used` so far."""
    if redis:
        return timed(node, node.redis_port, AT_ONCE // PIPELINE,
                     [over_redis(part, used) for part in in_pipelines(numbers)], len(numbers))
    return timed(node, node.port, AT_ONCE, [over_http(number, used) for number in numbers],
                 len(numbers))


def first_use_of_keys(node: Server, ask: Ask, numbers: range) -> Run:
    """INCR for each numbered key of a tag whose counters start at 1."""
    command = resp(ask.numbered(0).command()).replace(numbered("", 0).encode(), b"%012d")
    return timed(node, node.redis_port, AT_ONCE // PIPELINE,
                 [Exchange(b"".join(command % number for number in part), b":1\r\n" * len(part),
                           is_http=False) for part in in_pipelines(numbers)], len(numbers))
