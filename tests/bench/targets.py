"""Sections of `make bench`. A section's description is its title, and then its method."""

import secrets
import statistics
import time

from asks import Ask, metric
from loads import UNKNOWN_TAGS, beside, library, redis_benchmark, scraper, slap, wrk
from processes import Failure, Server, idle_percent
from results import NO_SLOWER, RELEASE, Job, Row, Run, Sheet, Target
from rig import RELEASED_STORES, TAG, Rig, Store

MIB = 1 << 20
LAYOUT_LIMIT = 4_096_000
WIDE_LAYOUT = "--snowflake-bits", "41,0,4,18"
IDLE_CPU = Target("Idle CPU", at_most=0.5)
TWO_CURSORS = Target("Cursors, two threads / one", 1.8)


def http(rig: Rig, sheet: Sheet) -> None:
    """One ID a request over HTTP, 64 connections"""
    node, old = (each.leafd(each.store("MariaDB")) for each in (rig, rig.released()))
    others = {mode: wrk(node, Ask(mode)) for mode in ("snowflake", "opaque", "uuid7", "uuid4")}
    nginx, *runs = sheet.measure_both({"nginx": wrk(rig.nginx()), **others}, {"segment": wrk(node)},
                                      {"segment": wrk(old)}, stretch=0.5)
    for run in runs:
        # The kernel decides this one, so it has no bound.
        sheet.compare(run, nginx, Target("One ID, HTTP / nginx") if run.name == "segment" else None)


def https(rig: Rig, sheet: Sheet) -> None:
    """One ID a request over HTTPS, 10 connections

    With more, handshakes would take up much of a run that is meant to reuse connections."""
    new, old = ({"segment": wrk(each.leafd(each.store("MariaDB"), tls=True), connections=10)}
                for each in (rig, rig.released()))
    nginx, run = sheet.measure_both({"nginx": wrk(rig.nginx(tls=True), connections=10)}, new, old)
    sheet.compare(run, nginx, Target("One ID, HTTPS / nginx", 0.95))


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
    }, stretch=0.6)
    sheet.compare(watched, plain, Target("Tokens and metrics / none", 0.97))


def sequence(rig: Rig, sheet: Sheet) -> None:
    """Sequence mode over HTTP, 64 clients

    INSERT is mariadb-slap on the same MariaDB, into a table with only an auto-increment key."""

    def jobs(rig: Rig) -> dict[str, Job]:
        return {f"sequence, {kind}": wrk(rig.leafd(rig.store(kind)), Ask("sequence"))
                for kind in RELEASED_STORES}

    rig.database.sql("CREATE TABLE ticket (id bigint AUTO_INCREMENT PRIMARY KEY) ENGINE = InnoDB")
    inserts = slap(rig.database, "INSERT INTO ticket VALUES ()", "SELECT COUNT(*) FROM ticket")
    baseline, shared, _ = sheet.measure_both({"INSERT": inserts}, jobs(rig), jobs(rig.released()),
                                             stretch=0.7, cpu_bound=False)
    sheet.compare(shared, baseline, Target("Sequence / MariaDB's `INSERT`", 2), cpu_bound=False)


def redis(rig: Rig, sheet: Sheet) -> None:
    """The Redis protocol, 64 connections

    leafd is on the embedded store. Redis has no persistence, or with fsync has `appendfsync always`
    and no log rewrites, on the same disk."""
    nodes = [each.leafd(each.store("embedded"), redis=True) for each in (rig, rig.released())]
    volatile, durable = rig.redis(durable=False), rig.redis(durable=True)
    incr, segment = Ask("sequence", front="INCR"), Ask(front="LEAF.NEXT")

    def measure(theirs: str, server: Server, ask: Ask, pipeline: int) -> tuple[Run, Run]:
        suffix = f", pipeline {pipeline}" * (pipeline > 1)
        new, old = ({ask.front + suffix: redis_benchmark(node, ask, pipeline)} for node in nodes)
        baseline, run = sheet.measure_both(
            {theirs + suffix: redis_benchmark(server, incr, pipeline)}, new, old, stretch=0.4,
            cpu_bound=server is volatile)
        return run, baseline

    sheet.compare_cpu(*measure("Redis INCR", volatile, segment, 1), None)
    sheet.compare_cpu(*measure("Redis INCR", volatile, segment, 64),
                      Target("Pipelined `LEAF.NEXT` / Redis's `INCR`", at_most=0.5))
    sheet.compare(*measure("Redis INCR with fsync", durable, incr, 64),
                  Target("Pipelined `INCR` / durable Redis", 1.5), cpu_bound=False)


def in_process(rig: Rig, sheet: Sheet) -> None:
    """The library, one ID a call

    It is linked statically, on the embedded store. Its caller checks each status and loads each ID
    into a register. The baselines are loops of the same shape, on one shared counter and on
    uuid_generate_random. Snowflakes are timed once what a burst may borrow is spent."""
    rigs = rig, rig.released()
    usual, wide = ([each.store("embedded", *flags) for each in rigs] for flags in ([], WIDE_LAYOUT))

    def both(kind: str, stores: list[Store]) -> list[dict[str, Job]]:
        return [{kind: library(each, store, kind)} for each, store in zip(rigs, stores)]

    def measure(baselines: dict[str, Job], jobs: list[dict[str, Job]],
                target: Target = NO_SLOWER) -> list[Run]:
        return sheet.measure_both(baselines, jobs[0], jobs[1], target, stretch=0.2, warm=False)

    store = usual[0]
    atomic, atomics, handles, cursor, cursors, handle = measure({
        "atomic_fetch_add": library(rig, store, "atomic"),
        "atomic_fetch_add, 2 threads": library(rig, store, "atomic", threads=2),
        "segment, 2 threads": library(rig, store, "segment", threads=2),
        "cursor": library(rig, store, "cursor"),
        "cursors, 2 threads": library(rig, store, "cursor", threads=2)}, both("segment", usual))
    for run, baseline in (handle, atomic), (handles, atomics):
        sheet.compare(run, baseline, Target("Library: segment / atomic addition", 0.5))
    sheet.compare(cursor, atomic, Target("Library: cursor / atomic addition", 2))
    sheet.compare(cursors, cursor, TWO_CURSORS)
    libuuid, uuid4 = measure({"libuuid": library(rig, store, "libuuid")}, both("uuid4", usual))
    sheet.compare(uuid4, libuuid, Target("Library: UUID / libuuid", 5))
    measure({}, both("opaque", usual), Target(f"Library: opaque / {RELEASE}", 5))
    roomy, = measure({}, both("snowflake", wide), Target(f"Library: wide snowflake / {RELEASE}", 3))

    # Its layout limits it. The warm-up spends the second that a burst may borrow.
    narrow = library(rig, store, "snowflake", warm_up=1.2)(sheet.seconds)
    if narrow.rate > 1.02 * LAYOUT_LIMIT or roomy.rate > 1.02 * 64 * LAYOUT_LIMIT:
        raise Failure("snowflakes were timed while borrowing; lengthen the warm-up")
    sheet.add(Row("snowflake / the default layout", narrow.rate, "IDs/s", LAYOUT_LIMIT,
                  Target("Library: snowflake / its layout", 0.99)))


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
    return Row("Requests that waited, with 20 ms to the database", waited, "",
               target=Target("Requests that wait, database 20 ms away", at_most=0),
               note=f"{reserved:.0f} reservations were made meanwhile", errors=run.errors)


def footprint(rig: Rig, sheet: Sheet) -> None:
    """Waiting, memory, idling and starting"""
    rigs = rig, rig.released()

    def add(measure: str, figures: list[float], unit: str, target: Target) -> None:
        new, old = figures
        sheet.add(Row(measure, new, unit, target=target),
                  Row(f"{measure} / {RELEASE}", new, unit, old))

    distant = [each.leafd(each.store("MariaDB", round_trip_ms=20)) for each in rigs]
    waited, _ = (waiting(node, sheet.seconds) for node in distant)
    sheet.add(waited)
    add("Resident memory after that load", [node.memory_bytes() / MIB for node in distant], "MiB",
        Target("Memory", at_most=20))

    local = [each.leafd(each.store("embedded")) for each in rigs]
    for node in local:
        Ask().check_http(node)
    percents = idle_percent(distant + local, 5 * sheet.seconds)
    add("CPU when idle, MariaDB", percents[:2], "%", IDLE_CPU)
    add("CPU when idle, embedded", percents[2:], "%", IDLE_CPU)

    for kind in RELEASED_STORES:
        stores = [each.store(kind) for each in rigs]
        for mode in "segment", "snowflake":
            turns = [[ms_to_first_id(each, store, mode) for each, store in zip(rigs, stores)]
                     for _ in range(3 * sheet.repeat)]
            add(f"Start to first {mode} ID, {kind}", list(map(statistics.median, zip(*turns))),
                "ms", Target("Start to first ID", at_most=100))


def flood(rig: Rig, sheet: Sheet) -> None:
    """Good traffic beside a flood of unknown tags

    A look-up is one transaction, sent in one round trip."""
    node = rig.leafd(rig.store("MariaDB"))
    queries: dict[int, list[float]] = {100: [], 1000: []}
    refusals: dict[int, float] = {}

    def flooded(connections: int) -> Job:
        unknown = wrk(node, Ask(tag="unknown"), connections, among=UNKNOWN_TAGS)

        def counting(seconds: float) -> Run:
            before, start = rig.database.status("Com_commit"), time.monotonic()
            run = unknown(seconds)
            elapsed = time.monotonic() - start
            queries[connections].append((rig.database.status("Com_commit") - before) / elapsed)
            refusals[connections] = run.rate
            return run

        return beside(wrk(node), counting)

    _, *runs = sheet.measure({
        "segment": wrk(node),
        **{f"beside {size:,} flooding connections": flooded(size) for size in queries},
    }, stretch=0.7)
    for run, size in zip(runs, queries):
        # A node rests 5 ms after a look-up that misses, and makes a few other trips a second.
        sheet.add(Row(f"Transactions {run.name}", statistics.median(queries[size]), "a second",
                      target=Target("Transactions, flood of unknown tags", at_most=203),
                      note=f"for {refusals[size]:,.0f} unknown tags a second", errors=run.errors))
