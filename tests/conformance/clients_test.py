#!/usr/bin/python3 -B
"""Runs each test of cases.py on each client. ONLY names languages, and CASE picks tests."""
import os
import sys
import tempfile
import traceback
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from pathlib import Path

from cases import CASES
from languages import LANGUAGES
from stage import Stage


def passes(case, language):
    name = f"{language.name}: {case.__name__}"
    with ExitStack() as stack:
        stage = Stage(stack, language)
        try:
            case(stage)
            for caller in stage.callers:
                caller.end()
        except Exception:
            stage.log.seek(0)
            sys.stdout.write(f"not ok {name}\n{traceback.format_exc()}{stage.log.read()[-3000:]}\n")
            return False
    sys.stdout.write(f"ok {name}\n")
    return True


def main(folder):
    chosen = [kind for kind in LANGUAGES if kind.name in (os.getenv("ONLY") or kind.name).split()]
    with ThreadPoolExecutor() as installers, ThreadPoolExecutor(4 * os.cpu_count()) as testers:
        installing = [installers.submit(kind, Path(tempfile.mkdtemp(dir=folder)))
                      for kind in chosen]
        results = [testers.submit(passes, case, language)
                   for language in (each.result() for each in as_completed(installing))
                   for case, names in CASES
                   if language.name in (names or [language.name])
                   and os.getenv("CASE", "") in case.__name__]
        return all([result.result() for result in results])


with tempfile.TemporaryDirectory(prefix="leafd-clients.") as installations:
    sys.exit(0 if main(installations) else 1)
