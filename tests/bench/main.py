"""Runs sections of the benchmark, and merges their results into BUILD/bench/results.json."""

import argparse
import inspect
import os
import resource
import signal
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import batches
import clients
import matrix
import report
import reservations
import rules
import stores
import targets
from databases import MariaDB
from processes import CORES, LOAD_CORE, Failure
from results import Sheet
from rig import Rig

Section = Callable[[Rig, Sheet], None]

SUITES: dict[str, dict[str, Section]] = {
    "bench": {
        "http": targets.http,
        "https": targets.https,
        "tokens": targets.tokens,
        "batches": batches.sizes,
        "bytes": batches.against_files,
        "crowded": batches.crowded,
        "sequence": targets.sequence,
        "patterns": rules.patterns,
        "keys": rules.keys,
        "postgres": stores.postgres,
        "split": stores.split,
        "redis": targets.redis,
        "library": targets.in_process,
        "clients": clients.libraries,
        "footprint": targets.footprint,
        "flood": targets.flood,
        "nodes": reservations.eight_nodes,
        "locked": reservations.locked_rows,
        "first-use": reservations.first_uses,
        "idle": reservations.idle,
    },
    "bench-matrix": {
        "grid": matrix.grid_mariadb,
        "grid-embedded": matrix.grid_embedded,
        "grid-postgres": matrix.grid_postgres,
        "grid-rules": matrix.grid_rules,
        "grid-keys": matrix.grid_keys,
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
    path.with_suffix(".md").write_text(report.page(sheets))


def run(names: list[str], build: Path, release: Path, seconds: float, repeat: int) -> bool:
    """Returns whether every answer was right, be the targets met or not."""
    machine, sheets, failed = report.describe_machine(build), [], []
    with ExitStack() as shared:
        database = MariaDB(shared)
        for name in names:
            sheet = Sheet(inspect.getdoc(SECTIONS[name]) or name, machine, seconds, repeat)
            start = time.monotonic()
            try:
                with ExitStack() as stack:
                    SECTIONS[name](Rig(stack, build, release, database), sheet)
            except Exception as failure:
                cause = failure if isinstance(failure, Failure) else traceback.format_exc()
                print(f"bench: {name} failed: {cause}\n", file=sys.stderr)
                keep(build, name, None)
                failed.append(name)
                shared.close()  # The database may be what failed.
                database = MariaDB(shared)
                continue
            print(report.section(name, sheet))
            print(f"({time.monotonic() - start:.0f} s)\n", flush=True)
            keep(build, name, sheet)
            sheets.append(sheet)
            failed += [name] * (sheet.errors() > 0)
    if sheets:
        print(f"{report.summary(sheets)}\nAll tables are in {build}/bench/results.md.")
    if failed:
        print(f"bench: these sections failed: {' '.join(failed)}", file=sys.stderr)
    return not failed


def publish(build: Path, page: Path) -> None:
    sheets = report.load(build / "bench/results.json")
    # A shorter run has fewer tags and keys than the targets name.
    whole = {name for name, sheet in sheets.items() if sheet.seconds >= 1}
    if missing := [name for name in SUITES["bench"] if name not in whole]:
        sys.exit("bench: some results are missing, or of a DURATION below 1; run make bench "
                 f"ONLY='{' '.join(missing)}'")
    text, summary = page.read_text(), report.summary([sheets[name] for name in SUITES["bench"]])
    page.write_text(text[:text.index(BEGIN)] + f"{BEGIN}\n{summary}\n" + text[text.index(END):])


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
