from __future__ import annotations

import math
import threading
import time
from collections import deque
from typing import NamedTuple

from . import _fork
from ._fork import settled
from ._nodes import Answer, Error, Nodes, parse_id

RANGE_MIN, RANGE_MAX = 16, 1_000_000
STOCK_MAX = 1_000_000_000
SLICE_MAX, SLICE_SECONDS = 4096, 0.1
RETRY_SECONDS = 1
# The stock is this many times the use over as small a part of reserve_for.
FORESIGHT = 4


class Failure(NamedTuple):
    error: Error
    fetch: int
    at: float


class Tag:
    """A tag's segment IDs, counted out in memory. Any thread may use it."""

    def __init__(self, nodes: Nodes, path: str, reserve_for: float) -> None:
        self._nodes, self._path, self._reserve_for = nodes, path, reserve_for
        # Read with no lock. Unlike a range's iterator, a deque is safe even with no GIL.
        self._slice: deque[int] = deque()
        self._start_afresh()
        _fork.watch(self)

    def next(self) -> int:
        """Returns the next ID. With none in memory it waits, and may raise Error."""
        if settled[0]:
            try:
                return self._slice.popleft()
            except IndexError:
                pass
        return self._next_slowly()

    # A copy would repeat the IDs.
    def __copy__(self) -> Tag:
        return self

    def __deepcopy__(self, memo: object) -> Tag:
        return self

    def _next_slowly(self) -> int:
        _fork.settle()
        deadline = time.monotonic() + self._nodes.timeout
        with self._changed:
            earlier_fetches = self._stock.fetches
            stock = self._stock
            while True:
                try:
                    return self._slice.popleft()
                except IndexError:
                    pass
                if stock is not self._stock:
                    stock, earlier_fetches = self._stock, 0
                if stock.ranges:
                    self._slice = deque(stock.cut())
                else:
                    stock.await_change(deadline, earlier_fetches)

    def _drop(self) -> None:
        with self._changed:
            self._stock.dropped = True
            self._empty()
            self._changed.notify_all()

    def _start_afresh(self) -> None:
        self._changed = threading.Condition()
        self._empty()

    def _empty(self) -> None:
        self._slice.clear()
        self._stock = Stock(self._nodes, self._path, self._reserve_for, self._changed)


class Stock:
    """The ranges held for one tag, and their refilling. Callers hold `changed`.

    A drop replaces it, so a range that was asked for before then lands where nobody looks.
    """

    def __init__(self, nodes: Nodes, path: str, reserve_for: float,
                 changed: threading.Condition) -> None:
        self.nodes, self.path, self.reserve_for, self.changed = nodes, path, reserve_for, changed
        self.ranges: deque[range] = deque()
        self.held = self.slice_size = self.fetches = 0
        self.recent_use, self.cut_at = 0.0, time.monotonic()
        self.refilling = self.dropped = False
        self.failure: Failure | None = None

    def cut(self) -> range:
        """Takes a slice: twice as large as the last if that went quickly, or else half."""
        now = time.monotonic()
        size = self.slice_size * 2 if now - self.cut_at < SLICE_SECONDS else self.slice_size // 2
        size = max(1, min(size, SLICE_MAX))
        # Removed first, so that a signal's handler or exception can lose IDs, but not repeat them.
        whole = self.ranges.popleft()
        if whole[size:]:
            self.ranges.appendleft(whole[size:])
        self.slice_size = len(whole[:size])
        self.held -= self.slice_size
        self.recent_use *= math.exp(FORESIGHT * (self.cut_at - now) / self.reserve_for)
        self.recent_use += self.slice_size
        self.cut_at = now
        if self.is_low() and not (self.failure and now - self.failure.at < RETRY_SECONDS):
            self.start_refill()
        return whole[:size]

    def await_change(self, deadline: float, earlier_fetches: int) -> None:
        """Lets go of the lock until the stock may have changed, or raises if there is no hope."""
        self.nodes.require_open()
        # A fetch that began before this call may have missed a node that is back by now.
        if self.failure and self.failure.fetch > earlier_fetches:
            raise Error(self.failure.error.code, self.failure.error.message)
        left = deadline - time.monotonic()
        if left <= 0:
            raise Error("unavailable", "no node answered in time")
        self.held = 0  # in case an exception broke into a cut
        self.start_refill()
        if self.refilling:
            self.changed.wait(left)

    def wanted(self) -> int:
        return max(1, min(int(self.recent_use * FORESIGHT), STOCK_MAX))

    def is_low(self) -> bool:
        return self.held < self.wanted()

    def start_refill(self) -> None:
        if not _fork.threads_are_safe():
            self.refill()
        elif not self.refilling:
            threading.Thread(target=self.refill, name="leafd-refill", daemon=True).start()
            self.refilling = True

    def refill(self) -> None:
        """Fetches one range at a time, so that they are held in the order of their issue."""
        with self.changed:
            try:
                while self.is_low() and not self.dropped:
                    self.fetches += 1
                    fetched = self.fetch_unlocked(max(RANGE_MIN, min(self.wanted(), RANGE_MAX)))
                    self.ranges.append(fetched)
                    self.held += len(fetched)
                    self.failure = None
                    self.changed.notify_all()
            except Error as error:
                self.failure = Failure(error, self.fetches, time.monotonic())
            finally:
                self.refilling = False
                self.changed.notify_all()

    def fetch_unlocked(self, count: int) -> range:
        def read(answer: Answer) -> range:
            fetched = range(parse_id(answer["first"]), parse_id(answer["last"]) + 1)
            if not fetched or fetched[count:]:
                raise ValueError("not the range that was asked for")
            return fetched

        unhurried = self.held > 0
        self.changed.release()
        try:
            return self.nodes.get(f"{self.path}?count={count}", read, unhurried)
        finally:
            self.changed.acquire()
