/* The totals of folded calls: a stream of `folded` events, each brought up to date in place. Calls
 * share one if they have the same result, stream and kernel, and took about as long. */
#pragma once

#include "tracepoints/vocabulary.h"

#define GJT_TOTALS_STREAM 1U
/* In place of a call, for gpu_kernel events. */
#define GJT_GPU_KERNEL_TOTALS GJT_CALL_COUNT

/* Near `limit` bytes, further streams and kernels are no longer told apart. */
void gjt_totals_start(uint64_t limit);
void gjt_totals_add(enum gjt_call_id call, int32_t result, uint64_t stream, uint64_t kernel,
		    uint64_t time, uint64_t duration);
/* Writes what has been added since the last time. */
void gjt_totals_commit(void);
uint64_t gjt_totals_bytes(void);
