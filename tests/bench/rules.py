"""Sections of `make bench` on tags with rules."""

import time
from dataclasses import replace

from asks import Ask
from first_use import AT_ONCE, first_use_of_keys
from loads import redis_benchmark, slap, wrk
from processes import Failure, idle_percent
from results import Row, Sheet, Target
from rig import FIRST_ID, Rig, Store
from targets import IDLE_CPU, MIB

DATED = ["--pattern", "SO{YYYY}{MM}{DD}-{000000}", "--zone", "Asia/Shanghai"]
KEYED = Ask("id", tag="shop:", key="k")
# Each tag's options, and what its IDs look like.
RULES = {
    "dated": (DATED, r"SO\d{8}-\d{6,}"),
    "checked": (["--pattern", "4{0000000000}{luhn}"], r"4\d{11,}"),
    "coupon": (["--mode", "opaque", "--digits", "15", "--pattern", "{base32}"], "[0-9A-Z]{10}"),
    "capped": (["--max", str(10 ** 15)], r"\d{10,}"),
    "daily": ([*DATED, "--restart", "day"], r"SO\d{8}-\d{6,}"),
    "invoice": (["--pattern", "{key}/{YYYY}/{0000}", "--zone", "Europe/Berlin", "--keyed",
                 "--restart", "year"], r"acme/\d{4}/\d{4,}"),
}


def add_rule(rig: Rig, store: Store, name: str) -> Ask:
    options, spelled = RULES[name]
    rig.add_tag(store, name, *options, start=1 if "opaque" in options else FIRST_ID)
    return Ask("id", tag=name, key="acme" * ("--keyed" in options), spelled=spelled)


def patterns(rig: Rig, sheet: Sheet) -> None:
    """Patterns and daily counters over HTTP

    "dated" is a buffered tag that shows the date, "checked" has a Luhn digit, "coupon" is opaque in
    base 32, and "daily" restarts each day."""
    store = rig.store("MariaDB")
    buffered = {name: add_rule(rig, store, name) for name in ("dated", "checked", "coupon")}
    daily = add_rule(rig, store, "daily")
    node = rig.leafd(store)

    plain, *runs = sheet.measure({"plain": wrk(node)}
                                 | {name: wrk(node, ask) for name, ask in buffered.items()},
                                 stretch=0.5)
    for run in runs:
        sheet.compare(run, plain, Target("Pattern / plain ID", 0.95))
    for run in sheet.measure({f"{name} ×{count:,}": wrk(node, replace(ask, count=count))
                              for name, ask in buffered.items() for count in (1000, 100_000)},
                             stretch=0.3):
        sheet.add(Row(run.name, run.ids_per_second(), "IDs/s",
                      target=Target("Batches: pattern", 20e6), errors=run.errors))
    sequence, run = sheet.measure({"sequence": wrk(node, Ask("sequence")),
                                   "daily": wrk(node, daily)}, stretch=0.7)
    sheet.compare(run, sequence, Target("Daily counter / sequence", 0.9), cpu_bound=False)


def keys(rig: Rig, sheet: Sheet) -> None:
    """Counters for a million keys, asked for in a scattered order by 64 clients

    Each key is first used once, and must give 1. The baseline is mariadb-slap on the same MariaDB:
    one upsert with autocommit for each ID, in a copy of leafd's table and its rows. The buffer pool
    must hold both. A DURATION below 1 scales the keys down."""
    count = max(AT_ONCE, round(1e6 * min(1, sheet.seconds)))
    store, ask = rig.store("MariaDB"), KEYED
    rig.add_tag(store, ask.tag, "--keyed", start=1)
    node, incr = rig.leafd(store, redis=True), replace(ask, front="INCR")
    sheet.runs.append(replace(first_use_of_keys(node, incr, range(count)), name="first use"))
    time.sleep(1)
    sheet.add(Row(f"Memory after {count:,} keys", node.memory_bytes() / MIB, "MiB",
                  target=Target("Memory after a million keys", at_most=40)),
              Row("CPU when idle after them", idle_percent([node], 4)[0], "%", target=IDLE_CPU))

    rig.database.sql(f"CREATE OR REPLACE TABLE counter LIKE {store.schema}.leaf_counter;"
                     f"INSERT INTO counter SELECT * FROM {store.schema}.leaf_counter")
    upserts = slap(
        rig.database,
        "INSERT INTO counter (biz_tag, period, counter_key, next_id, taken) VALUES "
        f"('{ask.tag}', 0, CONCAT('{ask.key}', LPAD(FLOOR(RAND() * {count}), 12, '0')), 2, 1) "
        "ON DUPLICATE KEY UPDATE next_id = next_id + 1", "SELECT SUM(next_id - 1) FROM counter")
    pages_read = rig.database.status("Innodb_buffer_pool_reads")
    baseline, over_http, idempotent, pipelined = sheet.measure({
        "upserts": upserts,
        "HTTP": wrk(node, ask, among=count),
        "HTTP with idempotency keys": wrk(node, ask, among=count, idempotent=True),
        "INCR, pipeline 16": redis_benchmark(node, incr, 16, among=count),
    })
    # A few belong to the server's own tables. Either table of counters has thousands.
    if rig.database.status("Innodb_buffer_pool_reads") > pages_read + 100:
        raise Failure("the database read its tables from disk; enlarge its buffer pool")
    for run, against, target in (
            (over_http, baseline, Target("A million keys / MariaDB's upserts", 1.5)),
            (pipelined, baseline, Target("The same, in Redis pipelines", 3)),
            (idempotent, over_http, Target("Idempotency keys / none", 0.6))):
        sheet.compare(run, against, target, cpu_bound=False)
