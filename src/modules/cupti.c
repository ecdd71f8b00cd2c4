/* What only CUPTI can see: kernels on the GPU, and the driver's own records of JIT and loading. */
#include <cupti.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/common/toolkit.h"
#include "src/modules/modules.h"

#define BUFFER_BYTES (1U << 20)
/* A kill loses at most this much of the GPU's side. */
#define FLUSH_MS 500U

#define FUNCTIONS(DO)                      \
	DO(cuptiSubscribe)                 \
	DO(cuptiUnsubscribe)               \
	DO(cuptiEnableCallback)            \
	DO(cuptiGetResultString)           \
	DO(cuptiGetTimestamp)              \
	DO(cuptiGetStreamIdEx)             \
	DO(cuptiActivityRegisterCallbacks) \
	DO(cuptiActivityEnable)            \
	DO(cuptiActivityDisable)           \
	DO(cuptiActivityFlushPeriod)       \
	DO(cuptiActivityFlushAll)          \
	DO(cuptiActivityGetNextRecord)     \
	DO(cuptiActivityGetNumDroppedRecords)

/* Which libcupti to use is only known at run time: the program may have brought its own. */
static struct {
#define MEMBER(name) __typeof__(name) *(name);
	FUNCTIONS(MEMBER)
} cupti;

static const CUpti_ActivityKind kinds[] = { CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
					    CUPTI_ACTIVITY_KIND_JIT, CUPTI_ACTIVITY_KIND_OVERHEAD };

static const struct gjt_cupti_host *host;
static CUpti_SubscriberHandle subscriber;
static _Atomic pid_t running_in;
static _Thread_local void *recorded_names;

#define RECORD(fact, ...) \
	host->record(GJT_EVENT_##fact, (const void *)&(const struct gjt_fact_##fact){ __VA_ARGS__ })

/* Only an event's own time is put on the trace's clock, so other moments count back from it. */
static uint64_t time_since(uint64_t timestamp)
{
	uint64_t now = timestamp;

	cupti.cuptiGetTimestamp(&now);
	return now > timestamp ? now - timestamp : 0;
}

static int compare_ids(const void *a, const void *b)
{
	return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

/* Later versions of these records only add members at the end. */
static void take_kernel(const CUpti_ActivityKernel9 *kernel)
{
	const char *name = kernel->name ? kernel->name : "";
	const uint64_t id = gjt_hash(name, strlen(name));

	/* It was still running. */
	if (!kernel->start || kernel->end < kernel->start)
		return;
	if (!tfind((void *)id, &recorded_names, compare_ids)) {
		tsearch((void *)id, &recorded_names, compare_ids);
		RECORD(gpu_name, .id = id, .name = name);
	}
	RECORD(gpu_kernel, .name = id, .device = kernel->deviceId, .stream_id = kernel->streamId,
	       .ago_ns = time_since(kernel->start), .duration_ns = kernel->end - kernel->start);
}

static void record_work(const struct gjt_constant *names, int64_t kind, uint64_t start,
			uint64_t end)
{
	if (gjt_constant_name(names, kind) && start && end >= start)
		RECORD(driver_work, .kind = gjt_constant_name(names, kind),
		       .ago_ns = time_since(start), .duration_ns = end - start);
}

static void take_record(const CUpti_Activity *record)
{
	static const struct gjt_constant jit_names[] = {
		{ CUPTI_ACTIVITY_JIT_OPERATION_COMPILE, "compile" },
		{ CUPTI_ACTIVITY_JIT_OPERATION_CACHE_LOAD, "cache load" },
		{ CUPTI_ACTIVITY_JIT_OPERATION_CACHE_STORE, "cache store" },
		{ 0, NULL },
	};
	/* By number, since early CUDA 12 has no names for them. */
	static const struct gjt_constant overhead_names[] = { { 4 << 16, "lazy module load" },
							      { 5 << 16, "lazy function load" },
							      { 0, NULL } };
	const CUpti_ActivityJit *jit = (const void *)record;
	const CUpti_ActivityOverhead *overhead = (const void *)record;

	if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
		take_kernel((const void *)record);
	else if (record->kind == CUPTI_ACTIVITY_KIND_JIT)
		record_work(jit_names, jit->jitOperationType, jit->start, jit->end);
	else if (record->kind == CUPTI_ACTIVITY_KIND_OVERHEAD)
		record_work(overhead_names, overhead->overheadKind, overhead->start, overhead->end);
}

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
	*buffer = malloc(BUFFER_BYTES);
	*size = *buffer ? BUFFER_BYTES : 0;
	*most_records = 0;
}

static void take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
			size_t used)
{
	CUpti_Activity *record = NULL;
	size_t dropped = 0;

	(void)size;
	while (cupti.cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS)
		take_record(record);
	free(buffer);
	if (cupti.cuptiActivityGetNumDroppedRecords(context, stream, &dropped) == CUPTI_SUCCESS &&
	    dropped)
		RECORD(notice, .kind = "cupti",
		       .message = "CUPTI dropped records, so GPU times are short");
}

/* Kernel records name a stream by a number of CUPTI's own. */
static void take_resource(void *data, CUpti_CallbackDomain domain, CUpti_CallbackId id,
			  const void *details)
{
	const CUpti_ResourceData *resource = details;
	CUstream stream =
		id == CUPTI_CBID_RESOURCE_STREAM_CREATED ? resource->resourceHandle.stream : NULL;
	uint32_t number;

	(void)data;
	if (domain == CUPTI_CB_DOMAIN_RESOURCE &&
	    cupti.cuptiGetStreamIdEx(resource->context, stream, 0, &number) == CUPTI_SUCCESS)
		RECORD(gpu_stream, .id = number, .stream = (uintptr_t)stream,
		       .context = (uintptr_t)resource->context);
}

static bool find_functions(int driver_version)
{
	void *library = driver_version >= 13000 && !host->has_library("libcupti.so.12")
				? gjt_open_toolkit_library("libcupti", 13)
				: NULL;
	bool has_all = library || (library = gjt_open_toolkit_library("libcupti", 12));

#define FIND(name) has_all = has_all && (cupti.name = host->find(library, #name));
	FUNCTIONS(FIND)
	return has_all;
}

static bool stop(void)
{
	/* A child of fork has none of CUPTI's threads, and would wait for them. */
	if (atomic_exchange(&running_in, 0) != getpid())
		return false;
	for (size_t i = 0; i < GJT_COUNT_OF(kinds); i++)
		cupti.cuptiActivityDisable(kinds[i]);
	cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
	cupti.cuptiActivityFlushPeriod(0);
	cupti.cuptiUnsubscribe(subscriber);
	return true;
}

static void stop_at_exit(void)
{
	stop();
}

static CUptiResult enable(void)
{
	CUptiResult result = cupti.cuptiActivityRegisterCallbacks(give_buffer, take_buffer);

	for (size_t i = 0; !result && i < GJT_COUNT_OF(kinds); i++)
		result = cupti.cuptiActivityEnable(kinds[i]);
	cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
				  CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
	cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
				  CUPTI_CBID_RESOURCE_STREAM_CREATED);
	cupti.cuptiActivityFlushPeriod(FLUSH_MS);
	return result;
}

static const char *start(const struct gjt_cupti_host *caller, int driver_version)
{
	const char *problem = "CUPTI failed";

	host = caller;
	if (!find_functions(driver_version))
		return "there is no libcupti for this driver in LD_LIBRARY_PATH or CUDA_HOME";
	CUptiResult result = cupti.cuptiSubscribe(&subscriber, take_resource, NULL);
	if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
		return GJT_CUPTI_IS_TAKEN;
	if (!result) {
		running_in = getpid();
		result = enable();
	}
	/* The driver has registered its own exit handler by now, so this one runs first. */
	if (!result && atexit(stop_at_exit) == 0)
		return NULL;
	stop();
	if (result == CUPTI_ERROR_NOT_INITIALIZED || result == CUPTI_ERROR_NOT_COMPATIBLE ||
	    result == CUPTI_ERROR_INVALID_DEVICE)
		return "this libcupti does not match the driver or the GPU";
	cupti.cuptiGetResultString(result, &problem);
	return problem;
}

const struct gjt_cupti_module gpujittrace_cupti = { start, stop };
