#include "src/facts/devices.h"

#include <cuda.h>

#include "src/common/text.h"
#include "src/facts/cache.h"
#include "src/facts/cupti.h"
#include "src/facts/messages.h"
#include "src/guest/config.h"
#include "src/guest/loader.h"
#include "src/interpose/driver.h"
#include "src/record/recorder.h"

enum progress { UNTRIED, FAILED, INITIALIZED };

static _Atomic enum progress progress;

static uint64_t attribute(int device, CUdevice_attribute which)
{
	int value;

	return gjt_driver()->device_attribute(&value, (int)which, device) == 0 ? (uint64_t)value
									       : 0;
}

static void record_device(int device)
{
	char name[256] = "";
	size_t memory = 0;

	gjt_driver()->device_name(name, sizeof name - 1, device);
	gjt_driver()->device_memory(&memory, device);
#define LIMIT(which) attribute(device, CU_DEVICE_ATTRIBUTE_##which)
	GJT_RECORD(device, .device = device, .name = name, .memory_bytes = memory,
		   .major = LIMIT(COMPUTE_CAPABILITY_MAJOR),
		   .minor = LIMIT(COMPUTE_CAPABILITY_MINOR),
		   .multiprocessors = LIMIT(MULTIPROCESSOR_COUNT),
		   .max_block_threads = LIMIT(MAX_THREADS_PER_BLOCK),
		   .max_block_x = LIMIT(MAX_BLOCK_DIM_X), .max_block_y = LIMIT(MAX_BLOCK_DIM_Y),
		   .max_block_z = LIMIT(MAX_BLOCK_DIM_Z), .max_grid_x = LIMIT(MAX_GRID_DIM_X),
		   .max_grid_y = LIMIT(MAX_GRID_DIM_Y), .max_grid_z = LIMIT(MAX_GRID_DIM_Z),
		   .block_registers = LIMIT(MAX_REGISTERS_PER_BLOCK),
		   .block_shared_bytes = LIMIT(MAX_SHARED_MEMORY_PER_BLOCK),
		   .block_shared_optin_bytes = LIMIT(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
		   .sm_registers = LIMIT(MAX_REGISTERS_PER_MULTIPROCESSOR),
		   .sm_shared_bytes = LIMIT(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
		   .sm_threads = LIMIT(MAX_THREADS_PER_MULTIPROCESSOR),
		   .sm_blocks = LIMIT(MAX_BLOCKS_PER_MULTIPROCESSOR));
#undef LIMIT
}

void gjt_record_driver_again(void)
{
	const struct gjt_driver *driver = progress == UNTRIED ? NULL : gjt_driver();
	struct gjt_object object;
	int count;

	if (!driver || gjt_config()->backend == GJT_BACKEND_NONE)
		return;
	/* The file's own name ends in the driver's release. */
	GJT_AUTO_FREE char *path =
		gjt_object_at(driver->get_version, &object) ? realpath(object.path, NULL) : NULL;

	GJT_RECORD(driver, .version = gjt_driver_version(), .path = path);
	if (progress != INITIALIZED || driver->device_count(&count) != 0)
		return;
	for (int ordinal = 0, device; ordinal < count; ordinal++)
		if (driver->device_get(&device, ordinal) == 0)
			record_device(device);
	gjt_record_cache();
}

void gjt_driver_initialized(int result)
{
	const enum progress reached = result == 0 ? INITIALIZED : FAILED;

	if (progress >= reached)
		return;
	GJT_AS_GUEST;

	/* Starting the recorders would record all this too, if it were known by then. */
	gjt_recorder_writes_files();
	if (atomic_exchange(&progress, reached) >= reached)
		return;
	gjt_record_driver_again();
	if (reached == INITIALIZED && gjt_config()->backend != GJT_BACKEND_NONE) {
		gjt_listen_to_driver();
		gjt_start_cupti();
	}
}

static void *current_context(void)
{
	void *context;

	return gjt_driver()->current_context(&context) == 0 ? context : NULL;
}

int gjt_current_device(void)
{
	int device;

	/* Asking without a context would put an error in the driver's own log. */
	return current_context() && gjt_driver()->context_device(&device) == 0 ? device : -1;
}

void *gjt_owner_context(const struct gjt_binding *binding)
{
	return binding->recorded ? current_context() : NULL;
}

int gjt_owner_device(const struct gjt_binding *binding)
{
	return binding->recorded ? gjt_current_device() : -1;
}

unsigned gjt_current_arch(void)
{
	int device = gjt_current_device();

	if (device < 0 && (progress != INITIALIZED || gjt_driver()->device_get(&device, 0) != 0))
		return 0;
	return (unsigned)(10 * attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
			  attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
}
