"""What the trace says of loads, links and compiles."""

from harness import *
import kernels
from kernels import LOADERS


class Insight(AnyDriver):
    def test_compiled_and_then_cached_by_every_loader(self):
        for loader in LOADERS:
            with self.subTest(loader):
                env = {"CUDA_CACHE_PATH": self.folder / loader}
                scenario = f"say(registers(kernel(HUNGRY, 'hungry', '{loader}')))"
                for outcome in ("compiled", "cached"):
                    trace = self.trace(scenario, env=env)
                    image = trace.one("images", kind="ptx")
                    self.assertEqual((image["loads"], image["outcomes"][outcome]), (1, 1))
                    self.assertTrue(image["compile_ns"] if outcome == "compiled" else "Link" in loader or not image["compile_ns"])
                    self.assertEqual(trace.one("kernels", name="hungry")["registers"], trace.printed[0])
                    self.assertEqual("ptxas info" in image["info_log"], outcome == "compiled")

    def test_traced_and_untraced_runs_share_the_cache(self):
        for loader in LOADERS:
            with self.subTest(loader):
                scenario = f"kernel(HUNGRY, 'hungry', '{loader}')"
                first, second = ({"CUDA_CACHE_PATH": self.folder / f"{loader}{i}"} for i in range(2))
                entries = lambda: {path: path.stat().st_size for path in second["CUDA_CACHE_PATH"].glob("*/**/*") if path.is_file()}
                self.untraced(scenario, first)
                self.assertEqual(self.trace(scenario, env=first).one("images", kind="ptx")["outcomes"]["cached"], 1)
                self.trace(scenario, env=second)
                before = entries()
                self.untraced(scenario, second)
                self.assertTrue(before)
                self.assertEqual(entries(), before)

    def test_cold_uses_an_empty_cache_and_leaves_none(self):
        (self.folder / "tmp").mkdir()
        self.untraced("kernel(HUNGRY, 'hungry')")
        self.assertEqual(self.trace("kernel(HUNGRY, 'hungry')", "--cold", env={"TMPDIR": self.folder / "tmp"}).outcomes(), {"compiled": 1})
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])

    def test_the_log_that_the_program_never_asked_for(self):
        for loader in LOADERS:
            with self.subTest(loader):
                trace = self.trace(f"say(try_kernel(BROKEN, 'broken', '{loader}')[0])")
                self.assertEqual((trace.printed, trace.outcomes()), ([218], {"failed": 1}))
                self.assertHas(self.cli("summary", trace).stdout, "line 6", "frobnicate.u32 secret_operand")

    def test_a_library_loads_and_fails_later(self):
        trace = self.trace("say(try_load(BROKEN, 'cuLibraryLoadData')[0])")
        self.assertEqual((trace.printed, trace.outcomes()), ([0], {"failed": 1}))

    def test_an_image_is_described_and_saved_once(self):
        path = self.fatbin("both", kernels.HUNGRY, "sm_75", "compute_80")
        trace = self.trace("""
            for _ in range(3):
                kernel(read("both"), "hungry", "cuLibraryLoadData")
            kernel(HUNGRY, "hungry")
        """)
        fatbin, ptx = trace.one("images", kind="fatbin"), trace.one("images", kind="ptx")
        self.assertEqual((sorted(fatbin["architectures"]), fatbin["bytes"], fatbin["loads"]), (["compute_80", "sm_75"], path.stat().st_size, 3))
        self.assertEqual((ptx["architectures"], ptx["ptx_version"]), (["compute_75"], "8.0"))
        self.assertEqual((trace.path / fatbin["saved"]).read_bytes(), path.read_bytes())
        self.assertEqual(len(list((trace.path / "images").iterdir())), 2)

    def test_what_is_saved(self):
        self.fatbin("ready", kernels.HUNGRY, f"sm_{self.arch}")
        for policy, kinds in ((None, {"ptx"}), ("all", {"ptx", "fatbin"}), ("none", set())):
            trace = self.trace("kernel(read('ready'), 'hungry'); kernel(HUNGRY, 'hungry')", env={"GPUJITTRACE_SAVE": policy})
            self.assertEqual({image["kind"] for image in trace.summary["images"] if image["saved"]}, kinds)
            self.assertEqual(trace.one("images", kind="fatbin")["outcomes"]["binary"], 1)

    def test_the_owner_and_the_caller_are_named(self):
        trace = self.trace([HELPERS / "demo"], env={"LD_LIBRARY_PATH": f"{self.env.get('LD_LIBRARY_PATH', '')}:{TOOLKIT}/lib64"}, status=1)
        image = trace.one("images", kind="ptx")
        self.assertEqual(Path(image["origin"]).name, "demo")
        self.assertRegex(image["caller"], r"(main|build_kernel) \(demo\+0x")

    def test_lineage_from_source_to_kernel(self):
        trace = self.trace("""
            ptx = compile_source('#include "values.h"\\n' + HUNGRY_SOURCE, "-arch=compute_75", headers={"values.h": "#define UNUSED 1"})[1]
            ok(launch(kernel(link((PTX_INPUT, ptx))[1], "hungry"), memory()))
        """)
        source, ptx, cubin = (trace.one("images", kind=kind) for kind in ("source", "ptx", "cubin"))
        self.assertEqual((ptx["made_from"], cubin["made_from"]), ([source["id"]], [ptx["id"]]))
        self.assertEqual(source["flags"], ["-arch=compute_75"])
        self.assertEqual((trace.path / source["headers"][0]["saved"]).read_text(), "#define UNUSED 1")
        row = trace.one("kernels", name="hungry")
        self.assertEqual((row["launches"], row["source"], row["spill_store_bytes"]), (1, source["saved"], 0))
        self.assertGreater(trace.one("time", activity="NVRTC and nvJitLink")["wall_ns"], 0)

    def test_nvjitlink(self):
        trace = self.trace("kernel(jit_link([CALLER, HELPER], f'-arch=sm_{architecture()}')[1], 'caller')")
        self.assertEqual(len(trace.one("images", kind="cubin")["made_from"]), 2)
        self.assertEqual((trace.counts["nvJitLinkAddData"], trace.counts["nvJitLinkComplete"]), (2, 1))

    def test_a_long_log_is_kept_whole(self):
        trace = self.trace("try_load(HEAD + ''.join(entry(f'kernel_{i}_' + 'x' * 200) for i in range(300)))")
        log = trace.one("images", kind="ptx")["info_log"]
        self.assertGreater(len(log), 150_000)
        self.assertEqual(len(set(re.findall(r"Compiling entry function 'kernel_\d+_x{200}'", log))), 300)

    def test_the_cache_is_described(self):
        cache = self.trace("", env={"CUDA_CACHE_MAXSIZE": 123456}).summary["processes"][0]["cache"]
        self.assertEqual(cache, {"folder": str(self.folder / "cache"), "limit_bytes": 123456, "disabled": False, "writable": True})


class ProgramsOwnView(AnyDriver):
    CASES = """
        cases = [(code, options) for code in (HUNGRY, BROKEN, HUNGRY.replace("{", ".maxnreg 40 {"), HUNGRY.replace("{", ".maxntid 512 .minnctapersm 9 {")) for options in (
            [(INFO_LOG, 4000), (ERROR_LOG, 4000), (WALL_TIME, 0)],
            [(ERROR_LOG, 20), (MAX_REGISTERS, 48), (INFO_LOG, 4000)],
            [(MAX_REGISTERS, 8), (INFO_LOG, 4000)],
            [(VERBOSE, 1), (INFO_LOG, 30)],
            [(THREADS_PER_BLOCK, 100), (INFO_LOG, 4000), (OPTIMIZATION_LEVEL, 2)])]
        for index, (code, pairs) in enumerate(cases):
            for loader in ("cuModuleLoadDataEx", "cuLibraryLoadData", "cuLinkAddData"):
                for _ in ("compiled", "cached"):
                    options = Options(*pairs)
                    say([loader, index, try_load(code.replace("(", f"_{index}_{loader}(", 1), loader, options)[0], options.view()])
    """

    @slow
    def test_is_the_same_as_untraced(self):
        plain = self.untraced(self.CASES, {"CUDA_CACHE_PATH": self.folder / "plain"}).printed
        self.assertEqual(len(plain), 120)
        for traced, expected in zip(self.trace(self.CASES).printed, plain):
            with self.subTest(expected[:2]):
                self.assertEqual(traced, expected)

    def test_keeps_its_inputs_under_an_override(self):
        trace = self.trace("""
            options = Options((MAX_REGISTERS, 64), (INFO_LOG, 4000))
            say([registers(kernel(HUNGRY, "hungry", options=options)), options.view()])
        """, "--jit", "max-registers=32", "--jit", "info-log-size=10")
        self.assertEqual(trace.printed, [[32, [[0, 64], [3, ""], [4, 0]]]])


@unsanitized
class Compilers(Case):
    def test_two_versions_in_one_process_each_reach_their_own(self):
        kits = {"12": self.fetched("cuda12"), "13": TOOLKIT if (TOOLKIT / "lib64/libnvrtc.so.13").exists() else self.fetched("cuda13")}
        for major, kit in kits.items():
            self.call("cc", "-shared", "-fPIC", f"-I{kit}/include", SOURCE / "tests/programs/compile.c", "-o", f"compile{major}.so", f"-L{kit}/lib64",
                      f"-Wl,-rpath,{kit}/lib64,--disable-new-dtags", f"-l:libnvrtc.so.{major}", f"-l:libnvJitLink.so.{major}")
        for mode in ("RTLD_LOCAL", "RTLD_GLOBAL"):
            trace = self.trace(f"""
                for plugin in [ctypes.CDLL(f"./compile{{major}}.so", os.{mode}) for major in (12, 13)] * 2:
                    plugin.compile_and_link()
            """)
            self.assertEqual(trace.done.stdout, "0 release 12 0 0 0\n0 release 13 0 0 0\n" * 2)
            self.assertEqual((trace.counts["nvrtcCompileProgram"], trace.counts["nvJitLinkComplete"]), (4, 4))

    def test_compiler_processes_count_once(self):
        self.write("kernel.cu", kernels.HUNGRY_SOURCE)
        self.write("kernel.ptx", kernels.HUNGRY)
        trace = self.trace(["sh", "-c", "nvcc -cubin kernel.cu && ptxas -arch=sm_90 kernel.ptx && echo $$"])
        self.assertEqual(trace.done.stderr, "")
        self.assertEqual({(row["name"], row["runs"], row["parent"]) for row in trace.summary["compilers"]}, {(name, 1, trace.printed[0]) for name in ("nvcc", "ptxas")})
        self.assertGreater(trace.one("time", activity="compiler processes")["wall_ns"], 10_000_000)


class Fatbins(Case):
    def check(self, path):
        listing = self.call(self.fetched("cuobjdump") / "bin/cuobjdump", "--all-fatbin", "--list-elf", "--list-ptx", path).stdout
        theirs = {("sm_" if kind == "ELF" else "compute_") + arch for kind, arch in re.findall(r"^(ELF|PTX) file.*\.sm_(\w+)\.", listing, re.M)}
        images = self.json("warm", "--dry-run", "--arch", "90", "--no-libraries", path, status=None)["images"]
        self.assertTrue(theirs)
        self.assertEqual({code for image in images for code in image["architectures"] if "lto" not in code}, theirs)
        return images, listing

    def test_nvccs_own(self):
        for index, options in enumerate((["--compress-mode=none"], ["--compress-mode=speed", "-Xfatbin=-compress-all"], ["--compress-mode=size"])):
            self.check(self.fatbin(f"{index}.fatbin", kernels.HUNGRY_SOURCE, "sm_80", "sm_90a", "compute_90", "compute_90a", options=options))

    def test_cubins_of_both_major_versions(self):
        for kit in (TOOLKIT, self.fetched("cuda12")):
            for arch in ("sm_75", "sm_90", "sm_90a", "sm_120", "sm_120a"):
                self.call(kit / "bin/ptxas", f"-arch={arch}", self.write("small.ptx", kernels.small()), "-o", "small.cubin")
                self.assertEqual(self.check("small.cubin")[0][0]["architectures"], [arch])

    def test_nvidias_libraries(self):
        libraries = [self.fetched("cuda12/lib/libnvjpeg.so.12"), *TOOLKIT.glob("lib64/libcublas.so.1?")]
        for library in libraries:
            images, listing = self.check(library)
            self.assertEqual(sum(len(image["architectures"]) * image["copies"] for image in images), len(re.findall("^(ELF|PTX) file", listing, re.M)))
