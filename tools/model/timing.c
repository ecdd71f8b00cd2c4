#include "tools/model/timing.h"

#include <glib.h>

#define PARTS (1U << GJT_TIMING_BITS)

uint64_t *gjt_timing_new_octave(struct gjt_timing *timing, unsigned octave)
{
	return timing->octaves[octave] = g_new0(uint64_t, PARTS);
}

static void add_sums(struct gjt_timing *timing, uint64_t count, uint64_t total_ns, uint64_t min_ns,
		     uint64_t max_ns)
{
	timing->min_ns = timing->count ? MIN(timing->min_ns, min_ns) : min_ns;
	timing->max_ns = MAX(timing->max_ns, max_ns);
	timing->count += count;
	timing->total_ns += total_ns;
}

void gjt_timing_add_many(struct gjt_timing *timing, uint64_t count, uint64_t total_ns,
			 uint64_t min_ns, uint64_t max_ns)
{
	if (!count)
		return;
	add_sums(timing, count, total_ns, min_ns, max_ns);
	*gjt_timing_bucket(timing, total_ns / count) += count;
}

void gjt_timing_merge(struct gjt_timing *into, const struct gjt_timing *from)
{
	if (!from->count)
		return;
	add_sums(into, from->count, from->total_ns, from->min_ns, from->max_ns);
	for (unsigned octave = 0; octave < G_N_ELEMENTS(from->octaves); octave++) {
		if (from->octaves[octave] && !into->octaves[octave])
			gjt_timing_new_octave(into, octave);
		for (unsigned part = 0; from->octaves[octave] && part < PARTS; part++)
			into->octaves[octave][part] += from->octaves[octave][part];
	}
}

static uint64_t middle_of(unsigned octave, unsigned part)
{
	const uint64_t width = octave ? UINT64_C(1) << (octave - 1) : 1;

	return (octave ? PARTS + part : part) * width + width / 2;
}

uint64_t gjt_timing_percentile(const struct gjt_timing *timing, unsigned percent)
{
	const uint64_t rank = timing->count - timing->count / 100 * (100 - percent) -
			      timing->count % 100 * (100 - percent) / 100;
	uint64_t seen = 0;

	for (unsigned octave = 0; rank < timing->count && octave < G_N_ELEMENTS(timing->octaves);
	     octave++) {
		for (unsigned part = 0; timing->octaves[octave] && part < PARTS; part++) {
			seen += timing->octaves[octave][part];
			if (seen >= rank)
				return CLAMP(middle_of(octave, part), timing->min_ns,
					     timing->max_ns);
		}
	}
	return timing->max_ns;
}

void gjt_timing_clear(struct gjt_timing *timing)
{
	for (unsigned octave = 0; octave < G_N_ELEMENTS(timing->octaves); octave++)
		g_free(timing->octaves[octave]);
	*timing = (struct gjt_timing){ 0 };
}
