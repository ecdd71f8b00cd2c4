#include "src/record/clock.h"

#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* An anchor is used for so short a time that even a poor rate is off by only nanoseconds. */
#define ANCHOR_NS UINT64_C(250000)
#define RATE_NS UINT64_C(4000000)
/* A reading that took longer than this was interrupted, and does not tie the two clocks. */
#define MOST_READING_CYCLES 1000U

static bool counter_is_trusted;

static int64_t read_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

uint64_t gjt_monotonic_ns(void)
{
	return (uint64_t)read_ns(CLOCK_MONOTONIC);
}

int64_t gjt_epoch_offset_ns(void)
{
	int64_t best_gap = INT64_MAX;
	int64_t offset = 0;

	for (int attempt = 0; attempt < 8; attempt++) {
		const int64_t before = read_ns(CLOCK_MONOTONIC);
		const int64_t real = read_ns(CLOCK_REALTIME);
		const int64_t gap = read_ns(CLOCK_MONOTONIC) - before;

		if (gap < best_gap) {
			best_gap = gap;
			offset = real - before - gap / 2;
		}
	}
	return offset;
}

void gjt_clock_probe(void)
{
	const int fd = open("/sys/devices/system/clocksource/clocksource0/current_clocksource",
			    O_RDONLY | O_CLOEXEC);
	char source[8];

	if (fd < 0)
		return;
	counter_is_trusted =
		read(fd, source, sizeof source) == 4 && memcmp(source, "tsc\n", 4) == 0;
	close(fd);
}

static void measure_rate(struct gjt_clock *clock, uint64_t cycles, uint64_t ns)
{
	if (clock->base_ns && ns - clock->base_ns < RATE_NS)
		return;
	/* The counter starts again after the machine has slept. */
	if (clock->base_ns && cycles > clock->base_cycles)
		clock->ns_per_cycle = (uint64_t)(((unsigned __int128)(ns - clock->base_ns) << 32) /
						 (cycles - clock->base_cycles));
	clock->base_cycles = cycles;
	clock->base_ns = ns;
}

uint64_t gjt_clock_set(struct gjt_clock *clock)
{
	if (!counter_is_trusted)
		return gjt_monotonic_ns();
	const uint64_t before = gjt_cycles();
	const uint64_t ns = gjt_monotonic_ns();
	const uint64_t took = gjt_cycles() - before;

	clock->valid_cycles = 0;
	if (took > MOST_READING_CYCLES)
		return ns;
	clock->anchor_cycles = before + took / 2;
	clock->anchor_ns = ns;
	measure_rate(clock, clock->anchor_cycles, ns);
	if (clock->ns_per_cycle)
		clock->valid_cycles = (ANCHOR_NS << 32) / clock->ns_per_cycle;
	return ns;
}
