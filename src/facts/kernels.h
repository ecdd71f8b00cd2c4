/* Records each kernel's name and resources once. A launch only carries a handle, which the program
 * may have got by a route that is not traced. */
#pragma once

#include "src/interpose/binding.h"

#define GJT_KERNEL_CACHE_BITS 12

/* Handles that need no new fact, each mixed with the generation in which that was so. */
extern _Atomic uintptr_t gjt_kernel_cache[1U << GJT_KERNEL_CACHE_BITS];
extern _Atomic uintptr_t gjt_kernel_generation;

/* After a call that gives a CUfunction. */
void gjt_function_found(void *const *function, int result);
/* After a lookup by name. If there is no such name, these record the names that there are. */
void gjt_function_looked_up(const struct gjt_binding *binding, void *const *function, void *module,
			    int result);
void gjt_kernel_looked_up(const struct gjt_binding *binding, void *const *kernel, void *library,
			  int result);
void gjt_describe_launched(void *handle, int result);

/* After code is unloaded, since its handles may come back for other kernels. */
static inline void gjt_kernels_expire(void)
{
	gjt_kernel_generation++;
}

static inline _Atomic uintptr_t *gjt_kernel_slot(const void *handle)
{
	return &gjt_kernel_cache[(uintptr_t)handle * UINT64_C(0x9E3779B97F4A7C15) >>
				 (64 - GJT_KERNEL_CACHE_BITS)];
}

static inline uintptr_t gjt_kernel_tag(const void *handle)
{
	return (uintptr_t)handle ^
	       atomic_load_explicit(&gjt_kernel_generation, memory_order_relaxed) *
		       UINT64_C(0xD6E8FEB86659FD93);
}

static inline void gjt_kernel_launched(void *handle, int result)
{
	if (result != 0 || atomic_load_explicit(gjt_kernel_slot(handle), memory_order_relaxed) !=
				   gjt_kernel_tag(handle))
		gjt_describe_launched(handle, result);
}
