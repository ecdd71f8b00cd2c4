/* CLOCK_MONOTONIC for the price of reading the cycle counter. Each stream has its own clock, which
 * it sets by the kernel's a few thousand times a second, so nothing is shared. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __x86_64__
#include <x86intrin.h>
#endif

/* All zero is a new clock. */
struct gjt_clock {
	uint64_t anchor_cycles, anchor_ns;
	uint64_t valid_cycles;         /* how long the anchor may be used; 0 for not at all */
	uint64_t ns_per_cycle;         /* times 2^32 */
	uint64_t base_cycles, base_ns; /* where the next measure of the rate starts */
};

uint64_t gjt_monotonic_ns(void);
/* What to add to a monotonic time to get the time since 1970. */
int64_t gjt_epoch_offset_ns(void);
/* Finds out whether the kernel itself trusts the cycle counter. Until then it is not used. */
void gjt_clock_probe(void);
/* Asks the kernel for the time, and anchors the clock there. */
uint64_t gjt_clock_set(struct gjt_clock *clock);

static inline uint64_t gjt_cycles(void)
{
#ifdef __x86_64__
	return __rdtsc();
#else
	return 0;
#endif
}

static inline __attribute__((always_inline)) uint64_t gjt_clock_now(struct gjt_clock *clock)
{
	if (clock->valid_cycles) {
		const uint64_t elapsed = gjt_cycles() - clock->anchor_cycles;

		if (elapsed < clock->valid_cycles)
			return clock->anchor_ns + (elapsed * clock->ns_per_cycle >> 32);
	}
	return gjt_clock_set(clock);
}
