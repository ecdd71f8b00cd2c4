/* What NVRTC and nvJitLink have in common: each result is fetched by a pair of functions, one for
 * its size and one for its bytes. */
#pragma once

#include "src/common/flags.h"
#include "src/interpose/call.h"

/* Records the log that the function `getter` gives, from `start` on. Returns the log's length. */
size_t gjt_record_compiler_log(const struct gjt_call *call, void *handle, const char *getter,
			       const char *kind, size_t start);

/* Merges this process's overrides into the flags of the call. `withheld` is why none applies, or
 * NULL. */
void gjt_override_flags(const struct gjt_call *call, struct gjt_flags *flags,
			struct gjt_flag_list own, const char *withheld);
/* The program's flags, and what became of each option. */
void gjt_record_flags(const struct gjt_flags *flags);
