"""JIT options from the environment."""

from harness import *
import kernels
from kernels import LOADERS

CAP = ("--jit", "max-registers=32")


class Overrides(AnyDriver):
    def option(self, trace, name="max-registers", **image):
        row = trace.one("images", **image)["options"][name]
        return row["requested"], row["effective"], row["left_out"]

    def test_reach_every_loader(self):
        self.fatbin("ptx-only", kernels.HUNGRY, "compute_75")
        scenario = "say([registers(kernel(code, 'hungry', loader)) for loader in LOADERS for code in (HUNGRY, read('ptx-only'))])"
        self.assertGreater(min(self.untraced(scenario).printed[0]), 100)
        self.assertEqual(self.trace(scenario, *CAP).printed[0], [32] * 2 * len(LOADERS))

    def test_keep_the_error_codes(self):
        self.fatbin("wrong", kernels.HUNGRY, "sm_121")
        scenario = "say([try_kernel(code, 'hungry', loader)[0] for loader in LOADERS[:6] for code in (BROKEN, TOO_NEW, read('wrong'), 'garbage')])"
        plain = self.untraced(scenario).printed
        self.assertEqual(plain[0][4:8], [218, 222, 209, 200])
        self.assertEqual(self.trace(scenario, *CAP).printed, plain)

    def test_each_option_reaches_the_driver(self):
        log = self.folder / "options"
        env = {"WITNESS_OPTIONS": log, "CUDA_INJECTION64_PATH": HELPERS / "witness.so"}
        for typed, arrives in {
            "max-registers=40": "0=40", "threads-per-block=512": "1=512", "optimization-level=O2": "7=2", "target-from-cucontext=on": "8=",
            f"target={self.arch / 10}": f"9={self.arch}", "fallback-strategy=PREFER_BINARY": "10=1", "debug-info=true": "11=1", "verbose=off": "12=0",
            "line-info=1": "13=1", "cache-mode=l1-disabled": "14=1", "pic=yes": "30=1", "min-cta-per-sm=2": "31=2", "max-threads-per-block=256": "32=256",
            "override-directive-values=on": "33=1", "split-compile=2": "34=2", "info-log-size=64K": "4=65536", "error-log-size=1K": "6=1024", "wall-time=on": "2=",
        }.items():
            with self.subTest(typed):
                log.unlink(missing_ok=True)
                trace = self.trace("kernel(HUNGRY, 'hungry')", "--jit", typed, env=env)
                self.assertEqual(len(log.read_text().splitlines()), 1)
                self.assertIn(" " + arrives, " " + log.read_text())
                self.assertEqual([row["left_out"] for row in trace.summary["options"]], [None])

    def test_replace_the_programs_value(self):
        for loader in ("cuModuleLoadDataEx", "cuLibraryLoadData", "cuLinkAddData"):
            trace = self.trace(f"say(registers(kernel(HUNGRY, 'hungry', '{loader}', Options((MAX_REGISTERS, 64), (MAX_REGISTERS, 48)))))", *CAP)
            self.assertEqual((trace.printed, self.option(trace, kind="ptx")), ([32], (64, 32, None)))

    def test_beat_an_option_of_a_links_input(self):
        scenario = """
            options, state, cubin = Options((MAX_REGISTERS, 64)), c_void_p(), c_void_p()
            ok(cu.cuLinkCreate_v2(0, None, None, byref(state)))
            ok(cu.cuLinkAddData_v2(state, PTX_INPUT, HUNGRY, len(HUNGRY) + 1, "input", 1, options.keys, options.values))
            ok(cu.cuLinkComplete(state, byref(cubin), byref(c_size_t())))
            say(registers(kernel(cubin, "hungry")))
        """
        self.assertEqual([self.trace(scenario, *more).printed[0] for more in ((), CAP, (*CAP, "--match", "hungry"))], [64, 32, 32])

    def test_drop_an_option_that_would_be_refused_beside_them(self):
        trace = self.trace("kernel(HUNGRY, 'hungry', options=Options((THREADS_PER_BLOCK, 256)))", "--jit", f"target=sm_{self.arch}")
        self.assertEqual(self.option(trace, "threads-per-block"), (256, None, "conflicts with an override"))

    def test_stay_out_of_calls_that_refuse_them(self):
        self.nvcc("helper.cubin", kernels.HELPER, "-cubin", "-rdc=true", f"-arch=sm_{self.arch}")
        self.fatbin("ready", kernels.HUNGRY, f"sm_{self.arch}", "compute_75", options=["-rdc=true"])
        scenario = "say(link((PTX_INPUT, CALLER), (CUBIN_INPUT, read('helper.cubin')), (FATBIN_INPUT, read('ready')))[0])"
        for more in ((), ("--match", "*")):
            trace = self.trace(scenario, *CAP, "--jit", "fallback-strategy=ptx", *more)
            self.assertEqual(trace.printed, [0])
            self.assertEqual(self.option(trace, "fallback-strategy", kind="ptx"), (None, None, "not accepted by this call"))
            self.assertEqual(self.option(trace, kind="fatbin"), (None, None, "ready binary"))

    def test_one_that_the_driver_refuses_is_left_out(self):
        trace = self.trace("kernel(HUNGRY, 'hungry')", "--jit", "target=sm_77")
        self.assertEqual(self.option(trace, "target"), (None, None, "refused"))

    def test_match(self):
        self.fatbin("packed", "namespace space {" + kernels.HUNGRY_SOURCE.replace('extern "C"', "") + "}", "compute_75", options=["-Xfatbin=-compress-all"])
        scenario = "say([registers(kernel(HUNGRY, 'hungry')) == 32, registers(kernel(read('packed'), '_ZN5space6hungryEPVf', 'cuModuleLoad')) == 32])"
        first_id = self.trace(scenario).one("images", kind="ptx")["id"]
        for glob, expected in (("hung*", [True, False]), ("space::hungry", [False, True]), ("image", [False, True]), (first_id[:6] + "*", [True, False]), ("other", [False, False])):
            with self.subTest(glob):
                self.assertEqual(self.trace(scenario, *CAP, "--match", glob).printed[0], expected)

    def test_force_ptx(self):
        self.fatbin("both", kernels.HUNGRY, f"sm_{self.arch}", "compute_75")
        self.fatbin("binary", kernels.HUNGRY, f"sm_{self.arch}")
        scenario = "for name in ('both', 'binary'): say([registers(kernel(read(name), 'hungry', loader)) == 32 for loader in LOADERS[:6]])"
        self.assertEqual(self.trace(scenario, *CAP).printed, [[False] * 6] * 2)
        self.assertEqual(self.trace(scenario, *CAP, "--force-ptx", "--match", "*").printed, [[True] * 6, [False] * 6])

    def test_reach_nvrtc_and_nvjitlink(self):
        trace = self.trace("""
            arch = f"-arch=sm_{architecture()}"
            say(registers(kernel(compile_source(HUNGRY_SOURCE, arch, "--maxrregcount=64")[1], "hungry")))
            say(registers(kernel(jit_link([HUNGRY], arch)[1], "hungry")))
        """, *CAP, "--jit", "line-info", "--jit", "optimization-level=2", "--jit", "split-compile=2")
        self.assertEqual((trace.printed, self.option(trace, kind="source")), ([32, 32], (64, 32, None)))
        self.assertEqual(self.option(trace, "split-compile", kind="ptx"), (None, 2, None))

    def test_work_with_no_recorder(self):
        trace = self.preload("say(registers(kernel(HUNGRY, 'hungry')))", {"GPUJITTRACE_BACKEND": "none", "GPUJITTRACE_JIT_MAX_REGISTERS": ' "32"\r'})
        self.assertEqual((trace.printed, trace.path.exists()), ([32], False))


class BadOverrides(Case):
    BAD = [
        ({"GPUJITTRACE_JIT_MAX_REGISTERS": "lots"}, ["GPUJITTRACE_JIT_MAX_REGISTERS", "a number from 1 to 255"]),
        ({"GPUJITTRACE_JIT_MAX_REGS": "32"}, ["GPUJITTRACE_JIT_MAX_REGS", "MAX_REGISTERS"]),
        ({"GPUJITTRACE_MAX_REGISTERS": "32"}, ["did you mean GPUJITTRACE_JIT_MAX_REGISTERS"]),
        ({"GPUJITTRACE_JIT_TARGET": "90", "GPUJITTRACE_JIT_THREADS_PER_BLOCK": "1024"}, ["GPUJITTRACE_JIT_TARGET", "conflict"]),
        ({"GPUJITTRACE_FORCE_PTX": "1"}, ["needs GPUJITTRACE_MATCH"]),
        ({"GPUJITTRACE_EVENTS": "streems"}, ["GPUJITTRACE_EVENTS", "stream, event"]),
        ({"GPUJITTRACE_MAX_SIZE": "5"}, ["GPUJITTRACE_MAX_SIZE", "at least 1M"]),
    ]

    def test_run_refuses_to_start(self):
        for env, says in self.BAD:
            self.assertRefused("run", "touch", "started", says=says, status=125, env=env)
        self.assertRefused("run", "--jit", "cache-mode=fast", "touch", "started", says=["cache-mode", "cg (l1-disabled)"], status=125)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_preloaded_program_runs_without_them(self):
        for env, says in self.BAD:
            trace = self.preload("say(registers(kernel(HUNGRY, 'hungry')) > 100)", env)
            self.assertEqual((trace.printed, trace.done.stderr.count("\n")), ([True], 1))
            self.assertHas(trace.done.stderr, *says)
            trace.finding("override-no-effect", "warning", *says)

    def test_empty_means_unset(self):
        trace = self.preload("kernel(HUNGRY, 'hungry')", {"GPUJITTRACE_JIT_MAX_REGISTERS": " \r", "GPUJITTRACE_MATCH": ""})
        self.assertEqual((trace.done.stderr, trace.summary["options"]), ("", []))

    def test_an_old_driver_does_without(self):
        trace = self.trace("kernel(HUNGRY, 'hungry')", "--jit", "split-compile=2", *CAP, env={"STANDIN_VERSION": 12020})
        self.assertEqual({row["option"]: row["left_out"] for row in trace.summary["options"]}, {"split-compile": "driver too old", "max-registers": None})
