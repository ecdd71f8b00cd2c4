"""Each rule, with a program that triggers it and a near miss that does not."""

import signal

from harness import *
import kernels


class Failures(AnyDriver):
    def check(self, scenario, rule, *phrases, options=(), env=None, status=0):
        """The rule is the only one to raise an alarm, so one cause is reported once."""
        trace = self.trace(scenario, *options, env=env, status=status)
        self.assertEqual([name for name in trace.alarms if name != "ptx-jit"], [rule])
        trace.finding(rule, "error", *phrases)
        return trace

    def check_quiet(self, scenario, env=None):
        trace = self.trace(scenario, env=env)
        self.assertEqual([row for row in trace.summary["findings"] if row["severity"] != "note" and row["rule"] != "ptx-jit"], [])
        return trace

    def test_ptx_too_new(self):
        for loader in ("cuModuleLoadData", "cuLibraryLoadData"):
            self.check(f"try_kernel(TOO_NEW, 'small', '{loader}')", "ptx-too-new", "PTX 9.9", re.compile(r"takes up to [89]\.\d"), "install a driver")
        self.check_quiet("kernel(small(), 'small')")

    def test_ptx_invalid(self):
        self.call("fatbinary", "--create=packed", "--compress-all", f"--image3=kind=ptx,sm=75,file={self.write('broken.ptx', kernels.BROKEN + '// pad' * 200)}")
        self.assertNotIn(kernels.HEAD.encode() + b".visible", (self.folder / "packed").read_bytes())
        for code in ("BROKEN", "read('packed')"):
            self.check(f"try_kernel({code}, 'broken', 'cuLibraryLoadData')", "ptx-invalid", re.compile(r"> +\d+ \| frobnicate"), "a later call got CUDA_ERROR_INVALID_PTX")
        self.check_quiet("kernel(BROKEN.replace('frob', '// frob'), 'broken')")

    def test_compile_failed(self):
        self.check("compile_source(BROKEN_SOURCE, '-DWIDTH=4')", "compile-failed", "kernel.cu(2)", "int secret_total", "options: -DWIDTH=4")
        self.check("jit_link([BROKEN], '-arch=sm_90')", "compile-failed", "nvJitLink", "frobnicate", "-arch=sm_90")
        self.check_quiet("""
            source = '#include "late.h"'
            assert compile_source(source)[0]
            ok(compile_source(source, headers={"late.h": "#define A"})[0])
        """)

    def test_no_binary(self):
        self.fatbin("wrong", kernels.HUNGRY, "sm_121")
        for loader in ("cuModuleLoadData", "cuLibraryLoadData"):
            self.check(f"try_kernel(read('wrong'), 'hungry', '{loader}')", "no-binary", "binaries for sm_121", f"code=sm_{self.arch}")
        self.check("try_load(FOR_NEWER_GPU)", "no-binary", "compute_121")
        self.check("try_load(HUNGRY, options=Options((TARGET, 100)))", "no-binary", "compiled for sm_100", "--jit target=")
        self.trace("link((PTX_INPUT, HUNGRY), (FATBIN_INPUT, read('wrong')))").finding("no-binary", "warning", "added nothing")
        self.check_quiet("try_load(read('wrong'), 'cuLibraryLoadData')")

    def test_a_library_that_tries_images_until_one_fits(self):
        self.fatbin("wrong", kernels.HUNGRY, "sm_121")
        self.fatbin("right", kernels.HUNGRY, f"sm_{self.arch}")
        self.check_quiet("""
            data = memory()
            for _ in range(30):
                for _ in range(8):
                    assert try_load(read("wrong"))[0] == 209
                found = kernel(read("right"), "hungry")
                ok(launch(found, data))
                ok(cu.cuCtxSynchronize())
                ok(cu.cuModuleUnload(new(cu.cuFuncGetModule, found)))
        """)

    def test_unresolved_symbol(self):
        self.check("""
            result, cubin = link((PTX_INPUT, CALLER))
            if cubin:
                try_kernel(cubin, "caller")
        """, "unresolved-symbol", "part0 needs helper()")
        self.check("try_load(CALLER)", "unresolved-symbol", "needs helper()", "link the code")
        self.check("jit_link([CALLER], '-arch=sm_90')", "unresolved-symbol", "helper()")
        self.check_quiet("kernel(link((PTX_INPUT, CALLER), (PTX_INPUT, HELPER))[1], 'caller')")

    def test_a_link_with_an_undefined_reference_ends_as_untraced(self):
        scenario = """
            for pairs in ([], [(ERROR_LOG, 4000)], [(INFO_LOG, 4000)], [(VERBOSE, 1)], [(WALL_TIME, 0)]):
                result, cubin = link((PTX_INPUT, CALLER), options=Options(*pairs))
                say([result, cubin and try_kernel(cubin, "caller")[0]])
        """
        self.assertEqual(self.trace(scenario).printed, self.untraced(scenario).printed)

    def test_jit_unavailable(self):
        off = {"CUDA_DISABLE_PTX_JIT": 1}
        self.fatbin("ready", kernels.HUNGRY, f"sm_{self.arch}", "compute_75")
        for loader in ("cuModuleLoadData", "cuLibraryLoadData"):
            self.check(f"try_kernel(HUNGRY, 'hungry', '{loader}')", "jit-unavailable", "unset CUDA_DISABLE_PTX_JIT", env=off)
        self.check_quiet("kernel(read('ready'), 'hungry')", off)

    def test_symbol_not_found(self):
        for loader in ("cuModuleLoadData", "cuLibraryLoadData") if ON_GPU else ("cuModuleLoadData",):
            self.check(f"try_kernel(small('_Z5scalePf') + entry('other'), 'scale', '{loader}')", "symbol-not-found", "_Z5scalePf, which is scale(float*)", 'extern "C"')
        self.check_quiet("""
            module = try_load(small())[1]
            assert cu.cuModuleGetFunction(byref(c_void_p()), module, "faster") == 500
            ok(launch(new(cu.cuModuleGetFunction, module, "small")))
        """)

    def test_launch_resources_and_its_fix(self):
        scenario = "say(launch(kernel(HUNGRY, 'hungry'), memory(), block=1024))"
        row = self.check(scenario, "launch-resources", "1,024 threads", "65,536", "at most 512 threads").one("findings", rule="launch-resources")
        cured = self.trace(scenario, *re.search(r"--jit \S+", row["fix"]).group().split())
        self.assertEqual(cured.printed, [0])
        self.check_quiet(scenario.replace("1024", "512"))

    def test_launch_config(self):
        for shape, phrases in (("grid=0", ["grid's x is 0"]), ("block=1025", ["1,025", "1,024"]), ("shared=60000", ["60,000", "49,152", "cudaFuncSetAttribute"]), ("shared=900000", ["900,000"])):
            self.check(f"launch(kernel(small(), 'small'), {shape})", "launch-config", *phrases)
        self.check_quiet("ok(launch(kernel(small(), 'small'), block=1024, shared=49152))")

    def test_stale_handle(self):
        self.check("""
            event = new(cu.cuEventCreate, 0)
            ok(cu.cuEventDestroy_v2(event))
            cu.cuEventQuery(event)
        """, "stale-handle", "used after it was destroyed", "created at", "by cuEventDestroy", "by cuEventQuery", status=None)
        self.check("""
            event = new(cu.cuEventCreate, 0)
            new(cu.cuCtxCreate_v2, 0, 0)
            assert cu.cuEventRecord(event, new(cu.cuStreamCreate, 0))
        """, "stale-handle", "belongs to context")
        self.check_quiet("""
            for _ in range(5):
                stream = new(cu.cuStreamCreate, 0)
                ok(cu.cuStreamSynchronize(stream))
                ok(cu.cuStreamDestroy_v2(stream))
        """)

    def test_call_failed(self):
        self.check("cu.cuMemAlloc_v2(byref(c_void_p()), 1 << 50)", "call-failed", "cuMemAlloc failed with CUDA_ERROR_OUT_OF_MEMORY (2)", "nvidia-smi")
        self.check("""
            ok(launch(kernel(FAULT, "fault")))
            assert cu.cuStreamSynchronize(None) == cu.cuCtxSynchronize() == 700
        """, "call-failed", "CUDA_ERROR_ILLEGAL_ADDRESS", "last kernel fault")
        trace = self.check_quiet("""
            ok(launch(kernel(SPIN, "spin"), 50_000_000))
            assert cu.cuStreamQuery(None) == 600
            while cu.cuStreamQuery(None):
                time.sleep(0.001)
        """)
        self.assertEqual(trace.summary["errors"], [])

    def test_the_drivers_own_words_are_shown(self):
        self.assertHas(self.cli("show", "--failed", self.trace("launch(kernel(small(), 'small'), grid=0)")).stdout, "Grid Dimension X must be nonzero")

    def test_unfinished_call(self):
        path = self.new_trace_path()
        hung = self.start(*self.program("ok(launch(kernel(SPIN, 'spin'), 20_000_000_000)); say(0); cu.cuCtxSynchronize()"), env=self.preloading(path))
        hung.stdout.readline()
        self.wait_until(lambda: "unfinished-call" in Trace(self, path).alarms, pause=0.5)
        Trace(self, path).finding("unfinished-call", "warning", "still running", "in cuCtxSynchronize", "last kernel spin")
        hung.send_signal(signal.SIGKILL)
        hung.wait()
        Trace(self, path).finding("unfinished-call", "error", "killed inside cuCtxSynchronize")
        self.assertEqual(Trace(self, path).one("calls", name="cuCtxSynchronize")["unfinished"], 1)
        self.check_quiet("ok(launch(kernel(SPIN, 'spin'), 1_000_000)); ok(cu.cuCtxSynchronize()); os._exit(0)")

    def test_peer_access(self):
        self.check("""
            first = new(cu.cuCtxGetCurrent)
            new(cu.cuCtxCreate_v2, 0, 0)
            assert cu.cuCtxEnablePeerAccess(first, 0)
        """, "peer-access", "GPU 0 cannot get peer access to GPU 0")
        self.assertEqual(self.check_quiet("new(cu.cuDeviceCanAccessPeer, 0, 0, kind=c_int)").rules, [])


class Costs(AnyDriver):
    COSTLY = "kernel(read('costly'), 'costly0', 'cuLibraryLoadFromFile')"

    def test_ptx_jit_and_its_fix(self):
        self.fatbin("costly", kernels.costly(), "compute_75")
        row = self.trace(self.COSTLY).finding("ptx-jit", "warning", "image has PTX for compute_75 and no binary", f'CMAKE_CUDA_ARCHITECTURES="{self.arch}"',
                                              f'TORCH_CUDA_ARCH_LIST="{self.arch / 10}"', "needs CUDA", "nvcc on this PATH can do it", "gpujittrace warm")
        warm = self.trace(self.COSTLY)
        warm.finding("ptx-jit", "note", "the cache served it")
        self.cli("explain", "--fail-on", "ptx-jit", warm, status=1)
        self.nvcc("costly", kernels.costly(), "-fatbin", *re.search(r"-gencode \S+", row["fix"]).group().split())
        self.assertEqual(self.trace(self.COSTLY, "--cold").rules, [])

    def test_a_short_jit_is_only_a_note(self):
        trace = self.trace("kernel(small('first'), 'first'); time.sleep(0.2); say(time.time()); kernel(small(), 'small'); say(time.time())")
        row = self.json("explain", "--since", "%dms" % (trace.printed[0] * 1e3 - trace.summary["start_ns"] / 1e6 - 50), trace)["findings"][0]
        self.assertEqual((row["rule"], row["severity"]), ("ptx-jit", "note" if row["cost_ns"] < 100_000_000 else "warning"))

    @slow
    def test_cache_unusable_and_its_fixes(self):
        self.fatbin("costly", kernels.costly(), "compute_75")
        for name, value, phrase, fixed in (
            ("CUDA_CACHE_DISABLE", 1, "unset CUDA_CACHE_DISABLE", None),
            ("CUDA_CACHE_PATH", self.folder / "costly/below", "export CUDA_CACHE_PATH=", self.folder / "writable"),
            ("CUDA_CACHE_MAXSIZE", 1000, "export CUDA_CACHE_MAXSIZE=4294967296", 4294967296),
            ("CUDA_CACHE_MAXSIZE", "4G", "takes no units", 4294967296),
        ):
            with self.subTest(name=name, value=value):
                shutil.rmtree(self.folder / "cache", ignore_errors=True)
                self.trace(self.COSTLY, env={name: value}).finding("cache-unusable", "warning", phrase)
                # The verdict was right: the next start does compile again.
                after = self.trace(self.COSTLY, env={name: value if value == "4G" else fixed})
                self.assertEqual((after.outcomes(), "cache-unusable" in after.rules), ({"compiled": 1}, value == "4G"))
                self.assertEqual(self.trace(self.COSTLY, env={name: fixed}).outcomes(), {"compiled" if value == "4G" else "cached": 1})

    def test_spills(self):
        scenario = "ok(launch(kernel(HUNGRY, 'hungry'), memory()))"
        self.trace(scenario, "--jit", "max-registers=32").finding("spills", "warning", "hungry spills registers", "the override max-registers=32")
        self.trace(scenario, "--jit", "max-registers=32").finding("spills", "warning", "probably spills")
        self.trace(scenario.replace("'hungry'", "'hungry', options=Options((MAX_REGISTERS, 40))")).finding("spills", "warning", "no override caused this")
        self.assertNotIn("spills", self.trace(scenario).rules)
        self.assertNotIn("spills", self.trace("kernel(HUNGRY, 'hungry')", "--cold", "--jit", "max-registers=32").rules)

    def test_repeated_build(self):
        off = {"CUDA_CACHE_DISABLE": 1}
        self.trace("for _ in range(2): try_load(costly())", env=off).finding("repeated-build", "warning", "compiled 2 times", "1 process")
        ranks = ["sh", "-c", 'RANK=0 "$@" && RANK=1 "$@"', "sh", *self.program("try_load(costly())")]
        self.trace(ranks, env=off).finding("repeated-build", "warning", "2 processes", "gpujittrace warm")
        self.assertNotIn("repeated-build", self.trace("for count in (32, 64): try_load(costly(), options=Options((MAX_REGISTERS, count)))", env=off).rules)

    def test_late_load(self):
        scenario = """
            first = kernel(small(), "small")
            for _ in range({launches}):
                ok(launch(first))
            time.sleep(1.1)
            ok(launch(kernel(costly(), "costly3"), memory()))
        """
        self.trace(scenario.format(launches=200), "--cold").finding("late-load", "warning", "stalled", "for costly3")
        early = self.trace(scenario.format(launches=3))
        self.assertNotIn("late-load", early.rules)
        self.cli("explain", "--after", "1s", "--fail-on", "late-load", early, status=1)
        self.cli("explain", "--after", "1h", "--fail-on", "late-load", early)

    def test_leak(self):
        scenario = """
            step = kernel(small(), "small")
            pool = [new(cu.cuStreamCreate, 0) for _ in range(128)]
            for _ in range(300):
                event = new(cu.cuEventCreate, 0)
                ok(launch(step))
                {}
        """
        self.trace(scenario.format("")).finding("leak", "warning", "300 events", "created by", "cuEventDestroy")
        self.assertNotIn("leak", self.trace(scenario.format("ok(cu.cuEventDestroy_v2(event))")).rules)

    def test_override_no_effect(self):
        self.fatbin("both", kernels.HUNGRY, f"sm_{self.arch}", "compute_75")
        scenario, cap = "kernel(read('both'), 'hungry', 'cuModuleLoad')", ("--jit", "max-registers=32")
        self.trace(scenario, *cap).finding("override-no-effect", "warning", "ready binaries", "--force-ptx --match 'image'")
        self.trace("kernel(HUNGRY, 'hungry')", *cap, "--match", "other").finding("override-no-effect", "warning", "GPUJITTRACE_MATCH")
        self.assertNotIn("override-no-effect", self.trace(scenario, *cap, "--force-ptx", "--match", "image").rules)


class OnlyOnTheStandIn(Case):
    def test_the_compiler_is_missing(self):
        self.trace("try_load(HUNGRY)", env={"STANDIN_NO_COMPILER": 1}).finding("jit-unavailable", "error", "libnvidia-ptxjitcompiler")

    def test_two_gpus_with_no_path_between_them(self):
        scenario, env = "new(cu.cuDeviceCanAccessPeer, 0, 1, kind=c_int)", {"STANDIN_DEVICES": 2}
        self.trace(scenario, env=env).finding("peer-access", "note", "0 to 1")
        self.trace("cu.cuCtxEnablePeerAccess(new(cu.cuDevicePrimaryCtxRetain, 1), 0)", env=env).finding("peer-access", "error", "GPU 0", "GPU 1", "no path")

    def test_peer_access_that_is_enabled_already(self):
        trace = self.trace("peer = new(cu.cuDevicePrimaryCtxRetain, 1); say([cu.cuCtxEnablePeerAccess(peer, 0) for _ in range(2)])", env={"STANDIN_DEVICES": 2, "STANDIN_PEERS": 1})
        self.assertEqual((trace.printed, trace.rules), ([[0, 704]], []))

    def test_a_driver_that_has_shut_down(self):
        trace = self.trace("stream = new(cu.cuStreamCreate, 0); cu.standin_shut_down(); say(cu.cuStreamSynchronize(None))")
        self.assertEqual((trace.printed, trace.rules), ([4], []))

    def test_double_destroy(self):
        self.trace("stream = new(cu.cuStreamCreate, 0)\nfor _ in range(2): cu.cuStreamDestroy_v2(stream)").finding("stale-handle", "error", "destroyed twice")

    def test_the_odd_rank_out_comes_first(self):
        path = self.new_trace_path()
        for rank in range(4):
            scenario = f"ok(launch(kernel(small('{'straggler' if rank == 2 else 'all_reduce'}'), '{'straggler' if rank == 2 else 'all_reduce'}')))\n" \
                       "cu.cuLaunchHostFunc(None, ctypes.CFUNCTYPE(None)(lambda: os._exit(0)), None)"
            self.call(*self.program(scenario), env=self.preloading(path, {"RANK": rank, "PMIX_NAMESPACE": "job"}))
        evidence = Trace(self, path).finding("unfinished-call", "error")["evidence"]
        self.assertRegex([line for line in evidence if "last kernel" in line][0], "^rank 2 .*straggler")

    def test_incomplete_trace(self):
        scenario = "for _ in range(300): new(cu.cuEventCreate, 0); cu.cuCtxSynchronize()"
        whole = self.trace(scenario)
        self.assertEqual(whole.rules, ["leak"])
        next(whole.path.glob("*/stream-2-000001")).unlink()
        cut = Trace(self, whole.path)
        self.assertEqual(cut.rules, ["incomplete-trace"])
        cut.finding("incomplete-trace", "warning", "is missing", "no verdict is given on stale-handle, leak")

    def test_the_gate(self):
        broken = self.trace("try_load(BROKEN, 'cuModuleLoad')")
        for options, status in (("", 0), ("--fail-on error", 1), ("--fail-on warning", 1), ("--fail-on PTX_INVALID", 1), ("--fail-on leak,spills", 0),
                                ("--fail-on error --ignore ptx-invalid", 0), ("--fail-on error --ignore ptx-invalid:ima*", 0), ("--fail-on error --ignore ptx-invalid:other", 1)):
            self.cli("explain", *options.split(), broken, status=status)
        self.assertRefused("explain", "--fail-on", "ptx-jitt", broken, says=["ptx-jitt", "ptx-jit,"])

    def test_a_gate_does_not_pass_without_its_evidence(self):
        blind = self.trace("kernel(HUNGRY, 'hungry')", "--events", "stream")
        self.assertHas(self.cli("explain", "--fail-on", "ptx-jit", blind, status=1).stderr, "lacks events that ptx-jit needs")
        self.cli("explain", "--fail-on", "ptx-jit", "--ignore", "incomplete-trace", blind)
