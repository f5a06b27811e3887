"""Sections of `make bench` that set one kind of store against another."""

from asks import Ask
from loads import pgbench, wrk
from processes import Server
from results import Sheet, Target
from rig import Rig, Store

BUFFERED = [Ask(), Ask(count=100_000), Ask("opaque", 1000)]


def in_pairs(sheet: Sheet, nodes: dict[str, Server], asks: list[Ask], target: Target) -> None:
    """Holds the second node to the first."""
    for ask in asks:
        baseline, run = sheet.measure({f"{ask.mode} ×{ask.count:,}, {name}": wrk(node, ask)
                                       for name, node in nodes.items()}, stretch=0.4)
        sheet.compare(run, baseline, target, cpu_bound=ask.mode != "sequence")


def postgres(rig: Rig, sheet: Sheet) -> None:
    """PostgreSQL

    INSERT is pgbench on the same server: 64 clients with a prepared statement, into a table with
    only an identity key. Its runs are longer, since each starts 64 cold sessions. Buffered modes
    are to equal MariaDB's, with 5% allowed for noise."""
    node = rig.leafd(rig.store("PostgreSQL"))
    rig.postgres.sql("CREATE TABLE ticket (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY)")
    script = rig.folder() / "insert.sql"
    script.write_text("INSERT INTO ticket DEFAULT VALUES RETURNING id")
    baseline, run = sheet.measure({"INSERT … RETURNING": pgbench(rig.postgres, script),
                                   "sequence": wrk(node, Ask("sequence"))}, stretch=1.5)
    sheet.compare(run, baseline, Target("Sequence / PostgreSQL's `INSERT`", 1.5), cpu_bound=False)
    in_pairs(sheet, {"MariaDB": rig.leafd(rig.store("MariaDB")), "PostgreSQL": node},
             [*BUFFERED, Ask("snowflake")], Target("Buffered, PostgreSQL / MariaDB", 0.95))


def split_store(rig: Rig) -> Store:
    store = rig.store("MariaDB")
    rig.leafctl(store, "store", "split", rig.new_url("MariaDB", f"{store.schema}_other"),
                "--lanes", "1-9", "--yes")
    return store


def split(rig: Rig, sheet: Sheet) -> None:
    """A split store beside a whole one

    It keeps one lane, so its counters jump as often as any can."""
    whole, part = rig.store("MariaDB"), split_store(rig)
    in_pairs(sheet, {"whole": rig.leafd(whole), "split": rig.leafd(part)},
             [*BUFFERED, Ask("snowflake"), Ask("sequence"), Ask("sequence", 1000)],
             Target("Split store / whole", 0.9))
