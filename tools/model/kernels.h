/* Puts together what lookups, `kernel` facts and compiler logs say of each kernel. */
#pragma once

#include "tools/model/process.h"

/* After a successful call of the module family that loads nothing. */
void gjt_kernels_take_call(struct gjt_process *process, const struct gjt_open_call *call,
			   const struct gjt_event *exit);
void gjt_kernels_take_fact(struct gjt_process *process, const struct gjt_fact_kernel *fact);
void gjt_kernels_read_log(struct gjt_build *build);
/* Gives a handle that has been launched with no lookup a kernel, named after the handle for now. */
struct gjt_kernel *gjt_kernel_for_handle(struct gjt_process *process, struct gjt_object *object);
/* The kernel of that name in `image`, which may be NULL. It is made if need be. */
struct gjt_kernel *gjt_kernel_named(struct gjt_process *process, struct gjt_known_image *image,
				    const char *name);
