"""What a caller asks for, how each front end spells it, and what the answer must look like."""

import http.client
import json
import re
import socket
import ssl
from contextlib import closing
from dataclasses import dataclass, replace
from urllib.parse import quote

from processes import Failure, Server
from rig import TAG

MODES = ["segment", "snowflake", "sequence", "opaque", "uuid7", "uuid4"]
UUID = "[0-9a-f]{8}-[0-9a-f]{4}-%d[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"
SHAPES = {"opaque": r"[1-9]\d{14}", "snowflake": r"[1-9]\d{18}",
          "uuid7": UUID % 7, "uuid4": UUID % 4, "libuuid": UUID % 4}


def numbered(prefix: str, number: int) -> str:
    """As wrk.lua and redis-benchmark spell it."""
    return f"{prefix}{number:012}"


def check_ids(mode: str, ids: list[str], count: int, spelled: str = "") -> None:
    shape = re.compile(spelled or SHAPES.get(mode, r"[1-9]\d*"))
    if not (len(ids) == len(set(ids)) == count and all(map(shape.fullmatch, ids))):
        raise Failure(f"expected {count} distinct IDs of {mode}, not {len(ids)} like {ids[:3]}")


def resp(words: list[str]) -> bytes:
    strings = "".join(f"${len(word)}\r\n{word}\r\n" for word in words)
    return f"*{len(words)}\r\n{strings}".encode()


def fetch(server: Server, path: str, headers: dict[str, str] = {}, status: int = 200) -> str:
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=10)
    if server.scheme == "https":
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        connection = http.client.HTTPSConnection("127.0.0.1", server.port, timeout=10,
                                                 context=context)
    with closing(connection):
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        body = response.read().decode()
    if response.status != status:
        raise Failure(f"{path} answered {response.status}: {body[:300]}")
    return body


def metric(server: Server, name: str) -> float:
    """The sum of its series."""
    values = re.findall(rf"^{name}(?:{{.*}})? (\S+)$", fetch(server, "/metrics"), re.MULTILINE)
    if not values:
        raise Failure(f"/metrics has no {name}")
    return sum(map(float, values))


@dataclass(frozen=True)
class Ask:
    mode: str = "segment"  # or "id", for the tag's rule to say
    count: int = 1
    front: str = "text"  # or json, nextId, nextIdSimple, LEAF.NEXT, INCR
    tag: str = TAG
    key: str = ""
    spelled: str = ""  # a regular expression, for a tag with a pattern

    def numbered(self, number: int) -> "Ask":
        """With the number after its key, or else after its tag."""
        if self.key:
            return replace(self, key=numbered(self.key, number))
        return replace(self, tag=numbered(self.tag, number))

    def is_tinyid(self) -> bool:
        return self.front.startswith("nextId")

    def connections(self) -> int:
        """Large answers get few, so that little is half sent, and uncounted, when a run ends."""
        return 64 if self.count < 10_000 else 4

    def path(self) -> str:
        if self.is_tinyid():
            return f"/tinyid/id/{self.front}?bizType={quote(self.tag)}&batchSize={self.count}"
        path = {"snowflake": "/api/snowflake/get", "uuid7": "/api/uuid/get",
                "uuid4": "/api/uuid/get", "id": f"/api/id/{quote(self.tag)}",
                }.get(self.mode, f"/api/{self.mode}/get/{quote(self.tag)}")
        parameters = ((self.mode == "uuid4", "version=4"), (self.count > 1, f"count={self.count}"),
                      (self.front == "json", "format=json"), (bool(self.key), f"key={self.key}"))
        query = "&".join(text for wanted, text in parameters if wanted)
        return f"{path}?{query}" if query else path

    def command(self) -> list[str]:
        if self.front == "INCR":
            return ["INCR", self.tag + self.key]
        untagged = {"snowflake": ["snowflake"], "uuid7": ["uuid"]}
        words = untagged.get(self.mode, [self.mode, self.tag])
        return ["LEAF.NEXT", *words, *(["KEY", self.key] if self.key else []),
                *(["COUNT", str(self.count)] if self.count > 1 else [])]

    def check_http(self, server: Server, headers: dict[str, str] = {}) -> None:
        body = fetch(server, self.path(), headers)
        if self.front == "json":
            ids = json.loads(body)["ids"]
        elif self.front == "nextId":
            ids = [str(number) for number in json.loads(body)["data"] or []]
        else:
            ids = body.split("," if self.is_tinyid() else None)
        check_ids(self.mode, ids, self.count, self.spelled)

    def check_redis(self, server: Server) -> None:
        with socket.create_connection(("127.0.0.1", server.redis_port), timeout=10) as connection:
            connection.sendall(resp(self.command()) + resp(["QUIT"]))
            lines = connection.makefile().read().splitlines()[:-1]
        ids = [line.lstrip(":") for line in lines if line[0] not in "*$"]
        check_ids(self.mode, ids, self.count, self.spelled)
