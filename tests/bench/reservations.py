"""Sections of `make bench` that load the path to the database."""

import time
from dataclasses import replace

from asks import Ask
from first_use import AT_ONCE, first_use, numbered_tags
from loads import beside, summed, wrk
from processes import Failure
from results import RELEASE, Job, Row, Run, Sheet, Target
from rig import Rig, Store

SEQUENCE = Ask("sequence")
# Longer than leaf.timeout, so that the locked tags' callers are refused and ask again.
LOCKED_SECONDS = 3.5
# A tag is idle this long after its last use.
IDLE_SECONDS = 10
# Longer than an audit of 100,000 tags.
WINDOW_SECONDS = 3


def eight_nodes(rig: Rig, sheet: Sheet) -> None:
    """One sequence tag on 8 nodes, 8 callers each, 4 ms to the database and back

    The nodes share the server's core. A proxy delays each message to the database by the whole
    round trip, on each connection apart."""

    def jobs(rig: Rig) -> dict[str, Job]:
        store = rig.store("MariaDB", round_trip_ms=4)
        nodes = [rig.leafd(store, "--data-dir", rig.folder()) for _ in range(8)]
        return {"sequence, 8 nodes": summed([wrk(node, SEQUENCE, 8) for node in nodes])}

    sheet.measure_both({}, jobs(rig), jobs(rig.released()),
                       Target(f"Sequence, 8 distant nodes / {RELEASE}", 4), cpu_bound=False)


def locked_rows(rig: Rig, sheet: Sheet) -> None:
    """A free sequence tag with 8 callers, beside 100 locked tags with one each

    The rows are held in one transaction for 3.5 s. A refusal of the free tag fails the target.
    1.0.0 has one run."""
    tags = numbered_tags(100)

    def jobs(rig: Rig) -> tuple[Job, Job]:
        store = rig.store("MariaDB", more_tags=tags)
        node = rig.leafd(store)
        first_use(node, range(len(tags)))
        free = wrk(node, SEQUENCE, 8, may_refuse=True)
        locked = wrk(node, SEQUENCE, len(tags), among=len(tags), may_refuse=True)

        def want_locked(seconds: float) -> Run:
            if (run := locked(seconds)).refused < 1:
                raise Failure("a locked tag gave a sequence ID")
            return run

        def crowded(seconds: float) -> Run:
            with rig.database.locking(store.schema, tags):
                return beside(free, want_locked)(max(seconds, LOCKED_SECONDS))

        return wrk(node, SEQUENCE, 8), crowded

    sheet.repeat = (sheet.repeat + 1) // 2
    usual, run = sheet.measure(dict(zip(("usual", "beside locks"), jobs(rig))), warm=False)
    sheet.compare_p99(run, usual, Target("p99 beside locked tags / alone", at_most=2))
    sheet.runs.append(replace(jobs(rig.released())[1](0), name=f"{RELEASE} beside locks"))
    sheet.compare_p99(sheet.runs[-1], usual, None)


def many(sheet: Sheet) -> range:
    return range(max(AT_ONCE, round(100_000 * min(1, sheet.seconds))))


def first_uses(rig: Rig, sheet: Sheet) -> None:
    """First use of many tags: over HTTP on 1,000 connections, and in 4 Redis pipelines of 250

    Each answer must be its own tag's first ID. Each node runs alone on a new store of 100,000 tags,
    since its audit would disturb the next. 1.0.0 is timed on a tenth of them, at which it is
    faster than on all. A DURATION below 1 scales the tags down."""
    numbers = many(sheet)
    tags = numbered_tags(len(numbers))

    def measure(rig: Rig, redis: bool, taken: range, name: str) -> Run:
        with rig.briefly() as brief:
            node = brief.leafd(brief.store("MariaDB", more_tags=tags), redis=redis)
            Ask().check_http(node)
            return replace(first_use(node, taken, redis), name=name)

    sheet.repeat = 1
    for front in "HTTP", "Redis":
        new = measure(rig, front == "Redis", numbers, f"{len(numbers):,} tags, {front}")
        old = measure(rig.released(), front == "Redis", numbers[:len(numbers) // 10], RELEASE)
        sheet.runs += [new, old]
        sheet.compare(new, old, Target(f"First use of tags / {RELEASE}", 10), cpu_bound=False)


def rows_a_second(rig: Rig, store: Store) -> float:
    start, before = time.monotonic(), rig.database.rows_read(store.schema)
    time.sleep(WINDOW_SECONDS)
    seconds = time.monotonic() - start
    return (rig.database.rows_read(store.schema) - before) / seconds


def idle(rig: Rig, sheet: Sheet) -> None:
    """An idle node that has served many tags

    MariaDB counts the rows read in every table of the store. The tags get 10 s to go idle, and then
    up to a minute, until the rate falls by less than a fifth from one window to the next. The
    figure is the mean of those two. Flushes are off while the tags get their first reservation.
    1.0.0 serves a tenth of the tags, since it would take a minute over all."""
    numbers = many(sheet)
    few = numbers[:len(numbers) // 10]

    def serve(rig: Rig, numbers: range) -> Store:
        store = rig.store("MariaDB", more_tags=numbered_tags(len(numbers)))
        with rig.database.unflushed():
            first_use(rig.leafd(store, redis=True), numbers, redis=True)
        return store

    old, store = serve(rig.released(), few), serve(rig, numbers)
    last_use = time.monotonic()
    time.sleep(IDLE_SECONDS)
    with rig.database.switched("userstat", 1):
        earlier, later = rows_a_second(rig, store), rows_a_second(rig, store)
        while later < 0.8 * earlier and time.monotonic() < last_use + 60:
            earlier, later = later, rows_a_second(rig, store)
        waited = time.monotonic() - last_use - 2 * WINDOW_SECONDS
        released = rows_a_second(rig, old)
    if later == 0:
        raise Failure("the database does not count the rows read")
    sheet.repeat = 1
    sheet.add(Row(f"Rows read after {len(numbers):,} tags", (earlier + later) / 2, "a second",
                  target=Target("Rows read when idle, 100,000 tags", at_most=1000),
                  note=f"from {waited:.0f} s after the last use"),
              Row(f"{RELEASE}, after {len(few):,} tags", released, "a second"))
