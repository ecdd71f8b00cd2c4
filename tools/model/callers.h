/* Turns a recorded stack into the place in the program that made the call. */
#pragma once

#include "tools/model/process.h"

/* "load_kernels (libsort.so+0x1a2b)", or NULL if the trace does not have it. The function's name is
 * there only if this machine has the very same file. The string lasts until the command ends. */
const char *gjt_caller_name(const struct gjt_process *process, unsigned id);
