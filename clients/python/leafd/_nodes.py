from __future__ import annotations

import json
import math
import re
import socket
import ssl
import threading
import time
from collections import deque
from collections.abc import Callable
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

from . import _fork

REST_SECONDS = 10
PAUSE_SECONDS = 0.05
VISIBLE = re.compile("[!-~]*")
# While others remain to be tried, a node gets at most one such share of the timeout.
SHARES = 5
# A firewall may silently forget a connection that has been idle for longer.
IDLE_SECONDS = 30
ANSWER_BYTES_MAX = 64 << 20

T = TypeVar("T")
Answer = dict[str, Any]


class Error(Exception):
    """Why a call gave no ID.

    `code` is the server's, such as "unknown_tag". It is "unavailable" if no node could serve, and
    "closed" if the client is.
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code, self.message = code, message

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


def parse_id(text: object) -> int:
    if not (isinstance(text, str) and text.isdecimal() and 0 < int(text) < 2**63):
        raise ValueError("the answer is not leafd's")
    return int(text)


class Reply(NamedTuple):
    status: int
    body: bytes
    closing: bool

    def answer(self) -> Answer:
        """Raises Error if the request is at fault, and ValueError if the node is."""
        try:
            answer = dict(json.loads(self.body))
        except (ValueError, TypeError):
            answer = {}
        if self.status == 200:
            return answer
        code, message = str(answer.get("error", "")), str(answer.get("message", ""))
        # Spring's and other servers' errors have these fields too, but no such code.
        if self.status // 100 == 4 and re.fullmatch("[a-z_]+", code):
            raise Error(code, message)
        raise ValueError(f"status {self.status} {message}")


class Nodes:
    """Chooses the node to ask, and passes over those that fail."""

    def __init__(self, urls: list[str], token: str, tls: ssl.SSLContext | None,
                 timeout: float) -> None:
        if not urls:
            raise ValueError("name at least one node")
        if not VISIBLE.fullmatch(token):
            raise ValueError("the token must be visible ASCII characters")
        self.all = [Node(url, tls) for url in urls]
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.timeout = timeout
        self.closed = False

    def get(self, path: str, read: Callable[[Answer], T], unhurried: bool = False,
            idempotency_key: str = "") -> T:
        """Returns the first answer that `read` accepts. Nobody waits for an unhurried call.

        One with an idempotency key goes on until the timeout, since giving up could leave a gap.
        """
        if not VISIBLE.fullmatch(idempotency_key):
            raise Error("bad_request", "the idempotency key must be visible ASCII characters")
        headers = self.headers | ({"Idempotency-Key": idempotency_key} if idempotency_key else {})
        _fork.settle()
        deadline = time.monotonic() + self.timeout
        share = self.timeout / max(SHARES, len(self.all))
        queue = self.in_order(unhurried)
        problems: dict[Node, str] = {}
        while queue and (now := time.monotonic()) < deadline:
            self.require_open()
            node = queue.pop(0)
            try:
                reply = node.get(path, headers, min(deadline, now + share) if queue else deadline)
                value = read(reply.answer())
            except (OSError, HTTPException, ValueError, KeyError, TypeError) as problem:
                node.failed_at = time.monotonic()
                if idempotency_key or isinstance(problem, socket.timeout):
                    queue.append(node)  # a silent one may only be slow
                if idempotency_key and node in problems:
                    time.sleep(PAUSE_SECONDS)
                problems[node] = f"{node.url}: {problem!r}"
            else:
                # A draining node ends each connection.
                node.failed_at = time.monotonic() if reply.closing else -math.inf
                return value
        raise Error("unavailable", "no node could serve: " + "; ".join(problems.values()))

    def in_order(self, unhurried: bool) -> list[Node]:
        """Failed nodes come last. Only an unhurried call risks one that has rested."""
        forgiven = time.monotonic() - REST_SECONDS if unhurried else -math.inf
        return sorted(self.all, key=lambda node: max(node.failed_at, forgiven))

    def require_open(self) -> None:
        if self.closed:
            raise Error("closed", "the client is closed")

    def disconnect(self) -> None:
        for node in self.all:
            node.disconnect(for_good=self.closed)


class Idle(NamedTuple):
    connection: HTTPConnection
    since: float


class Node:
    """One node's address, and the idle connections to it."""

    def __init__(self, url: str, tls: ssl.SSLContext | None) -> None:
        self.url = url.strip().rstrip("/")
        parts = urlsplit(self.url)
        if not (re.fullmatch(r"https?://[^@?#\s]+", self.url) and parts.hostname):
            raise ValueError("a node's URL must be like http://host:8080")
        self.tls = (tls or ssl.create_default_context()) if parts.scheme == "https" else None
        self.host, self.port = parts.hostname, parts.port or (443 if self.tls else 80)
        self.prefix = parts.path
        self.failed_at = -math.inf
        self.lock = threading.Lock()
        # Replaced to disown the connections in use.
        self.idle: deque[Idle] = deque()
        self.closed = False
        _fork.watch(self)

    def get(self, path: str, headers: dict[str, str], deadline: float) -> Reply:
        with self.lock:
            pool = self.idle
            while pool and time.monotonic() - pool[0].since > IDLE_SECONDS:
                pool.popleft().connection.close()
            kept = pool.pop().connection if pool else None
        if kept:
            try:
                return self.exchange(kept, pool, path, headers, deadline)
            except socket.timeout:
                raise
            except (OSError, HTTPException):
                pass  # the node may only have closed a connection that was idle
        timeout = seconds_until(deadline)
        fresh = (HTTPSConnection(self.host, self.port, timeout=timeout, context=self.tls)
                 if self.tls else HTTPConnection(self.host, self.port, timeout=timeout))
        return self.exchange(fresh, pool, path, headers, deadline)

    def exchange(self, connection: HTTPConnection, pool: deque[Idle], path: str,
                 headers: dict[str, str], deadline: float) -> Reply:
        """A connection is kept only after a whole answer, so none is read by the wrong request."""
        kept = False
        try:
            connection.request("GET", self.prefix + path, headers=headers)
            connection.sock.settimeout(seconds_until(deadline))
            with connection.getresponse() as response:
                reply = Reply(response.status, response.read(ANSWER_BYTES_MAX), response.will_close)
                reusable = response.isclosed() and not reply.closing
            with self.lock:
                if reusable and pool is self.idle and not self.closed:
                    pool.append(Idle(connection, time.monotonic()))
                    kept = True
            return reply
        finally:
            if not kept:
                connection.close()

    def disconnect(self, for_good: bool) -> None:
        with self.lock:
            pool, self.idle = self.idle, deque()
            self.closed |= for_good
        while pool:
            pool.pop().connection.close()

    def _start_afresh(self) -> None:
        self.lock = threading.Lock()
        # Closing the child's copy of a socket sends nothing, so the parent's stays usable.
        self.disconnect(for_good=False)


def seconds_until(deadline: float) -> float:
    left = deadline - time.monotonic()
    if left <= 0:
        raise socket.timeout("timed out")
    return left
