"""Every way to reach the driver is traced, and every other lookup is left alone."""

import re

from harness import *

SIX_CALLS = dict.fromkeys(["cuInit", "cuDevicePrimaryCtxRetain", "cuCtxSetCurrent", "cuStreamCreate", "cuStreamSynchronize", "cuStreamDestroy"], 1)
ROUTES, PLUGIN, INTERPOSER = HELPERS / "routes", HELPERS / "plugin.so", HELPERS / "interposer.so"
EVERY_ROUTE = [
    [HELPERS / "linked"],
    *([ROUTES, route] for route in ("dlsym", "default", "next", "proc-address", "proc-address-v1", "proc-address-itself", "per-thread")),
    *([ROUTES, "plugin", PLUGIN, function] for function in ("call_directly", "call_by_default", "call_by_next")),
]
RUNTIME_PROGRAM = '#include <cstdio>\nint main() { int count; printf("%d\\n", cudaGetDeviceCount(&count)); }'


class Routes(AnyDriver):
    def check(self, command, expected=SIX_CALLS):
        trace = self.preload(command)
        self.assertEqual(trace.done.stdout, self.untraced(command).done.stdout)
        self.assertEqual(trace.counts, expected)
        self.assertTrue(trace.summary["complete"], trace.summary["gaps"])
        return trace

    def test_every_route(self):
        for command in EVERY_ROUTE:
            with self.subTest(command[1:]):
                self.assertEqual(self.check(command).done.stdout, "0 0 0 0 0 0\n")

    def test_default_streams_stay_apart(self):
        for route, name in (("per-thread", "per-thread"), ("proc-address", "legacy")):
            self.assertEqual(self.preload([ROUTES, route]).one("streams", stream=name)["synchronizes"], 1)

    def test_reloading_the_driver(self):
        self.check([ROUTES, "reload"], dict.fromkeys(SIX_CALLS, 20))

    @unsanitized
    def test_other_lookups_are_untouched(self):
        plain = self.untraced([ROUTES, "lookups"]).done.stdout
        self.assertHas(plain, "cuInit: found", "cuInit: absent", "cudnnCreate: absent", "undefined symbol")
        self.assertEqual(self.preload([ROUTES, "lookups"]).done.stdout, plain)

    def test_second_interposer_on_either_side(self):
        for order in ([INTERPOSER, SHIM], [SHIM, INTERPOSER]):
            for command in ([HELPERS / "linked"], [ROUTES, "default"]):
                with self.subTest(order=order, command=command):
                    trace = self.preload(command, {"LD_PRELOAD": ":".join(map(str, [SANITIZER, *order]))})
                    self.assertEqual(trace.done.stdout, "0 0 0 interposed 0 0 0\n")
                    self.assertEqual(trace.counts, SIX_CALLS)

    def test_preloaded_twice(self):
        copy = shutil.copy(SHIM, self.folder / "copy.so")
        for second in (SHIM, copy):
            for command in ([HELPERS / "linked"], [ROUTES, "proc-address"]):
                self.assertEqual(self.preload(command, {"LD_PRELOAD": f"{PRELOAD}:{second}"}).counts, SIX_CALLS)

    @unsanitized
    def test_routes_around_the_shim_are_reported(self):
        for route, name in (("deepbind", "RTLD_DEEPBIND"), ("dlmopen", "dlmopen")):
            with self.subTest(route):
                trace = self.preload([ROUTES, route, PLUGIN, "call_directly"])
                self.assertEqual(trace.done.stdout, "0 0 0 0 0 0\n")
                self.assertFalse(trace.summary["complete"])
                trace.finding("incomplete-trace", "warning", name)

    @unsanitized
    def test_a_deeply_bound_plugin_is_reported_beside_traced_calls(self):
        trace = self.preload(f"ctypes.CDLL('{PLUGIN}', os.RTLD_DEEPBIND).call_directly()")
        trace.finding("incomplete-trace", "warning", "RTLD_DEEPBIND, in plugin.so")
        self.assertTrue(self.preload(f"ctypes.CDLL('{PLUGIN}').call_directly()").summary["complete"])

    def test_the_shim_never_initializes_cuda(self):
        scenario = "say([cu.cuStreamQuery(None), try_load(HUNGRY)[0], try_load(HUNGRY, 'cuLibraryLoadData')[0], link()[0], cu.cuCtxGetCurrent(byref(c_void_p()))])"
        self.assertEqual(self.preload(scenario, {"SCENARIO_WITHOUT_DRIVER": 1}).printed, [[3] * 5])

    def test_bad_arguments_get_the_drivers_error(self):
        scenario = """
            handle = c_void_p()
            say([cu.cuStreamCreate(None, 0), cu.cuStreamCreate(byref(handle), 77), cu.cuStreamGetFlags(None, None), cu.cuEventQuery(None),
                 cu.cuEventDestroy_v2(None), cu.cuMemAlloc_v2(None, 8), cu.cuLaunchKernelEx(None, None, None, None), launch(None),
                 cu.cuModuleLoadData(byref(handle), None), cu.cuModuleLoadData(None, small()), cu.cuModuleLoad(byref(handle), None),
                 cu.cuModuleLoad(byref(handle), "missing"), cu.cuModuleLoadData(byref(handle), ""), cu.cuModuleLoadData(byref(handle), "garbage"),
                 cu.cuModuleLoadDataEx(byref(handle), small(), 2, None, None), cu.cuLinkCreate_v2(0, None, None, None),
                 cu.cuLibraryLoadData(byref(handle), None, None, None, 0, None, None, 0), cu.cuModuleGetFunction(byref(handle), None, None),
                 try_load(small(), options=Options((77, 1)))[0], try_load(small(), options=Options((INFO_SIZE, 9)))[0],
                 nvrtc.nvrtcCreateProgram(byref(handle), None, None, 0, None, None), nvrtc.nvrtcCompileProgram(None, 0, None),
                 nvrtc.nvrtcDestroyProgram(None)])
            cu.cuCtxSetCurrent(None)
            say(try_load(small(), "cuModuleLoadData")[0])
        """
        plain = self.untraced(scenario).printed
        self.assertNotIn(0, plain[0])
        self.assertEqual(plain[1], 201)
        self.assertEqual(self.trace(scenario).printed, plain)
        self.assertEqual(self.trace(scenario, "--jit", "max-registers=32").printed, plain)


class OtherHosts(Case):
    def test_with_no_driver_probing_fails_as_before(self):
        env = {"LD_LIBRARY_PATH": None}
        if "cuInit: found" in self.untraced([ROUTES, "lookups"], env).done.stdout:
            env = {"LD_LIBRARY_PATH": self.write("empty/libcuda.so.1", "").parent}
        trace = self.preload([ROUTES, "lookups"], env)
        self.assertNotIn("cuInit: found", trace.done.stdout)
        self.assertEqual(trace.done.stdout, self.untraced([ROUTES, "lookups"], env).done.stdout)
        self.assertFalse(trace.path.exists())

    def test_a_variant_from_a_newer_driver_passes_through(self):
        trace = self.trace("""
            address = c_void_p()
            ok(cu.cuGetProcAddress_v2("cuStreamQuery", byref(address), 14000, 0, None))
            query = ctypes.CFUNCTYPE(c_int, c_void_p, c_int)(address.value)
            say([query(None, 0), query(None, 1)])
        """, env={"STANDIN_VERSION": 14000})
        self.assertEqual(trace.printed, [[0, 1]])
        trace.finding("incomplete-trace", "note", "cuStreamQuery_v9", "not traced")

    @unsanitized
    def test_a_program_with_address_sanitizer_runs(self):
        self.call("cc", "-D_GNU_SOURCE", "-fsanitize=address", f"-I{SOURCE}", f"-I{TOOLKIT}/include", SOURCE / "tests/programs/routes.c", "-o", "routes", "-ldl")
        self.assertEqual(self.preload([self.folder / "routes", "proc-address"], {"ASAN_OPTIONS": "detect_leaks=0"}).counts, SIX_CALLS)

    @unsanitized
    def test_a_process_without_cuda_gets_no_thread_descriptor_or_file(self):
        script = ["sh", "-c", "cd /proc/$$; echo fd/*; grep Threads status; grep -c 'libcuda\\|lttng\\|libstdc' /proc/$$/maps; true"]
        self.assertEqual(self.call(*script, env={"LD_PRELOAD": SHIM}).stdout, self.call(*script).stdout)
        self.assertEqual(list(self.folder.iterdir()), [])

    @unsanitized
    def test_the_shim_needs_only_glibc_2_28(self):
        dynamic = self.call("readelf", "--dynamic", "--version-info", "--dyn-syms", "--wide", SHIM).stdout
        self.assertLessEqual(set(re.findall(r"NEEDED.*\[(\w+?)[.-]", dynamic)), {"libc", "libdl", "libpthread", "ld"})
        self.assertLessEqual(max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", dynamic)), 28)
        self.assertNotIn("GLIBC_PRIVATE", dynamic)
        visible = {line.split()[2] for line in self.call("nm", "-D", "--defined-only", SHIM).stdout.splitlines() if " A " not in line}
        self.assertEqual({name.split("@")[0] for name in visible if "@@" in name or "@" not in name}, {"dlsym", "gpujittrace_version", "__asan_default_options"})


@unsanitized
class RealDriverWithoutGpu(Case):
    """NVIDIA's own library loads and answers lookups with no GPU. It fails every call."""

    def setUp(self):
        super().setUp()
        self.env.update(LD_LIBRARY_PATH=self.fetched("driver"), CUDA_VISIBLE_DEVICES="", SCENARIO_WITHOUT_DRIVER=1)

    def test_every_route(self):
        for command in EVERY_ROUTE:
            with self.subTest(command[1:]):
                trace = self.preload(command)
                self.assertEqual(trace.done.stdout, self.untraced(command).done.stdout)
                self.assertEqual(trace.counts, SIX_CALLS)

    def test_the_static_runtime(self):
        trace = self.preload([self.nvcc("program", RUNTIME_PROGRAM, f"-L{TOOLKIT}/lib64")])
        self.assertNotEqual(trace.done.stdout, "0\n")
        self.assertGreaterEqual(trace.one("errors", call="cuInit")["count"], 1)
        trace.finding("call-failed", "error", "cuInit failed")

    def test_every_address_that_it_hands_out_is_swapped(self):
        scenario = f"""
            rows = [line.split("\\t") for line in open("{BUILD}/tracepoints/signatures.txt")]
            rows = [row for row in rows if row[0].startswith("cu") and not row[0].startswith("cupti")]
            maps = [line.split() for line in open("/proc/self/maps") if "libgpujittrace" in line]
            ours = lambda address: any(int(low, 16) <= address < int(high, 16) for low, high in (line[0].split("-") for line in maps))
            found = {{}}
            for name in sorted({{row[1].strip() for row in rows}}):
                for version in (2000, 3020, 4000, 7000, 10010, 11000, 11030, 11070, 12000, 12020, 12030, 12050, 12080, 13000, 13010):
                    for flags in range(3):
                        address = c_void_p()
                        result = cu.cuGetProcAddress_v2(name, byref(address), version, flags, None)
                        found[f"{{name}} {{version}} {{flags}}"] = [result, address.value and ours(address.value)]
            for row in rows:
                found[row[0]] = [0, ours(ctypes.cast(getattr(cu.library, row[0]), c_void_p).value) if hasattr(cu.library, row[0]) else None]
            say(found)
        """
        plain, traced = self.untraced(scenario).printed[0], self.preload(scenario).printed[0]
        self.assertGreater(sum(answer == [0, False] for answer in plain.values()), 4000)
        self.assertEqual({key: answer for key, answer in traced.items() if answer != [plain[key][0], None if plain[key][1] is None else True]}, {})
