#!/usr/bin/env python3
"""Runs the tests in parallel, and ends with "N passed, N failed".

Without --gpu it runs the Check suites and the end-to-end tests, on the stand-in driver. With --gpu
it runs those that hold for any driver, and those in tests/gpu, on the real one.
"""

from __future__ import annotations

import argparse
import concurrent.futures
import fnmatch
import os
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path
from typing import Iterator, NamedTuple

HERE = Path(__file__).resolve().parent
NEEDS_GPU = "needs a GPU: make check-gpu"


class Outcome(NamedTuple):
    name: str
    verdict: str
    detail: str = ""
    seconds: float = 0


def flatten(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        yield from flatten(test) if isinstance(test, unittest.TestSuite) else [test]


def run_test(name: str) -> list[Outcome]:
    result = unittest.TestResult()
    start = time.monotonic()
    unittest.defaultTestLoader.loadTestsFromName(name).run(result)
    problems = "\n".join(f"{test}\n{text}" for test, text in result.errors + result.failures)
    if result.skipped and not problems:
        return [Outcome(name, "SKIP", result.skipped[0][1])]
    return [Outcome(name, "FAIL" if problems else "PASS", problems, time.monotonic() - start)]


def run_check_suites(program: Path) -> list[Outcome]:
    done = subprocess.run([program], env={**os.environ, "CK_TAP_LOG_FILE_NAME": "-"}, capture_output=True, text=True)
    outcomes = [
        Outcome("unit." + ".".join(line.split(":")[1:3]), *(("PASS",) if line.startswith("ok") else ("FAIL", line)))
        for line in done.stdout.splitlines()
        if line.startswith(("ok", "not ok"))
    ]
    return outcomes + ([Outcome("unit", "FAIL", done.stderr)] if done.returncode or not outcomes else [])


def configure(description: str) -> argparse.Namespace:
    """Parses the arguments, and hands them to the harness."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--build", default=HERE.parent, help="the build folder, or an unpacked bundle")
    parser.add_argument("--cuda", default=os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    parser.add_argument("--libraries", default="", help="what setup.sh fetched")
    parser.add_argument("--gpu", action="store_true")
    parser.add_argument("--sanitizer", default="", help="the runtime to preload, for a sanitized build")
    parser.add_argument("--no-skips", action="store_true", help="only tests that need a GPU may skip")
    parser.add_argument("--jobs", type=int, default=min(len(os.sched_getaffinity(0)), 8))
    parser.add_argument("globs", nargs="*", help="run only those whose names have one of these")
    options = parser.parse_args()
    os.environ.update(TEST_BUILD=str(Path(options.build).resolve()), TEST_CUDA=options.cuda, TEST_LIBRARIES=options.libraries and os.path.abspath(options.libraries),
                      TEST_GPU="1" if options.gpu else "", TEST_SANITIZER=options.sanitizer)
    sys.dont_write_bytecode = True
    sys.path[:0] = [str(HERE / "e2e"), str(HERE / "gpu")]
    return options


def main() -> int:
    options = configure(__doc__)
    # A background job inherits these as ignored, and tests send them to its children.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)

    def is_wanted(name: str) -> bool:
        return not options.globs or any(fnmatch.fnmatch(name, f"*{glob}*") for glob in options.globs)

    modules = [__import__(path.stem) for path in sorted(HERE.glob("*/test_*.py"))]
    tests = [test for module in modules for test in flatten(unittest.defaultTestLoader.loadTestsFromModule(module))]
    tests = [test for test in tests if is_wanted(test.id()) and (test.runs_sanitized or not options.sanitizer)]
    tests.sort(key=lambda test: not test.is_slow)
    outcomes = [Outcome(test.id(), "SKIP", NEEDS_GPU) for test in tests if not test.runs_on_standin and not options.gpu]

    with concurrent.futures.ProcessPoolExecutor(options.jobs) as pool:
        jobs = [pool.submit(run_test, test.id()) for test in tests if (test.runs_on_gpu if options.gpu else test.runs_on_standin)]
        if not options.gpu and is_wanted("unit"):
            jobs.append(pool.submit(run_check_suites, Path(options.build, "tests/unit/suites").resolve()))
        for job in concurrent.futures.as_completed(jobs):
            for outcome in job.result():
                if outcome.verdict == "SKIP" and options.no_skips:
                    outcome = outcome._replace(verdict="FAIL", detail=f"skipped: {outcome.detail}")
                if outcome.verdict == "PASS":
                    print(f"PASS {outcome.name}" + (f" ({outcome.seconds:.0f} s)" if outcome.seconds > 3 else ""), flush=True)
                outcomes.append(outcome)

    count = {verdict: sum(outcome.verdict == verdict for outcome in outcomes) for verdict in ("PASS", "SKIP", "FAIL")}
    for verdict, separator in (("SKIP", ": "), ("FAIL", "\n")):
        for outcome in outcomes:
            if outcome.verdict == verdict:
                print(f"{verdict} {outcome.name}{separator}{outcome.detail}")
    print(f"{count['PASS']} passed, {count['FAIL']} failed" + (f", {count['SKIP']} skipped" if count["SKIP"] else ""))
    return 1 if count["FAIL"] or not count["PASS"] else 0


if __name__ == "__main__":
    sys.exit(main())
