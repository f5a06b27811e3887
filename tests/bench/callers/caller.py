"""Times the Python client, as clients.py describes."""

import sys
from time import perf_counter, sleep

import leafd


class Counter:
    def __init__(self) -> None:
        self.count = 0

    def next(self) -> int:
        self.count += 1
        return self.count


def rate(source: Counter | leafd.Tag, seconds: float) -> float:
    start, calls, last = perf_counter(), 0, 0
    while perf_counter() - start < seconds:
        for _ in range(10_000):
            taken = source.next()
            assert taken > last
            last = taken
        calls += 10_000
    return calls / (perf_counter() - start)


def longest_ms(tag: leafd.Tag, seconds: float) -> float:
    start, longest = perf_counter(), 0.0
    while perf_counter() - start < seconds:
        for _ in range(100):
            before = perf_counter()
            tag.next()
            longest = max(longest, perf_counter() - before)
        sleep(0.001)
    return 1000 * longest


kind, _, warm_up_ms, length_ms, name, *urls = sys.argv[1:]
tag = leafd.Client(urls).tag(name)
if kind == "steady":
    longest_ms(tag, int(warm_up_ms) / 1000)
    print("warm", flush=True)
    print(longest_ms(tag, int(length_ms) / 1000))
else:
    source: Counter | leafd.Tag = Counter() if kind == "bare" else tag
    rate(source, int(warm_up_ms) / 1000)
    print(rate(source, int(length_ms) / 1000))
