"""Taking interleaved runs, and judging their medians against targets."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass, field, replace

RELEASE = "1.0.0"
# A rate within this share of the release's counts as no slower.
NOISE = 0.1


@dataclass(frozen=True)
class Run:
    rate: float  # requests, or library calls, a second
    count: int  # IDs in each
    cpu_us: float  # of the server, for each
    p99_ms: float | None = None
    errors: int = 0
    server_busy: float = 0  # shares of a core
    tool_busy: float = 0
    refused: float = 0  # a share of the requests, where that is not an error
    name: str = ""
    spread: float = 0  # the range of the rates behind a median, as a share of it

    def ids_per_second(self) -> float:
        return self.rate * self.count

    def cpu_ns_per_id(self) -> float:
        return 1000 * self.cpu_us / self.count

    def tool_saturated(self) -> bool:
        return self.tool_busy > max(0.9, self.server_busy)

    def is_baseline(self) -> bool:
        return self.name.startswith(("nginx", "libmicrohttpd", "Redis ", "INSERT", "atomic_",
                                     "libuuid", "bare "))


Job = Callable[[float], Run]


@dataclass(frozen=True)
class Row:
    """One line of the verdict. A target applies to the ratio, or else to the figure."""

    measure: str
    figure: float
    unit: str
    baseline: float | None = None
    at_least: float | None = None
    at_most: float | None = None
    note: str = ""
    errors: int = 0

    def judged(self) -> float:
        return self.figure if self.baseline is None else self.figure / self.baseline

    def verdict(self) -> str:
        if self.errors != 0:
            return "**failed**"
        if self.at_least is not None:
            return "met" if self.judged() >= self.at_least else "**missed**"
        if self.at_most is not None:
            return "met" if self.judged() <= self.at_most else "**missed**"
        return ""


def median_run(name: str, runs: list[Run]) -> Run:
    def median(read: Callable[[Run], float]) -> float:
        return statistics.median(map(read, runs))

    rates = [run.rate for run in runs]
    return replace(
        runs[0], name=name, rate=statistics.median(rates), cpu_us=median(lambda run: run.cpu_us),
        p99_ms=runs[0].p99_ms and median(lambda run: run.p99_ms or 0),
        errors=sum(run.errors for run in runs), server_busy=median(lambda run: run.server_busy),
        tool_busy=median(lambda run: run.tool_busy), refused=max(run.refused for run in runs),
        spread=(max(rates) - min(rates)) / statistics.median(rates))


@dataclass
class Sheet:
    """The results of one section."""

    title: str
    machine: str
    seconds: float
    repeat: int
    runs: list[Run] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)

    def measure(self, jobs: dict[str, Job], stretch: float = 1, warm: bool = True) -> list[Run]:
        """Runs the jobs in turn, forwards then backwards so that drift favours none of them."""
        seconds = self.seconds * stretch
        for job in jobs.values() if warm else []:
            job(seconds / 4)
        taken: dict[str, list[Run]] = {name: [] for name in jobs}
        for turn in range(self.repeat):
            for name in reversed(jobs) if turn % 2 else jobs:
                taken[name].append(jobs[name](seconds))
        medians = [median_run(name, runs) for name, runs in taken.items()]
        self.runs += medians
        return medians

    def measure_both(self, baselines: dict[str, Job], new: dict[str, Job], old: dict[str, Job],
                     at_least: float = 1 - NOISE, stretch: float = 1, warm: bool = True,
                     cpu_bound: bool = True) -> list[Run]:
        """Runs each new job next to the release's of the same name, and holds it to a ratio.
        Returns the runs of the baselines and of the new jobs."""
        jobs = dict(baselines)
        for name in new:
            jobs |= {name: new[name], f"{RELEASE} {name}": old[name]}
        runs = {run.name: run for run in self.measure(jobs, stretch, warm)}
        for name in new:
            self.compare(runs[name], replace(runs[f"{RELEASE} {name}"], name=RELEASE), at_least,
                         cpu_bound)
        return [runs[name] for name in baselines | new]

    def compare(self, run: Run, baseline: Run, at_least: float | None = None,
                cpu_bound: bool = True) -> None:
        """By rate, unless the load tool held back a server that only its CPU should limit."""
        row = Row(f"{run.name} / {baseline.name}", run.ids_per_second(), "IDs/s",
                  baseline.ids_per_second(), at_least, errors=run.errors + baseline.errors)
        if run.tool_saturated() or baseline.tool_saturated():
            by_cpu = replace(row, figure=1e9 / run.cpu_ns_per_id(), unit="IDs/CPU s",
                             baseline=1e9 / baseline.cpu_ns_per_id())
            row, other = (by_cpu, row) if cpu_bound else (row, by_cpu)
            row = replace(row, note=f"tool saturated; {other.judged():,.2f}× in {other.unit}")
        self.rows.append(row)

    def compare_cpu(self, run: Run, baseline: Run, at_most: float) -> None:
        self.rows.append(Row(f"{run.name} / {baseline.name}", run.cpu_ns_per_id(), "CPU ns/ID",
                             baseline.cpu_ns_per_id(), at_most=at_most,
                             errors=run.errors + baseline.errors))

    def add(self, *rows: Row) -> None:
        self.rows += rows

    def errors(self) -> int:
        return sum(abs(run.errors) for run in self.runs)
