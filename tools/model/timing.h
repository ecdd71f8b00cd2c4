/* Durations of one kind of call, in constant memory. */
#pragma once

#include <stdint.h>

/* Each power of two is cut into 2^5 parts, so a percentile is off by under 2%. */
#define GJT_TIMING_BITS 5

/* All zero is empty. */
struct gjt_timing {
	uint64_t count, total_ns, min_ns, max_ns;
	uint64_t *octaves[64 - GJT_TIMING_BITS + 1];
};

uint64_t *gjt_timing_new_octave(struct gjt_timing *timing, unsigned octave);
/* For calls of which only the sums are known. */
void gjt_timing_add_many(struct gjt_timing *timing, uint64_t count, uint64_t total_ns,
			 uint64_t min_ns, uint64_t max_ns);
void gjt_timing_merge(struct gjt_timing *into, const struct gjt_timing *from);
uint64_t gjt_timing_percentile(const struct gjt_timing *timing, unsigned percent);
void gjt_timing_clear(struct gjt_timing *timing);

static inline uint64_t *gjt_timing_bucket(struct gjt_timing *timing, uint64_t ns)
{
	const unsigned parts = 1U << GJT_TIMING_BITS;
	const unsigned shift = 63U - GJT_TIMING_BITS - (unsigned)__builtin_clzll(ns | parts);
	const unsigned octave = shift + (ns >= parts);
	uint64_t *buckets = timing->octaves[octave];

	return (buckets ? buckets : gjt_timing_new_octave(timing, octave)) + (ns >> shift) % parts;
}

static inline void gjt_timing_add(struct gjt_timing *timing, uint64_t ns)
{
	timing->min_ns = ns < timing->min_ns || !timing->count ? ns : timing->min_ns;
	timing->max_ns = ns > timing->max_ns ? ns : timing->max_ns;
	timing->count++;
	timing->total_ns += ns;
	++*gjt_timing_bucket(timing, ns);
}
