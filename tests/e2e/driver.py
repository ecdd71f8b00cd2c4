"""The driver API, NVRTC and nvJitLink through ctypes, for the scenarios that the tests trace."""

import ctypes
import json
import glob
import os
import struct
import sys
import threading
import time
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p

from kernels import *

MAX_REGISTERS, THREADS_PER_BLOCK, WALL_TIME, INFO_LOG, INFO_SIZE, ERROR_LOG, ERROR_SIZE = range(7)
OPTIMIZATION_LEVEL, TARGET_FROM_CONTEXT, TARGET, FALLBACK, DEBUG_INFO, VERBOSE, LINE_INFO = range(7, 14)
CUBIN_INPUT, PTX_INPUT, FATBIN_INPUT = range(3)


class Library:
    """Each function returns its result code. Numbers go as 64 bits, and text as UTF-8."""

    def __init__(self, name):
        self.name, self.library = name, None

    def __getattr__(self, name):
        def convert(value):
            return ctypes.c_int64(value) if isinstance(value, int) else value.encode() if isinstance(value, str) else value

        self.library = self.library or ctypes.CDLL(self.name)
        function = getattr(self.library, name)
        return lambda *arguments: function(*map(convert, arguments))


def toolkit_library(stem):
    home = os.environ["CUDA_HOME"]
    paths = [f"{home}/{folder}/{stem}.so.{major}" for folder in ("lib64", "lib") for major in (13, 12)]
    return Library(next(filter(os.path.exists, paths)))


cu = Library("libcuda.so.1")
nvrtc = toolkit_library("libnvrtc")
nvjitlink = toolkit_library("libnvJitLink")


def say(value):
    print(json.dumps(value), flush=True)


def ok(result):
    assert result == 0, result


def new(function, *arguments, kind=c_void_p):
    """For a function whose first parameter is its output."""
    value = kind()
    ok(function(byref(value), *arguments))
    return value.value


def read(path):
    with open(path, "rb") as file:
        return file.read()


def start():
    if not os.environ.get("SCENARIO_WITHOUT_DRIVER"):
        ok(cu.cuInit(0))
        ok(cu.cuCtxSetCurrent(new(cu.cuDevicePrimaryCtxRetain, 0)))


def architecture():
    return 10 * new(cu.cuDeviceGetAttribute, 75, 0, kind=c_int) + new(cu.cuDeviceGetAttribute, 76, 0, kind=c_int)


class Options:
    """JIT options as pairs. A log's value is its size."""

    def __init__(self, *pairs):
        self.logs, flat = {}, []
        for key, value in pairs:
            if key in (INFO_LOG, ERROR_LOG):
                self.logs[key] = ctypes.create_string_buffer(b"?" * value, value + 8)
                flat += [(key, ctypes.addressof(self.logs[key])), (key + 1, value)]
            else:
                flat.append((key, value))
        self.count = len(flat)
        self.keys = (c_int * self.count)(*(key for key, _ in flat))
        self.values = (ctypes.c_uint64 * self.count)(*(value for _, value in flat))

    def view(self):
        """All that the program can see of them, but for addresses and exact times."""
        def seen(key, value):
            if key == WALL_TIME:
                return "none" if value == 0 else "some" if struct.unpack("ff", struct.pack("Q", value))[0] > 0 else value
            return self.logs[key].value.decode() if key in self.logs else value

        return [[key, seen(key, value)] for key, value in zip(self.keys, self.values)]


def link(*inputs, options=None):
    """Takes pairs of a type and code, or of a type and a path. Returns the first error and the cubin."""
    options, state, cubin, size = options or Options(), c_void_p(), c_void_p(), c_size_t()
    result = cu.cuLinkCreate_v2(options.count, options.keys, options.values, byref(state))
    if result:
        return result, None
    for index, (kind, code) in enumerate(inputs):
        if isinstance(code, str) and os.path.exists(code[:200]):
            result = result or cu.cuLinkAddFile_v2(state, kind, code, 0, None, None)
        else:
            result = result or cu.cuLinkAddData_v2(state, kind, code, len(code) + (kind == PTX_INPUT), f"part{index}", 0, None, None)
    result = result or cu.cuLinkComplete(state, byref(cubin), byref(size))
    made = ctypes.string_at(cubin, size.value) if not result and cubin else None
    ok(cu.cuLinkDestroy(state))
    return result, made


def try_load(code, loader="cuModuleLoadDataEx", options=None):
    """Returns the result and the module or library."""
    options, handle = options or Options(), c_void_p()
    kind = PTX_INPUT if isinstance(code, str) else FATBIN_INPUT
    if loader in ("cuModuleLoad", "cuLibraryLoadFromFile", "cuLinkAddFile"):
        with open("image", "wb") as file:
            file.write(code.encode() if isinstance(code, str) else code)
        code = "image"
    if loader.startswith("cuLink"):
        result, cubin = link((kind, code), options=options)
        return (result, None) if result else try_load(cubin, "cuModuleLoadData")
    more = (options.keys, options.values, options.count, None, None, 0) if "Library" in loader else (options.count, options.keys, options.values)
    return getattr(cu, loader)(byref(handle), code, *more), handle.value


def try_kernel(code, name, loader="cuModuleLoadDataEx", options=None):
    """Returns the first error and the function."""
    result, handle = try_load(code, loader, options)
    found = c_void_p()
    result = result or (cu.cuLibraryGetKernel if "Library" in loader else cu.cuModuleGetFunction)(byref(found), handle, name)
    if "Library" in loader:
        result = result or cu.cuKernelGetFunction(byref(found), found.value)
    return result, found.value


def kernel(*arguments, **named):
    result, function = try_kernel(*arguments, **named)
    ok(result)
    return function


def registers(function):
    return new(cu.cuFuncGetAttribute, 4, function, kind=c_int)


def launch(function, argument=0, grid=1, block=32, shared=0, stream=None):
    value = ctypes.c_uint64(argument)
    return cu.cuLaunchKernel(function, grid, 1, 1, block, 1, 1, shared, stream, (c_void_p * 1)(ctypes.addressof(value)), None)


def memory():
    return new(cu.cuMemAlloc_v2, 4096)


def texts(items):
    return (c_char_p * len(items))(*(item.encode() for item in items))


def fetch(library, name, handle):
    size = c_size_t()
    ok(getattr(library, name + "Size")(handle, byref(size)))
    content = ctypes.create_string_buffer(size.value)
    ok(getattr(library, name)(handle, content))
    return content.raw


def compile_source(source, *flags, name="kernel.cu", headers=None):
    """Returns the result, and a cubin for a real architecture or else PTX."""
    headers = headers or {}
    # NVRTC asks for these by name, and a toolkit from wheels is not in the loader's path.
    for path in glob.glob(nvrtc.name.replace("libnvrtc.so", "libnvrtc-builtins.so") + ".*"):
        ctypes.CDLL(path)
    program = new(nvrtc.nvrtcCreateProgram, source, name, len(headers), texts(list(headers.values())), texts(list(headers)))
    result = nvrtc.nvrtcCompileProgram(program, len(flags), texts(flags))
    wants_cubin = any("sm_" in flag for flag in flags)
    made = None if result else fetch(nvrtc, "nvrtcGetCUBIN", program) if wants_cubin else fetch(nvrtc, "nvrtcGetPTX", program).rstrip(b"\0").decode()
    ok(nvrtc.nvrtcDestroyProgram(byref(c_void_p(program))))
    return result, made


def jit_link(parts, *flags):
    """Links PTX with nvJitLink. Returns the first error and the cubin."""
    handle, result = new(nvjitlink.nvJitLinkCreate, len(flags), texts(flags)), 0
    for index, ptx in enumerate(parts):
        result = result or nvjitlink.nvJitLinkAddData(handle, 2, ptx, len(ptx) + 1, f"part{index}")
    result = result or nvjitlink.nvJitLinkComplete(handle)
    made = None if result else fetch(nvjitlink, "nvJitLinkGetLinkedCubin", handle)
    ok(nvjitlink.nvJitLinkDestroy(byref(c_void_p(handle))))
    return result, made
