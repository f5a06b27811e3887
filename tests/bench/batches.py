"""Sections of `make bench` on batches over HTTP."""

from asks import Ask, fetch
from loads import beside, wrk
from results import RELEASE, Job, Sheet, Target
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
        for name, modes in ("opaque", ["opaque"]), ("UUID", ["uuid7", "uuid4"]):
            new, old = both(*(Ask(mode, count) for mode in modes))
            sheet.measure_both({}, new, old, Target(f"Batches: {name} / {RELEASE}", 2), stretch=0.3)


def against_files(rig: Rig, sheet: Sheet) -> None:
    """Batches of 100,000, beside nginx sending as many bytes from a file

    nginx is timed with sendfile and without, and the higher rate is the baseline."""
    store = rig.store("MariaDB")
    rig.add_tag(store, "wide", start=10 ** 17)
    node = rig.leafd(store)
    for name, ask, at_least in (("18 digits", Ask(count=LARGE, tag="wide"), 0.95),
                                ("UUID", Ask("uuid7", LARGE), 0.8)):
        size = len(fetch(node, ask.path()))
        run, *baselines = sheet.measure({name: wrk(node, ask)} | {
            f"nginx{' with sendfile' * sendfile}, as {name}":
                wrk(rig.nginx(file_bytes=size, sendfile=sendfile), ask, is_file=True)
            for sendfile in (False, True)}, stretch=0.4)
        baseline = max(baselines, key=lambda run: run.rate)
        sheet.compare(run, baseline, Target(f"Batches: {name} / nginx's file", at_least),
                      cpu_bound=False)


def crowded(rig: Rig, sheet: Sheet) -> None:
    """64 callers of one ID, beside 4 of batches of 100,000

    Both load tools run on the one load core."""
    node = rig.leafd(rig.store("MariaDB"))
    small = wrk(node)
    alone, *runs = sheet.measure({
        "alone": small,
        **{f"beside {mode}": beside(small, wrk(node, Ask(mode, LARGE)))
           for mode in ("segment", "opaque")},
    }, stretch=0.7)
    for run in runs:
        sheet.compare_p99(run, alone, Target("p99 beside large batches / alone", at_most=2))
