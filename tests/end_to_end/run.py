"""Runs $AT_ONCE tests (8) at a time, each in a process of its own, since they mostly wait.

    SERENEBOT=build/serenebot AUDIT=build/audit python3 tests/end_to_end/run.py faults_test

A name is a module, a class or a method, as for `python3 -m unittest`. A test's standard output
holds its measurements and is always shown; its standard error is shown if it fails or is skipped.
"""
import concurrent.futures
import os
import subprocess
import sys
import time
import unittest
from pathlib import Path

from support.process import DIES_WITH_PARENT

# Starting is what takes CPU, so the tests do not all start at the same moment.
STAGGER = 1


def tests_in(suite):
    for each in suite:
        yield from tests_in(each) if isinstance(each, unittest.TestSuite) else [each]


def passes(test):
    began = time.monotonic()
    # Linux shares the CPU out by session, so a busy neighbour cannot starve this one.
    done = subprocess.run(
        [*DIES_WITH_PARENT, sys.executable, "-B", "-m", "unittest", "-v", test.id()], text=True,
        capture_output=True, start_new_session=True,
        env={**os.environ, "PYTHONPATH": str(Path(__file__).parent)})
    verdict = "FAILED" if done.returncode else "ok" if done.stderr.endswith("OK\n") else "skipped"
    details = "" if verdict == "ok" else done.stderr
    print(f"{verdict} {test.id()} ({time.monotonic() - began:.0f} s)\n{done.stdout}{details}",
          end="", flush=True)
    return done.returncode == 0


def main(names):
    loader = unittest.TestLoader()
    tests = list(tests_in(loader.loadTestsFromNames(names)))
    if loader.errors or not tests:
        sys.exit("\n".join(loader.errors) or __doc__)
    with concurrent.futures.ThreadPoolExecutor(int(os.environ.get("AT_ONCE", 8))) as pool:
        results = []
        for test in tests:
            results.append(pool.submit(passes, test))
            time.sleep(STAGGER)
    sys.exit(0 if all(each.result() for each in results) else 1)


if __name__ == "__main__":
    main(sys.argv[1:])
