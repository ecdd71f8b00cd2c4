/* Where in the program a call came from. */
#pragma once

#include "src/interpose/binding.h"

/* The id of a `caller` fact, which is recorded if it is new. 0 if the call is not recorded, or is
 * one of so many that only some are looked into. */
unsigned gjt_caller_id(const struct gjt_binding *binding, const void *return_address);
/* The file of the first frame outside the shim and the CUDA runtime, or "". */
const char *gjt_caller_file(const void *return_address);
