"""The sections of `make bench`. The first line of each one's description is its title."""

import secrets
import statistics
import time

from asks import Ask, metric
from loads import UNKNOWN_TAGS, beside, inserts, library, redis_benchmark, scraper, wrk
from processes import Failure, Server, idle_percent
from results import NOISE, RELEASE, Job, Row, Run, Sheet
from rig import STORE_KINDS, TAG, Rig, Store

MIB = 1 << 20
LAYOUT_LIMIT = 4_096_000
# An idle node uses a few milliseconds in all, which vary more than a rate does.
IDLE_NOISE = 0.5


def http(rig: Rig, sheet: Sheet) -> None:
    """One ID a request over HTTP, 64 connections"""

    def jobs(rig: Rig) -> dict[str, Job]:
        node = rig.leafd(rig.store("MariaDB"))
        return {mode: wrk(node, Ask(mode))
                for mode in ("segment", "snowflake", "opaque", "uuid7", "uuid4")}

    nginx, minimal, segment, snowflake, *others = sheet.measure_both(
        {"nginx": wrk(rig.nginx()), "libmicrohttpd": wrk(rig.constant_server())},
        jobs(rig), jobs(rig.released()), stretch=0.5)
    for run in segment, snowflake, *others:
        sheet.compare(run, minimal, 0.95)
        sheet.compare(run, nginx, 0.9)
    for run in others:
        sheet.compare(run, segment, 0.95)


def tokens(rig: Rig, sheet: Sheet) -> None:
    """With 1,000 tokens, and metrics read once a second"""
    known = [secrets.token_hex(16) for _ in range(1000)]
    file = rig.folder() / "tokens"
    file.write_text("".join(f"{token} {TAG} @status\n" for token in known))
    headers = {"Authorization": f"Bearer {known[500]}"}
    guarded = rig.leafd(rig.store("MariaDB"), "--auth-file", file)
    sheet.repeat *= 2  # The margin is smaller than the noise of a few runs.
    plain, watched = sheet.measure({
        "segment": wrk(rig.leafd(rig.store("MariaDB"))),
        "with tokens and metrics": beside(wrk(guarded, headers=headers), scraper(guarded, headers)),
    })
    sheet.compare(watched, plain, 0.97)


def batches(rig: Rig, sheet: Sheet) -> None:
    """Batches over HTTP"""

    def jobs(rig: Rig) -> dict[str, Job]:
        node = rig.leafd(rig.store("MariaDB"))
        asks = {}
        for count in 1000, 100_000:
            asks[f"segment ×{count:,}"] = Ask(count=count)
            asks[f"segment JSON ×{count:,}"] = Ask(count=count, front="json")
            for mode in "opaque", "uuid7", "uuid4":
                asks[f"{mode} ×{count:,}"] = Ask(mode, count)
        return {name: wrk(node, ask) for name, ask in asks.items()}

    nginx, *runs = sheet.measure_both({"nginx": wrk(rig.nginx())}, jobs(rig), jobs(rig.released()),
                                      stretch=0.4)
    for (text, json, *others), times_nginx in (runs[:5], 500), (runs[5:], 1000):
        sheet.compare(text, nginx, times_nginx)
        sheet.compare(json, text, 0.8)
        for run in others:
            sheet.compare(run, nginx, 100)


def sequence(rig: Rig, sheet: Sheet) -> None:
    """Sequence mode over HTTP, 64 clients"""

    def jobs(rig: Rig) -> dict[str, Job]:
        return {f"sequence, {kind}": wrk(rig.leafd(rig.store(kind)), Ask("sequence"))
                for kind in STORE_KINDS}

    baseline, shared, _ = sheet.measure_both({"INSERT": inserts(rig.database, 64)}, jobs(rig),
                                             jobs(rig.released()), stretch=0.8, cpu_bound=False)
    sheet.compare(shared, baseline, 2, cpu_bound=False)


def redis(rig: Rig, sheet: Sheet) -> None:
    """The Redis protocol, 64 connections"""
    nodes = [each.leafd(each.store("embedded"), redis=True) for each in (rig, rig.released())]
    volatile, durable = rig.redis(durable=False), rig.redis(durable=True)
    incr, segment = Ask("sequence", front="INCR"), Ask(front="LEAF.NEXT")

    def measure(theirs: str, server: Server, ask: Ask, pipeline: int) -> tuple[Run, Run]:
        suffix = f", pipeline {pipeline}" * (pipeline > 1)
        new, old = ({ask.front + suffix: redis_benchmark(node, ask, pipeline)} for node in nodes)
        baseline, run = sheet.measure_both(
            {theirs + suffix: redis_benchmark(server, incr, pipeline)}, new, old, stretch=0.5,
            cpu_bound=server is volatile)
        return run, baseline

    sheet.compare_cpu(*measure("Redis INCR", volatile, segment, 1), 1)
    sheet.compare_cpu(*measure("Redis INCR", volatile, segment, 64), 0.5)
    sheet.compare(*measure("Redis INCR with fsync", durable, incr, 64), 1.5, cpu_bound=False)


def in_process(rig: Rig, sheet: Sheet) -> None:
    """The library, one ID a call"""

    def jobs(rig: Rig) -> dict[str, Job]:
        usual = rig.store("embedded")
        wide = rig.store("embedded", "--snowflake-bits", "41,0,6,16")
        return {"segment handle": library(rig, usual, "segment"),
                "cursor": library(rig, usual, "cursor"),
                "segment handle, 2 threads": library(rig, usual, "segment", threads=2),
                "cursors, 2 threads": library(rig, usual, "cursor", threads=2),
                "snowflake, 16-bit sequence": library(rig, wide, "snowflake"),
                "uuid4": library(rig, usual, "uuid4")}

    store = rig.store("embedded")
    runs = sheet.measure_both({
        "atomic_fetch_add": library(rig, store, "atomic"),
        "atomic_fetch_add, 2 threads": library(rig, store, "atomic", threads=2),
        "libuuid": library(rig, store, "libuuid"),
        # Its layout limits it. The warm-up spends the second that a burst may borrow.
        "snowflake": library(rig, store, "snowflake", warm_up=1.2),
    }, jobs(rig), jobs(rig.released()), stretch=0.3, warm=False)
    atomic, atomics, libuuid, narrow, handle, cursor, handles, cursors, roomy, uuid4 = runs
    sheet.compare(handle, atomic, 0.5)
    sheet.compare(handles, atomics, 0.5)
    sheet.compare(cursor, atomic, 2)
    sheet.compare(cursors, cursor, 1.8)
    if narrow.rate > 1.02 * LAYOUT_LIMIT or roomy.rate > 1.02 * 16 * LAYOUT_LIMIT:
        raise Failure("snowflakes were timed while borrowing; lengthen the warm-up")
    sheet.add(Row("snowflake / its layout", narrow.rate, "IDs/s", LAYOUT_LIMIT, at_least=0.99),
              Row(roomy.name, roomy.rate, "IDs/s", at_least=20e6))
    sheet.compare(uuid4, libuuid, 5)


def ms_to_first_id(rig: Rig, store: Store, mode: str) -> float:
    with rig.briefly() as brief:
        start = time.monotonic()
        Ask(mode).check_http(brief.leafd(store))
        return 1000 * (time.monotonic() - start)


def waiting(node: Server, seconds: float) -> Row:
    load = beside(*(wrk(node, Ask(mode), 22) for mode in ("segment", "snowflake", "opaque")))
    load(2 * seconds)
    names = "leaf_parked_requests_total", "leaf_reservation_duration_seconds_count"
    before = [metric(node, name) for name in names]
    run = load(6 * seconds)
    waited, reserved = (metric(node, name) - old for name, old in zip(names, before))
    return Row("Requests that waited, with 20 ms to the database", waited, "", at_most=0,
               note=f"{reserved:.0f} reservations were made meanwhile", errors=run.errors)


def footprint(rig: Rig, sheet: Sheet) -> None:
    """Waiting, memory, idling and starting"""
    rigs = rig, rig.released()

    def add(measure: str, figures: list[float], unit: str, at_most: float, noise: float) -> None:
        new, old = figures
        sheet.add(Row(measure, new, unit, at_most=at_most),
                  Row(f"{measure} / {RELEASE}", new, unit, old, at_most=1 + noise))

    distant = [each.leafd(each.store("MariaDB", round_trip_ms=20)) for each in rigs]
    waited, _ = (waiting(node, sheet.seconds) for node in distant)
    sheet.add(waited)
    add("Resident memory after that load", [node.memory_bytes() / MIB for node in distant], "MiB",
        20, NOISE)

    local = [each.leafd(each.store("embedded")) for each in rigs]
    for node in local:
        Ask().check_http(node)
    percents = idle_percent(distant + local, 5 * sheet.seconds)
    add("CPU when idle, MariaDB", percents[:2], "%", 0.5, IDLE_NOISE)
    add("CPU when idle, embedded", percents[2:], "%", 0.5, IDLE_NOISE)

    for kind in STORE_KINDS:
        stores = [each.store(kind) for each in rigs]
        for mode in "segment", "snowflake":
            turns = [[ms_to_first_id(each, store, mode) for each, store in zip(rigs, stores)]
                     for _ in range(3 * sheet.repeat)]
            add(f"Start to first {mode} ID, {kind}", list(map(statistics.median, zip(*turns))),
                "ms", 100, NOISE)


def flood(rig: Rig, sheet: Sheet) -> None:
    """Good traffic beside a flood of unknown tags"""
    node = rig.leafd(rig.store("MariaDB"))
    queries: dict[int, list[float]] = {100: [], 1000: []}
    refusals: dict[int, float] = {}

    def flooded(connections: int) -> Job:
        unknown = wrk(node, Ask(tag="unknown"), connections, tags=UNKNOWN_TAGS)

        def counting(seconds: float) -> Run:
            before, start = rig.database.commits(), time.monotonic()
            run = unknown(seconds)
            elapsed = time.monotonic() - start
            queries[connections].append((rig.database.commits() - before) / elapsed)
            refusals[connections] = run.rate
            return run

        return beside(wrk(node), counting)

    _, *runs = sheet.measure({
        "segment": wrk(node),
        **{f"beside {size:,} flooding connections": flooded(size) for size in queries},
    })
    for run, size in zip(runs, queries):
        # A node rests 5 ms after a look-up that misses, and makes three other queries a second.
        sheet.add(Row(f"Errors {run.name}", run.errors, "", at_most=0),
                  Row(f"Database queries {run.name}", statistics.median(queries[size]), "a second",
                      at_most=203, note=f"for {refusals[size]:,.0f} unknown tags a second"))
