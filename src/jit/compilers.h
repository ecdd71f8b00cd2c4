/* What NVRTC and nvJitLink have in common: each result is fetched by a pair of functions, one for
 * its size and one for its bytes. */
#pragma once

#include "src/interpose/call.h"

/* Records the log that the function `getter` gives, from `start` on. Returns the log's length. */
size_t gjt_record_compiler_log(const struct gjt_call *call, void *handle, const char *getter,
			       const char *kind, size_t start);
