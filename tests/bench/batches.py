"""Sections of `make bench` on batches over HTTP."""

from asks import Ask, fetch
from loads import beside, wrk
from processes import Server
from results import RELEASE, Job, Row, Run, Sheet, Target
from rig import Rig

LARGE = 100_000


def sizes(rig: Rig, sheet: Sheet) -> None:
    """Batches over HTTP

    There are 64 connections for batches of 1,000, and 4 for those of 100,000."""
    nodes = [each.leafd(each.store("MariaDB")) for each in (rig, rig.released())]

    def both(*asks: Ask) -> list[dict[str, Job]]:
        return [{f"{ask.mode}, {ask.front} ×{ask.count:,}": wrk(node, ask) for ask in asks}
                for node in nodes]

    for count in 1000, LARGE:
        new, old = both(Ask(count=count))
        json, text = sheet.measure_both(both(Ask(count=count, front="json"))[0], new, old,
                                        stretch=0.4)
        sheet.compare(json, text, Target("Batches: JSON / text", 0.8))
        sheet.add(Row(text.name, text.ids_per_second(), "IDs/s",
                      target=Target(f"Batches of {count:,}")))
        new, old = both(Ask("opaque", count))
        sheet.measure_both({}, new, old, Target(f"Batches: opaque / {RELEASE}", 2), stretch=0.3)
    new, old = both(Ask("uuid7", 1000), Ask("uuid4", 1000))
    sheet.measure_both({}, new, old, stretch=0.3)


def against_files(rig: Rig, sheet: Sheet) -> None:
    """Batches of 100,000, beside nginx sending as many bytes from a file

    nginx is timed with sendfile and without, and the higher rate is the baseline. UUIDs are to meet
    either of their two targets."""
    store = rig.store("MariaDB")
    rig.add_tag(store, "wide", start=10 ** 17)
    node, old = rig.leafd(store), rig.released().leafd(rig.released().store("MariaDB"))

    def measure(name: str, ask: Ask, jobs: dict[str, Job]) -> list[Run]:
        """Returns nginx's run, and then those of the jobs."""
        size = len(fetch(node, ask.path()))
        copied, sent, *runs = sheet.measure({
            f"nginx{' with sendfile' * sendfile}, as {name}":
                wrk(rig.nginx(file_bytes=size, sendfile=sendfile), ask, is_file=True)
            for sendfile in (False, True)} | jobs, stretch=0.4)
        return [max(copied, sent, key=lambda run: run.rate), *runs]

    wide = Ask(count=LARGE, tag="wide")
    nginx, run = measure("18 digits", wide, {"18 digits": wrk(node, wide)})
    sheet.compare(run, nginx, Target("Batches: 18 digits / nginx's file", 0.95), cpu_bound=False)

    nginx, *runs = measure("UUIDs", Ask("uuid7", LARGE), {
        prefix + mode: wrk(server, Ask(mode, LARGE))
        for mode in ("uuid7", "uuid4") for prefix, server in (("", node), (f"{RELEASE} ", old))})
    for run, released in runs[:2], runs[2:]:
        sheet.compare(run, nginx, Target("Batches: UUID / nginx's file", 0.8), cpu_bound=False)
        sheet.compare(run, released, Target(f"Batches: UUID / {RELEASE}", 2))
        sheet.allow_either()


def crowded(rig: Rig, sheet: Sheet) -> None:
    """64 callers of one ID, beside 4 of batches of 100,000

    Both load tools run on the one load core."""
    node, old = (each.leafd(each.store("MariaDB")) for each in (rig, rig.released()))

    def crowd(server: Server, mode: str) -> Job:
        return beside(wrk(server), wrk(server, Ask(mode, LARGE)))

    alone, *runs, released = sheet.measure({
        "alone": wrk(node),
        **{f"beside {mode}": crowd(node, mode) for mode in ("segment", "opaque")},
        f"{RELEASE} beside opaque": crowd(old, "opaque"),
    }, stretch=0.7)
    for run in runs:
        sheet.compare_p99(run, alone, Target("p99 beside large batches / alone", at_most=2))
    sheet.compare_p99(runs[-1], released, None)
