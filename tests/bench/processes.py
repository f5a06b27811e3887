"""Starting programs on chosen cores, and reading what they use."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

CORES = sorted(os.sched_getaffinity(0))
SERVER_CORE, LOAD_CORE = CORES[:1], CORES[-1:]
DATABASE_CORES = CORES[1:-1] or CORES

# A setting in the caller's environment could lead the benchmark to a real store.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("LEAF_")}

Command = Sequence[object]


class Failure(Exception):
    """Something went wrong that makes a measurement worthless."""


def pinned(cores: list[int], command: Command) -> list[str]:
    return ["taskset", "--cpu-list", ",".join(map(str, cores)), *map(str, command)]


def output_of(command: Command, cores: list[int] = CORES, feed: str = "") -> str:
    done = subprocess.run(pinned(cores, command), input=feed, env=ENVIRONMENT, text=True,
                          capture_output=True, timeout=300)
    if done.returncode != 0:
        raise Failure(f"{command[0]} failed: {done.stderr or done.stdout}")
    return done.stdout


def reserve_port(stack: ExitStack) -> int:
    """Until the stack closes, only a server that names the port can have it."""
    holder = stack.enter_context(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return int(holder.getsockname()[1])


@dataclass
class Server:
    pid: int
    port: int
    redis_port: int = 0
    scheme: str = "http"

    def cpu_seconds(self) -> float:
        """Of all its threads, in user and kernel mode, by the clock of clock_getcpuclockid."""
        return time.clock_gettime(~self.pid << 3 | 2)

    def memory_bytes(self, field: str = "VmRSS") -> int:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return 1024 * int(status.split(field + ":")[1].split()[0])

    def descriptors(self) -> int:
        return len(os.listdir(f"/proc/{self.pid}/fd"))


@contextmanager
def serving(command: Command, cores: list[int], port: int, log: Path,
            stop: signal.Signals = signal.SIGKILL) -> Iterator[Server]:
    """Runs a server for the length of the block, which begins once its port is open."""
    with log.open("w") as output, subprocess.Popen(
            pinned(cores, command), env=ENVIRONMENT, stdout=output, stderr=output) as process:
        try:
            deadline = time.monotonic() + 60
            while not is_open(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise Failure(f"{command[0]} did not start: {log.read_text()}")
                time.sleep(0.001)
            yield Server(process.pid, port)
        finally:
            process.send_signal(stop)


def is_open(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def idle_percent(servers: list[Server], seconds: float) -> list[float]:
    """The share of a core that each uses when left alone."""
    before = [server.cpu_seconds() for server in servers]
    time.sleep(seconds)
    return [100 * (server.cpu_seconds() - used) / seconds for server, used in zip(servers, before)]
