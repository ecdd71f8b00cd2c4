libgpujittrace(7)

# NAME

libgpujittrace - trace a CUDA program, and override its JIT options

# SYNOPSIS

*LD_PRELOAD=libgpujittrace.so* _program_ [_argument_...]

# DESCRIPTION

Preloaded into any dynamically linked program, this library records its calls
to the CUDA driver, NVRTC and nvJitLink. The trace goes to
_./gpujittrace-PROGRAM-DATE-PID/_, or to an LTTng session if one listens. Child
processes join the same trace. *gpujittrace*(1) reads it.

The library never initializes CUDA and never writes to standard output. If it
cannot record, the program goes on, and one line on standard error says why.

# ENVIRONMENT

Values may have any letter case, stray spaces or quotes. An empty one is unset.
A bad one is ignored, with one line on standard error and a notice in the trace.

*GPUJITTRACE_OUTPUT*
	The trace's folder. It is made if it is missing, private to its owner.
	Processes and hosts may share it; nothing in it is overwritten.

*GPUJITTRACE_BACKEND*
	*auto* (the default) uses LTTng if a session daemon is running at the first
	traced call, and writes files unless a session then listens and
	GPUJITTRACE_OUTPUT is unset. *ctf* writes files only. *lttng* uses LTTng
	only, and also serves a daemon that starts later. *none* records nothing,
	and applies overrides.

*GPUJITTRACE_EVENTS*
	The families of calls to record, with commas between: link, module, compile,
	stream, event, launch, context, memory. The default is all.

*GPUJITTRACE_MAX_SIZE*
	The most that one process writes: 512M by default, and at least 1M. At the
	limit, old frequent calls are folded into totals.

*GPUJITTRACE_SAVE*
	Which code to save with the trace: *jit* (the default: what needed
	compiling, or failed), *all* or *none*.

*GPUJITTRACE_MATCH*
	Limits overrides to images whose id, file or kernel matches this glob.

*GPUJITTRACE_FORCE_PTX*
	If on, the fatbins that GPUJITTRACE_MATCH names are compiled from their PTX.

*GPUJITTRACE_CUPTI*
	If on, CUPTI adds GPU times and the driver's own records of JIT and loading.

*GPUJITTRACE_QUIET*
	If on, the library does not say where the trace is.

The library sets *GPUJITTRACE_RUN* and *GPUJITTRACE_IN_COMPILER* for child
processes. With an override that changes code, it also sets
*CUPY_CACHE_IN_MEMORY=1* and *USE_PYTORCH_KERNEL_CACHE=0*.

# OVERRIDES

Each replaces the program's value of the CU_JIT option of the same name.

; OPTIONS

# EXAMPLES

```
GPUJITTRACE_OUTPUT=trace LD_PRELOAD=libgpujittrace.so ./app
GPUJITTRACE_JIT_MAX_REGISTERS=32 GPUJITTRACE_BACKEND=none LD_PRELOAD=libgpujittrace.so ./app
```

# SEE ALSO

*gpujittrace*(1), *gpujittrace-events*(7), *ld.so*(8)
