from __future__ import annotations

import datetime
import math
import secrets
import ssl
from collections.abc import Iterable
from urllib.parse import quote, urlencode

from . import _fork
from ._nodes import Answer, Nodes, parse_id
from ._tag import Tag


class Client:
    """Make one for the process, and use it from any thread or forked child.

    `nodes` are URLs, the preferred first. None is contacted until it is needed. `tls` says whom to
    trust over HTTPS, in place of the system's authorities. A call may take `timeout` seconds over
    all nodes, and a tag's IDs in memory should last for `reserve_for` seconds.
    """

    def __init__(self, nodes: Iterable[str] | str, *, token: str | None = None,
                 tls: ssl.SSLContext | None = None, timeout: float = 5,
                 reserve_for: float = 10) -> None:
        if not (0 < timeout < math.inf and 0 < reserve_for < math.inf):
            raise ValueError("timeout and reserve_for must be above 0, and finite")
        urls = [nodes] if isinstance(nodes, str) else list(nodes)
        self._nodes = Nodes(urls, (token or "").strip(), tls, timeout)
        self._reserve_for = reserve_for
        self._tags: dict[str, Tag] = {}

    def tag(self, name: str) -> Tag:
        """Returns the tag's source of segment IDs, which is the same object each time."""
        if name not in self._tags:
            path = "/api/segment/range/" + quote(name, safe="")
            self._tags.setdefault(name, Tag(self._nodes, path, self._reserve_for))
        return self._tags[name]

    def snowflake(self) -> int:
        """Asks a node for one snowflake ID."""
        def read(answer: Answer) -> int:
            [text] = answer["ids"]
            return parse_id(text)

        return self._nodes.get("/api/snowflake/get?format=json", read)

    def id(self, tag: str, *, key: str | None = None, date: datetime.date | str | None = None,
           idempotency_key: str | None = None) -> str:
        """Asks a node for one ID, as the tag's rule spells it.

        `key` names the counter of a keyed tag, and `date` numbers for another day. It retries until
        the timeout, under one idempotency key. With yours, a later call can get the same answer.
        """
        return self.ids(tag, 1, key=key, date=date, idempotency_key=idempotency_key)[0]

    def ids(self, tag: str, count: int, *, key: str | None = None,
            date: datetime.date | str | None = None,
            idempotency_key: str | None = None) -> list[str]:
        """Like `id`, for several."""
        def read(answer: Answer) -> list[str]:
            ids = answer["ids"]
            if not isinstance(ids, list) or [type(each) for each in ids] != [str] * count:
                raise ValueError("not the IDs that were asked for")
            return ids

        values = {"format": "json", "count": count, "key": key, "date": date}
        query = urlencode({name: value for name, value in values.items() if value is not None})
        return self._nodes.get(f"/api/id/{quote(tag, safe='')}?{query}", read,
                               idempotency_key=idempotency_key or secrets.token_hex(16))

    def drop(self) -> None:
        """Forgets every ID and connection that is held.

        A process that is restored from a snapshot must call this before it takes an ID, or it
        repeats those of the other copies. A forked child need not.
        """
        _fork.settle()
        self._nodes.disconnect()
        for tag in self._tags.copy().values():
            tag._drop()

    def close(self) -> None:
        """Drops everything. Calls that wait for a range, and all later ones, fail."""
        self._nodes.closed = True
        self.drop()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
