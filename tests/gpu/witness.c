/*
 * An independent witness: a CUPTI client that the driver loads through CUDA_INJECTION64_PATH. It
 * shares no code with the shim.
 *
 *   WITNESS_COUNTS=F    counts driver calls by name, in a mapped file that is right up to the exit
 *   WITNESS_OPTIONS=F   appends the JIT options that each load or link call arrives with
 *   WITNESS_JIT=F       appends "compiled" or "cached" for each of the driver's JIT records
 *   WITNESS_ACTIVITY=1  records every driver call in memory: the peer of the benchmark
 */
#include <cupti.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MOST_CALLBACKS 2048
#define BUFFER_BYTES (8U << 20)

struct counter {
	char name[56];
	_Atomic uint64_t count;
};

static struct counter *counters;

int InitializeInjection(void);

static FILE *append_to(const char *variable)
{
	const char *path = getenv(variable);

	return path ? fopen(path, "ae") : NULL;
}

static void note_options(unsigned count, const CUjit_option *keys, void *const *values)
{
	FILE *file = keys && values ? append_to("WITNESS_OPTIONS") : NULL;

	if (!file)
		return;
	for (unsigned i = 0; i < count; i++)
		fprintf(file, "%u=%u ", keys[i], (unsigned)(uintptr_t)values[i]);
	fputc('\n', file);
	fclose(file);
}

static void take_callback(void *data, CUpti_CallbackDomain domain, CUpti_CallbackId id,
			  const void *details)
{
	const CUpti_CallbackData *call = details;
	const cuModuleLoadDataEx_params *module = call->functionParams;
	const cuLibraryLoadData_params *library = call->functionParams;
	const cuLinkCreate_v2_params *link = call->functionParams;

	(void)data;
	if (domain != CUPTI_CB_DOMAIN_DRIVER_API || call->callbackSite != CUPTI_API_ENTER ||
	    id >= MOST_CALLBACKS)
		return;
	if (counters && counters[id].count++ == 0)
		snprintf(counters[id].name, sizeof counters[id].name, "%s", call->functionName);
	if (id == CUPTI_DRIVER_TRACE_CBID_cuModuleLoadDataEx)
		note_options(module->numOptions, module->options, module->optionValues);
	else if (id == CUPTI_DRIVER_TRACE_CBID_cuLibraryLoadData)
		note_options(library->numJitOptions, library->jitOptions,
			     library->jitOptionsValues);
	else if (id == CUPTI_DRIVER_TRACE_CBID_cuLinkCreate_v2)
		note_options(link->numOptions, link->options, link->optionValues);
}

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
	*buffer = malloc(BUFFER_BYTES);
	*size = BUFFER_BYTES;
	*most_records = 0;
}

static void take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
			size_t used)
{
	FILE *file = append_to("WITNESS_JIT");
	CUpti_Activity *record = NULL;

	(void)context;
	(void)stream;
	(void)size;
	while (file && cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS) {
		const CUpti_ActivityJit *jit = (const CUpti_ActivityJit *)record;

		if (record->kind == CUPTI_ACTIVITY_KIND_JIT)
			fprintf(file, "%s\n",
				jit->jitOperationType == CUPTI_ACTIVITY_JIT_OPERATION_COMPILE
					? "compiled"
				: jit->jitOperationType == CUPTI_ACTIVITY_JIT_OPERATION_CACHE_LOAD
					? "cached"
					: "stored");
	}
	if (file)
		fclose(file);
	free(buffer);
}

static void flush(void)
{
	cuptiActivityFlushAll(1);
}

static void map_counters(const char *path)
{
	const int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (fd >= 0 && ftruncate(fd, MOST_CALLBACKS * sizeof *counters) == 0)
		counters = mmap(NULL, MOST_CALLBACKS * sizeof *counters, PROT_READ | PROT_WRITE,
				MAP_SHARED, fd, 0);
	close(fd);
}

int InitializeInjection(void)
{
	const char *counts = getenv("WITNESS_COUNTS");
	CUpti_SubscriberHandle subscriber;

	if (counts)
		map_counters(counts);
	if ((counts || getenv("WITNESS_OPTIONS")) &&
	    cuptiSubscribe(&subscriber, take_callback, NULL) == CUPTI_SUCCESS)
		cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
	if (getenv("WITNESS_JIT") || getenv("WITNESS_ACTIVITY")) {
		cuptiActivityRegisterCallbacks(give_buffer, take_buffer);
		cuptiActivityEnable(getenv("WITNESS_JIT") ? CUPTI_ACTIVITY_KIND_JIT
							  : CUPTI_ACTIVITY_KIND_DRIVER);
		atexit(flush);
	}
	return 1;
}
