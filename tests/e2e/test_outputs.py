"""diff, --cupti, export and pack."""

import io
import tarfile

from harness import *
import kernels

CUPTI = {"LD_LIBRARY_PATH": f"{HELPERS}/standin:{HELPERS}/cupti"}
SPINS = """
    spin, stream, other, event = kernel(SPIN, "spin"), new(cu.cuStreamCreate, 0), new(cu.cuStreamCreate, 0), new(cu.cuEventCreate, 0)
    for _ in range({count}):
        ok(launch(spin, {ns}, stream=stream))
    ok(cu.cuEventRecord(event, stream))
    ok(cu.cuStreamWaitEvent(other, event, 0))
    ok(cu.cuStreamDestroy_v2(other))
    say(hex(stream))
"""
FAILURES = """
    kernel(HUNGRY, "hungry")
    try_kernel(BROKEN, "broken", "cuLibraryLoadData")
    compile_source(BROKEN_SOURCE * 40, "-DKEY=secret_value", name="</script><img src=x onerror=alert(1)>.cu", headers={"a.h": "// secret_header"})
    ok(launch(kernel(small(), "small")))
"""


class Diff(Case):
    def test_what_an_override_changed(self):
        scenario = "launch(kernel(HUNGRY, 'hungry'), memory(), block=1024); kernel(small(), 'small')"
        traces = self.trace(scenario), self.trace(scenario, "--jit", "max-registers=32", "--match", "hungry")
        changes = self.json("diff", *traces)
        (kernel,) = changes["kernels"]
        self.assertEqual((kernel["name"], kernel["before"]["spill_store_bytes"], kernel["after"]["registers"], kernel["after"]["spill_store_bytes"] > 0), ("hungry", 0, 32, True))
        self.assertEqual([(row["name"], row["after"]) for row in changes["errors"]], [("CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES", None)])
        self.assertIn({"name": "--jit max-registers", "before": None, "after": {"value": "32"}}, changes["environment"])
        self.assertHas(self.cli("diff", *traces).stdout, re.compile(r"1\d\d -> 32 .* hungry"), re.compile(r"launch-resources .* error -> -"), "compiled -> cached")

    def test_a_rebuilt_image_is_paired_by_its_kernels(self):
        before = self.trace("kernel(small('a'), 'a'); kernel(HEAD + hungry(values=50), 'hungry')")
        after = self.trace("kernel(HEAD + hungry(values=90), 'hungry'); kernel(small('a') + ' ', 'a')", env={"STANDIN_VERSION": 13010})
        changes = self.json("diff", before, after)
        pairs = {(row["before"]["id"], row["after"]["id"]) for row in changes["images"]}
        self.assertEqual(pairs, {(before.one("kernels", name=name)["image"], after.one("kernels", name=name)["image"]) for name in ("a", "hungry")})
        self.assertEqual([row["name"] for row in changes["kernels"]], ["hungry"])
        self.assertEqual([(row["before"]["value"], row["after"]["value"]) for row in changes["environment"]], [("13.0", "13.1")])

    def test_a_run_does_not_differ_from_itself(self):
        trace = self.trace(FAILURES)
        self.assertHas(self.cli("diff", trace, trace).stdout, "No change in environment, findings, images, options, kernels, calls, errors.")
        self.assertRefused("diff", trace, says=["two traces"])


class Cupti(Case):
    """On a stand-in, whose kernels take exactly as long as they are asked to."""

    def test_gpu_time_for_each_kernel_and_stream(self):
        before, after = (self.trace(SPINS.format(count=3, ns=ns), "--cupti", env=CUPTI) for ns in (1000, 5000))
        self.assertEqual((before.one("kernels", name="spin")["gpu_ns"], before.one("streams", stream=before.printed[0])["gpu_ns"]), (3000, 3000))
        self.assertHas(self.cli("diff", before, after).stdout, "1.00 us -> 5.00 us")

    def test_gpu_time_stays_exact_at_the_size_limit(self):
        trace = self.trace(SPINS.format(count=60000, ns=10), "--cupti", env={**CUPTI, "GPUJITTRACE_MAX_SIZE": "1M"})
        self.assertEqual((trace.summary["complete"], bool(trace.summary["folded"]), trace.one("kernels", name="spin")["gpu_ns"]), (True, True, 600000))

    def test_without_cupti_it_says_so_and_traces(self):
        self.write("broken/libcupti.so.13", "")
        trace = self.trace([HELPERS / "linked"], "--cupti", env={"CUDA_HOME": "broken", "LD_LIBRARY_PATH": f"{HELPERS}/standin:broken"})
        self.assertHas(trace.done.stderr, "tracing without CUPTI", "no libcupti")
        trace.finding("incomplete-trace", "note", "no libcupti")
        self.assertEqual(trace.counts["cuStreamCreate"], 1)

    def test_the_programs_own_profiler_gets_cupti_whenever_it_starts(self):
        subscribe = "say(Library('libcupti.so.13').cuptiSubscribe(byref(c_void_p()), (callback := ctypes.CFUNCTYPE(None)(int)), None))\n"
        late = self.trace(textwrap.dedent(SPINS.format(count=2, ns=7)) + subscribe + "launch(spin, 7)", "--cupti", env=CUPTI)
        self.assertEqual((late.printed[-1], late.one("kernels", name="spin")["gpu_runs"]), (0, 2))
        self.assertHas(late.done.stderr, "GPU times end here")
        early = self.trace(subscribe + "ok(cu.cuInit(0))", "--cupti", env={**CUPTI, "SCENARIO_WITHOUT_DRIVER": 1})
        self.assertHas(early.done.stderr, "another profiler has it")

    def test_it_is_not_loaded_unless_asked_for(self):
        self.assertEqual(self.trace("say('cupti' in open('/proc/self/maps').read())", env=CUPTI).printed, [False])


class Timeline(Case):
    def events(self, *arguments):
        return json.loads(self.cli("export", "--format", "perfetto", "-o", "-", *arguments).stdout)["traceEvents"]

    def test_has_slices_compiles_arrows_counters_and_gpu_tracks(self):
        trace = self.trace(SPINS.format(count=3, ns=1000), "--cupti", env=CUPTI)
        events = self.events(trace)
        where = lambda **wanted: [event for event in events if wanted.items() <= event.items()]
        self.assertEqual({name: len(where(ph="X", name=name)) for name in trace.counts}, trace.counts)
        self.assertLessEqual({"kernel_name": "spin", "block_x": 32, "stream": trace.printed[0], "result": "0"}.items(), where(name="cuLaunchKernel")[0]["args"].items())
        self.assertEqual([event["dur"] for event in where(cat="jit")], [where(name="cuModuleLoadDataEx")[0]["dur"]])
        self.assertEqual([(event["ph"], event["ts"]) for event in where(id=1)], [("s", where(name="cuEventRecord")[0]["ts"]), ("f", where(name="cuStreamWaitEvent")[0]["ts"])])
        self.assertEqual([event["args"]["live"] for event in where(ph="C", name="stream")], [1, 2, 1])
        for run, launch in zip(where(name="spin", dur=1.0), where(name="cuLaunchKernel"), strict=True):
            self.assertAlmostEqual(run["ts"], launch["ts"], delta=launch["dur"] + 50_000)
        self.assertHas(json.dumps(where(ph="M")), "main thread", "JIT of thread", f"GPU 0 stream {trace.printed[0]}")

    def test_takes_a_period_and_families(self):
        trace = self.trace("cu.cuStreamQuery(None); time.sleep(0.4); say(time.time()); time.sleep(0.1); cu.cuStreamSynchronize(None); cu.cuCtxSynchronize()")
        since = f"{trace.printed[0] - trace.summary['start_ns'] / 1e9:.3f}"
        self.assertEqual([event["name"] for event in self.events("--since", since, "--events", "stream", trace) if event["ph"] == "X"], ["cuStreamSynchronize"])

    def test_has_a_call_that_never_returned_and_text_as_it_was(self):
        events = self.events(self.preload("""cu.cuModuleLoad(byref(c_void_p()), b'a"b\\\\\\n\\xff'); cu.cuLaunchHostFunc(None, ctypes.CFUNCTYPE(None)(lambda: os._exit(0)), None)"""))
        calls = {event["name"]: event["args"] for event in events if event["ph"] == "X"}
        self.assertEqual((calls["cuModuleLoad"]["path"], calls["cuLaunchHostFunc"]["result"]), ('a"b\\\n\ufffd', "unfinished"))

    def test_bad_input(self):
        trace = self.preload(self.guest("loop"))
        self.assertRefused("export", trace, says=["-o"])
        self.assertRefused("export", "-o", "out", trace, says=["--format"])
        self.assertRefused("export", "-o", "missing/out.html", trace, says=["cannot write missing/out.html"])
        self.assertRefused("export", "--format=html", "-o", "/dev/full", trace, says=["No space left"], status=1)


class Page(Case):
    def browse(self, script):
        """Opens report.html in Chromium with a script after its own, and returns what that gives."""
        self.need_tool("chromium")
        probe = f"<script>document.documentElement.replaceChildren('RESULT' + encodeURIComponent(JSON.stringify((() => {{ {script} }})())) + ' ')</script>"
        page = self.write("probed.html", (self.folder / "report.html").read_text() + probe)
        dump = self.call("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
                         f"--user-data-dir={self.folder}/profile", "--dump-dom", page.as_uri(), env={"LD_LIBRARY_PATH": None}).stdout
        from urllib.parse import unquote

        return json.loads(unquote(re.search(r"RESULT(\S+) ", dump).group(1)))

    @slow
    def test_shows_findings_first_and_sorts_filters_and_opens_rows(self):
        self.cli("export", "--format", "html", "-o", "report.html", self.trace(FAILURES))
        self.assertNotRegex((self.folder / "report.html").read_text(), r"https?://|@import|url\(")
        seen = self.browse("""
            const all = selector => [...document.querySelectorAll(selector)];
            const seen = { first: all("section")[0].innerText, bars: all(".lane a").length, injected: all("img").length };
            const names = () => all("#calls tbody td:first-child").map(cell => cell.textContent);
            all("#calls th")[0].click();
            seen.sorted = names();
            Object.assign(all("#calls input")[0], { value: "NVRTC prog" }).oninput();
            seen.filtered = names();
            all("#images tr.opens").forEach(row => row.click());
            seen.details = all("#images")[0].innerText;
            return seen;
        """)
        self.assertHas(seen["first"], "error[ptx-invalid]", "</script><img src=x")
        self.assertEqual((seen["injected"], seen["bars"]), (0, 4))
        self.assertEqual(seen["sorted"], sorted(seen["sorted"], key=str.lower))
        self.assertEqual(seen["filtered"], ["nvrtcCompileProgram", "nvrtcCreateProgram", "nvrtcDestroyProgram"])
        self.assertHas(seen["details"], "| frobnicate.u32", "-DKEY=secret_value", "Compiling entry function 'hungry'")

    @slow
    def test_stays_under_5_mb(self):
        self.call("ptxas", "-arch=sm_90", self.write("long.ptx", kernels.small("a" * 3000)), "-o", "long.cubin")
        trace = self.trace("""
            code = read("long.cubin")
            for i in range(5000):
                name = f"k{i:07}" + "a" * 2992
                launch(kernel(code.replace(b"a" * 3000, name.encode()), name))
            compile_source("#error " + "<" * 2_000_000)
        """)
        self.cli("export", "-o", "report.html", trace)
        self.assertLess((self.folder / "report.html").stat().st_size, 5_000_000)
        self.assertHas(self.browse("return document.body.innerText"), "of 5,000", "compile-failed")


class Pack(Case):
    def contents(self, path):
        with tarfile.open(self.folder / path) as archive:
            return b"".join(archive.extractfile(member).read() for member in archive if member.isfile())

    def test_every_command_reads_a_packed_trace(self):
        trace = self.trace(FAILURES + "    for _ in range(100000): cu.cuStreamQuery(None)", env={"GPUJITTRACE_MAX_SIZE": "1M"})
        listing = self.cli("pack", "-o", "packed.tar.gz", trace).stdout
        self.assertHas(listing, "5 files of code", *(image["saved"] for image in trace.summary["images"]))
        for command in ("summary --format json", "summary --format json --reader babeltrace", "show", "explain", "export --format perfetto -o -", "warm -n --arch 90"):
            first, second = (self.cli(*command.split(), path, status=None).stdout.replace(str(path), "TRACE") for path in (trace.path, "packed.tar.gz"))
            self.assertTrue(first and first == second, command)
        self.assertHas(self.cli("replay", "packed.tar.gz", status=1).stdout, "frobnicate", "secret_missing")
        self.assertHas(self.cli("diff", trace, "packed.tar.gz").stdout, "No change in environment, findings, images")

    def test_only_the_failures(self):
        self.cli("pack", "--failed", "-o", "failed.tar.zst", self.trace(FAILURES))
        packed = Trace(self, "failed.tar.zst")
        self.assertEqual((packed.outcomes(), packed.alarms), ({"failed": 2}, ["compile-failed", "incomplete-trace", "ptx-invalid"]))
        self.assertHas(self.cli("replay", packed, status=1).stdout, "frobnicate", "secret_missing")
        self.cli("pack", "--failed", "-o", "failed.tar", packed)
        self.assertNotIn(b"hungry", self.contents("failed.tar"))
        self.assertRefused("pack", "--failed", "-o", "none.tgz", self.trace(""), says=["no load, link or compile failed"], status=1)
        self.assertEqual(list(self.folder.glob("none*")), [])

    def test_no_code_leaves_none_even_in_logs(self):
        trace = self.trace(FAILURES)
        for hides in ([], ["--no-code"]):
            self.cli("pack", *hides, "-o", "out.tgz", trace)
            outputs = [self.contents("out.tgz"), *(self.cli("export", *hides, "--format", format, "-o", "-", trace).stdout.encode() for format in ("html", "perfetto"))]
            self.assertEqual([bool(re.search(b"secret|frobnicate|ld\\.volatile", output)) for output in outputs], [not hides] * 3)
        packed = Trace(self, "out.tgz")
        self.assertEqual((packed.alarms, packed.outcomes(), packed.summary["kernels"][0]["registers"] > 0), (trace.alarms, trace.outcomes(), True))
        packed.finding("ptx-invalid", "error", "line 6; error (text left out)")

    def test_an_archive_cannot_write_outside_its_folder(self):
        with tarfile.open(self.folder / "bad.tar", "w") as archive:
            link = tarfile.TarInfo("link")
            link.type, link.linkname = tarfile.SYMTYPE, str(self.folder)
            archive.addfile(link)
            for name in ("link/escaped", "../../escaped"):
                archive.addfile(tarfile.TarInfo(name), io.BytesIO())
        self.assertRefused("summary", "bad.tar", says=["leads outside"], env={"TMPDIR": self.folder})
        self.assertEqual([path.name for path in self.folder.iterdir()], ["bad.tar"])

    def test_a_cut_archive_is_refused(self):
        self.cli("pack", "-o", "whole.tgz", self.preload(self.guest("loop", 50000)))
        self.assertRefused("summary", self.write("cut.tgz", (self.folder / "whole.tgz").read_bytes()[:-3000]), says=["cannot unpack"])
