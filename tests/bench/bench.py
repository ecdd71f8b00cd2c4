#!/usr/bin/env python3
"""Prints each figure beside its peer, measured in turns, as a median with its range.

Without --gpu it uses the stand-in driver, so those figures say nothing of a GPU host.
"""

from __future__ import annotations

import concurrent.futures
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Callable, Mapping, Sequence

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
sys.dont_write_bytecode = True
from run import configure

OPTIONS = configure(__doc__)

from harness import COMMAND, HELPERS, SHIM, SOURCE, TOOLKIT, Case, Trace
from sessions import Daemon

CALLS = ["cuStreamGetFlags", "cuEventQuery", "cuStreamQuery", "cuEventRecord"]
ROOMY = {"GPUJITTRACE_MAX_SIZE": "64G"}
LARGE_CHANNEL = ["--subbuf-size=8M", "--num-subbuf=16"]
# Each file has CUB in a namespace of its own, so that the linker cannot merge their kernels.
SORTING = """#define CUB_WRAPPED_NAMESPACE file{0}
#include <cub/cub.cuh>
template <class Key> static void sort(void *room) {{
  size_t bytes = 1 << 20;
  Key *keys = (Key *)room;
  file{0}::cub::DeviceRadixSort::SortPairs(keys + 256, bytes, keys, keys + 64, keys + 128, keys + 192, 64);
}}
void sort{0}(void *room) {{ sort<int>(room); sort<double>(room); sort<short>(room); sort<float>(room); }}
"""

Samples = list[float]
Env = Mapping[str, object]


def show(label: str, samples: Samples, unit: str, beside: Samples | None = None, note: str = "") -> None:
    median = statistics.median(samples)
    ratio = f"{median / statistics.median(beside):.3g}x {note}" if beside else note
    print(f"  {label:<44}{median:>10.4g} {unit:<4}({min(samples):.4g} to {max(samples):.4g})  {ratio}".rstrip(), flush=True)


def in_turns(rounds: int, contestants: Mapping[str, Callable]) -> dict[str, list]:
    results: dict[str, list] = {name: [] for name in contestants}
    for index in range(rounds):
        for name in list(contestants)[:: -1 if index % 2 else 1]:
            results[name].append(contestants[name]())
    return results


def minus(samples: Samples, baseline: Samples) -> Samples:
    return [sample - statistics.median(baseline) for sample in samples]


class Bench(Case):
    def runTest(self) -> None:
        """Case needs this name to make an instance."""

    def shim(self, env: Env | None = None) -> Env:
        shutil.rmtree(self.folder / "scratch", ignore_errors=True)
        return self.preloading(self.folder / "scratch", env)

    def seconds(self, *command: object, env: Env | None = None, status: int | None = 0) -> float:
        start = time.perf_counter()
        self.call(*command, env=env, status=status, stdout=subprocess.DEVNULL, timeout=None)
        return time.perf_counter() - start

    def peak_megabytes(self, *command: object, env: Env | None = None) -> float:
        """Through GNU time, because a child of ours would start with our own peak."""
        done = self.call("time", "--format=%M", *command, env=env, stdout=subprocess.DEVNULL)
        return int(done.stderr.split()[-1]) * 1024 / 1e6

    def time_calls(self, env: Env | None = None, count: int = 500_000, threads: int = 1, prefix: Sequence[object] = ()) -> dict[str, float]:
        lines = self.call(*prefix, HELPERS / "calls", count, threads, *CALLS, env=env, status=None).stdout.splitlines()
        return {line.split()[0]: float(line.split()[1]) for line in lines if line.startswith("cu")}

    def compare_calls(self, rounds: int, peer: str, contestants: Mapping[str, Callable]) -> None:
        results = in_turns(rounds, {"untraced": self.time_calls, **contestants})
        for call in CALLS:
            times = {name: [run[call] for run in runs] for name, runs in results.items()}
            print(f"{call}: time added to each call")
            show("(the call itself)", times["untraced"], "ns")
            for name in contestants:
                show(name, minus(times[name], times["untraced"]), "ns", minus(times[peer], times["untraced"]) if name != peer else None)

    def our_contestants(self) -> dict[str, Callable]:
        return {
            "gpujittrace": lambda: self.time_calls(self.shim()),
            "gpujittrace, at a size limit of 16M": lambda: self.time_calls(self.shim({"GPUJITTRACE_MAX_SIZE": "16M"}), 2_000_000),
            "gpujittrace, family switched off": lambda: self.time_calls(self.shim({"GPUJITTRACE_EVENTS": "module"})),
        }

    def bench_short_programs(self) -> None:
        print("Time added to a process")
        idle = in_turns(300, {"plain": lambda: self.seconds("/bin/true"), "shim": lambda: self.seconds("/bin/true", env={"LD_PRELOAD": SHIM})})
        show("preloaded, with no use of CUDA", [1e3 * value for value in minus(idle["shim"], idle["plain"])], "ms")
        program = [HELPERS / "linked"]
        short = in_turns(21, {"plain": lambda: self.seconds(*program), "run": lambda: self.seconds(COMMAND, "run", "-o", self.new_trace_path(), *program)})
        show("(a short CUDA program)", [1e3 * value for value in short["plain"]], "ms")
        show("run, summary included", [1e3 * value for value in minus(short["run"], short["plain"])], "ms")


class WithoutGpu(Bench):
    def bench_calls(self) -> None:
        daemon = Daemon(self)

        def in_session(env: Env, events: str, contexts: Sequence[str] = ()) -> dict[str, float]:
            path = daemon.begin(channel=LARGE_CHANNEL, events=events, contexts=contexts)
            times = self.time_calls({**daemon.env, **env})
            daemon.end()
            shutil.rmtree(path)
            return times

        peer = "two LTTng tracepoints, with pid and tid"
        self.compare_calls(7, peer, {
            peer: lambda: in_session({"LD_PRELOAD": HELPERS / "lttng-peer.so"}, "peer:*", ["vpid", "vtid"]),
            **self.our_contestants(),
            "gpujittrace, through LTTng": lambda: in_session({"LD_PRELOAD": SHIM}, "gpujittrace:*"),
        })

    def mixed_trace(self, events: int, threads: int = 4) -> Trace:
        return self.preload([HELPERS / "calls", events // 2 // threads, threads, "mixed"], ROOMY)

    def beside(self, rounds: int, peer: Sequence[object], commands: Mapping[str, Sequence[object]]) -> None:
        results = in_turns(rounds, {name: lambda command=command: self.seconds(*command) for name, command in {"peer": peer, **commands}.items()})
        show(" ".join(map(str, peer[:-1])), results["peer"], "s")
        for name in commands:
            show(name, results[name], "s", note=f"{statistics.median(results['peer']) / statistics.median(results[name]):.3g} times as fast")

    def bench_reports(self) -> None:
        trace = self.mixed_trace(20_000_000)
        print("20 million events of mixed calls from 4 threads")
        self.beside(5, ["babeltrace2", "-o", "dummy", trace.path], {name: [COMMAND, name, trace] for name in ("summary", "explain")})

    def bench_listings(self) -> None:
        trace = self.mixed_trace(4_000_000)
        print("4 million such events, as text")
        self.beside(3, ["babeltrace2", trace.path], {"show": [COMMAND, "show", trace], "export --format perfetto": [COMMAND, "export", "--format=perfetto", "-o", "-", trace]})

    def bench_lttng_reports(self) -> None:
        daemon = Daemon(self)
        for processes, buffers in ((1, "--buffers-uid"), (4, "--buffers-pid")):
            path = daemon.begin(channel=[*LARGE_CHANNEL, buffers])
            for _ in range(processes):
                self.call(HELPERS / "calls", 500_000 // processes, 4, "mixed", env=daemon.preloading())
            daemon.end()
            print(f"4 million such events through LTTng, in {processes} trace(s)")
            self.beside(5, ["babeltrace2", "-o", "dummy", path], {"summary": [COMMAND, "summary", path]})

    def bench_memory(self) -> None:
        print("Peak memory of summary")
        for events in (20_000_000, 200_000_000):
            trace = self.mixed_trace(events)
            show(f"{events:,} events", [self.peak_megabytes(COMMAND, "summary", trace) for _ in range(3)], "MB")
            shutil.rmtree(trace.path)
        print("Memory that the shim adds for each thread")
        for label, calls, threads in (("busy", 500_000, 16), ("idle", 1, 1000)):
            program = [HELPERS / "calls", calls, threads, "cuStreamQuery"]
            added = [self.peak_megabytes(*program, env=self.shim(ROOMY)) - self.peak_megabytes(*program) for _ in range(3)]
            show(label, [value * 1e6 / 1024 / threads for value in added], "KiB")
        print("Trace size for each call")
        for call in ("cuStreamQuery", "cuLaunchKernel"):
            trace = self.preload([HELPERS / "calls", 4_000_000, 1, call], ROOMY)
            show(call, [sum(path.stat().st_size for path in trace.path.rglob("*")) / 4e6], "B")

    def bench_shapes(self) -> None:
        self.call("ptxas", "-arch=sm_90", self.write("small.ptx", ".version 8.0\n.target sm_75\n.visible .entry aaaaaaaa() { ret; }"), "-o", "small.cubin")
        self.call("ptxas", "-arch=sm_90", self.write("long.ptx", f".version 8.0\n.target sm_75\n.visible .entry _Z4000{'a' * 4000}v() {{ ret; }}"), "-o", "long.cubin")
        shapes: dict[str, tuple[int, Callable[[int], object]]] = {
            "processes": (1000, lambda n: ["sh", "-c", f'for i in $(seq {n}); do "$0" 100 1 cuStreamQuery; done', HELPERS / "calls"]),
            "threads": (2000, lambda n: [HELPERS / "calls", 200, n, "mixed"]),
            "images": (100_000, lambda n: f"code = read('small.cubin')\nfor i in range({n}): launch(kernel(code.replace(b'a' * 8, b'k%07d' % i), 'k%07d' % i))"),
            "live events": (1_000_000, lambda n: f"for i in range({n}): new(cu.cuEventCreate, 0)"),
            "kernels with 4 KB names": (2000, lambda n: f"code = read('long.cubin')\nfor i in range({n}): launch(kernel(code.replace(b'a' * 8 + b'v', b'k%07dv' % i), '_Z4000' + 'a' * 3992 + 'k%07dv' % i))"),
        }
        commands = ["summary", "summary --section all", "summary --format json", "summary --format csv --section all", "explain", "show",
                    "export -o out.json", "export -o out.html", "pack -o out.tar.gz", "diff TRACE", "warm --dry-run --arch 90"]
        for name, (size, program) in shapes.items():
            small, large = (self.preload(program(count), ROOMY) for count in (size // 10, size))
            print(f"{size:,} {name}, beside a tenth of that")
            for command in commands:
                times = in_turns(3, {trace.path.name: lambda trace=trace: self.seconds(COMMAND, *command.replace("TRACE", trace.path.name).split(), trace, status=None) for trace in (small, large)})
                show(command, times[large.path.name], "s", times[small.path.name])


class WithGpu(Bench):
    runs_on_gpu = True

    @property
    def nsys(self) -> list[object]:
        found = shutil.which("nsys") or next(Path("/opt/nvidia").glob("**/target-linux-*/nsys"), None)
        return [found, "profile", "--trace=cuda", "--sample=none", "--cpuctxsw=none", "--force-overwrite=true", "-o", "profile"] if found else []

    def bench_calls(self) -> None:
        peer = "CUPTI driver activity"
        contestants = {peer: lambda: self.time_calls({"CUDA_INJECTION64_PATH": HELPERS / "witness.so", "WITNESS_ACTIVITY": 1}), **self.our_contestants()}
        if self.nsys:
            contestants["Nsight Systems"] = lambda: self.time_calls(count=100_000, prefix=[*self.nsys, "--cuda-trace-all-apis=true"])
        self.compare_calls(5, peer, contestants)

    def bench_threads(self) -> None:
        """The driver locks in the other calls, so that its own waiting would hide ours."""
        def one(threads: int, env: Env | None) -> float:
            return float(self.call(HELPERS / "calls", 1_000_000, threads, CALLS[0], env=env).stdout.split()[1])

        results = in_turns(5, {f"{threads}{kind}": lambda threads=threads, kind=kind: one(threads, self.shim() if kind else None) for threads in (1, 8) for kind in ("", "traced")})
        print(f"{CALLS[0]}: time added to each call")
        for threads in (1, 8):
            show(f"(the call itself, {threads} threads)", results[f"{threads}"], "ns")
            show(f"{threads} threads", minus(results[f"{threads}traced"], results[f"{threads}"]), "ns", minus(results["1traced"], results["1"]))

    def bench_pytorch_step(self) -> None:
        """Processes differ by as much as the cost in question, so several of each kind take turns on the same CPUs."""
        script = [sys.executable, SOURCE / "tests/gpu/frameworks.py", "training"]
        kinds = {"untraced": [], "untraced again": [], "gpujittrace": [COMMAND, "run", "-q", "-o", "scratch"], **({"Nsight Systems": self.nsys} if self.nsys else {})}
        processes = {(kind, copy): self.start(*prefix, *script, stderr=subprocess.DEVNULL) for copy in range(10) for kind, prefix in kinds.items() if not copy or "Nsight" not in kind}

        def steps(process: subprocess.Popen) -> float:
            print(file=process.stdin, flush=True)
            return float(process.stdout.readline()) / 1e6

        results = in_turns(8, {key: lambda process=process: steps(process) for key, process in processes.items()})
        medians = {kind: [statistics.median(times[1:]) for (name, _), times in results.items() if name == kind] for kind in kinds}
        print("A launch-bound PyTorch training step")
        for kind in kinds:
            show(kind, medians[kind], "ms", medians["untraced"])
        for process in processes.values():
            process.stdin.close()
        for process in processes.values():
            process.wait()

    def bench_pytorch_start(self) -> None:
        def cold(env: Env | None) -> float:
            shutil.rmtree(self.folder / "cache", ignore_errors=True)
            return self.seconds(sys.executable, SOURCE / "tests/gpu/frameworks.py", "pytorch", env=env)

        cold(None)
        results = in_turns(6, {"untraced": lambda: cold(None), "gpujittrace": lambda: cold(self.shim())})
        print("A cold PyTorch start")
        for name, times in results.items():
            show(name, times, "s", results["untraced"])

    def bench_warm(self) -> None:
        count = 24
        flags = ["-arch=compute_80", "-code=compute_80"]
        main = "".join(f"void sort{i}(void *);\n" for i in range(count)) + "int main() { void *room; cudaMalloc(&room, 2 << 20);\n"
        main += "".join(f"sort{i}(room);\n" for i in range(count)) + "return cudaDeviceSynchronize(); }"
        with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
            objects = list(pool.map(lambda i: self.nvcc(f"sort{i}.o", SORTING.format(i), "-c", *flags), range(count)))
        program = self.nvcc("program", main, *flags, *objects)

        def from_nothing(*sources: object) -> float:
            shutil.rmtree(self.folder / "cache", ignore_errors=True)
            return sum(self.seconds(COMMAND, "warm", source) for source in sources) + self.seconds(program)

        start = time.perf_counter()
        trace = self.trace([program], "--cold")
        traced = time.perf_counter() - start
        cold = [from_nothing()]
        print(f"A program of {count} PTX-only CUB files, on {len(os.sched_getaffinity(0))} CPUs")
        show("cold start", cold, "s")
        show("cold start, traced", [traced], "s", cold)
        for name, times in in_turns(3, {"its trace": lambda: from_nothing(trace), "its ELF file": lambda: from_nothing(program)}).items():
            show(f"warm from {name}, and then the start", times, "s", cold)
        for source in (trace, program):
            shutil.rmtree(self.folder / "cache")
            self.cli("warm", source)
            self.call(program, env={"CUDA_INJECTION64_PATH": HELPERS / "witness.so", "WITNESS_JIT": "jit"})
        records = (self.folder / "jit").read_text().split()
        print(f"  CUPTI's records of a start after each: {records.count('compiled')} compiled, {records.count('cached')} from the cache")


def main() -> None:
    kind = WithGpu if OPTIONS.gpu else WithoutGpu
    print(f"On {'the real driver' if OPTIONS.gpu else 'the stand-in driver'}, with {len(os.sched_getaffinity(0))} CPUs and the toolkit in {TOOLKIT}")
    for name in dir(kind):
        if name.startswith("bench_") and (not OPTIONS.globs or name[len("bench_"):] in OPTIONS.globs):
            bench = kind()
            bench.setUp()
            try:
                getattr(bench, name)()
            finally:
                bench.doCleanups()


if __name__ == "__main__":
    main()
