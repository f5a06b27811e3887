"""Taking interleaved runs, and judging their medians against targets."""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass, field, replace

RELEASE = "1.0.0"


@dataclass(frozen=True)
class Target:
    """Several rows may have one target, and the worst of them then stands for it. One with no
    bound only puts its figure in the summary."""

    name: str
    at_least: float | None = None
    at_most: float | None = None


# A tenth is allowed for noise.
NO_SLOWER = Target(f"Any rate / {RELEASE}", 0.9)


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


Job = Callable[[float], Run]


@dataclass(frozen=True)
class Row:
    """One line of the verdict. A target applies to the ratio, or else to the figure."""

    measure: str
    figure: float
    unit: str
    baseline: float | None = None
    target: Target | None = None
    note: str = ""
    errors: int = 0

    def judged(self) -> float:
        return self.figure if self.baseline is None else self.figure / self.baseline

    def margin(self) -> float:
        """How far it is on the good side of its target, as a share of that."""
        assert self.target
        if self.errors != 0:
            return -math.inf
        if self.target.at_least is not None:
            return self.judged() / self.target.at_least - 1
        if self.target.at_most is None:
            return math.inf
        return (self.target.at_most - self.judged()) / (self.target.at_most or 1)

    def verdict(self) -> str:
        if self.errors != 0:
            return "**failed**"
        if not self.target or self.margin() == math.inf:
            return ""
        return "met" if self.margin() >= 0 else "**missed**"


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

    description: str  # a title, and then what is particular to its method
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
                     target: Target = NO_SLOWER, stretch: float = 1, warm: bool = True,
                     cpu_bound: bool = True) -> list[Run]:
        """Runs each new job next to the release's of the same name, and holds it to a target.
        Returns the runs of the baselines and of the new jobs."""
        jobs = dict(baselines)
        for name in new:
            jobs |= {name: new[name], f"{RELEASE} {name}": old[name]}
        runs = {run.name: run for run in self.measure(jobs, stretch, warm)}
        for name in new:
            self.compare(runs[name], replace(runs[f"{RELEASE} {name}"], name=RELEASE), target,
                         cpu_bound)
        return [runs[name] for name in baselines | new]

    def compare(self, run: Run, baseline: Run, target: Target | None = None,
                cpu_bound: bool = True) -> None:
        """By rate, unless the load tool held back a server that only its CPU should limit."""
        row = Row(f"{run.name} / {baseline.name}", run.ids_per_second(), "IDs/s",
                  baseline.ids_per_second(), target, errors=run.errors + baseline.errors)
        if baseline.cpu_us > 0 and (run.tool_saturated() or baseline.tool_saturated()):
            by_cpu = replace(row, figure=1e9 / run.cpu_ns_per_id(), unit="IDs/CPU s",
                             baseline=1e9 / baseline.cpu_ns_per_id())
            row, other = (by_cpu, row) if cpu_bound else (row, by_cpu)
            row = replace(row, note=f"tool saturated; {other.judged():,.2f}× in {other.unit}")
        self.rows.append(row)

    def compare_cpu(self, run: Run, baseline: Run, target: Target | None) -> None:
        self.rows.append(Row(f"{run.name} / {baseline.name}", run.cpu_ns_per_id(), "CPU ns/ID",
                             baseline.cpu_ns_per_id(), target,
                             errors=run.errors + baseline.errors))

    def compare_p99(self, run: Run, baseline: Run, target: Target | None) -> None:
        """A refusal is an error only for a run that has a target."""
        self.rows.append(Row(f"p99 of {run.name} / {baseline.name}", run.p99_ms or 0, "ms",
                             baseline.p99_ms, target,
                             f"{run.refused:.2%} refused" * (run.refused > 0),
                             run.errors + bool(target and run.refused)))

    def allow_either(self) -> None:
        """Of the last two rows, only the one that does better keeps its target."""
        worse = min(-2, -1, key=lambda index: self.rows[index].margin())
        self.rows[worse] = replace(self.rows[worse], target=None)

    def add(self, *rows: Row) -> None:
        self.rows += rows

    def errors(self) -> int:
        return sum(abs(run.errors) for run in self.runs) + sum(abs(row.errors) for row in self.rows)
