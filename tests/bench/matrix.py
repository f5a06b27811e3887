"""The sections of `make bench-matrix` and `make bench-endurance`."""

import time
from dataclasses import replace
from typing import get_args

from asks import MODES, Ask
from first_use import first_use, numbered_tags
from loads import UNKNOWN_TAGS, beside, library, redis_benchmark, scraper, wrk
from processes import Server, idle_percent
from results import Job, Row, Sheet, Target
from rig import Rig, StoreKind
from rules import KEYED, RULES, add_rule
from stores import split_store
from targets import MIB, WIDE_LAYOUT

COUNTS = [1, 37, 1000, 100_000]
CLOSE = {"Connection": "close"}


def over_network(node: Server, ask: Ask) -> Job:
    return redis_benchmark(node, ask) if ask.front == "LEAF.NEXT" else wrk(node, ask)


def grid(rig: Rig, sheet: Sheet, kind: StoreKind, modes: list[str]) -> None:
    # The default layout would measure its own limit, and a short run would live on borrowed time.
    store = rig.store(kind, *WIDE_LAYOUT, "--snowflake-borrow", "10ms")
    node = rig.leafd(store, redis=True)

    def job(ask: Ask) -> Job:
        if ask.front == "library":
            return library(rig, store, ask.mode, ask.count)
        return over_network(node, ask)

    sheet.repeat = max(1, sheet.repeat // 5)
    for mode in modes:
        fronts = ["text", "json", *["LEAF.NEXT"] * (mode != "uuid4"),
                  *["nextId", "nextIdSimple"] * (mode == "segment"), "library"]
        job(Ask(mode, COUNTS[-1]))(sheet.seconds / 2)
        sheet.measure({f"{mode}, {front} ×{count:,}": job(Ask(mode, count, front))
                       for front in fronts for count in COUNTS}, stretch=0.3, warm=False)


def grid_mariadb(rig: Rig, sheet: Sheet) -> None:
    """Every mode, front end and count, on MariaDB"""
    grid(rig, sheet, "MariaDB", MODES)


def grid_embedded(rig: Rig, sheet: Sheet) -> None:
    """The modes that use a store, on the embedded one"""
    grid(rig, sheet, "embedded", MODES[:4])


def grid_postgres(rig: Rig, sheet: Sheet) -> None:
    """The modes that use a store, on PostgreSQL"""
    grid(rig, sheet, "PostgreSQL", MODES[:4])


def grid_rules(rig: Rig, sheet: Sheet) -> None:
    """Tags with rules, on every store"""
    sheet.repeat = max(1, sheet.repeat // 5)
    for kind in get_args(StoreKind):
        store = rig.store(kind)
        asks = {name: add_rule(rig, store, name) for name in RULES}
        node = rig.leafd(store, redis=True)
        sheet.measure({f"{name}, {kind}, {front} ×{count:,}":
                       over_network(node, replace(ask, count=count, front=front))
                       for name, ask in asks.items() for front in ("json", "LEAF.NEXT")
                       for count in (1, 37, 100_000)}, stretch=0.3, warm=False)


def grid_keys(rig: Rig, sheet: Sheet) -> None:
    """Few keys and many, on every store, and on a split one

    The counters are made as they are first used."""
    sheet.repeat = max(1, sheet.repeat // 5)
    stores = {kind: rig.store(kind) for kind in get_args(StoreKind)} | {"split": split_store(rig)}
    for name, store in stores.items():
        rig.add_tag(store, KEYED.tag, "--keyed", start=1)
        node = rig.leafd(store, redis=True)
        jobs: dict[str, Job] = {}
        for among in 10, 1_000_000:
            for count in 1, 1000:
                ask = replace(KEYED, count=count)
                jobs |= {f"{among:,} keys, {name}, {front} ×{count:,}": job for front, job in {
                    "HTTP": wrk(node, ask, among=among),
                    "idempotent": wrk(node, ask, among=among, idempotent=True),
                    "LEAF.NEXT": redis_benchmark(node, replace(ask, front="LEAF.NEXT"), 16, among),
                }.items()}
        sheet.measure(jobs, stretch=0.5, warm=False)


def tenfold(sheet: Sheet, what: str, unit: str, figures: dict[int, float]) -> None:
    """Holds each figure to ten times that of a tenth of the size."""
    for size, figure in figures.items():
        if size // 10 in figures:
            sheet.add(Row(f"{what}: {size:,} / {size // 10:,}", figure, unit, figures[size // 10],
                          Target(f"{what}, at ten times the size", at_most=10)))


def peaks(nodes: dict[int, Server]) -> dict[int, float]:
    return {size: node.memory_bytes("VmHWM") / MIB for size, node in nodes.items()}


def scaling(rig: Rig, sheet: Sheet) -> None:
    """More connections, and larger batches"""
    sheet.repeat = max(1, sheet.repeat // 2)
    nginx, store = rig.nginx(), rig.store("MariaDB")
    nodes = {size: rig.leafd(store) for size in (1, 10, 100, 1000, 10_000)}
    for size, node in nodes.items():
        name = f"{size:,} connection{'s' * (size > 1)}"
        baseline, run = sheet.measure({f"nginx, {name}": wrk(nginx, Ask(), size),
                                       f"segment, {name}": wrk(node, Ask(), size)},
                                      stretch=4 if size > 1000 else 0.5, warm=size <= 1000)
        sheet.compare(run, baseline)
    tenfold(sheet, "Peak memory, by connections", "MiB", peaks(nodes))

    nodes = {size: rig.leafd(store) for size in (100, 1000, 10_000, 100_000)}
    runs = sheet.measure({f"segment ×{size:,}": wrk(node, Ask(count=size), 4)
                          for size, node in nodes.items()}, stretch=0.5)
    tenfold(sheet, "One batch", "CPU µs", {run.count: run.cpu_us for run in runs})
    tenfold(sheet, "Peak memory, by batch size", "MiB", peaks(nodes))


def awkward(rig: Rig, sheet: Sheet) -> None:
    """New connections, and long tags"""
    sheet.repeat = max(1, sheet.repeat // 2)
    long = Ask(tag="订单编号" * 32)
    store = rig.store("MariaDB", more_tags=[long.tag])
    plain, secure = (rig.nginx(), rig.leafd(store)), (rig.nginx(True), rig.leafd(store, tls=True))
    for name, (nginx, node), ask, reuse in (("new connections", plain, Ask(), False),
                                            ("HTTPS, new connections", secure, Ask(), False),
                                            ("128 Chinese characters", plain, long, True)):
        headers = {} if reuse else CLOSE
        connections = 10 if node.scheme == "https" else 64
        baseline, run = sheet.measure({f"nginx, {name}": wrk(nginx, ask, connections, headers),
                                       f"segment, {name}": wrk(node, ask, connections, headers)})
        sheet.compare(run, baseline)


def many_tags(rig: Rig, sheet: Sheet) -> None:
    """100,000 tags in use, asked for in a scattered order

    A tag is let go only once it has been unused for leaf.segment.reserve_for. That is set to
    outlast the section."""
    sheet.repeat = max(1, sheet.repeat // 2)
    names = numbered_tags(100_000)
    store = rig.store("MariaDB", more_tags=names)
    one, many = rig.leafd(store), rig.leafd(store, "--segment-reserve-for", "1h", redis=True)
    Ask().check_http(many)
    empty, start = many.memory_bytes(), many.cpu_seconds()

    cpu, memory = {}, {}
    with rig.database.unflushed():
        for numbers in range(10_000), range(10_000, 100_000):
            # Over HTTP, the connections' memory would count as the tags'.
            first_use(many, numbers, redis=True)
            cpu[numbers.stop] = many.cpu_seconds() - start
            memory[numbers.stop] = many.memory_bytes() / MIB
    # It would get other IDs from a tag that had been let go.
    first_use(many, range(len(names)), redis=True, used=1)
    each = (many.memory_bytes() - empty) / len(names)

    # A run spans a whole period of the audit.
    baseline, run = sheet.measure({"one tag": wrk(one, among=1),
                                   "100,000 tags": wrk(many, among=len(names))}, stretch=2.5)
    sheet.compare(run, baseline, Target("100,000 tags / one", 0.85))
    audit, database = idle_percent([many, rig.database.server], 5)
    sheet.add(Row("Memory for each tag", each, "bytes",
                  target=Target("Memory for each tag", at_most=1024)),
              Row("CPU of the audit, before the tags go idle", audit, "%",
                  target=Target("CPU of the audit", at_most=10),
                  note=f"and {database:.1f}% of a core in MariaDB"))
    tenfold(sheet, "First use of every tag", "CPU s", cpu)
    tenfold(sheet, "Memory, by tags", "MiB", memory)


def endurance(rig: Rig, sheet: Sheet) -> None:
    """Ten minutes of mixed load"""
    names = numbered_tags(1000)
    node = rig.leafd(rig.store("MariaDB", more_tags=names), redis=True)
    first_use(node, range(len(names)))
    load = beside(
        wrk(node, connections=32, among=len(names)),
        *(wrk(node, Ask(mode), 8) for mode in MODES),
        wrk(node, Ask(count=100_000, front="json"), 1), wrk(node, Ask("opaque", 1000), 2),
        wrk(node, Ask(count=37, front="nextId"), 4), wrk(node, Ask(), 8, CLOSE),
        redis_benchmark(node, Ask("sequence", front="INCR"), 8),
        redis_benchmark(node, Ask(count=37, front="LEAF.NEXT")),
        wrk(node, Ask(tag="unknown"), 16, among=UNKNOWN_TAGS), scraper(node))

    memory: list[float] = []
    descriptors, errors = [], 0
    sheet.repeat, end = 1, time.monotonic() + 600 * sheet.seconds
    while time.monotonic() < end or len(memory) < 5:
        errors += load(10 * sheet.seconds).errors
        time.sleep(0.1)  # for the last connections to close
        memory.append(node.memory_bytes() / MIB)
        descriptors.append(node.descriptors())
    fifth = len(memory) // 5
    sheet.add(Row("Errors", errors, "", target=Target("Errors", at_most=0)),
              Row("Most memory in the last fifth / in the first", max(memory[-fifth:]), "MiB",
                  max(memory[:fifth]), Target("Growth of memory", at_most=1.05)),
              # The pool holds from one to eight connections.
              Row("Descriptors gained from the first fifth to the last",
                  max(descriptors[-fifth:]) - max(descriptors[:fifth]), "",
                  target=Target("Descriptors gained", at_most=7),
                  note=f"{min(descriptors)} to {max(descriptors)} were open"))
