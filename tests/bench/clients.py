"""The client libraries, each timed by its program in callers/.

Its arguments are a kind, the threads, the milliseconds to warm up and to measure, the tag and the
nodes. For "bare", "next" and "cursor" it prints the calls a second. For "steady" it takes 100 IDs
each millisecond, prints "warm", and at the end prints the milliseconds of its longest call.
"""

import os
import signal
import subprocess
from pathlib import Path

from asks import metric
from processes import CORES, Command, Failure, Server, output_of, pinned
from results import Job, Row, Run, Sheet, Target
from rig import TAG, Rig
from targets import TWO_CURSORS

CALLERS = Path(__file__).parent / "callers"
WARM_UP_MS = 500


def url(node: Server) -> str:
    return f"http://127.0.0.1:{node.port}"


def calls(program: Command, node: Server, kind: str, threads: int = 1) -> Job:
    def job(seconds: float) -> Run:
        rate = float(output_of(
            [*program, kind, threads, WARM_UP_MS, int(1000 * seconds), TAG, url(node)]))
        return Run(rate, 1, 1e6 * threads / rate)

    return job


def longest_call_ms(rig: Rig, program: Command, fault: signal.Signals) -> float:
    """The run outlasts the stock, and then the second for which a client waits on a silent node."""
    store = rig.store("MariaDB")
    victim, survivor = rig.leafd(store), rig.leafd(store)
    command = [*program, "steady", 1, WARM_UP_MS, 4000, TAG, url(victim), url(survivor)]
    with subprocess.Popen(pinned(CORES, command), stdout=subprocess.PIPE, text=True) as caller:
        assert caller.stdout
        caller.stdout.readline()
        os.kill(victim.pid, fault)
        longest = caller.stdout.read()
    if caller.returncode != 0 or metric(survivor, "leaf_ids_issued_total") == 0:
        raise Failure(f"{program} did not go on with the other node")
    return float(longest)


def libraries(rig: Rig, sheet: Sheet) -> None:
    """The client libraries, one ID a call"""
    programs: dict[str, Command] = {
        "Java": ["java", "-cp", f"{rig.build}/clients/leafd-client.jar:{rig.build}/bench",
                 "Caller"],
        "Go": [rig.build / "bench/go-caller"],
        "Python": ["env", f"PYTHONPATH={CALLERS.parents[2]}/clients/python", "python3", "-B",
                   CALLERS / "caller.py"],
        "Node": ["node", CALLERS / "caller.mjs"],
    }
    node = rig.leafd(rig.store("MariaDB"))
    sheet.repeat = (sheet.repeat + 1) // 2
    for name, program in programs.items():
        threaded = name in ("Java", "Go")
        jobs = {f"bare {'atomic addition' if threaded else 'counter'} in {name}":
                calls(program, node, "bare"), f"{name} next()": calls(program, node, "next")}
        if threaded:
            jobs |= {f"{name} cursor": calls(program, node, "cursor"),
                     f"{name} cursors, 2 threads": calls(program, node, "cursor", 2)}
        bare, shared, *cursors = sheet.measure(jobs, stretch=0.4, warm=False)
        sheet.compare(shared, bare, Target("Java, Go: next / atomic addition", 0.9) if threaded
                      else Target("Python, Node / bare counter", 0.5))
        if threaded:
            sheet.compare(cursors[0], bare, Target("Java, Go: cursor / atomic addition", 2))
            sheet.compare(cursors[1], cursors[0], TWO_CURSORS)
        for state, fault in ("killed", signal.SIGKILL), ("frozen", signal.SIGSTOP):
            with rig.briefly() as brief:
                sheet.add(Row(f"{name}'s longest call, with one of two nodes {state}",
                              longest_call_ms(brief, program, fault), "ms",
                              target=Target("Clients' longest call as a node dies", at_most=10)))
