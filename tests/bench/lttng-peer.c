/* The peer of the benchmark on a machine with no GPU: an interposer with two plain LTTng-UST
 * tracepoints for each call, as THAPI has. */
#include <cuda.h>
#include <dlfcn.h>

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tests/bench/lttng-peer.h"

#define TRACED(name, entry, ...)                        \
	static __typeof__(name) *real;                  \
	if (!real)                                      \
		real = dlsym(RTLD_NEXT, #name);         \
	lttng_ust_tracepoint(peer, entry, __VA_ARGS__); \
	const CUresult result = real(__VA_ARGS__);      \
	lttng_ust_tracepoint(peer, exit, (int)result);  \
	return result

CUresult cuStreamGetFlags(CUstream stream, unsigned *flags)
{
	TRACED(cuStreamGetFlags, entry_two, stream, flags);
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
	TRACED(cuEventRecord, entry_two, event, stream);
}

CUresult cuEventQuery(CUevent event)
{
	TRACED(cuEventQuery, entry_one, event);
}

CUresult cuStreamQuery(CUstream stream)
{
	TRACED(cuStreamQuery, entry_one, stream);
}
