gpujittrace(1)

# NAME

gpujittrace - trace the CUDA calls and the JIT of a program, and explain the trace

# SYNOPSIS

*gpujittrace run* [_option_...] [*--*] _program_ [_argument_...]++
*gpujittrace* *summary*|*show*|*explain*|*replay* [_option_...] [_trace_...]++
*gpujittrace diff* [_option_...] _before_ _after_++
*gpujittrace warm* [_option_...] [_trace_|_elf-file_...]++
*gpujittrace* *export*|*pack* *-o* _file_ [_option_...] [_trace_...]

# DESCRIPTION

A _trace_ is a folder, which is searched recursively, or an archive from *pack*.
With none, the newest trace in the current folder is used. The processes of one
command, or of one MPI, Slurm or torchrun job, are one run. Of several runs,
the latest is taken.

Every command has *--help*, with examples.

# COMMANDS

## run

Runs the program with *libgpujittrace*(7) preloaded, and prints a summary on
standard error when it ends. Signals are passed on.

*-o*, *--output* _dir_
	The trace's folder.

*--jit* _name_=_value_
	Overrides a JIT option. *libgpujittrace*(7) lists them.

*--match* _glob_
	Overrides only images with this id, file or kernel.

*--force-ptx*
	Compiles the matched fatbins from their PTX, so that overrides reach them.

*--cold*
	Uses an empty, temporary driver cache.

*--events* _list_
	Records only these families: link, module, compile, stream, event, launch,
	context, memory.

*--cupti*
	Adds GPU times, and the driver's own records of JIT and loading.

*-q*, *--quiet*
	Prints no summary.

## summary

Prints the top findings, where the time went, and the costliest images, kernels
and calls.

*--format* text|json|csv
	CSV has the calls, unless *--section* names others.

*--section* _list_
	Prints these in full: findings, time, origins, compilers, driver, images,
	options, logs, kernels, calls, errors, streams, events, handles, modules,
	processes, devices, environment, or all.

## show

Prints each call with its arguments, result and time, as *strace*(1) does.

*--failed*
	Only calls that failed or never returned.

*--events* _list_
	Only these families.

*--slower-than* _time_
	Only calls that took this long, such as 1ms.

*-f*, *--follow*
	Goes on printing while the program runs.

## explain

Prints every finding: what happened, the evidence, and what to type next.

*--format* text|json
	How to print them.

*--fail-on* error|warning|note|_rule_
	Exits with 1 if there is such a finding, or if the trace lacks the events
	that would show one.

*--ignore* _rule_[:_origin_]
	Leaves out a rule's findings, or those for files that match a glob.

*--after* _time_
	Counts every load from then on as late.

## diff

Prints what changed between two runs.

*--format* text|json
	How to print the changes.

*--all*
	Prints every change, and not just the first 15 of each table.

## warm

Compiles what a trace needed, or the fatbins in programs and the libraries that
they need, into the driver's cache. The programs are not run.

*-j*, *--jobs* _n_
	How many to compile at once. The default is as many as CPUs and memory allow.

*-n*, *--dry-run*
	Only says whether each image would run as it is, compile or fail. Exits
	with 1 unless all would run as they are.

*--arch* _list_
	With *--dry-run*: for these GPUs, such as sm_90. No GPU is needed.

*--no-libraries*
	Leaves out the libraries that the files need.

*--format* text|json
	How to print the result.

## replay

Builds a trace's code again, and prints compile time, registers, spills and
occupancy beside the recorded ones. With no *--jit*, it reproduces a failure.

*--jit* _name_=_value_,...
	Tries each value, in every combination with the other options.

*--match* _glob_
	Only images with this id, file or kernel.

*-I*, *--include* _dir_
	Lets NVRTC read headers in and under this folder.

*-j*, *--jobs* _n_; *--format* text|json
	As for *warm*.

## export

*--format* perfetto|html
	A trace-event timeline, or one self-contained page. A file name that ends in
	.json or .html needs no format.

*-o*, *--output* _file_
	The file to write, or - for standard output.

*--events* _list_
	Only these families in the timeline.

*--no-code*
	Leaves out all source and PTX, in logs too.

## pack

Writes one run as an archive, and lists what is in it.

*-o*, *--output* _file_
	Compressed by its ending: .zst, .xz, not at all for .tar, and otherwise gzip.

*--failed*
	Only the loads, links and compiles that failed.

*--no-code*
	As for *export*.

# CHOOSING WHAT TO READ

Every command but *run* takes these.

*--run* _id_|all
	This run, or all together.

*--since* _time_, *--until* _time_
	Only calls that began in that period: 2.5s into the run, 14:03:20, or
	2027-01-02T14:03:20.

*--pid* _list_, *--rank* _list_
	Only these processes, such as 0,4-7.

*--wall-clock*
	Prints times of day.

*--reader* auto|babeltrace
	Reads through Babeltrace even where the faster reader would do.

# EXIT STATUS

*run* exits as the program did, with 125 for a failure of its own, 126 if the
program cannot be run, and 127 if it is not found. The others exit with 0, with
1 for a *--fail-on* match or failed work, and with 2 for bad usage or input that
cannot be read. An interrupted *warm* exits with 130.

# ENVIRONMENT

*NO_COLOR*
	Switches colour off.

*CUDA_HOME*
	Where to look for NVRTC, nvJitLink and CUPTI, after LD_LIBRARY_PATH. The
	default is /usr/local/cuda.

*TMPDIR*
	Where archives are unpacked.

# EXAMPLES

```
gpujittrace run --cold -- ./app
gpujittrace explain
gpujittrace show --events module,link --slower-than 1ms
gpujittrace warm
```

# SEE ALSO

*libgpujittrace*(7), *gpujittrace-events*(7), and the manual in
_share/doc/gpujittrace_ under the installation's prefix.
