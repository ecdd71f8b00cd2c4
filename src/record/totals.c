#include "src/record/totals.h"

#include <errno.h>
#include <stdlib.h>

#include "src/record/clock.h"
#include "src/record/status.h"
#include "src/record/stream.h"

#define SLOT_BITS 15
#define SLOTS (1U << SLOT_BITS)
#define EVENT_BYTES 100U
#define PACKET_BYTES (16U << 10)

_Static_assert(offsetof(struct gjt_fact_folded, count) + sizeof(struct gjt_sums) ==
		       sizeof(struct gjt_fact_folded),
	       "the sums end the event");

struct total {
	struct gjt_tally_key key;
	struct gjt_sums sums;   /* with times on the clock */
	unsigned char *written; /* where the sums are in the stream */
	uint64_t event_time;
	bool is_changed;
	struct total *next_changed;
};

static struct {
	struct total **slots;
	struct total *changed;
	struct gjt_stream stream;
	uint64_t count, most_detailed, bytes;
} totals;

void gjt_totals_start(uint64_t limit)
{
	const uint64_t fitting = limit / 2 / EVENT_BYTES;

	memset(&totals, 0, sizeof totals);
	totals.stream.id = GJT_TOTALS_STREAM;
	totals.most_detailed = fitting < SLOTS / 2 ? fitting : SLOTS / 2;
}

uint64_t gjt_totals_bytes(void)
{
	return totals.bytes;
}

static struct total **slot_for(const struct gjt_tally_key *key)
{
	size_t index = gjt_tally_hash(key) >> (64 - SLOT_BITS);

	while (totals.slots[index] && !gjt_is_same_key(&totals.slots[index]->key, key))
		index = (index + 1) % SLOTS;
	return &totals.slots[index];
}

static struct total *find(struct gjt_tally_key key)
{
	if (!totals.slots && !(totals.slots = calloc(SLOTS, sizeof(struct total *))))
		return NULL;
	struct total **slot = slot_for(&key);

	if (!*slot && totals.count >= totals.most_detailed) {
		key.stream = key.kernel = UINT64_MAX;
		slot = slot_for(&key);
	}
	if (!*slot && totals.count < SLOTS - 1 && (*slot = malloc(sizeof **slot))) {
		**slot = (struct total){ .key = key,
					 .sums = { .min_ns = UINT64_MAX, .first_ns = INT64_MAX } };
		totals.count++;
	}
	return *slot;
}

void gjt_totals_add(const struct gjt_tally *tally)
{
	struct total *total = find(tally->key);

	if (!total) {
		gjt_status_count_loss(-ENOMEM);
		return;
	}
	gjt_add_sums(&total->sums, &tally->sums);
	if (!total->is_changed) {
		total->is_changed = true;
		total->next_changed = totals.changed;
		totals.changed = total;
	}
}

/* Full packets stay mapped, since their events go on changing. */
static int append(struct total *total)
{
	const enum gjt_call_id call = (uint16_t)(total->key.kind >> 16);
	const struct gjt_fact_folded fact = {
		.call = call == GJT_GPU_KERNEL_TOTALS ? gjt_event_types[GJT_EVENT_gpu_kernel].name
						      : gjt_call_types[call].name,
		.result = (int32_t)(total->key.kind >> 32),
		.stream = total->key.stream,
		.kernel = total->key.kernel,
	};
	const union gjt_value *values = (const void *)&fact;

	total->event_time = gjt_monotonic_ns();
	if (gjt_stream_room(&totals.stream) < gjt_ctf_most_bytes(GJT_EVENT_folded, values)) {
		const int error =
			gjt_stream_grow(&totals.stream, PACKET_BYTES, 0, total->event_time, NULL);

		if (error)
			return error;
		totals.bytes += PACKET_BYTES;
	}
	gjt_stream_append(&totals.stream, GJT_EVENT_folded, total->event_time, values);
	total->written = totals.stream.next - sizeof total->sums;
	return 0;
}

void gjt_totals_commit(void)
{
	for (struct total *total = totals.changed; total; total = total->next_changed) {
		const int error = total->written ? 0 : append(total);
		struct gjt_sums sums = total->sums;

		total->is_changed = false;
		if (error) {
			gjt_status_count_loss(error);
			continue;
		}
		/* Only an event's own time is put on the reader's clock. */
		sums.first_ns -= (int64_t)total->event_time;
		sums.last_ns -= (int64_t)total->event_time;
		memcpy(total->written, &sums, sizeof sums);
	}
	totals.changed = NULL;
}
