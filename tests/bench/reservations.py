"""The sections of `make bench` that load the path to the database."""

import time
from dataclasses import replace

from asks import Ask
from first_use import AT_ONCE, first_use, numbered_tags
from loads import beside, summed, wrk
from processes import Failure
from results import RELEASE, Job, Row, Run, Sheet, median_run
from rig import Rig, Store

SEQUENCE = Ask("sequence")
# Longer than leaf.timeout, so that the locked tags' callers are refused and ask again.
LOCKED_SECONDS = 3.5
# A tag is idle this long after its last use.
IDLE_SECONDS = 10
# Two of the release's audits of 100,000 tags.
WINDOW_SECONDS = 5


def eight_nodes(rig: Rig, sheet: Sheet) -> None:
    """One sequence tag on 8 nodes, 8 callers each, 4 ms to the database and back"""

    def jobs(rig: Rig) -> dict[str, Job]:
        store = rig.store("MariaDB", round_trip_ms=4)
        nodes = [rig.leafd(store, "--data-dir", rig.folder()) for _ in range(8)]
        return {"sequence, 8 nodes": summed([wrk(node, SEQUENCE, 8) for node in nodes])}

    sheet.measure_both({}, jobs(rig), jobs(rig.released()), at_least=4, cpu_bound=False)


def locked_rows(rig: Rig, sheet: Sheet) -> None:
    """A free sequence tag with 8 callers, beside 100 locked tags with one each"""
    tags = numbered_tags(100)

    def jobs(rig: Rig, name: str) -> dict[str, Job]:
        store = rig.store("MariaDB", more_tags=tags)
        node = rig.leafd(store)
        first_use(node, range(len(tags)))
        free = wrk(node, SEQUENCE, 8, may_refuse=True)
        locked = wrk(node, SEQUENCE, len(tags), tags=len(tags), may_refuse=True)

        def want_locked(seconds: float) -> Run:
            if (run := locked(seconds)).refused < 1:
                raise Failure("a locked tag gave a sequence ID")
            return run

        def crowded(seconds: float) -> Run:
            with rig.database.locking(store.schema, tags):
                run = beside(free, want_locked)(max(seconds, LOCKED_SECONDS))
            SEQUENCE.check_http(node)
            return run

        return {f"{name}, usual": wrk(node, SEQUENCE, 8), f"{name}, beside locks": crowded}

    sheet.repeat = (sheet.repeat + 1) // 2
    runs = sheet.measure(jobs(rig, "free tag") | jobs(rig.released(), f"{RELEASE} free tag"),
                         warm=False)
    for usual, run, at_most in (runs[0], runs[1], 2), (runs[2], runs[3], None):
        sheet.add(Row(f"p99 of {run.name} / usual", run.p99_ms or 0, "ms", usual.p99_ms,
                      at_most=at_most, note=f"{run.refused:.2%} refused" * (run.refused > 0),
                      errors=bool(at_most and run.refused)))


def many(sheet: Sheet) -> range:
    return range(max(AT_ONCE, round(100_000 * min(1, sheet.seconds))))


def first_uses(rig: Rig, sheet: Sheet, redis: bool) -> None:
    numbers = many(sheet)
    second_uses = []

    def measure(rig: Rig) -> Run:
        """A node's audit would disturb the next, so each runs alone."""
        with rig.briefly() as brief:
            store = brief.store("MariaDB", more_tags=numbered_tags(len(numbers)))
            node = brief.leafd(store, redis=redis)
            Ask().check_http(node)
            run = first_use(node, numbers, redis)
            if rig.is_released:
                second_uses.append(first_use(node, numbers, redis, used=1))
            return run

    before, released, after = measure(rig), measure(rig.released()), measure(rig)
    name = f"first use of {len(numbers):,} tags"
    new, old = median_run(name, [before, after]), replace(released, name=f"{RELEASE} {name}")
    ceiling = replace(second_uses[0], name=f"{RELEASE} second use")
    sheet.repeat = 2
    sheet.runs += [new, old, ceiling]
    sheet.add(Row(f"{name} / {RELEASE}", new.rate, "tags/s", old.rate, at_least=10,
                  note=f"the tool can show {ceiling.rate / old.rate:.0f}× or more"))


def first_use_http(rig: Rig, sheet: Sheet) -> None:
    """First use of many tags over HTTP, 1,000 connections"""
    first_uses(rig, sheet, redis=False)


def first_use_redis(rig: Rig, sheet: Sheet) -> None:
    """First use of many tags over the Redis protocol, 4 pipelines of 250"""
    first_uses(rig, sheet, redis=True)


def rows_a_second(rig: Rig, stores: list[Store]) -> list[float]:
    start, before = time.monotonic(), [rig.database.rows_read(store.schema) for store in stores]
    time.sleep(WINDOW_SECONDS)
    seconds = time.monotonic() - start
    return [(rig.database.rows_read(store.schema) - rows) / seconds
            for store, rows in zip(stores, before)]


def idle(rig: Rig, sheet: Sheet) -> None:
    """An idle node that has served many tags"""
    numbers, stores = many(sheet), []
    with rig.database.unflushed():
        for each in rig.released(), rig:
            stores.append(each.store("MariaDB", more_tags=numbered_tags(len(numbers))))
            first_use(each.leafd(stores[-1], redis=True), numbers, redis=True)
    last_use = time.monotonic()
    time.sleep(IDLE_SECONDS)
    with rig.database.switched("userstat", 1):
        earlier, later = rows_a_second(rig, stores), rows_a_second(rig, stores)
        while later[-1] < 0.8 * earlier[-1] and time.monotonic() < last_use + 60:
            earlier, later = later, rows_a_second(rig, stores)
    waited = time.monotonic() - last_use - 2 * WINDOW_SECONDS
    old, new = ((first + second) / 2 for first, second in zip(earlier, later))
    if old == 0:
        raise Failure("the database does not count the rows read")
    sheet.repeat = 1
    sheet.add(Row(f"Rows read after {len(numbers):,} tags", new, "a second", at_most=1000,
                  note=f"from {waited:.0f} s after the last use"),
              Row(f"The same by {RELEASE}", old, "a second"))
