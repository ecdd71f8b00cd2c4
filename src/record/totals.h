/* The totals of folded calls: a stream of `folded` events, each brought up to date in place. Calls
 * share one if they have the same result, stream and kernel, and took about as long. */
#pragma once

#include "tracepoints/vocabulary.h"

#define GJT_TOTALS_STREAM 1U
/* In place of a call, for gpu_kernel events. */
#define GJT_GPU_KERNEL_TOTALS GJT_CALL_COUNT

struct gjt_tally_key {
	uint64_t stream, kernel;
	uint64_t kind; /* the result, the call, and the duration's power of two */
};

/* The last fields of the event, which are the ones that change. */
struct gjt_sums {
	uint64_t count, total_ns, min_ns, max_ns;
	int64_t first_ns, last_ns;
};

struct gjt_tally {
	struct gjt_tally_key key;
	struct gjt_sums sums; /* with times on the clock */
};

/* Near `limit` bytes, further streams and kernels are no longer told apart. */
void gjt_totals_start(uint64_t limit);
void gjt_totals_add(const struct gjt_tally *tally);
/* Writes what has been added since the last time. */
void gjt_totals_commit(void);
uint64_t gjt_totals_bytes(void);

static inline struct gjt_tally gjt_tally_of(enum gjt_call_id call, int32_t result, uint64_t stream,
					    uint64_t kernel, uint64_t time, uint64_t duration)
{
	return (struct gjt_tally){
		{ stream, kernel,
		  (uint64_t)result << 32 | call << 16 | (unsigned)__builtin_clzll(duration | 1) },
		{ 1, duration, duration, duration, (int64_t)time, (int64_t)time }
	};
}

/* The high bits are the good ones. */
static inline uint64_t gjt_tally_hash(const struct gjt_tally_key *key)
{
	const uint64_t golden = UINT64_C(0x9E3779B97F4A7C15);

	return ((key->stream ^ key->kernel * golden) + key->kind) * golden;
}

static inline bool gjt_is_same_key(const struct gjt_tally_key *a, const struct gjt_tally_key *b)
{
	return a->kind == b->kind && a->stream == b->stream && a->kernel == b->kernel;
}

static inline void gjt_add_sums(struct gjt_sums *sums, const struct gjt_sums *more)
{
	sums->count += more->count;
	sums->total_ns += more->total_ns;
	sums->min_ns = more->min_ns < sums->min_ns ? more->min_ns : sums->min_ns;
	sums->max_ns = more->max_ns > sums->max_ns ? more->max_ns : sums->max_ns;
	sums->first_ns = more->first_ns < sums->first_ns ? more->first_ns : sums->first_ns;
	sums->last_ns = more->last_ns > sums->last_ns ? more->last_ns : sums->last_ns;
}
