/* Streams, events, memory and launches. A kernel named "spin" keeps its stream busy for as many
 * nanoseconds as its first argument says, and one named "fault" makes an illegal access. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

#include "tests/standin/standin.h"

#define MOST_HANDLES (1U << 21)
#define DEVICE_MEMORY ((size_t)80 << 30)

/* A stream or an event. As in the driver, the next one made takes the place of the last destroyed.
 */
struct handle {
	CUcontext context; /* NULL once it is destroyed */
	unsigned flags;
	int priority;
	_Atomic uint64_t busy_until;
	struct handle *next_free;
};

static struct handle handles[MOST_HANDLES];
static struct handle *free_handles[2];
static size_t handle_count;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct handle default_stream;
static _Atomic uint64_t all_busy_until;

void (*standin_observer)(CUcontext context, CUstream stream, const char *kernel, uint64_t ns);

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static CUresult wait_until(uint64_t time)
{
	while (time && time > now())
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
				&(struct timespec){ (time_t)(time / 1000000000),
						    (long)(time % 1000000000) },
				NULL);
	return standin_check_context();
}

static CUresult create(void *out, bool is_event, unsigned flags, int priority)
{
	STANDIN_REQUIRE(standin_check_context());
	if (!out)
		return CUDA_ERROR_INVALID_VALUE;
	pthread_mutex_lock(&mutex);
	struct handle *handle = free_handles[is_event] ? free_handles[is_event]
						       : &handles[handle_count++ % MOST_HANDLES];

	free_handles[is_event] = handle->next_free;
	*handle = (struct handle){ .context = standin_context(),
				   .flags = flags,
				   .priority = priority };
	pthread_mutex_unlock(&mutex);
	memcpy(out, &handle, sizeof(void *));
	if (standin_observer && !is_event)
		standin_observer(standin_context(), (CUstream)handle, NULL, 0);
	return CUDA_SUCCESS;
}

static CUresult destroy(struct handle *handle, bool is_event)
{
	if (!handle || !handle->context)
		return CUDA_ERROR_INVALID_HANDLE;
	pthread_mutex_lock(&mutex);
	handle->context = NULL;
	handle->next_free = free_handles[is_event];
	free_handles[is_event] = handle;
	pthread_mutex_unlock(&mutex);
	return CUDA_SUCCESS;
}

static struct handle *stream_of(CUstream stream)
{
	return (uintptr_t)stream <= GJT_STREAM_PER_THREAD ? &default_stream
							  : (struct handle *)stream;
}

static CUresult check_stream(CUstream stream)
{
	if (stream_of(stream) == &default_stream)
		return standin_check_context();
	return stream_of(stream)->context ? stream_of(stream)->context->sticky_error
					  : CUDA_ERROR_INVALID_HANDLE;
}

static CUresult poll(const struct handle *handle)
{
	return handle->busy_until && handle->busy_until > now() ? CUDA_ERROR_NOT_READY
								: CUDA_SUCCESS;
}

CUresult cuStreamCreateWithPriority(CUstream *stream, unsigned flags, int priority)
{
	return flags > CU_STREAM_NON_BLOCKING ? CUDA_ERROR_INVALID_VALUE
					      : create(stream, false, flags, priority);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
	return cuStreamCreateWithPriority(stream, flags, 0);
}

CUresult cuStreamDestroy_v2(CUstream stream)
{
	return destroy((struct handle *)stream, false);
}

CUresult cuStreamGetFlags(CUstream stream, unsigned *flags)
{
	STANDIN_REQUIRE(flags ? check_stream(stream) : CUDA_ERROR_INVALID_VALUE);
	*flags = stream_of(stream)->flags;
	return CUDA_SUCCESS;
}

CUresult cuStreamGetPriority(CUstream stream, int *priority)
{
	STANDIN_REQUIRE(priority ? check_stream(stream) : CUDA_ERROR_INVALID_VALUE);
	*priority = stream_of(stream)->priority;
	return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream stream)
{
	STANDIN_REQUIRE(check_stream(stream));
	return poll(stream_of(stream));
}

CUresult cuStreamSynchronize(CUstream stream)
{
	STANDIN_REQUIRE(check_stream(stream));
	return wait_until(stream_of(stream)->busy_until);
}

CUresult cuCtxSynchronize(void)
{
	return wait_until(all_busy_until);
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
	return event && !flags ? check_stream(stream) : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
	return create(event, true, flags, 0);
}

CUresult cuEventDestroy_v2(CUevent event)
{
	return destroy((struct handle *)event, true);
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
	struct handle *handle = (struct handle *)event;

	STANDIN_REQUIRE(check_stream(stream));
	if (!handle || handle->context != (stream_of(stream)->context ? stream_of(stream)->context
								      : standin_context()))
		return CUDA_ERROR_INVALID_HANDLE;
	atomic_store_explicit(&handle->busy_until, stream_of(stream)->busy_until,
			      memory_order_relaxed);
	return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event)
{
	if (!event)
		return CUDA_ERROR_INVALID_HANDLE;
	if (!((struct handle *)event)->context)
		raise(SIGSEGV);
	return poll((struct handle *)event);
}

CUresult cuEventSynchronize(CUevent event)
{
	return event ? wait_until(((struct handle *)event)->busy_until) : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end)
{
	STANDIN_REQUIRE(start ? cuEventQuery(end) : CUDA_ERROR_INVALID_HANDLE);
	*milliseconds = 0.25F;
	return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes)
{
	STANDIN_REQUIRE(standin_check_context());
	if (!address || !bytes)
		return CUDA_ERROR_INVALID_VALUE;
	*address = bytes < DEVICE_MEMORY ? (uintptr_t)calloc(1, bytes) : 0;
	return *address ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemFree_v2(CUdeviceptr address)
{
	free((void *)(uintptr_t)address);
	return standin_check_context();
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t bytes)
{
	STANDIN_REQUIRE(cuStreamSynchronize(NULL));
	memcpy((void *)(uintptr_t)to, from, bytes);
	return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t bytes)
{
	return cuMemcpyHtoD_v2((uintptr_t)to, (void *)(uintptr_t)from, bytes);
}

static CUresult check_shape(const CUlaunchConfig *shape, const struct CUfunc_st *function)
{
	const uint64_t threads = (uint64_t)shape->blockDimX * shape->blockDimY * shape->blockDimZ;

	if (!shape->gridDimX)
		return standin_explain(CUDA_ERROR_INVALID_VALUE,
				       "Grid Dimension X must be nonzero");
	if (!shape->gridDimY || !shape->gridDimZ || shape->gridDimY > 65535 || !threads ||
	    threads > 1024 || shape->sharedMemBytes > 49152)
		return CUDA_ERROR_INVALID_VALUE;
	return (threads + 127) / 128 * 128 * (((size_t)function->registers + 7) / 8 * 8) > 65536
		       ? CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES
		       : CUDA_SUCCESS;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **arguments,
			  void **extra)
{
	(void)extra;
	STANDIN_REQUIRE(config ? check_stream(config->hStream) : CUDA_ERROR_INVALID_VALUE);
	STANDIN_REQUIRE(function ? check_shape(config, function) : CUDA_ERROR_INVALID_HANDLE);
	if (strcmp(function->name, "spin") == 0)
		all_busy_until = stream_of(config->hStream)->busy_until =
			now() + *(const uint64_t *)arguments[0];
	if (standin_observer && strcmp(function->name, "spin") == 0)
		standin_observer(standin_context(), config->hStream, "spin",
				 *(const uint64_t *)arguments[0]);
	if (strcmp(function->name, "fault") == 0)
		standin_context()->sticky_error = CUDA_ERROR_ILLEGAL_ADDRESS;
	return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
			unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
			CUstream stream, void **arguments, void **extra)
{
	return cuLaunchKernelEx(&(CUlaunchConfig){ grid_x, grid_y, grid_z, block_x, block_y,
						   block_z, shared_bytes, stream, NULL, 0 },
				function, arguments, extra);
}

/* The driver's own runs on a thread of its own; what matters here is that it is inside the call. */
CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *data)
{
	STANDIN_REQUIRE(check_stream(stream));
	function(data);
	return CUDA_SUCCESS;
}

/* Each variant has an address of its own, as in the driver. */
CUresult cuStreamQuery_ptsz(CUstream stream)
{
	return cuStreamQuery(stream);
}

CUresult cuStreamSynchronize_ptsz(CUstream stream)
{
	return cuStreamSynchronize(stream);
}

CUresult cuMemcpyHtoD_v2_ptds(CUdeviceptr to, const void *from, size_t bytes)
{
	return cuMemcpyHtoD_v2(to, from, bytes);
}
