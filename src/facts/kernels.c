#include "src/facts/kernels.h"

#include <cuda.h>

#include "src/common/image.h"
#include "src/common/text.h"
#include "src/facts/devices.h"
#include "src/guest/config.h"
#include "src/guest/registry.h"
#include "src/interpose/driver.h"
#include "src/record/recorder.h"

#define MOST_LISTINGS 16U
#define GENERATION_MASK ((1U << 29) - 1)

/* Launches take either, and each has its own functions for asking about it. */
enum handle_type { UNKNOWN, FUNCTION, KERNEL };

union state {
	uintptr_t packed;
	struct {
		unsigned type : 2;
		unsigned is_described : 1;
		unsigned generation : 29;
		uint32_t digest; /* of the last fact */
	};
};

_Atomic uintptr_t gjt_kernel_cache[1U << GJT_KERNEL_CACHE_BITS];
_Atomic uintptr_t gjt_kernel_generation;

static struct gjt_registry states;

/* None of these queries makes the driver load a kernel that it has put off loading. */
static int64_t attribute(void *handle, enum handle_type type, int device,
			 CUfunction_attribute which)
{
	int value;

	if (type == KERNEL)
		return gjt_driver()->kernel_attribute(&value, (int)which, handle, device) == 0
			       ? value
			       : -1;
	return gjt_driver()->function_attribute(&value, (int)which, handle) == 0 ? value : -1;
}

static struct gjt_fact_kernel query(void *handle, enum handle_type type, int device)
{
	const struct gjt_driver *driver = gjt_driver();
	const char *name;
	void *module;

	if ((type == KERNEL ? driver->kernel_name : driver->function_name)(&name, handle) != 0)
		name = "";
	if ((type == KERNEL ? driver->kernel_library : driver->function_module)(&module, handle) !=
	    0)
		module = NULL;
#define ATTRIBUTE(which) attribute(handle, type, device, CU_FUNC_ATTRIBUTE_##which)
	return (struct gjt_fact_kernel){
		.kernel = (uintptr_t)handle,
		.module = (uintptr_t)module,
		.name = name,
		.registers = ATTRIBUTE(NUM_REGS),
		.local_bytes = ATTRIBUTE(LOCAL_SIZE_BYTES),
		.shared_bytes = ATTRIBUTE(SHARED_SIZE_BYTES),
		.max_dynamic_shared_bytes = ATTRIBUTE(MAX_DYNAMIC_SHARED_SIZE_BYTES),
		.max_threads = ATTRIBUTE(MAX_THREADS_PER_BLOCK),
	};
#undef ATTRIBUTE
}

static uint32_t digest(struct gjt_fact_kernel fact)
{
	const uint64_t name = gjt_hash(fact.name, strlen(fact.name));

	fact.name = NULL;
	return (uint32_t)(name + gjt_hash(&fact, sizeof fact) + gjt_recorder_epoch());
}

static unsigned generation(void)
{
	return gjt_kernel_generation & GENERATION_MASK;
}

static void describe(void *handle, union state state)
{
	const uintptr_t tag = gjt_kernel_tag(handle);
	const int device = gjt_current_device();

	state.generation = generation() & GENERATION_MASK;
	/* With no context a kernel has no resources yet. Its first launch comes back here. */
	state.is_described = device >= 0;
	if (state.is_described) {
		const struct gjt_fact_kernel fact = query(handle, state.type, device);

		if (digest(fact) != state.digest)
			gjt_record_slowly(GJT_EVENT_kernel, (const void *)&fact);
		state.digest = digest(fact);
		*gjt_kernel_slot(handle) = tag;
	}
	gjt_registry_set(&states, (uintptr_t)handle, state.packed);
}

static bool wants_kernels(void)
{
	return gjt_records_family(GJT_FAMILY_LAUNCH) || gjt_records_family(GJT_FAMILY_MODULE);
}

static union state state_of(const void *handle)
{
	return (union state){ gjt_registry_get(&states, (uintptr_t)handle) };
}

static bool is_current(union state state)
{
	return state.type != UNKNOWN && state.generation == generation();
}

static void found(void *handle, enum handle_type type)
{
	if (*gjt_kernel_slot(handle) == gjt_kernel_tag(handle) || !wants_kernels())
		return;
	GJT_AS_GUEST;
	const union state state = state_of(handle);

	if (!is_current(state) || !state.is_described)
		describe(handle, (union state){ .type = type & 3U });
}

void gjt_function_found(void *const *function, int result)
{
	if (result == 0 && function)
		found(*function, FUNCTION);
}

static void record_names(void *module, enum handle_type type)
{
	static atomic_uint listings;
	const struct gjt_driver *driver = gjt_driver();
	unsigned count;

	/* Some libraries probe for names all day. */
	if (listings >= MOST_LISTINGS)
		return;
	listings++;
	GJT_AS_GUEST;

	if ((type == KERNEL ? driver->kernel_count : driver->function_count)(&count, module) != 0 ||
	    !count)
		return;
	GJT_AUTO_FREE void **handles = calloc(count, sizeof *handles);
	GJT_AUTO_FREE char *names = calloc(GJT_TEXT_LIMIT + 1, 1);
	char *end = names;
	const char *name;

	if (!handles || !names ||
	    (type == KERNEL ? driver->list_kernels : driver->list_functions)(handles, count,
									     module) != 0)
		return;
	for (unsigned i = 0; i < count; i++)
		if ((type == KERNEL ? driver->kernel_name
				    : driver->function_name)(&name, handles[i]) == 0 &&
		    (size_t)(end - names) + strlen(name) < GJT_TEXT_LIMIT)
			end = stpcpy(stpcpy(end, name), "\n");
	GJT_RECORD(symbols, .module = (uintptr_t)module, .names = names);
}

void gjt_function_looked_up(const struct gjt_binding *binding, void *const *function, void *module,
			    int result)
{
	gjt_function_found(function, result);
	if (result == CUDA_ERROR_NOT_FOUND && binding->recorded)
		record_names(module, FUNCTION);
}

void gjt_kernel_looked_up(const struct gjt_binding *binding, void *const *kernel, void *library,
			  int result)
{
	if (result == 0 && kernel)
		found(*kernel, KERNEL);
	if (result == CUDA_ERROR_NOT_FOUND && binding->recorded)
		record_names(library, KERNEL);
}

/* Asking the wrong way puts an error in the driver's log, so the last known type is tried first. */
static enum handle_type probe(void *handle, enum handle_type likely)
{
	int value;

	if (likely == KERNEL)
		return attribute(handle, KERNEL, gjt_current_device(),
				 CU_FUNC_ATTRIBUTE_NUM_REGS) >= 0
			       ? KERNEL
			       : FUNCTION;
	return gjt_driver()->function_attribute(&value, CU_FUNC_ATTRIBUTE_NUM_REGS, handle) == 0
		       ? FUNCTION
		       : KERNEL;
}

void gjt_describe_launched(void *handle, int result)
{
	if (!wants_kernels()) {
		*gjt_kernel_slot(handle) = gjt_kernel_tag(handle);
		return;
	}
	GJT_AS_GUEST;
	union state state = state_of(handle);

	/* A failed launch is explained by the limits as they are now, but its handle may be wild.
	 */
	if (result != 0 && result != CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES) {
		if (result == CUDA_ERROR_INVALID_VALUE && is_current(state))
			describe(handle, state);
	} else if (result == 0 && is_current(state) && state.is_described) {
		*gjt_kernel_slot(handle) = gjt_kernel_tag(handle);
	} else {
		if (!is_current(state))
			state.type = probe(handle, state.type) & 3U;
		describe(handle, state);
	}
}
