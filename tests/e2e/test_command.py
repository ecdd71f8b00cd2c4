"""run, summary and show, as users meet them."""

import csv
import io
import pty
import signal

from harness import *

WORK = """
    stream = new(cu.cuStreamCreateWithPriority, 1, -1)
    event, spin, scale = new(cu.cuEventCreate, 2), kernel(SPIN, "spin"), kernel(small("_Z5scalePf"), "_Z5scalePf")
    for _ in range(7):
        ok(launch(scale, grid=4, block=64, shared=16, stream=stream))
    ok(launch(spin, 30_000_000, stream=stream))
    ok(cu.cuEventRecord(event, stream))
    assert cu.cuEventQuery(event) == 600
    ok(cu.cuStreamSynchronize(stream))
    assert cu.cuStreamGetFlags(stream, None) == 1
    ok(cu.cuStreamGetPriority(stream, byref(c_int())))
    say([hex(stream), os.getpid()])
"""
COMMANDS = ["run", "summary", "show", "explain", "diff", "warm", "replay", "export", "pack"]


class Reports(AnyDriver):
    def test_the_summary_has_what_the_program_did(self):
        trace = self.trace(WORK, env={"CUDA_MODULE_LOADING": "LAZY", "RANK": 3, "API_TOKEN": "hunter2"})
        handle, pid = trace.printed[0]
        stream, launches = trace.one("streams", stream=handle), trace.one("calls", name="cuLaunchKernel")
        self.assertEqual([stream[key] for key in ("device", "flags", "priority", "launches", "synchronizes")], [0, 1, -1, 8, 1])
        self.assertGreater(stream["blocked_ns"], 1_000_000)
        self.assertEqual(launches["count"], 8)
        self.assertTrue(0 < launches["min_ns"] <= launches["p50_ns"] <= launches["p99_ns"] <= launches["max_ns"] < launches["total_ns"])
        self.assertEqual(trace.one("kernels", name="scale(float*)")["launches"], 7)
        self.assertEqual(trace.summary["errors"], [{"call": "cuStreamGetFlags", "code": 1, "name": "CUDA_ERROR_INVALID_VALUE", "count": 1}])
        self.assertEqual([trace.summary["events"][key] for key in ("created", "records", "not_ready")], [1, 1, 1])
        self.assertEqual({row["context"] for row in trace.summary["modules"]}, {stream["context"]})
        self.assertEqual((trace.one("processes", pid=pid)["rank"], trace.one("devices", device=0)["max_block_threads"]), (3, 1024))
        self.assertEqual(trace.one("environment", name="CUDA_MODULE_LOADING")["value"], "LAZY")
        self.assertLess(len(self.cli("summary", trace).stdout.splitlines()), 90)
        for path in trace.path.rglob("*"):
            self.assertFalse(path.is_file() and re.search(b"hunter2|from driver import", path.read_bytes()), path)

    def test_show_reads_like_strace(self):
        trace = self.trace(WORK)
        handle = trace.printed[0][0]
        self.assertHas(self.cli("show", trace).stdout, re.compile(rf"cuStreamCreateWithPriority\(flags=CU_STREAM_NON_BLOCKING, priority=-1, context=0x\w+, device=0\) = 0 \[stream={handle}\] <0\.\d+>"),
                       f'"scale(float*)", grid=4x1x1, block=64x1x1, shared_bytes=16, stream={handle}) = 0', "= 600 CUDA_ERROR_NOT_READY", "[priority=-1]")
        names = lambda *options: set(re.findall(r"\] (cu\w+)\(", self.cli("show", *options, trace).stdout))
        self.assertEqual(names("--failed"), {"cuStreamGetFlags"})
        self.assertEqual(names("--events", "Event, launch"), {"cuEventCreate", "cuEventRecord", "cuEventQuery", "cuLaunchKernel"})
        self.assertEqual(names("--events=stream", "--slower-than", "1 ms") & {"cuStreamSynchronize", "cuStreamGetPriority"}, {"cuStreamSynchronize"})


class Run(Case):
    def test_exits_as_the_program_did(self):
        self.cli("run", "sh", "-c", "exit 7", status=7)
        self.cli("run", "sh", "-c", "kill -TERM $$", status=-signal.SIGTERM)
        self.assertRefused("run", "./missing", says=["./missing"], status=127)
        self.assertRefused("run", self.write("plain", ""), says=["Permission denied"], status=126)
        self.assertRefused("run", "--bogus", "true", says=["--bogus"], status=125)
        self.assertRefused("run", "-o", "/dev/null/trace", "true", says=["cannot write"], status=125)

    def test_leaves_stdin_and_stdout_to_the_program(self):
        done = self.cli("run", "--", *self.program("say(input())"), input="typed\n", env={"LD_PRELOAD": SANITIZER or None})
        self.assertEqual(done.stdout, '"typed"\n')
        self.assertHas(done.stderr, "Calls", "cuInit", "the trace is in")

    @unsanitized
    def test_keeps_other_preloads(self):
        self.assertEqual(self.cli("run", "-q", "printenv", "LD_PRELOAD", env={"LD_PRELOAD": HELPERS / "interposer.so"}).stdout, f"{HELPERS}/interposer.so:{SHIM}\n")

    def test_passes_signals_on(self):
        running = self.start(COMMAND, "run", *self.program("import signal\nsignal.signal(15, lambda *_: sys.exit(9))\nsay(0)\nwhile True: time.sleep(0.01)"), env={"LD_PRELOAD": SANITIZER or None})
        running.stdout.readline()
        running.terminate()
        self.assertHas(running.communicate()[1], "cuInit")
        self.assertEqual(running.returncode, 9)

    def test_a_bare_preload_leaves_one_private_trace_for_all_children(self):
        done = self.call("sh", "-c", '"$0"; cd /; "$0"', HELPERS / "linked", env={"LD_PRELOAD": PRELOAD, "LTTNG_HOME": self.folder})
        (path,) = self.folder.glob("gpujittrace-sh-*")
        self.assertEqual((done.stderr, path.stat().st_mode & 0o777), (f"gpujittrace: tracing to {path}\n", 0o700))
        summary = self.json("summary")
        self.assertEqual((len(summary["processes"]), summary["other_runs"]), (2, []))

    def test_a_family_can_be_switched_off(self):
        self.assertEqual(set(self.trace(WORK, "--events", "launch,event").counts), {"cuLaunchKernel", "cuEventCreate", "cuEventRecord", "cuEventQuery"})


class Reading(Case):
    def test_the_latest_run_is_taken_and_others_can_be(self):
        for count in (1, 2):
            self.call(*self.guest("loop", count), env=self.preloading("shared"))
        queries = lambda *options: next(row["count"] for row in self.json("summary", *options)["calls"] if row["name"] == "cuStreamQuery")
        self.assertHas(self.cli("summary", "shared").stderr, "the latest of 2 runs")
        self.assertEqual((queries(), queries("--run", "all"), queries("--run", self.json("summary")["other_runs"][0])), (2, 3, 1))

    def test_a_period_can_be_chosen(self):
        trace = self.trace("cu.cuStreamQuery(None); time.sleep(0.3); say(time.time()); time.sleep(0.3); cu.cuCtxSynchronize()")
        middle = trace.printed[0]
        for moment in (f"{middle - trace.summary['start_ns'] / 1e9:.3f}s", time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(middle)) + f"{middle % 1:.6f}"[1:]):
            self.assertEqual([row["name"] for row in trace.report("--since", moment)["calls"]], ["cuCtxSynchronize"])
            self.assertNotIn("cuCtxSynchronize", self.cli("show", "--until", moment, trace).stdout)
        self.assertHas(self.cli("show", "--wall-clock", trace).stdout, time.strftime("%Y-%m-%d %H:", time.gmtime(middle)))

    def test_both_readers_give_the_same_bytes(self):
        traces = [self.trace(WORK + "    try_load(BROKEN); compile_source(BROKEN_SOURCE)"), self.preload([HELPERS / "calls", 20000, 4, "mixed"]),
                  self.preload([HELPERS / "calls", 100000, 2, "mixed"], {"GPUJITTRACE_MAX_SIZE": "1M"})]
        for trace in traces:
            for command in (["summary", "--format=json", "--section=all"], ["show"]):
                direct, reference = (self.cli(*command, f"--reader={reader}", trace).stdout.splitlines() for reader in ("auto", "babeltrace"))
                self.assertEqual((len(direct), [pair for pair in zip(direct, reference) if pair[0] != pair[1]][:5]), (len(reference), []))

    def test_a_trace_reads_the_same_wherever_it_is(self):
        trace = self.trace(WORK)
        moved = shutil.copytree(trace, self.folder / "d\u00e9j\u00e0 vu/a trace")
        self.call("tar", "-czf", "trace.tgz", trace.path.name)
        for path in (moved, moved.parent, f"{moved}/", "trace.tgz"):
            for reader in ("auto", "babeltrace"):
                self.assertEqual(self.json("summary", "--reader", reader, path)["images"], trace.summary["images"])

    def test_a_damaged_trace_is_read_up_to_the_damage(self):
        trace = self.preload(self.guest("loop", 5000))
        last = max(trace.path.glob("*/stream-2-*"))
        last.write_bytes(last.read_bytes()[:1000])
        for reader in ("auto", "babeltrace"):
            report = trace.report("--reader", reader)
            self.assertFalse(report["complete"])
            self.assertTrue(1000 < next(row["count"] for row in report["calls"] if row["name"] == "cuStreamQuery") < 5000)

    def test_a_scrambled_trace_crashes_no_command(self):
        import random

        trace, generator = self.trace(WORK + "    try_load(BROKEN); link((PTX_INPUT, CALLER)); compile_source(BROKEN_SOURCE)"), random.Random(1)
        packets = {path: path.read_bytes() for path in trace.path.glob("*/stream-*")}
        for _ in range(40):
            for path, content in packets.items():
                changed = bytearray(content)
                for _ in range(generator.randrange(3)):
                    changed[generator.randrange(struct.unpack_from("Q", content, 16)[0] // 8)] = generator.choice([0, 1, 255, generator.randrange(256)])
                path.write_bytes(changed)
            for command in ("summary --section all", "show", "export -o out.json", "export -o out.html", "pack -o out.tgz", "warm -n --arch 90"):
                self.assertIn(self.cli(*command.split(), trace, status=None).returncode, (0, 1, 2), command)

    def test_the_stored_trace_of_format_1_reads_whole(self):
        fixture = SOURCE / "tests/fixtures/format-1.tar.gz"
        for reader in ("auto", "babeltrace"):
            trace = Trace(self, fixture)
            report = trace.report("--reader", reader)
            self.assertTrue(report["complete"])
            self.assertEqual({row["name"]: row["count"] for row in report["calls"]}, json.loads(fixture.with_name("format-1.json").read_text()))
            self.assertEqual({row["rule"] for row in report["findings"]}, {"ptx-invalid", "compile-failed", "ptx-jit", "spills", "launch-config"})
            self.assertEqual([(row["launches"], row["gpu_runs"]) for row in report["kernels"] if row["name"] == "spin"], [(3, 3)])
            self.assertGreater(report["folded"]["calls"], 0)

    def test_a_newer_format_gets_a_clear_message(self):
        trace = self.preload(self.guest("loop"))
        metadata = next(trace.path.glob("*/metadata"))
        metadata.write_text(metadata.read_text().replace("format = 1;", "format = 2;"))
        self.assertRefused("summary", trace, says=["format 2", "upgrade"])

    def test_text_from_the_program_stays_text(self):
        name = "=cmd()\x1b[2J\u009b\u202e"
        trace = self.trace(f"compile_source('#error \\x1b]0;title\\x07', name={name!r}); cu.cuModuleLoad(byref(c_void_p()), b'bad\\xff\\x1b[31m')")
        for command in ("summary --section all", "summary", "explain", "show", "summary --format csv --section all", "summary --format json", "replay", "diff trace1", "pack -o out.tgz"):
            done = self.cli(*command.split(), trace, status=None)
            self.assertNotRegex(done.stdout + done.stderr, "[\x00-\x09\x0b-\x1f\u009b\u202e]", command)
        self.assertEqual(sorted(image["name"] for image in trace.summary["images"]), [name, "bad\ufffd\x1b[31m"])
        rows = list(csv.DictReader(io.StringIO(self.cli("summary", "--format=csv", "--section=images", trace).stdout)))
        self.assertEqual([row["name"][:6] for row in rows if "cmd" in row["name"]], ["'=cmd("])

    def test_csv_has_the_numbers_of_json(self):
        trace = self.trace(WORK)
        rows = list(csv.DictReader(io.StringIO(self.cli("summary", "--format", "CSV", trace).stdout)))
        self.assertEqual(rows, [{key: str(value) for key, value in row.items()} for row in trace.summary["calls"]])

    def test_following_a_running_program(self):
        path = self.new_trace_path()
        running = self.start(*self.guest("two-parts", 500), env=self.preloading(path))
        running.stdout.readline()
        self.assertEqual(Trace(self, path).counts["cuStreamQuery"], 500)
        following = self.start(COMMAND, "show", "--follow", "--events", "stream", path)
        self.assertEqual(sum("cuStreamQuery" in following.stdout.readline() for _ in range(501)), 500)
        running.communicate("\n")
        self.assertEqual(following.communicate()[0].count("cuStreamQuery"), 500)


class Conventions(Case):
    def on_terminal(self, *arguments, env=None, meanwhile=lambda process: None):
        ours, theirs = pty.openpty()
        process = self.start(COMMAND, *arguments, env=env, stdout=theirs, stderr=theirs)
        os.close(theirs)
        meanwhile(process)
        output = b""
        with open(ours, "rb", 0) as terminal:
            try:
                while True:
                    output += terminal.read(65536)
            except OSError:
                return output.decode()

    def test_bad_input_gets_one_line(self):
        (self.folder / "empty").mkdir()
        self.write("foreign/metadata", "/* CTF 1.8 */\nevent { name = other; };")
        self.assertRefused("summary", says=["no trace in the current folder"])
        trace = self.preload(self.guest("loop"))
        for command in ("summary", "show", "explain", "replay", "warm"):
            self.assertRefused(command, "missing", says=["missing", "No such file"])
            self.assertRefused(command, "empty", says=["empty holds no trace"])
            self.assertRefused(command, "foreign", says=["no gpujittrace events"])
            self.assertRefused(command, "--bogus", says=["--bogus", "--help"])
        for options, says in (("--format=xml", "text, json or csv"), ("--section=kernals", "kernels"), ("--since=noon", "2.5s"), ("--rank=x", "0,4-7"), ("--pid=1", "no process"), ("--run=x", "no such run")):
            self.assertRefused("summary", options, trace, says=[says])

    def test_help_version_and_suggestions(self):
        self.assertHas(self.cli("--help").stdout, *COMMANDS)
        self.assertRegex(self.cli("--version").stdout, r"^gpujittrace \d+\.\d+\.\d+\n$")
        for command in COMMANDS:
            self.assertRegex(self.cli(command, "--help").stdout, f"Examples:\n(.*\n)*  gpujittrace {command}")
        self.assertRefused("sumary", says=["did you mean 'summary'"])
        self.assertRefused("sh", says=["gpujittrace run -- sh"])

    def test_a_closed_pipe_is_quiet_and_leaves_nothing_behind(self):
        self.cli("pack", "-o", "packed.tgz", self.preload(self.guest("loop", 50000)))
        (self.folder / "tmp").mkdir()
        done = self.call("sh", "-c", '"$0" show packed.tgz | head -1', COMMAND, env={"TMPDIR": self.folder / "tmp"})
        self.assertEqual((done.stderr, done.stdout.count("\n")), ("", 1))
        self.wait_until(lambda: not list((self.folder / "tmp").iterdir()))

    def test_colour_is_only_for_a_terminal_that_wants_it(self):
        trace = self.trace("try_load(BROKEN)")
        self.assertIn("\x1b[", self.on_terminal("summary", trace))
        self.assertNotIn("\x1b[", self.on_terminal("summary", trace, env={"NO_COLOR": 1}))

    def test_a_progress_bar_appears_only_when_reading_takes_long(self):
        def hold_up(process):
            self.wait_until(lambda: int(Path(f"/proc/{process.pid}/io").read_text().split()[1]) > 0 and int(Path(f"/proc/{process.pid}/stat").read_text().split()[13]) > 20)
            process.send_signal(signal.SIGSTOP)
            time.sleep(1.2)
            process.send_signal(signal.SIGCONT)

        self.assertIn("reading [", self.on_terminal("summary", "--reader=babeltrace", self.preload(self.guest("loop", 2_000_000)), meanwhile=hold_up))
        self.assertNotIn("reading [", self.on_terminal("summary", self.preload(self.guest("loop"))))

    def test_completion(self):
        def complete(line):
            script = f'. /usr/share/bash-completion/bash_completion; . "$0"; COMP_LINE="{line}"; COMP_POINT={len(line)}; COMP_WORDS=({line}); ' \
                     f'COMP_CWORD={line.count(" ")}; _gpujittrace 2>/dev/null; echo "${{COMPREPLY[@]}}"'
            return self.call("bash", "-c", script, SOURCE / "packaging/completion.bash", env={"PATH": f"{COMMAND.parent}:{self.env['PATH']}"}).stdout.split()

        self.assertEqual(sorted(complete("gpujittrace ")), sorted(COMMANDS))
        self.assertEqual(complete("gpujittrace explain --fail"), ["--fail-on"])
        self.assertEqual(complete("gpujittrace run --jit max-r"), ["max-registers="])
        self.assertEqual(complete("gpujittrace summary --section ker"), ["kernels"])
        self.assertEqual(complete("gpujittrace explain --ignore ptx-j"), ["ptx-jit"])
        self.assertEqual(complete("gpujittrace export --format h"), ["html"])
