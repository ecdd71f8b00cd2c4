"""What only a real GPU can show. CUPTI, in witness.c, is the independent witness."""

import collections
import importlib.util
import signal

from harness import *
import kernels

RUNTIME_PROGRAM = kernels.HUNGRY_SOURCE + r"""
#include <cstdio>
int main() {
  float *data, first = 0, milliseconds;
  cudaStream_t stream;
  cudaEvent_t start, end;
  cudaFuncAttributes attributes;
  cudaMalloc(&data, 400);
  cudaMemset(data, 0, 400);
  cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -1);
  cudaEventCreate(&start);
  cudaEventCreate(&end);
  hungry<<<1, 32>>>(data);
  cudaDeviceSynchronize();
  cudaEventRecord(start, stream);
  for (int i = 0; i < 20; i++) hungry<<<2000, 128, 0, stream>>>(data);
  cudaEventRecord(end, stream);
  cudaEventSynchronize(end);
  cudaEventElapsedTime(&milliseconds, start, end);
  cudaMemcpy(&first, data, 4, cudaMemcpyDeviceToHost);
  cudaFuncGetAttributes(&attributes, hungry);
  printf("[%d, %d, %g]\n", attributes.numRegs, cudaGetLastError(), first);
  fprintf(stderr, "%f\n", milliseconds);
}
"""
CAP = ("--jit", "max-registers=32")
WITNESS = {"CUDA_INJECTION64_PATH": HELPERS / "witness.so"}
# The shim asks the driver these for itself, and does not record that.
SHIMS_OWN = {"cuKernelGetName", "cuKernelGetAttribute", "cuKernelGetLibrary", "cuModuleGetFunctionCount", "cuModuleEnumerateFunctions", "cuLibraryGetKernelCount", "cuLibraryEnumerateKernels"}


class Witnessed(RealGpu):
    def framework(self, name, package):
        if not importlib.util.find_spec(package):
            self.skipTest(f"{package} is not installed")
        self.env.update(XLA_PYTHON_CLIENT_PREALLOCATE="false")
        return [sys.executable, SOURCE / "tests/gpu/frameworks.py", name]

    def runtime_program(self, *options):
        return [self.nvcc("program", RUNTIME_PROGRAM, *(options or ["-arch=compute_80", "-code=compute_80"]))]

    def check_counts(self, command):
        """The first run fills the caches, so the traced one is a healthy warm run."""
        plain = self.untraced(command).done.stdout
        trace = self.trace(command, env={**WITNESS, "WITNESS_COUNTS": "counts"})
        self.assertEqual(trace.done.stdout, plain)
        self.assertTrue(trace.summary["complete"], trace.summary["gaps"])
        self.assertEqual([row for row in trace.summary["findings"] if row["severity"] != "note"], [])

        table = dict(line.split("\t")[:2] for line in (BUILD / "tracepoints/signatures.txt").read_text().splitlines())
        theirs, ours = collections.Counter(), collections.Counter({name: count for name, count in trace.counts.items() if name.startswith("cu")})
        for name, count in struct.iter_unpack("56sQ", (self.folder / "counts").read_bytes()):
            theirs[table.get(name.rstrip(b"\0").decode())] += count
        # At exit, a driver that has shut down refuses calls before CUPTI hears of them.
        ours.subtract({row["call"]: row["count"] for row in trace.summary["errors"] if row["name"] == "CUDA_ERROR_DEINITIALIZED"})
        # PTX for a call that takes no options goes in through cuModuleLoadDataEx.
        for counts in (ours, theirs):
            counts["cuModuleLoadDataEx"] += sum(counts.pop(name, 0) for name in ("cuModuleLoad", "cuModuleLoadData", "cuModuleLoadFatBinary"))
        # The witness is loaded during the first cuInit.
        names = {*ours, *theirs} - {None, "cuGetProcAddress", "cuInit"}
        differences = {name: (ours[name], theirs[name]) for name in names if (ours[name] > theirs[name] if name in SHIMS_OWN else ours[name] != theirs[name])}
        self.assertEqual(differences, {})
        self.assertGreater(len(names), 3)
        return trace

    def verdicts(self, command):
        (self.folder / "jit").unlink(missing_ok=True)
        trace = self.trace(command, env={**WITNESS, "WITNESS_JIT": "jit"})
        records = collections.Counter((self.folder / "jit").read_text().split() if (self.folder / "jit").exists() else [])
        images = [image for image in trace.summary["images"] if image["kind"] != "source"]
        ours = {name: sum(image["outcomes"][name] for image in images) for name in ("compiled", "cached", "unknown")}
        self.assertEqual(ours, {"compiled": records["compiled"], "cached": records["cached"], "unknown": 0})
        return ours["compiled"], ours["cached"]


class Counts(Witnessed):
    def test_static_runtime(self):
        trace = self.check_counts(self.runtime_program())
        self.assertEqual(trace.one("kernels", name="hungry")["launches"], 21)
        self.assertEqual(trace.one("streams", priority=-1)["launches"], 20)
        self.assertEqual(Path(trace.one("images", kind="fatbin")["origin"]).name, "program")

    def test_per_thread_default_stream(self):
        trace = self.check_counts(self.runtime_program("-arch=native", "--default-stream=per-thread"))
        self.assertEqual(trace.one("streams", stream="per-thread")["launches"], 1)

    def test_driver_api(self):
        self.check_counts(self.program("for loader in LOADERS: ok(launch(kernel(HUNGRY, 'hungry', loader), memory()))"))

    @slow
    def test_pytorch(self):
        self.assertEqual(self.check_counts(self.framework("pytorch", "torch")).counts["cuGraphLaunch"], 3)

    @slow
    def test_triton(self):
        self.assertEqual(self.check_counts(self.framework("triton", "triton")).one("kernels", name="twice")["launches"], 1)

    @slow
    def test_cupy(self):
        self.check_counts(self.framework("cupy", "cupy"))

    @slow
    def test_jax(self):
        self.check_counts(self.framework("jax", "jax"))


class Jit(Witnessed):
    def test_a_cap_reaches_a_runtime_program(self):
        program = self.runtime_program()
        self.assertGreater(self.untraced(program).printed[0][0], 100)
        self.assertEqual(self.preload(program, {"GPUJITTRACE_JIT_MAX_REGISTERS": 32}).printed, [[32, 0, 0]])

    def test_a_cap_reaches_a_binary_through_its_ptx(self):
        program = self.runtime_program(f"-arch=sm_{self.arch}")
        self.assertGreater(self.trace(program, *CAP).printed[0][0], 100)
        self.assertEqual(self.trace(program, *CAP, "--force-ptx", "--match", "program").printed, [[32, 0, 0]])

    @slow
    def test_a_cap_reaches_cupy_and_does_not_stay(self):
        program = self.framework("cupy", "cupy")
        used = lambda trace: int(trace.done.stdout.split()[-1])
        self.assertEqual(used(self.trace(program, *CAP)), 32)
        self.assertGreater(used(self.untraced(program)), 100)
        self.assertEqual(used(self.trace(program, *CAP)), 32)

    @slow
    def test_a_cold_triton_run_shows_ptxas(self):
        trace = self.trace(self.framework("triton", "triton"))
        self.assertGreater(sum(row["total_ns"] for row in trace.summary["compilers"] if row["name"].startswith("ptxas")), 1_000_000)

    def test_verdicts_on_a_runtime_program(self):
        program = self.runtime_program()
        self.assertEqual([self.verdicts(program) for _ in range(2)], [(1, 0), (0, 1)])

    @slow
    def test_verdicts_on_pytorch(self):
        """PyTorch has NVRTC make a cubin. CUPTI records each lookup of NVRTC's as a load, and a miss by its store."""
        program = self.framework("zeta", "torch")
        for outcome in ("compiled", "cached"):
            (self.folder / "jit").unlink(missing_ok=True)
            trace = self.trace(program, env={**WITNESS, "WITNESS_JIT": "jit", "USE_PYTORCH_KERNEL_CACHE": 0})
            records = collections.Counter((self.folder / "jit").read_text().split())
            self.assertEqual(records, collections.Counter(cached=2, stored=2 if outcome == "compiled" else 0))
            self.assertEqual({name: count for name, count in trace.outcomes().items() if name != "binary"}, {outcome: 1})

    def test_verdicts_on_nvrtc_and_nvjitlink(self):
        scenario = """
            compile_source("#include <cuda_fp16.h>\\n" + HUNGRY_SOURCE, "-arch=sm_90", "-I" + os.environ["CUDA_HOME"] + "/include")
            compile_source("__global__ void empty() {}", "-arch=compute_90")
            compile_source("#include <cuda_fp16.h>\\n__global__ void verbose() {}", "-arch=sm_90", "--ptxas-options=-v", "-G", "-I" + os.environ["CUDA_HOME"] + "/include")
            jit_link([HUNGRY], "-arch=sm_90")
        """
        for env, outcome in (({}, "compiled"), ({}, "cached"), ({"CUDA_CACHE_DISABLE": 1}, "compiled"), ({"CUDA_CACHE_MAXSIZE": 100, "CUDA_CACHE_PATH": "small"}, "unknown")):
            self.assertEqual(self.trace(scenario, env=env).outcomes(), {outcome: 4})

    def test_warm_from_a_program_and_from_its_trace(self):
        for options in ([], ["-rdc=true"]):
            program = self.runtime_program("-arch=compute_80", "-code=compute_80", *options)
            for source in (program[0], self.trace(program, "--cold")):
                with self.subTest(options=options, source=source):
                    shutil.rmtree(self.folder / "cache", ignore_errors=True)
                    self.assertGreaterEqual(self.json("warm", source)["compiled"], 1)
                    compiled, cached = self.verdicts(program)
                    self.assertEqual((compiled, cached > 0), (0, True))

    def test_replay_of_a_runtime_program(self):
        program = self.runtime_program()
        replayed = self.json("replay", "--jit", "max-registers=32", self.trace(program))["kernels"][-1]
        real = self.trace(program, *CAP).one("kernels", name="hungry")
        self.assertEqual((replayed["registers"], replayed["local_bytes"]), (real["registers"], real["local_bytes"]))


class Profilers(Witnessed):
    @slow
    def test_torch_profiler_keeps_its_events(self):
        program = self.framework("profiler", "torch")
        plain = self.untraced(program).printed
        self.assertGreaterEqual(plain[0], 20)
        self.assertEqual(self.trace(program).printed, plain)
        shared = self.trace(program, "--cupti")
        self.assertEqual(shared.printed, plain)
        shared.finding("incomplete-trace", "note", "profiler")

    def test_gpu_time_agrees_with_events_and_shows_in_a_diff(self):
        program = self.runtime_program()
        traces = [self.trace(program, "--cupti", *more) for more in ((), CAP)]
        for trace in traces:
            self.assertAlmostEqual(trace.one("streams", priority=-1)["gpu_ns"] / 1e6 / float(trace.done.stderr), 1, delta=0.1)
            self.assertEqual((trace.one("kernels", name="hungry")["gpu_runs"], trace.one("driver", work="compile")["count"]), (21, 1))
            self.assertGreater(trace.one("streams", stream="legacy")["gpu_ns"], 0)
            self.assertHas(" ".join(row["work"] for row in trace.summary["driver"]), "lazy", "cache store")
        change = self.json("diff", *traces)["kernels"][0]
        self.assertEqual(change["before"]["spill_store_bytes"], 0)
        self.assertTrue(change["after"]["spill_store_bytes"] and change["after"]["gpu_mean_ns"])

    def test_gpu_kernels_are_on_the_traces_clock(self):
        trace = self.trace("spin = kernel(SPIN, 'spin')\nfor _ in range(3): ok(launch(spin, 5_000_000)); ok(cu.cuCtxSynchronize())", "--cupti")
        events = json.loads(self.cli("export", "--format", "perfetto", "-o", "-", trace).stdout)["traceEvents"]
        launches, runs, waits = ([event for event in events if event["name"] == name] for name in ("cuLaunchKernel", "spin", "cuCtxSynchronize"))
        self.assertEqual(len(runs), 3)
        for launch, run, wait in zip(launches, runs, waits):
            self.assertTrue(launch["ts"] - 50 < run["ts"] and run["ts"] + run["dur"] < wait["ts"] + wait["dur"] + 50, (launch, run, wait))

    def test_cupti_gives_way_to_an_injected_tool(self):
        trace = self.trace(self.runtime_program(), "--cupti", env={**WITNESS, "WITNESS_JIT": "jit"})
        self.assertHas(trace.done.stderr, "another profiler has it")
        self.assertHas((self.folder / "jit").read_text(), "compiled")

    def test_under_nsight_systems(self):
        nsys = shutil.which("nsys") or next(Path("/opt/nvidia").glob("**/target-linux-*/nsys"), None)
        if not nsys:
            self.skipTest("nsys is not installed")
        program = self.runtime_program()
        path = self.new_trace_path()
        done = self.call(nsys, "profile", "--trace=cuda", "--sample=none", "-o", "profile", COMMAND, "run", "-q", "-o", path, *program, status=None)
        self.assertHas(done.stdout, self.untraced(program).done.stdout)
        self.assertEqual(Trace(self, path).one("kernels", name="hungry")["launches"], 21)
        self.assertGreater(max(file.stat().st_size for file in self.folder.glob("profile.*")), 10_000)


class Jobs(Witnessed):
    @slow
    def test_a_pytorch_job_that_is_killed(self):
        path = self.new_trace_path()
        script = self.framework("rank", "torch")[1:]
        job = self.start(COMMAND, "run", "-q", "-o", path, sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=3", "--master-addr=127.0.0.1", *script,
                         env={"GLOO_SOCKET_IFNAME": "lo"}, stderr=subprocess.DEVNULL)
        output = ""
        while output.count("\n") < 3:
            output += job.stdout.readline() or self.fail("the job ended")
        pids = [process["pid"] for process in Trace(self, path).summary["processes"] if process["rank"] is not None]
        for pid in pids:
            os.kill(pid, signal.SIGKILL)
        job.wait()
        trace = Trace(self, path)
        self.assertTrue(trace.summary["complete"], trace.summary["gaps"])
        for rank in range(3):
            self.assertGreaterEqual(sum(row["launches"] for row in trace.report("--rank", rank)["kernels"]), 100)
