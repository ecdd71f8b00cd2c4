/* Reads what the PTX compiler's verbose log says of each kernel. */
#pragma once

#include <stdint.h>

/* Numbers are -1 where the log has none. */
struct gjt_logged_kernel {
	char *name;
	int64_t registers, shared_bytes, stack_bytes, spill_store_bytes, spill_load_bytes,
		compile_ns;
};

typedef void gjt_logged_kernel_fn(const struct gjt_logged_kernel *kernel, void *data);

void gjt_each_logged_kernel(const char *log, gjt_logged_kernel_fn *visit, void *data);
