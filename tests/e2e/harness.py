"""What the end-to-end tests share. Each runs the real binaries, in a folder of its own."""

import functools
import json
import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import textwrap
import time
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["TEST_BUILD"])
TOOLKIT = Path(os.environ["TEST_CUDA"])
ON_GPU = bool(os.environ["TEST_GPU"])
SANITIZER = os.environ["TEST_SANITIZER"]
COMMAND = BUILD / "bin/gpujittrace"
SHIM = BUILD / "lib/libgpujittrace.so"
HELPERS = BUILD / "tests/out"
PRELOAD = f"{SANITIZER}:{SHIM}".lstrip(":")


def slow(test):
    """Starts first, so that it does not end last."""
    test.is_slow = True
    return test


def unsanitized(test):
    """For what a sanitizer's runtime cannot do, or would change."""
    test.is_unsanitized = True
    return test


def not_under_tsan(test):
    return unsanitized(test) if "tsan" in SANITIZER else test


class Trace:
    def __init__(self, case, path, done=None):
        self.case, self.path, self.done = case, path, done

    def __fspath__(self):
        return str(self.path)

    def report(self, *options):
        return self.case.json("summary", *options, self.path)

    @functools.cached_property
    def summary(self):
        return self.report()

    @property
    def counts(self):
        return {row["name"]: row["count"] for row in self.summary["calls"]}

    @property
    def printed(self):
        """What a scenario passed to say()."""
        return [json.loads(line) for line in self.done.stdout.splitlines()]

    @property
    def alarms(self):
        return sorted(row["rule"] for row in self.summary["findings"] if row["severity"] != "note")

    @property
    def rules(self):
        return sorted(row["rule"] for row in self.summary["findings"])

    def one(self, section, **wanted):
        rows = [row for row in self.summary[section] if all(row[key] == value for key, value in wanted.items())]
        self.case.assertEqual(len(rows), 1, f"{wanted} in {json.dumps(self.summary[section], indent=1)[:3000]}")
        return rows[0]

    def finding(self, rule, severity, *phrases):
        row = self.one("findings", rule=rule, severity=severity)
        self.case.assertHas("\n".join([row["message"], *row["evidence"], *row["fixes"]]), *phrases)
        self.case.assertTrue(row["fix"])
        return row

    def outcomes(self):
        images = self.summary["images"]
        totals = {name: sum(image["outcomes"][name] for image in images) for name in ("compiled", "cached", "binary", "failed", "unknown")}
        return {name: count for name, count in totals.items() if count}


class Case(unittest.TestCase):
    """Runs on the stand-in driver."""

    runs_on_standin = True
    runs_on_gpu = False
    maxDiff = 4000

    @property
    def is_slow(self):
        return getattr(getattr(self, self._testMethodName), "is_slow", False)

    @property
    def runs_sanitized(self):
        return not any(getattr(owner, "is_unsanitized", False) for owner in (self, getattr(self, self._testMethodName)))

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="gjt-test-"))
        self.addCleanup(shutil.rmtree, self.folder, ignore_errors=True)
        self.trace_count = 0
        kept = ("PATH", "LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES")
        self.env = {name: os.environ[name] for name in kept if name in os.environ}
        self.env.update(HOME=str(self.folder), CUDA_CACHE_PATH=str(self.folder / "cache"), CUDA_HOME=str(TOOLKIT), TZ="UTC",
                        PYTHONPATH=str(SOURCE / "tests/e2e"), PYTHONDONTWRITEBYTECODE="1", PATH=f"{TOOLKIT}/bin:{self.env['PATH']}")
        if not ON_GPU:
            self.env.update(LD_LIBRARY_PATH=str(HELPERS / "standin"), STANDIN_TOOLKIT=str(TOOLKIT))
        if SANITIZER:
            log = f"log_path={self.folder}/.sanitizer"
            self.env.update(ASAN_OPTIONS=f"{log}:detect_leaks=0:handle_segv=0:verify_asan_link_order=0:alloc_dealloc_mismatch=0:detect_odr_violation=0",
                            UBSAN_OPTIONS=log, TSAN_OPTIONS=f"{log}:die_after_fork=0:handle_segv=0:suppressions={SOURCE}/tests/e2e/tsan.supp")

    def tearDown(self):
        for report in self.folder.glob(".sanitizer*"):
            self.fail(report.read_text(errors="replace")[:5000])

    def environment(self, env=None):
        return {name: str(value) for name, value in {**self.env, **(env or {})}.items() if value is not None}

    def call(self, *command, env=None, status=0, **options):
        options = {"cwd": self.folder, "timeout": 120, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        done = subprocess.run(words(command), env=self.environment(env), text=True, errors="backslashreplace", **options)
        if status is not None:
            self.assertEqual(done.returncode, status, f"{words(command)}\n{(done.stdout or '')[-2000:]}\n{(done.stderr or '')[-3000:]}")
        return done

    def start(self, *command, env=None, **options):
        options = {"cwd": self.folder, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        process = subprocess.Popen(words(command), env=self.environment(env), text=True, **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def cli(self, *arguments, **options):
        return self.call(COMMAND, *arguments, **options)

    def json(self, command, *arguments, **options):
        return json.loads(self.cli(command, "--format", "json", *arguments, **options).stdout)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def program(self, scenario):
        """A command as it is, or the text of a Python scenario that uses driver.py."""
        if not isinstance(scenario, str):
            return list(scenario)
        return [sys.executable, "-S", "-c", "from driver import *\nstart()\n" + textwrap.dedent(scenario)]

    def new_trace_path(self):
        self.trace_count += 1
        return self.folder / f"trace{self.trace_count}"

    def trace(self, scenario, *options, env=None, status=0):
        path = self.new_trace_path()
        env = {"LD_PRELOAD": SANITIZER or None, **(env or {})}
        return Trace(self, path, self.cli("run", "-q", "-o", path, *options, "--", *self.program(scenario), env=env, status=status))

    def preloading(self, path, env=None):
        return {"LD_PRELOAD": PRELOAD, "GPUJITTRACE_OUTPUT": path, "GPUJITTRACE_BACKEND": "ctf", "GPUJITTRACE_QUIET": 1, **(env or {})}

    def preload(self, scenario, env=None, **options):
        path = self.new_trace_path()
        return Trace(self, path, self.call(*self.program(scenario), env=self.preloading(path, env), **options))

    def untraced(self, scenario, env=None, **options):
        return Trace(self, None, self.call(*self.program(scenario), env={"LD_PRELOAD": SANITIZER or None, **(env or {})}, **options))

    def guest(self, scenario, number=1):
        return [HELPERS / "guest", scenario, self.folder / "counter", number]

    def returned(self):
        """How many queries the guest has counted."""
        path = self.folder / "counter"
        return struct.unpack("Q", path.read_bytes().ljust(8, b"\0"))[0] if path.exists() else 0

    def nvcc(self, output, source, *options):
        name = f"{output}.ptx" if source.startswith(".version") else f"{output}.cu"
        self.call(TOOLKIT / "bin/nvcc", self.write("sources/" + name, source), "-o", self.folder / output, *options)
        return self.folder / output

    def fatbin(self, output, source, *codes, options=()):
        """Codes are such as "sm_90" and "compute_75"."""
        flags = [f"-gencode=arch=compute_{code.split('_')[1]},code={code}" for code in codes]
        return self.nvcc(output, source, "-fatbin", *flags, *options)

    def need_tool(self, *names):
        for name in names:
            if not shutil.which(name, path=self.env["PATH"]):
                self.skipTest(f"{name} is not installed")

    def fetched(self, name):
        path = Path(os.environ["TEST_LIBRARIES"] or "/nowhere") / name
        if not path.exists():
            self.skipTest(f"./setup.sh check has not fetched {name}")
        return path

    def need_namespaces(self, *kinds):
        """Returns the command that enters them."""
        command = ["unshare", *([] if os.geteuid() == 0 else ["--map-root-user"]), *kinds]
        if self.call(*command, "true", status=None).returncode:
            self.skipTest(f"{' '.join(command)} is not allowed here")
        return command

    def wait_until(self, condition, pause=0.01):
        deadline = time.monotonic() + 120
        while not condition():
            self.assertLess(time.monotonic(), deadline, "waited in vain")
            time.sleep(pause)

    def assertHas(self, text, *phrases):
        for phrase in phrases:
            self.assertTrue(phrase.search(text) if isinstance(phrase, re.Pattern) else phrase in text, f"{phrase!r} is not in:\n{text[:4000]}")

    def assertRefused(self, *arguments, says, status=2, env=None):
        done = self.cli(*arguments, status=status, env=env)
        self.assertEqual((done.stdout, done.stderr.count("\n")), ("", 1), done.stderr)
        self.assertHas(done.stderr, "gpujittrace: ", *says)


class AnyDriver(Case):
    """Runs on the stand-in driver and on a real GPU, which keeps the stand-in honest."""

    runs_on_gpu = True

    @functools.cached_property
    def arch(self):
        return self.untraced("say(architecture())").printed[0]


class RealGpu(AnyDriver):
    runs_on_standin = False


def words(command):
    return [os.fspath(word) if isinstance(word, (os.PathLike, bytes)) else str(word) for word in command]
