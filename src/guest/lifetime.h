/* What the shim notes as a process starts, and what it hands down to the children. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Runs from the shim's constructor, or sooner if another library's constructor uses CUDA. */
void gjt_begin_lifetime(void);
/* In a child after fork. */
void gjt_restart_lifetime(void);

uint64_t gjt_lifetime_start(void);
/* The default trace folder of the whole run. Its last part names the run. */
const char *gjt_run_folder(void);
/* Whether this process is a CUDA compiler that no other CUDA compiler started. */
bool gjt_is_compiler(void);
/* Whether another copy of the shim is ahead of this one, and does all the work. */
bool gjt_is_second_copy(void);
