/* Initialization, devices and contexts. */
#include <stdatomic.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "tests/standin/standin.h"

#define MOST_DEVICES 8
#define MOST_PUSHED 16

typedef void listener_fn(void *data, int level, char *message, size_t length);

static _Atomic pid_t initialized_in;
static struct CUctx_st primaries[MOST_DEVICES];
static _Thread_local CUcontext stack[MOST_PUSHED];
static _Thread_local int depth;
static listener_fn *listener;
static atomic_bool has_shut_down, has_enabled_peer;

void standin_shut_down(void)
{
	has_shut_down = true;
}

static int number_in(const char *variable, int otherwise)
{
	const char *text = getenv(variable);

	return text ? (int)strtol(text, NULL, 10) : otherwise;
}

int standin_version(void)
{
	return number_in("STANDIN_VERSION", MAX(CUDA_VERSION, 13000));
}

static int device_count(void)
{
	return number_in("STANDIN_DEVICES", 1);
}

CUresult standin_check_init(void)
{
	if (has_shut_down)
		return CUDA_ERROR_DEINITIALIZED;
	return initialized_in ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

CUcontext standin_context(void)
{
	return stack[depth];
}

CUresult standin_check_context(void)
{
	STANDIN_REQUIRE(standin_check_init());
	return stack[depth] ? stack[depth]->sticky_error : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult standin_explain(CUresult result, const char *message)
{
	char text[128];

	if (listener)
		listener(NULL, 0, text, (size_t)snprintf(text, sizeof text, "%s\n", message));
	return result;
}

#if CUDA_VERSION < 12090
STANDIN_EXPORT CUresult cuLogsRegisterCallback(listener_fn *function, void *data, void **handle);
CUresult cuLogsRegisterCallback(listener_fn *function, void *data, void **handle)
#else
CUresult cuLogsRegisterCallback(CUlogsCallback function, void *data, CUlogsCallbackHandle *handle)
#endif
{
	(void)data;
	listener = (listener_fn *)(void *)function;
	*handle = NULL;
	return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags)
{
	const char *visible = getenv("CUDA_VISIBLE_DEVICES");

	if (flags)
		return CUDA_ERROR_INVALID_VALUE;
	if (visible && !*visible)
		return CUDA_ERROR_NO_DEVICE;
	initialized_in = getpid();
	return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version)
{
	*version = standin_version();
	return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **name)
{
	*name = gjt_constant_name(gjt_constants_CUresult, error);
	return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult check_device(CUdevice device)
{
	STANDIN_REQUIRE(standin_check_init());
	return device >= 0 && device < device_count() && device < MOST_DEVICES
		       ? CUDA_SUCCESS
		       : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetCount(int *count)
{
	*count = device_count();
	return standin_check_init();
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
	*device = ordinal;
	return check_device(ordinal);
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
	snprintf(name, (size_t)size, "Stand-in GPU");
	return check_device(device);
}

CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice device)
{
	*bytes = (size_t)80 << 30;
	return check_device(device);
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
#define HAS(name) [CU_DEVICE_ATTRIBUTE_##name]
	static const int values[CU_DEVICE_ATTRIBUTE_MAX] = {
		HAS(COMPUTE_CAPABILITY_MAJOR) = STANDIN_ARCH / 10,
		HAS(COMPUTE_CAPABILITY_MINOR) = STANDIN_ARCH % 10,
		HAS(MULTIPROCESSOR_COUNT) = 132,
		HAS(MAX_THREADS_PER_BLOCK) = 1024,
		HAS(MAX_BLOCK_DIM_X) = 1024,
		HAS(MAX_BLOCK_DIM_Y) = 1024,
		HAS(MAX_BLOCK_DIM_Z) = 64,
		HAS(MAX_GRID_DIM_X) = INT32_MAX,
		HAS(MAX_GRID_DIM_Y) = 65535,
		HAS(MAX_GRID_DIM_Z) = 65535,
		HAS(MAX_REGISTERS_PER_BLOCK) = 65536,
		HAS(MAX_SHARED_MEMORY_PER_BLOCK) = 49152,
		HAS(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) = 232448,
		HAS(MAX_REGISTERS_PER_MULTIPROCESSOR) = 65536,
		HAS(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) = 233472,
		HAS(MAX_THREADS_PER_MULTIPROCESSOR) = 2048,
		HAS(MAX_BLOCKS_PER_MULTIPROCESSOR) = 32,
	};

	*value = attribute < CU_DEVICE_ATTRIBUTE_MAX ? values[attribute] : 0;
	return check_device(device);
}

CUresult cuDeviceCanAccessPeer(int *can_access, CUdevice device, CUdevice peer)
{
	STANDIN_REQUIRE(check_device(device));
	*can_access = number_in("STANDIN_PEERS", 0);
	return check_device(peer);
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags)
{
	STANDIN_REQUIRE(standin_check_context());
	if (flags || !peer)
		return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_INVALID_CONTEXT;
	if (!number_in("STANDIN_PEERS", 0))
		return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
	return atomic_exchange(&has_enabled_peer, true) ? CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED
							: CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
	STANDIN_REQUIRE(check_device(device));
	primaries[device].device = device;
	*context = &primaries[device];
	return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device)
{
	return check_device(device);
}

CUresult cuCtxSetCurrent(CUcontext context)
{
	stack[depth] = context;
	return standin_check_init();
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
	*context = stack[depth];
	return standin_check_init();
}

CUresult cuCtxGetDevice(CUdevice *device)
{
	STANDIN_REQUIRE(standin_check_context());
	*device = stack[depth]->device;
	return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext context)
{
	if (!context || depth + 1 == MOST_PUSHED)
		return CUDA_ERROR_INVALID_VALUE;
	stack[++depth] = context;
	return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent_v2(CUcontext *context)
{
	STANDIN_REQUIRE(standin_check_context());
	if (context)
		*context = stack[depth];
	stack[depth] = NULL;
	depth -= depth > 0;
	return CUDA_SUCCESS;
}

CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device)
{
	static struct CUctx_st others[64];
	static atomic_uint count;

	(void)flags;
	STANDIN_REQUIRE(check_device(device));
	*context = &others[count++ % GJT_COUNT_OF(others)];
	**context = (struct CUctx_st){ .device = device };
	return cuCtxPushCurrent_v2(*context);
}

CUresult cuCtxDestroy_v2(CUcontext context)
{
	return context == stack[depth] ? cuCtxPopCurrent_v2(NULL) : CUDA_SUCCESS;
}
