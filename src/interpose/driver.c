#include "src/interpose/driver.h"

#include <cuda.h>
#include <stdlib.h>

#include "src/guest/guest.h"
#include "src/guest/loader.h"

/* The callers' arguments go unread, which both supported ABIs allow. */
static int absent(void)
{
	return CUDA_ERROR_NOT_FOUND;
}

static void *driver_library(void)
{
	static void *_Atomic handle;

	if (!handle)
		handle = gjt_loaded_library("libcuda.so.1");
	return handle;
}

static void *function(const char *name)
{
	void *found = driver_library() ? gjt_find_symbol(driver_library(), name) : NULL;

	return found ? found : (void *)absent;
}

static struct gjt_driver resolve(void)
{
	return (struct gjt_driver){
		.get_version = function("cuDriverGetVersion"),
		.current_context = function("cuCtxGetCurrent"),
		.context_device = function("cuCtxGetDevice"),
		.device_count = function("cuDeviceGetCount"),
		.device_get = function("cuDeviceGet"),
		.device_name = function("cuDeviceGetName"),
		.device_memory = function("cuDeviceTotalMem_v2"),
		.device_attribute = function("cuDeviceGetAttribute"),
		.function_name = function("cuFuncGetName"),
		.function_module = function("cuFuncGetModule"),
		.function_attribute = function("cuFuncGetAttribute"),
		.kernel_name = function("cuKernelGetName"),
		.kernel_library = function("cuKernelGetLibrary"),
		.kernel_attribute = function("cuKernelGetAttribute"),
		.function_count = function("cuModuleGetFunctionCount"),
		.list_functions = function("cuModuleEnumerateFunctions"),
		.kernel_count = function("cuLibraryGetKernelCount"),
		.list_kernels = function("cuLibraryEnumerateKernels"),
		.listen_to_log = function("cuLogsRegisterCallback"),
		.load_module = function("cuModuleLoadDataEx"),
		.load_library = function("cuLibraryLoadData"),
	};
}

/* Threads may race to do this. Waiting for each other could deadlock with the loader's lock. */
const struct gjt_driver *gjt_driver(void)
{
	static struct gjt_driver *_Atomic shared;
	static GJT_THREAD_LOCAL struct gjt_driver stopgap;

	if (shared)
		return shared;
	GJT_AS_GUEST;
	struct gjt_driver *mine = driver_library() ? malloc(sizeof *mine) : NULL;
	struct gjt_driver *none = NULL;

	if (!mine) {
		stopgap = resolve();
		return &stopgap;
	}
	*mine = resolve();
	if (!atomic_compare_exchange_strong(&shared, &none, mine))
		free(mine);
	return shared;
}

void *gjt_driver_symbol(const struct gjt_binding *binding, const char *name)
{
	return driver_library() ? gjt_find_symbol(driver_library(), name)
				: gjt_sibling(binding, name);
}

int gjt_driver_version(void)
{
	int version;

	return gjt_driver()->get_version(&version) == 0 ? version : 0;
}
