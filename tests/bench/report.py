"""Results as Markdown tables, and the file that keeps them between runs."""

import json
import os
import re
from dataclasses import asdict
from pathlib import Path

from databases import DISK
from processes import CORES, output_of
from results import Row, Run, Sheet, Target

PACKAGES = {"gcc": "gcc", "libmicrohttpd12": "libmicrohttpd", "mariadb-server-core": "MariaDB",
            "postgresql": "PostgreSQL", "nginx": "nginx", "redis-server": "Redis", "wrk": "wrk"}


def describe_machine(build: Path) -> str:
    processor = re.findall(r"Model name:\s*(.*)", output_of(["env", "LC_ALL=C", "lscpu"]))[0]
    virtual = " hypervisor" in Path("/proc/cpuinfo").read_text()
    disk = output_of(["findmnt", "--noheadings", "--output", "FSTYPE", "--target", DISK]).split()[0]
    listed = output_of(["sh", "-c", 'dpkg-query --show "$@" || true', "sh", *PACKAGES])
    versions = [f"{PACKAGES[name]} {version}" for name, version in
                re.findall(r"^([^:\s]+)\S*\t(?:\d+:)?([\d.]+)", listed, re.MULTILINE)]
    return (f"{len(CORES)} {'virtual ' * virtual}cores of {processor}, {disk}, "
            f"Linux {os.uname().release.split('-')[0]}; "
            + ", ".join([output_of([build / "leafd", "--version"]).strip(), *versions]))


def load(path: Path) -> dict[str, Sheet]:
    saved = json.loads(path.read_text()) if path.exists() else {}
    for sheet in saved.values():
        sheet["runs"] = [Run(**run) for run in sheet["runs"]]
        sheet["rows"] = [Row(**row | {"target": row["target"] and Target(**row["target"])})
                         for row in sheet["rows"]]
    return {name: Sheet(**sheet) for name, sheet in saved.items()}


def save(path: Path, sheets: dict[str, Sheet]) -> None:
    path.write_text(json.dumps({name: asdict(sheet) for name, sheet in sheets.items()}, indent=1))


def number(value: float) -> str:
    """To three significant digits."""
    rounded = float(f"{value:.3g}")
    if rounded >= 1e6:
        return f"{rounded / 1e6:,g} M"
    return f"{rounded:,g}"


def table(head: list[str], lines: list[list[str]]) -> str:
    """Padded, so that it reads well in a terminal too. Empty columns are left out."""
    columns = [column for column in zip(head, *lines) if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    cells = [[cell.ljust(width) for cell, width in zip(line, widths)] for line in zip(*columns)]
    cells.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


def figure_of(row: Row) -> str:
    return f"{number(row.figure)} {row.unit}".strip()


def ratio_of(row: Row) -> str:
    return "" if row.baseline is None else f"{number(row.judged())}×"


def target_of(row: Row) -> str:
    if not row.target or row.target == Target(row.target.name):
        return ""
    least, most = row.target.at_least, row.target.at_most
    sign, bound = ("≤", most) if least is None else ("≥", least)
    return f"{sign}{number(bound or 0)}{'×' * (row.baseline is not None)}"


def verdicts(rows: list[Row]) -> str:
    return table(["Measure", "Figure", "Baseline", "Ratio", "Target", "Verdict", "Note"],
                 [[row.measure, figure_of(row),
                   "" if row.baseline is None else number(row.baseline), ratio_of(row),
                   target_of(row), row.verdict(), row.note] for row in rows])


def details(runs: list[Run]) -> str:
    batched = any(run.count > 1 for run in runs)
    per_id = batched or any(run.cpu_us < 1 for run in runs)
    return table(
        ["Load", "Requests/s", "IDs/s", "Spread", "p99 ms", "Errors", "CPU µs/request", "CPU ns/ID",
         "Server busy", "Tool busy"],
        [[run.name, number(run.rate), number(run.ids_per_second()) * batched,
          f"{run.spread:.0%}" * (run.spread > 0), number(run.p99_ms) if run.p99_ms else "",
          str(run.errors), number(run.cpu_us) * (batched or not per_id),
          number(run.cpu_ns_per_id()) * per_id, f"{run.server_busy:.0%}",
          f"{run.tool_busy:.0%}{', saturated' * run.tool_saturated()}" * (run.tool_busy > 0)]
         for run in runs])


def grid(runs: list[Run]) -> str:
    """A line for each name before the ×, and a column for each count."""
    counts = sorted({run.count for run in runs})
    lines: dict[str, list[str]] = {}
    for run in runs:
        lines.setdefault(run.name.split(" ×")[0], []).append(
            f"{number(run.ids_per_second())} ({number(run.cpu_ns_per_id())})"
            + "†" * run.tool_saturated() + f" **{run.errors} errors**" * (run.errors != 0))
    return (table(["IDs/s (CPU ns/ID)", *(f"×{count:,}" for count in counts)],
                  [[name, *cells] for name, cells in lines.items()])
            + "\n† The load tool saturated before the server.\n")


def section(name: str, sheet: Sheet) -> str:
    title, _, method = sheet.description.partition("\n\n")
    parts = [f"## {title}\n",
             f"`make bench ONLY={name}`, with `DURATION={sheet.seconds:g}`; "
             + (f"medians of {sheet.repeat} runs." if sheet.repeat > 1 else "one run.")
             + f"\n{method}".rstrip() + "\n"]
    if sheet.rows:
        parts.append(verdicts(sheet.rows))
    if sheet.runs:
        parts.append(details(sheet.runs) if sheet.rows else grid(sheet.runs))
    return "\n".join(parts)


def summary(sheets: list[Sheet]) -> str:
    """A line for each target, from the worst of its rows."""
    rows: dict[str, list[Row]] = {}
    for sheet in sheets:
        for row in sheet.rows:
            if row.target:
                rows.setdefault(row.target.name, []).append(row)
    worst = {name: min(alike, key=Row.margin) for name, alike in rows.items()}
    judged = [row.verdict() for row in worst.values() if row.verdict()]
    machines = ", and on ".join(sorted({sheet.machine for sheet in sheets}))
    tally = f"{judged.count('met')} of {len(judged)} targets are met"
    return f"Measured on {machines}. {tally}.\n\n" + table(
        ["Measure", "Figure", "Target", "Verdict"],
        [[name, ", ".join(filter(None, [figure_of(row), ratio_of(row)])), target_of(row),
          row.verdict()] for name, row in worst.items()]) * bool(worst)


def page(sheets: dict[str, Sheet]) -> str:
    return "\n".join([summary(list(sheets.values())),
                      *(section(name, sheet) for name, sheet in sheets.items())])
