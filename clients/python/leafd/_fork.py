"""Keeps a forked child from using what its parent holds.

Servers such as uWSGI fork in C, and by default run none of Python's hooks. Asking for the process
ID would cost more than an ID does, so Linux is told to wipe a page in every child instead.
"""

import mmap
import os
import sys
import threading
import weakref
from contextlib import suppress
from typing import Protocol

_MADV_WIPEONFORK = 18


class Holder(Protocol):
    def _start_afresh(self) -> None:
        """Forgets the parent's state and takes none of its locks, whose owners may be gone."""


_holders: "weakref.WeakSet[Holder]" = weakref.WeakSet()
_locks_by_process: dict[int, threading.Lock] = {}

if sys.platform == "linux":
    _page = mmap.mmap(-1, mmap.PAGESIZE, flags=mmap.MAP_PRIVATE)
    with suppress(OSError):  # before Linux 4.14
        _page.madvise(_MADV_WIPEONFORK)
    settled = memoryview(_page)
else:
    settled = memoryview(bytearray(1))
# It is 0 from a fork until every holder has started afresh.
settled[0] = 1


def settle() -> None:
    """Must come before any use of a holder's state or locks."""
    if not settled[0]:
        with _locks_by_process.setdefault(os.getpid(), threading.Lock()):
            if not settled[0]:
                for holder in list(_holders):
                    holder._start_afresh()
                settled[0] = 1


def watch(holder: Holder) -> None:
    settle()
    _holders.add(holder)


def threads_are_safe() -> bool:
    """uWSGI's master forks without taking the GIL. If a thread has it then, the worker hangs."""
    worker_id = getattr(sys.modules.get("uwsgi"), "worker_id", None)
    return worker_id is None or worker_id() != 0


def _after_fork() -> None:
    settled[0] = 0
    settle()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_after_fork)
