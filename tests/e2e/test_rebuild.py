"""warm and replay."""

import signal

from harness import *
import kernels
from kernels import LOADERS

LIBRARY_SOURCE = kernels.HUNGRY_SOURCE + "void touch() {}\n"


class Warm(AnyDriver):
    ELSEWHERE = {"CUDA_CACHE_PATH": "elsewhere"}

    def test_from_a_trace_with_the_programs_calls_and_options(self):
        self.fatbin("ready", kernels.small(), f"sm_{self.arch}")
        scenario = """
            kernel(read("ready"), "small")
            for loader in LOADERS:
                kernel(HEAD + hungry(loader), loader, loader, Options((MAX_REGISTERS, 40), (LINE_INFO, 1)))
        """
        trace = self.trace(scenario, "--jit", "optimization-level=1", env=self.ELSEWHERE)
        report = self.json("warm", trace)
        self.assertEqual([report[key] for key in ("compiled", "cached", "binary", "failed")], [len(LOADERS), 0, 3, 0])
        self.assertEqual(self.trace(scenario).outcomes(), {"cached": len(LOADERS), "binary": 3})
        self.assertHas(self.cli("warm", "-j2", trace).stdout, f"0 compiled, {len(LOADERS)} already cached, 0 failed")

    def test_one_bad_image_does_not_stop_the_rest(self):
        trace = self.trace("try_load(BROKEN, 'cuLibraryLoadData'); try_load(HUNGRY); try_load(small())", env=self.ELSEWHERE)
        self.assertHas(self.cli("warm", "-j", "1", trace, status=1).stdout, "2 compiled, 0 already cached, 1 failed", "frobnicate")

    def test_says_which_setting_keeps_results_out_of_the_cache(self):
        trace = self.trace("try_load(HUNGRY, 'cuLibraryLoadData')", env=self.ELSEWHERE)
        for name, value in (("CUDA_CACHE_MAXSIZE", 100), ("CUDA_CACHE_DISABLE", 1), ("CUDA_CACHE_PATH", "/dev/null/cache")):
            self.assertHas(self.cli("warm", trace, env={name: value}, status=1).stderr, name)

    def test_an_interruption_leaves_the_cache_sound(self):
        for index in range(6):
            self.write(f"{index}.ptx", kernels.costly(f"k{index}_"))
        files = [f"{index}.ptx" for index in range(6)]
        warming = self.start(COMMAND, "warm", "-j1", *files, start_new_session=True)
        self.wait_until(lambda: any(path.is_file() for path in self.folder.glob("cache/*/**/*")))
        os.killpg(warming.pid, signal.SIGINT)
        self.assertHas(warming.communicate()[1], "interrupted")
        self.assertEqual(warming.returncode, 130)
        report = self.json("warm", *files)
        self.assertEqual((report["compiled"] + report["cached"], report["failed"]), (6, 0))
        self.assertTrue(report["compiled"] and report["cached"])


class WarmWithoutGpu(Case):
    def program_with_library(self, *codes):
        flags = [f"-gencode=arch=compute_{code.split('_')[1]},code={code}" for code in codes]
        self.nvcc("libkernels.so", LIBRARY_SOURCE, "-shared", "-Xcompiler=-fPIC", f"-L{TOOLKIT}/lib64", *flags)
        self.write("main.cc", '#include <cstdio>\nvoid touch();\nint ran = !fopen("ran", "w");\nint main() { touch(); }')
        self.call("c++", "main.cc", "-o", "app", "-L.", "-lkernels", "-Wl,-rpath,$ORIGIN")

    def test_a_program_and_its_libraries_are_read_and_not_run(self):
        self.program_with_library("compute_80", "sm_80")
        self.assertEqual(self.json("warm", "app")["compiled"], 1)
        for arch, would, status in (("sm_86", "run", 0), ("9.0", "compile", 1), ("75", "fail", 1)):
            rows = self.json("warm", "--dry-run", "--arch", arch, "app", status=status, env={"LD_LIBRARY_PATH": None})["images"]
            rows = [row for row in rows if "compute_80" in row["architectures"]]
            self.assertEqual([(Path(row["origin"]).name, row["would"]) for row in rows], [("libkernels.so", would)])
        self.assertHas(self.cli("warm", "--dry-run", "app", status=1).stdout, "compile", "sm_90", "libkernels.so", "1 would compile")
        self.assertHas(self.cli("warm", "-n", "--arch=75", "--no-libraries", "app").stdout, "no GPU code")
        self.assertFalse((self.folder / "ran").exists())

    def test_a_missing_library_fails_the_gate(self):
        self.program_with_library("sm_90")
        self.cli("warm", "--dry-run", "--arch", "90", "app")
        (self.folder / "libkernels.so").unlink()
        self.assertHas(self.cli("warm", "--dry-run", "--arch", "90", "app", status=1).stderr, "libkernels.so, which is not found")

    def test_a_compiler_crash_does_not_stop_the_rest(self):
        files = [self.write(f"{name}.ptx", kernels.small(name)) for name in ("before", "crash_the_compiler", "after")]
        self.assertHas(self.cli("warm", "-j1", *files, status=1).stdout, "2 compiled, 0 already cached, 1 failed", "the compiler crashed")

    def test_bad_input(self):
        ptx = self.write("small.ptx", kernels.small())
        self.assertRefused("warm", "--arch", "90", ptx, says=["needs --dry-run"])
        self.assertRefused("warm", "-n", "--arch", "hopper", ptx, says=["sm_90"])
        self.assertRefused("warm", "-j", "0", ptx, says=["from 1"])
        self.assertRefused("warm", self.write("cut", COMMAND.read_bytes()[:5000]), says=["cut short"])
        self.assertRefused("warm", self.write("script", "#!/bin/sh\n"), says=["script is no trace"])
        self.assertRefused("warm", ptx, says=["no GPU"], status=1, env={"CUDA_VISIBLE_DEVICES": ""})


class Replay(AnyDriver):
    NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
    SCENARIO = """
        arch, data = f"-arch=sm_{architecture()}", memory()
        named = lambda name: HEAD + hungry(name)
        for code, name in ((named("loaded"), "loaded"), (link((PTX_INPUT, named("linked")))[1], "linked"), (jit_link([named("jitlinked")], arch)[1], "jitlinked"),
                           (compile_source('#include "a.h"\\n#include <cuda_fp16.h>\\n' + HUNGRY_SOURCE, arch, "-I" + os.environ["CUDA_HOME"] + "/include", headers={"a.h": ""})[1], "hungry")):
            ok(launch(kernel(code, name), data, block=256))
    """

    @slow
    def test_equals_a_real_run_under_the_same_override(self):
        recorded = self.trace(self.SCENARIO, "--cold")
        real = {cap: {row["name"]: (row["registers"], row["local_bytes"]) for row in self.trace(self.SCENARIO, "--cold", "--jit", f"max-registers={cap}").summary["kernels"]} for cap in (32, 64)}
        for env, engine in (({}, "the driver, on"), (self.NO_GPU, "libnvJitLink")):
            report = self.json("replay", "--jit", "max-registers=32,64", recorded, env=env)
            self.assertHas(report["builds"][0]["attempts"][0]["engine"] + report["builds"][-1]["attempts"][0]["engine"], engine)
            for cap, expected in real.items():
                self.assertEqual(len(expected), 4)
                self.assertEqual({row["name"]: (row["registers"], row["local_bytes"]) for row in report["kernels"] if row["options"] == f"max-registers={cap}"}, expected)
            occupancy = {row["options"]: row["occupancy"] for row in report["kernels"] if row["name"] == "loaded"}
            self.assertEqual(occupancy, {"recorded": 0.25, "max-registers=32": 1.0, "max-registers=64": 0.5})
        self.assertEqual([path for path in self.folder.glob("cache/*/**/*") if path.is_file()], [])

    def test_tries_every_combination_on_what_matches(self):
        trace = self.trace("kernel(HUNGRY, 'hungry'); kernel(small(), 'small')")
        text = self.cli("replay", "--jit", "max-registers=32, 48", "--jit", "optimization-level=2,4", "--match", "hun*", trace).stdout
        self.assertEqual(len(re.findall(r"max-registers=(32|48) optimization-level=[24] .* hungry", text)), 4)
        self.assertHas(text, "built by the driver", re.compile(r"recorded .* hungry"))
        self.assertNotIn("small", text)

    def test_reproduces_a_failure(self):
        for scenario, message in (("try_load(BROKEN, 'cuLibraryLoadData')", "frobnicate"), ("compile_source(BROKEN_SOURCE)", "secret_missing"), ("link((PTX_INPUT, CALLER))", "Undefined reference")):
            trace = self.trace(scenario)
            for env in ({}, self.NO_GPU):
                self.assertHas(self.cli("replay", trace, env=env, status=1).stdout, "recorded: failed", message)

    def test_keeps_the_recorded_options(self):
        trace = self.trace("kernel(HUNGRY, 'hungry', options=Options((MAX_REGISTERS, 48))); kernel(HEAD + hungry('capped'), 'capped')", "--jit", "threads-per-block=1024", "--match", "capped")
        for env in ({}, self.NO_GPU):
            self.assertEqual(sorted((row["name"], row["registers"]) for row in self.json("replay", trace, env=env)["kernels"]), [("capped", 64)] * 2 + [("hungry", 48)] * 2)


class StrangersTrace(Case):
    def test_a_missing_changed_or_linked_image_is_an_error(self):
        trace = self.trace("kernel(HUNGRY, 'hungry')")
        saved = trace.path / trace.summary["images"][0]["saved"]
        outside = self.write("outside.ptx", saved.read_bytes())
        for spoil, message in ((lambda: saved.write_text(kernels.HUNGRY.replace("f99", "f98")), "has changed"), (saved.unlink, "not in the trace's folder"),
                               (lambda: saved.symlink_to(outside), "not in the trace's folder")):
            spoil()
            for command in ("replay", "warm"):
                self.assertHas(self.cli(command, trace, status=1).stdout, message)

    def test_its_source_reads_only_the_folders_that_the_user_names(self):
        self.write("private/notes.h", "#error private_words\n")
        for scenario in (f"compile_source('#include \"{self.folder}/private/notes.h\"')", "compile_source('#include <notes.h>', '-Iprivate')", "compile_source('', '--pre-include=private/notes.h')"):
            trace = self.trace(scenario)
            self.assertHas(trace.summary["images"][0]["error_log"], "private_words") if trace.summary["images"][0]["bytes"] else None
            refused = self.cli("replay", trace, status=1).stdout
            self.assertNotIn("private_words", refused)
            self.assertHas(refused, "--include")
            self.assertHas(self.cli("replay", "--include", "private", trace, status=1).stdout, "private_words")

    def test_its_flags_write_no_file(self):
        trace = self.trace("compile_source(HUNGRY_SOURCE, '--time=times.csv')")
        (self.folder / "times.csv").unlink()
        self.cli("replay", trace, status=None)
        self.assertFalse((self.folder / "times.csv").exists())

    def test_bad_options(self):
        trace = self.trace("kernel(HUNGRY, 'hungry')")
        self.assertRefused("replay", "--jit", "max-registers=32,many", trace, says=["many", "1 to 255"])
        self.assertRefused("replay", "--jit", "target=90", "--jit", "threads-per-block=64", trace, says=["conflict"])
        self.assertRefused("replay", "--match", "other", trace, says=["names nothing"])
        many = ",".join(map(str, range(1, 100)))
        self.assertRefused("replay", "--jit", f"max-registers={many}", "--jit", f"split-compile={many}", trace, says=["over 1024 combinations"])
        self.assertRefused("replay", self.trace(""), says=["compiled nothing"])
