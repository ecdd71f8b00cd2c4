#include "src/record/sift.h"

#include <limits.h>
#include <stdlib.h>

#include "src/record/folder.h"

#define TALLIES (1U << GJT_SIFT_BITS)

/* Where a call's few fields of interest are, from the start of its entry. 0 is nowhere. */
struct layout {
	struct gjt_ctf_pair_layout pair;
	uint8_t stream, kernel;
};

static int stream_field(enum gjt_event_id entry)
{
	return gjt_field_shown_as(entry, GJT_SHOW_STREAM);
}

static int kernel_field(enum gjt_event_id entry)
{
	return gjt_call_types[gjt_call_of(entry)].traits & GJT_TRAIT_LAUNCHES
		       ? gjt_field_shown_as(entry, GJT_SHOW_KERNEL)
		       : -1;
}

static struct layout layout_of(enum gjt_call_id call)
{
	const enum gjt_event_id entry = gjt_entry_of(call);

	return (struct layout){ gjt_ctf_pair_layout_of(call),
				gjt_ctf_field_offset(entry, stream_field(entry)),
				gjt_ctf_field_offset(entry, kernel_field(entry)) };
}

static const unsigned char *content_end(const struct gjt_ctf_packet *packet)
{
	return (const unsigned char *)packet + packet->content_bits / CHAR_BIT;
}

const unsigned char *gjt_read_step(const struct gjt_ctf_packet *packet, struct gjt_step step,
				   struct gjt_ctf_event *entry, struct gjt_ctf_event *exit)
{
	entry->time = step.time_before;

	const unsigned char *middle = gjt_ctf_decode(step.start, content_end(packet), entry);

	exit->time = entry->time;

	const unsigned char *end = middle && gjt_is_entry(entry->id)
					   ? gjt_ctf_decode(middle, content_end(packet), exit)
					   : NULL;

	if (end && exit->id == entry->id + 1)
		return end;
	exit->id = GJT_EVENT_COUNT;
	exit->time = entry->time;
	return middle;
}

struct gjt_tally gjt_tally_of_step(const struct gjt_ctf_event *entry,
				   const struct gjt_ctf_event *exit)
{
	if (entry->id == GJT_EVENT_gpu_kernel) {
		struct gjt_fact_gpu_kernel kernel;

		memcpy(&kernel, entry->values, sizeof kernel);
		return gjt_tally_of(GJT_GPU_KERNEL_TOTALS, 0, kernel.stream_id, kernel.name,
				    entry->time - kernel.ago_ns, kernel.duration_ns);
	}

	const int stream = stream_field(entry->id);
	const int kernel = kernel_field(entry->id);

	return gjt_tally_of(gjt_call_of(entry->id), (int32_t)exit->values[0].integer,
			    stream < 0 ? 0 : entry->values[stream].number,
			    kernel < 0 ? 0 : entry->values[kernel].number, entry->time,
			    exit->time - entry->time);
}

static inline bool add_tally(struct gjt_sifting *sifting, const struct gjt_tally *tally)
{
	size_t index = gjt_tally_hash(&tally->key) >> (64 - GJT_SIFT_BITS);

	for (; sifting->tallies[index].sums.count; index = (index + 1) % TALLIES) {
		if (gjt_is_same_key(&sifting->tallies[index].key, &tally->key)) {
			gjt_add_sums(&sifting->tallies[index].sums, &tally->sums);
			return true;
		}
	}
	if (sifting->tally_count == TALLIES * 3 / 4)
		return false;
	sifting->tally_count++;
	sifting->tallies[index] = *tally;
	return true;
}

/* Nearly all of a packet goes by here, with no decoding. Stops at the first step that is not
 * ordinary. */
static struct gjt_step pass_ordinary(struct gjt_sifting *sifting, const struct layout *layouts,
				     struct gjt_step step)
{
	struct gjt_ctf_pair pair;

	for (const unsigned char *end = content_end(sifting->packet);
	     end - step.start >= GJT_CTF_PAIR_BYTES;) {
		const enum gjt_event_id id = (uint16_t)gjt_ctf_word_at(step.start);

		if (!gjt_is_entry(id))
			break;

		const struct layout layout = layouts[gjt_call_of(id)];

		if (!gjt_ctf_read_pair(step.start, layout.pair, step.time_before, &pair) ||
		    pair.duration >= GJT_SLOW_NS)
			break;

		const struct gjt_tally tally = gjt_tally_of(
			gjt_call_of(id), pair.result,
			layout.stream ? gjt_ctf_word_at(step.start + layout.stream) : 0,
			layout.kernel ? gjt_ctf_word_at(step.start + layout.kernel) : 0, pair.time,
			pair.duration);

		if (!add_tally(sifting, &tally))
			break;
		step = (struct gjt_step){ step.start + layout.pair.end, pair.time + pair.duration };
	}
	return step;
}

static bool add_step(struct gjt_sifting *sifting, struct gjt_step step)
{
	if (sifting->step_count == sifting->step_room) {
		struct gjt_step *grown =
			realloc(sifting->steps, 2 * (sifting->step_room + 32) * sizeof step);

		if (!grown)
			return false;
		sifting->steps = grown;
		sifting->step_room = 2 * (sifting->step_room + 32);
	}
	sifting->steps[sifting->step_count++] = step;
	return true;
}

bool gjt_sift(struct gjt_sifting *sifting, uint32_t stream, uint32_t number)
{
	struct layout layouts[GJT_CALL_COUNT];
	struct gjt_ctf_event entry;
	struct gjt_ctf_event exit;

	if (gjt_packet_open(stream, number, &sifting->packet) != 0)
		return false;
	for (enum gjt_call_id call = 0; call < GJT_CALL_COUNT; call++)
		layouts[call] = sifting->is_common[call] ? layout_of(call) : (struct layout){ 0 };

	struct gjt_step step = { (const unsigned char *)(sifting->packet + 1),
				 sifting->packet->begin_time };

	for (const unsigned char *next;
	     step = pass_ordinary(sifting, layouts, step),
	     (next = gjt_read_step(sifting->packet, step, &entry, &exit));
	     step = (struct gjt_step){ next, exit.time }) {
		if (!add_step(sifting, step)) {
			gjt_packet_unmap(sifting->packet);
			return false;
		}
	}
	return true;
}
