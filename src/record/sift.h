/* The slow half of folding: sums up a packet's ordinary calls, and lists the rest. It changes no
 * file and nothing shared, so threads do it side by side, and a kill finds the trace as it was. */
#pragma once

#include "src/common/ctf.h"
#include "src/record/totals.h"

#define GJT_SLOW_NS UINT64_C(1000000)
#define GJT_SIFT_BITS 10

/* One event, or an entry and its exit. */
struct gjt_step {
	const unsigned char *start;
	uint64_t time_before;
};

struct gjt_sifting {
	bool is_common[GJT_CALL_COUNT]; /* for the caller to fill in */
	struct gjt_ctf_packet *packet;
	struct gjt_step *steps; /* that need a closer look */
	size_t step_count, step_room;
	size_t tally_count;
	struct gjt_tally tallies[1U << GJT_SIFT_BITS]; /* a count of 0 is an empty place */
};

/* Maps that packet and goes through it. False if it cannot be read, or memory ran out. */
bool gjt_sift(struct gjt_sifting *sifting, uint32_t stream, uint32_t number);

/* Decodes a step, and returns its end, or NULL. `exit->id` is GJT_EVENT_COUNT if it is one event.
 */
const unsigned char *gjt_read_step(const struct gjt_ctf_packet *packet, struct gjt_step step,
				   struct gjt_ctf_event *entry, struct gjt_ctf_event *exit);
/* For a step that is a call or a gpu_kernel. */
struct gjt_tally gjt_tally_of_step(const struct gjt_ctf_event *entry,
				   const struct gjt_ctf_event *exit);
