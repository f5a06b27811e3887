"""Runs sections of the benchmark, and merges their results into BUILD/bench/results.json."""

import argparse
import os
import resource
import signal
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import clients
import matrix
import plot
import report
import reservations
import targets
from processes import CORES, LOAD_CORE, Failure
from results import Sheet
from rig import Database, Rig

Section = Callable[[Rig, Sheet], None]

SUITES: dict[str, dict[str, Section]] = {
    "bench": {
        "http": targets.http,
        "tokens": targets.tokens,
        "batches": targets.batches,
        "sequence": targets.sequence,
        "redis": targets.redis,
        "library": targets.in_process,
        "clients": clients.libraries,
        "footprint": targets.footprint,
        "flood": targets.flood,
        "nodes": reservations.eight_nodes,
        "locked": reservations.locked_rows,
        "first-http": reservations.first_use_http,
        "first-redis": reservations.first_use_redis,
        "idle": reservations.idle,
    },
    "bench-matrix": {
        "grid": matrix.grid_mariadb,
        "grid-embedded": matrix.grid_embedded,
        "scaling": matrix.scaling,
        "awkward": matrix.awkward,
        "tags": matrix.many_tags,
    },
    "bench-endurance": {"endurance": matrix.endurance},
}
SECTIONS = {name: section for suite in SUITES.values() for name, section in suite.items()}
BEGIN, END = "<!-- begin: written by make bench-docs -->\n", "<!-- end -->\n"


def keep(build: Path, name: str, sheet: Sheet | None) -> None:
    """A section that failed takes its older results with it."""
    path = build / "bench/results.json"
    merged = {**report.load(path), name: sheet}
    sheets = {name: kept for name in SECTIONS if (kept := merged.get(name))}
    report.save(path, sheets)
    path.with_suffix(".md").write_text(report.page(sheets, "results.svg"))
    path.with_suffix(".svg").write_text(plot.draw(sheets))


def run(names: list[str], build: Path, release: Path, seconds: float, repeat: int) -> bool:
    """Returns whether every answer was right, be the targets met or not."""
    machine, sheets = report.describe_machine(build), []
    with ExitStack() as whole_run:
        database = Database(whole_run)
        for name in names:
            sheet = Sheet(SECTIONS[name].__doc__ or name, machine, seconds, repeat)
            start = time.monotonic()
            try:
                with ExitStack() as stack:
                    SECTIONS[name](Rig(stack, build, release, database), sheet)
            except (Failure, OSError) as failure:
                print(f"bench: {name} failed: {failure}\n", file=sys.stderr)
                keep(build, name, None)
                continue
            print(report.section(name, sheet))
            print(f"({time.monotonic() - start:.0f} s)\n", flush=True)
            keep(build, name, sheet)
            sheets.append(sheet)
    print(report.tally(sheets))
    return len(sheets) == len(names) and not any(sheet.errors() for sheet in sheets)


def publish(build: Path, page: Path) -> None:
    sheets = report.load(build / "bench/results.json")
    if not sheets:
        sys.exit("bench: there are no results yet; run make bench")
    if missing := [name for name in SECTIONS if name not in sheets]:
        print(f"bench: the page will lack these sections: {' '.join(missing)}", file=sys.stderr)
    picture, text = page.with_suffix(".svg"), page.read_text()
    picture.write_text(plot.draw(sheets))
    page.write_text(text[:text.index(BEGIN)] + f"{BEGIN}\n{report.page(sheets, picture.name)}\n"
                    + text[text.index(END):])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="SECTION", help=", ".join([*SUITES, *SECTIONS]))
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--released", type=Path, default=Path("build/released"))
    parser.add_argument("--duration", type=float, default=1, help="the seconds of a usual run")
    parser.add_argument("--repeat", type=int, default=5, help="the runs behind a usual median")
    parser.add_argument("--publish", type=Path, metavar="PAGE", help="write the results there")
    options = parser.parse_args()
    if options.publish:
        return publish(options.build, options.publish)

    names = [name for word in options.names for name in SUITES.get(word) or [word]]
    if not names or not SECTIONS.keys() >= set(names):
        parser.error(f"name one or more of these sections: {' '.join(SECTIONS)}")
    if not (options.duration > 0 and options.repeat > 0):
        parser.error("the duration and the number of runs must be above 0")
    if len(CORES) < 2:
        parser.error("two cores are needed: one for the server, and one for the load")

    os.sched_setaffinity(0, LOAD_CORE)
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    # As an exception, it stops the servers and removes their folders.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folders = options.build.resolve(), options.released.resolve()
    sys.exit(0 if run(names, *folders, options.duration, options.repeat) else 1)


if __name__ == "__main__":
    main()
