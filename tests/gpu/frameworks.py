"""Unmodified framework code for the GPU tests: frameworks.py NAME. Each prints its results."""

import os
import sys


def pytorch():
    import torch

    torch.manual_seed(0)
    torch.backends.cudnn.deterministic = True
    data = torch.utils.data.TensorDataset(torch.randn(64, 3, 32, 32), torch.randint(0, 10, (64,)))
    loader = torch.utils.data.DataLoader(data, batch_size=16, num_workers=2, pin_memory=True)
    model = torch.nn.Sequential(torch.nn.Conv2d(3, 8, 3), torch.nn.ReLU(), torch.nn.Flatten(), torch.nn.Linear(7200, 10)).cuda()
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    for images, labels in loader:
        loss = torch.nn.functional.cross_entropy(model(images.cuda(non_blocking=True)), labels.cuda())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        print(loss.item())
    matrix, side = torch.randn(256, 256, device="cuda"), torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        product = matrix @ matrix
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = (product @ matrix).sin()
    for _ in range(3):
        graph.replay()
    print(result.sum().item(), torch.fft.rfft(matrix).abs().sum().item())


def zeta():
    import torch

    values = torch.arange(2.0, 10.0, device="cuda")
    print(torch.special.zeta(values, values).sum().item())


def profiler():
    import torch

    matrix = torch.ones(256, 256, device="cuda")
    matrix @ matrix
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        for _ in range(10):
            (matrix @ matrix).relu()
        torch.cuda.synchronize()
    print(sum(event.device_type == torch.autograd.DeviceType.CUDA for event in profile.events()))


def triton():
    import torch
    import triton
    import triton.language as language

    globals()["language"] = language

    @triton.jit
    def twice(values):
        places = language.arange(0, 128)
        language.store(values + places, 2 * language.load(values + places))

    values = torch.arange(128.0, device="cuda")
    twice[(1,)](values)
    print(values.sum().item())


def cupy():
    import cupy
    from kernels import HUNGRY_SOURCE

    values = cupy.arange(100, dtype=cupy.float32)
    raw = cupy.RawKernel(HUNGRY_SOURCE, "hungry")
    raw((1,), (1,), (values,))
    print(float((values * values + 1).sum()), float(values[0]), raw.num_regs)


def jax():
    import jax

    matrix = jax.numpy.arange(4096.0).reshape(64, 64) / 4096
    print(float(jax.jit(lambda x: jax.numpy.tanh(x @ x).sum())(matrix)))


def training():
    """Prints the nanoseconds of a step of a small transformer, which waits on launches and not on the GPU."""
    import statistics
    import time

    import torch

    cpus = sorted(os.sched_getaffinity(0))[-2:]
    layer = torch.nn.TransformerEncoderLayer(128, 4, 256, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 4).cuda()
    optimizer, batch, times = torch.optim.Adam(model.parameters()), torch.randn(8, 32, 128, device="cuda"), []
    for _ in sys.stdin:
        for thread in os.listdir("/proc/self/task"):
            os.sched_setaffinity(int(thread), cpus)
        for _ in range(20):
            start = time.perf_counter_ns()
            optimizer.zero_grad()
            model(batch).sum().backward()
            optimizer.step()
            torch.cuda.synchronize()
            times.append(time.perf_counter_ns() - start)
        print(statistics.median(times[-20:]), flush=True)


def rank():
    """One rank of a job that runs until it is killed."""
    import torch

    torch.distributed.init_process_group("gloo")
    matrix = torch.ones(512, 512, device="cuda")
    for step in range(10**9):
        torch.distributed.all_reduce((matrix @ matrix).sum().cpu())
        if step == 50:
            print(os.getpid(), flush=True)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
