"""The shim never harms the program, and never loses events without saying so."""

import random
import signal

from harness import *
from sessions import Daemon


class HardPrograms:
    """Each runs through both recorders."""

    def check(self, scenario, number, processes=1):
        trace = self.record(self.guest(scenario, number))
        self.assertEqual((trace.done.stdout, trace.done.stderr), ("", ""))
        self.assertTrue(trace.summary["complete"], trace.summary["gaps"])
        self.assertEqual((trace.counts["cuStreamQuery"], len(trace.summary["processes"])), (self.returned(), processes))
        return trace

    def test_threads(self):
        self.check("threads", 20000)

    @not_under_tsan  # In the child, it takes the parent's threads for alive.
    def test_fork_while_other_threads_record(self):
        self.check("fork", 10, processes=11)

    def test_vfork_spawn_and_exec(self):
        self.check("exec", 1, processes=4)

    @slow
    def test_ten_thousand_short_threads_with_small_stacks_and_destructors(self):
        self.check("short-threads", 10000)
        self.assertEqual(self.returned(), 20000)

    def test_constructors_exit_handlers_and_callbacks(self):
        self.check("callbacks", 1)
        self.assertEqual(self.returned(), 2)

    def test_exit_inside_a_call(self):
        self.assertEqual(self.check("exit-inside", 100).one("calls", name="cuLaunchHostFunc")["unfinished"], 1)


class Embedded(HardPrograms, Case):
    def record(self, command):
        return self.preload(command, {"GPUJITTRACE_MAX_SIZE": "4G"})

    def test_a_daemon(self):
        self.check("daemon", 5000, processes=2)
        self.assertEqual((self.folder / "daemon-data").read_bytes(), b"")

    def test_closing_every_descriptor(self):
        self.check("close", 5000)

    def test_a_crash_inside_a_call(self):
        trace = self.preload("for _ in range(999): cu.cuStreamQuery(None)\ncu.cuStreamGetFlags(None, c_void_p(8))", status=-signal.SIGSEGV)
        self.assertEqual((trace.counts["cuStreamQuery"], trace.one("calls", name="cuStreamGetFlags")["unfinished"]), (999, 1))
        self.assertHas(self.cli("show", "--failed", trace).stdout, "cuStreamGetFlags(stream=legacy) <unfinished>")

    @unsanitized
    def test_a_process_id_that_comes_again(self):
        enter = self.need_namespaces("--pid", "--fork")
        path = self.new_trace_path()
        self.call("sh", "-c", '"$@"; "$@"', "sh", *enter, *self.guest("loop", 3), env=self.preloading(path))
        self.assertEqual(([row["pid"] for row in Trace(self, path).summary["processes"]], Trace(self, path).counts["cuStreamQuery"]), ([1, 1], 6))

    @unsanitized
    def test_times_agree_with_the_systems_clock_across_processes(self):
        scenario = "for _ in range(2):\n    for _ in range(20000): cu.cuStreamQuery(None)\n    before = time.time_ns(); cu.cuCtxSynchronize(); say([before, time.time_ns()]); time.sleep(0.5)"
        trace = self.trace(["sh", "-c", '"$@"; "$@"', "sh", *self.program(scenario)])
        stamps = [int(seconds + fraction) for seconds, fraction in re.findall(r"\[(\d+)\.(\d+)\].*cuCtxSynchronize_entry", self.call("babeltrace2", "--clock-seconds", trace).stdout)]
        self.assertEqual(len(stamps), 4)
        for stamp, (before, after) in zip(stamps, trace.printed):
            self.assertTrue(before - 20_000 < stamp < after + 20_000, (before, stamp, after))


@unsanitized
class ThroughLttng(HardPrograms, Case):
    other_preloads = ""

    def test_fork_beside_lttngs_own_wrapper(self):
        self.other_preloads = ":liblttng-ust-fork.so.1"
        self.check("fork", 10, processes=11)

    def record(self, command):
        daemon = Daemon(self)
        path = daemon.begin(channel=["--subbuf-size=4M", "--num-subbuf=8", "--blocking-timeout=inf"])
        done = self.call(*command, env=daemon.preloading({"LTTNG_UST_ALLOW_BLOCKING": 1, "LD_PRELOAD": PRELOAD + self.other_preloads}))
        daemon.end()
        return Trace(self, path, done)


class Kills(Case):
    def kill_at_random(self, seed, rounds, env=None):
        generator = random.Random(seed)
        for _ in range(rounds):
            (self.folder / "counter").unlink(missing_ok=True)
            trace = Trace(self, self.new_trace_path())
            running = subprocess.Popen(words(self.guest("forever")), env=self.environment(self.preloading(trace.path, env)))
            self.addCleanup(running.kill)
            goal = generator.randrange(1, 60000)
            self.wait_until(lambda: self.returned() >= goal, pause=0.0002)
            running.kill()
            running.wait()
            self.call("babeltrace2", "--output-format=dummy", *trace.path.glob("*-*-*"))
            queries = trace.one("calls", name="cuStreamQuery")
            yield trace, queries["count"] - queries["unfinished"] - self.returned()
            shutil.rmtree(trace.path)

    def check(self, seed):
        for trace, surplus in self.kill_at_random(seed, 100):
            self.assertTrue(trace.summary["complete"], trace.summary["gaps"])
            # Each of the four threads may have been killed between a call's return and its count.
            self.assertIn(surplus, range(5))

    @slow
    @unsanitized
    def test_a_hundred_lose_nothing(self):
        self.check(1)

    @slow
    @unsanitized
    def test_nor_do_a_hundred_more(self):
        self.check(2)

    def test_at_the_size_limit_totals_are_exact_or_say_that_they_are_not(self):
        results = [(trace.summary["complete"], surplus) for trace, surplus in self.kill_at_random(3, 30, {"GPUJITTRACE_MAX_SIZE": "1M"})]
        self.assertEqual([surplus for is_complete, surplus in results if is_complete and surplus not in range(5)], [])
        self.assertGreater(sum(is_complete for is_complete, _ in results), 15)


class RecordingFails(Case):
    def check(self, trace, reason):
        self.assertEqual((trace.done.stdout, trace.done.stderr.count("\n")), ("", 1), trace.done.stderr)
        self.assertHas(trace.done.stderr, reason)
        self.assertEqual((trace.summary["complete"], trace.summary["dropped_events"] > 0), (False, True))
        trace.finding("incomplete-trace", "warning", reason)
        self.call("babeltrace2", "--output-format=dummy", trace)

    @unsanitized
    def test_no_descriptors_left(self):
        self.check(self.preload(self.guest("no-descriptors", 5000)), "Too many open files")

    def test_a_limit_on_file_size(self):
        self.check(self.preload(self.guest("small-files", 5000)), "File too large")

    def on_small_disk(self, options, command):
        (self.folder / "disk").mkdir()
        script = f'mount -t tmpfs -o {options} none disk && "$@" && cp -R disk copy'
        settings = [f"{name}={value}" for name, value in self.preloading("disk/trace").items()]
        return Trace(self, self.folder / "copy", self.call(*self.need_namespaces("--mount"), "sh", "-c", script, "sh", "env", *settings, *command))

    def test_a_full_disk(self):
        trace = self.on_small_disk("size=1m", self.guest("threads", 50000))
        self.check(trace, "No space left")
        self.assertEqual(self.returned(), 200000)
        self.assertLess(sum(path.stat().st_size for path in trace.path.rglob("*")), 0.97 * 2**20)

    def test_a_read_only_folder(self):
        trace = self.on_small_disk("ro", self.guest("loop", 5000))
        self.assertEqual((self.returned(), trace.done.stderr.count("\n")), (5000, 1))
        self.assertHas(trace.done.stderr, "Read-only file system")

    def test_a_folder_that_is_taken_away(self):
        path = self.new_trace_path()
        running = self.start(*self.guest("two-parts", 5000), env=self.preloading(path))
        running.stdout.readline()
        moved = path.rename(self.folder / "moved")
        output, errors = running.communicate("\n")
        self.assertEqual((running.returncode, self.returned()), (0, 10000))
        self.check(Trace(self, moved, subprocess.CompletedProcess([], 0, output, errors)), "No such file")


class FlightRecorder(Case):
    @slow
    def test_a_server_stays_within_the_limit_and_keeps_what_matters(self):
        trace = self.preload(self.guest("server", 3_000_000), {"GPUJITTRACE_MAX_SIZE": "2M"})
        self.assertLessEqual(sum(path.stat().st_size for path in trace.path.rglob("*") if path.is_file()), 2 << 20)
        self.assertEqual((trace.summary["complete"], trace.counts["cuStreamQuery"]), (True, 3_000_000))
        self.assertGreater(trace.summary["folded"]["calls"], 2_500_000)
        self.assertHas(self.cli("summary", trace).stdout, "Every call is kept up to")
        listing = self.cli("show", trace).stdout
        self.assertHas(listing, "cuInit(", re.compile(r"cuLaunchHostFunc\(.*<0\.0[3-9]|cuLaunchHostFunc\(.*<0\.[1-9]"), re.compile(r"cuStreamGetPriority\(.* = 1 CUDA_ERROR"))
        # The thread that spins has not pushed out the one that ticks.
        self.assertEqual(listing.count("cuStreamGetFlags"), trace.counts["cuStreamGetFlags"])
        self.call("babeltrace2", "--output-format=dummy", trace)

    def test_totals_stay_exact_with_many_threads(self):
        command = [HELPERS / "calls", 100000, 8, "mixed"]
        whole, folded = self.preload(command), self.preload(command, {"GPUJITTRACE_MAX_SIZE": "4M"})
        self.assertEqual((folded.summary["complete"], folded.counts), (True, whole.counts))
        self.assertEqual(*({row["name"]: row["launches"] for row in trace.summary["kernels"]} for trace in (whole, folded)))
        self.assertNotIn("leak", folded.rules)
