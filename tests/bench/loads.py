"""The load tools. Each function gives a job, which runs for the seconds that it is given, then
checks a sample of the answers."""

import csv
import itertools
import os
import re
import signal
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from asks import Ask, check_ids, fetch, metric
from databases import MariaDB, PostgreSQL
from processes import (CORES, ENVIRONMENT, LOAD_CORE, SERVER_CORE, Command, Failure, Server,
                       output_of, pinned)
from results import Job, Run
from rig import TAG, Rig, Store

WRK_SCRIPT = Path(__file__).with_name("wrk.lua")
SEEDS = itertools.count(1)
UNKNOWN_TAGS = 1_000_000_000
CLIENTS = 64


@dataclass
class Effort:
    output: str
    server_seconds: float
    tool_seconds: float

    def run(self, requests: int, seconds: float, count: int, p99_ms: float | None) -> Run:
        if requests == 0:
            raise Failure(f"no request was answered: {self.output}")
        return Run(requests / seconds, count, 1e6 * self.server_seconds / requests, p99_ms,
                   server_busy=self.server_seconds / seconds, tool_busy=self.tool_seconds / seconds)


def is_interruptible(pid: int) -> bool:
    """Whether it has a handler for SIGINT yet, or has ended."""
    status = Path(f"/proc/{pid}/status").read_text()
    caught = int(status.split("SigCgt:")[1].split()[0], 16)
    return bool(caught >> (signal.SIGINT - 1) & 1) or "(zombie)" in status


def drive(server: Server, command: Command, environment: dict[str, str] = {},
          interrupt_after: float | None = None) -> Effort:
    """Runs a tool on the load core. One that is to be interrupted catches SIGINT as it starts."""
    with subprocess.Popen(pinned(LOAD_CORE, command), env=ENVIRONMENT | environment, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as tool:
        assert tool.stdout
        try:
            while interrupt_after and not is_interruptible(tool.pid):
                time.sleep(0.001)
            before = server.cpu_seconds()
            if interrupt_after:
                time.sleep(interrupt_after)
                os.kill(tool.pid, signal.SIGINT)
            output = tool.stdout.read()
            used = server.cpu_seconds() - before
        except BaseException:
            tool.kill()
            raise
        _, tool.returncode, usage = os.wait4(tool.pid, 0)
    if tool.returncode != 0:
        raise Failure(f"{command[0]} failed: {output[-500:]}")
    return Effort(output, used, usage.ru_utime + usage.ru_stime)


def wrk(server: Server, ask: Ask = Ask(), connections: int = 0, headers: dict[str, str] = {},
        among: int = 0, may_refuse: bool = False, idempotent: bool = False,
        is_file: bool = False) -> Job:
    """With `among`, each request is for one of that many numbered tags or keys. UNKNOWN_TAGS is a
    flood, in which any answer but a refusal is an error. With `may_refuse`, the caller judges
    refusals. With `idempotent`, each request has an idempotency key of its own."""
    connections = connections or ask.connections()
    # Long enough to open every connection and answer on it.
    shortest = connections * (0.03 if server.scheme == "https" else 2e-4 + ask.count / 1e6)
    command = ["wrk", "--threads", 1, "--connections", connections,
               "--timeout", "5s", "--script", WRK_SCRIPT,
               *(f"--header={name}: {value}" for name, value in headers.items()),
               f"{server.scheme}://127.0.0.1:{server.port}{ask.path()}"]
    sample = ask.numbered(among - 1) if among else ask

    def hidden_errors() -> int:
        """Tinyid's paths report a failure with status 200. Unknown tags are left out, since a
        flood may be running too, and the sample shows whether this tag is known."""
        if not ask.is_tinyid():
            return 0
        return int(metric(server, r'leaf_errors_total(?!{code="unknown_tag")'))

    def job(seconds: float) -> Run:
        errors = -hidden_errors()
        # wrk takes whole seconds, but looks for an interrupt ten times a second.
        seconds = max(seconds, shortest, 0.1)
        effort = drive(server, [*command, "--duration", int(seconds) + 2],
                       {"AMONG": str(among or ""), "IDEMPOTENT": "1" * idempotent,
                        "SEED": str(next(SEEDS))}, seconds - 0.05)
        requests, duration_us, p99_us, refused, broken = map(int, effort.output.split()[-5:])
        if requests == broken == 0 and seconds < 2:
            return job(2 * seconds)
        errors += hidden_errors() + broken
        run = effort.run(requests, duration_us / 1e6, ask.count, p99_us / 1000)
        if may_refuse:
            run = replace(run, refused=refused / requests)
        elif among == UNKNOWN_TAGS:
            errors += requests - refused
            fetch(server, sample.path(), headers, status=404)
        else:
            errors += refused
            if not is_file:
                sample.check_http(server, headers)
        return replace(run, errors=errors)

    return job


def counted(send: Callable[[int], Run], unit: int) -> Job:
    """For a tool that takes a number of requests, in multiples of `unit`, and not a time."""
    rate = 0.0

    def job(seconds: float) -> Run:
        nonlocal rate
        while True:
            requests = unit * max(1, round(rate * seconds / unit))
            run = send(requests)
            rate = run.rate
            if requests / rate > seconds / 2:
                return run

    return job


def redis_benchmark(server: Server, ask: Ask, pipeline: int = 1, among: int = 0) -> Job:
    """The tool fails at the first error that it is sent. `among` is a number of keys."""
    command = replace(ask, key=ask.key + "__rand_int__" * (among > 0)).command()

    def send(requests: int) -> Run:
        effort = drive(server, ["redis-benchmark", "-h", "127.0.0.1", "-p", server.redis_port,
                                "-c", ask.connections(), "-P", pipeline, "-n", requests, "--csv",
                                *["-r", among] * (among > 0), *command])
        figures = next(csv.DictReader(effort.output.splitlines()[-2:]))
        ask.check_redis(server)
        seconds = max(requests / float(figures["rps"]), 0.001)
        return effort.run(requests, seconds, ask.count, float(figures["p99_latency_ms"]))

    return counted(send, ask.connections() * pipeline)


def slap(database: MariaDB, query: str, total: str) -> Job:
    """64 clients, each on its own connection, with autocommit. `total` counts what they did."""

    def send(requests: int) -> Run:
        before = int(database.sql(total))
        effort = drive(database.server, [
            "mariadb-slap", "--no-defaults", "--host=127.0.0.1", f"--port={database.server.port}",
            "--user=leaf", f"--password={database.password()}", "--skip-ssl",
            "--create-schema=leaf", "--no-drop", f"--concurrency={CLIENTS}",
            f"--number-of-queries={requests}", f"--query={query}"])
        seconds = float(re.findall(r"run all queries: (\S+)", effort.output)[0])
        return replace(effort.run(requests, seconds, 1, None),
                       errors=requests - (int(database.sql(total)) - before))

    return counted(send, CLIENTS)


def pgbench(database: PostgreSQL, script: Path) -> Job:
    """64 clients with prepared statements. The server's CPU is not counted, as it has a process for
    each, and nor is the time to connect."""

    def send(requests: int) -> Run:
        effort = drive(database.server, [
            "pgbench", "--no-vacuum", "--protocol=prepared", f"--client={CLIENTS}",
            f"--transactions={requests // CLIENTS}", f"--file={script}",
            database.url("leaf", database.server.port)])
        rate = float(re.findall(r"tps = (\S+)", effort.output)[0])
        return Run(rate, 1, 0, tool_busy=effort.tool_seconds * rate / requests)

    return counted(send, CLIENTS)


def library(rig: Rig, store: Store, kind: str, count: int = 1, threads: int = 1,
            warm_up: float = 0.15) -> Job:
    """The program fails at the first call that does."""

    def job(seconds: float) -> Run:
        rate, busy, *ids = output_of(
            [rig.program("library"), kind, TAG, count, threads, warm_up, seconds, *store.flags],
            SERVER_CORE if threads == 1 else CORES[:threads]).split()
        check_ids(kind, ids, count * threads)
        if float(rate) == 0:
            return job(2 * seconds)
        return Run(float(rate), count, 1e6 * float(busy) / float(rate), server_busy=float(busy))

    return job


def beside(job: Job, *others: Callable[[float], Run | None]) -> Job:
    """Runs them all at once. The figures are those of the first, with the errors of all."""

    def together(seconds: float) -> Run:
        with ThreadPoolExecutor(len(others)) as pool:
            futures = [pool.submit(other, seconds) for other in others]
            run = job(seconds)
            runs = [future.result() for future in futures]
        return replace(run, errors=run.errors + sum(other.errors for other in runs if other))

    return together


def summed(jobs: list[Job]) -> Job:
    """Runs them all at once, as one load. Its p99 is the worst of theirs."""

    def together(seconds: float) -> Run:
        with ThreadPoolExecutor(len(jobs)) as pool:
            futures = [pool.submit(job, seconds) for job in jobs]
            runs = [future.result() for future in futures]
        rate, busy = sum(run.rate for run in runs), sum(run.server_busy for run in runs)
        return Run(rate, runs[0].count, 1e6 * busy / rate, max(run.p99_ms or 0 for run in runs),
                   sum(run.errors for run in runs), busy, sum(run.tool_busy for run in runs))

    return together


def scraper(server: Server, headers: dict[str, str] = {}) -> Callable[[float], None]:
    """Reads /metrics once a second, and at least once in the middle of a run."""

    def scrape(seconds: float) -> None:
        times = max(1, round(seconds))
        for _ in range(times):
            time.sleep(seconds / (times + 1))
            fetch(server, "/metrics", headers)

    return scrape
