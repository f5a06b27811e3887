"""Forks in each way that servers do, and checks the IDs of parents and children together."""
import copy
import ctypes
import os
import signal
import sys
import tempfile
import threading
import time

import leafd

leaf = leafd.Client(sys.argv[1], timeout=60, reserve_for=0.01)
orders = leaf.tag("orders")
bound_before_any_fork = orders.next
record = tempfile.TemporaryFile("ab+", buffering=0)


def take(count):
    ids = [bound_before_any_fork() for _ in range(count)] + [leaf.snowflake()]
    record.write(b"".join(b"%d\n" % each for each in ids))


def start_threads(work):
    threads = [threading.Thread(target=work) for _ in range(3)]
    for thread in threads:
        thread.start()
    return threads


def in_child(fork, work):
    if (child := fork()) == 0:
        signal.alarm(80)
        try:
            work()
        except BaseException:
            sys.excepthook(*sys.exc_info())
            os._exit(1)
        os._exit(0)
    take(10)
    assert os.waitpid(child, 0)[1] == 0


def take_on_threads():
    for thread in start_threads(lambda: take(100)):
        thread.join()


def take_and_fork_again():
    take(100)
    in_child(os.fork, lambda: take(100))


threading.excepthook = lambda failure: (threading.__excepthook__(failure), os._exit(1))
sys.setswitchinterval(1e-5)

# As uWSGI does: in C, with none of Python's hooks, while no other thread runs.
for work in take_on_threads, take_and_fork_again, leaf.close:
    take(1000)
    # Python drops a thread from its list while it still wants the GIL, so the kernel is asked.
    while len(os.listdir("/proc/self/task")) > 1:
        time.sleep(0.001)
    in_child(ctypes.PyDLL(None).fork, work)

# While other threads hold the locks, and ranges are on their way.
done = threading.Event()


def take_until_done():
    while not done.is_set():
        take(200)


busy = start_threads(take_until_done)
for work in [take_on_threads, take_and_fork_again] * 15:
    in_child(os.fork, work)
done.set()
for thread in busy:
    thread.join()

assert copy.copy(orders) is copy.deepcopy(orders) is orders
record.seek(0)
ids = record.readall().split()
assert len(ids) > 10_000 and len(ids) == len(set(ids)), f"{len(ids) - len(set(ids))} repeats"
