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

struct key {
	uint64_t stream, kernel;
	int32_t result;
	uint16_t call, octave;
};

/* The last fields of the event, which are the ones that change. */
struct sums {
	uint64_t count, total_ns, min_ns, max_ns;
	int64_t first_ns, last_ns;
};

_Static_assert(offsetof(struct gjt_fact_folded, count) + sizeof(struct sums) ==
		       sizeof(struct gjt_fact_folded),
	       "the sums end the event");

struct total {
	struct key key;
	struct sums sums;       /* with times on the clock */
	unsigned char *written; /* where the sums are in the stream */
	uint64_t event_time;
	bool is_changed;
	struct total *next_changed;
};

/* Every folded call comes through here, so this is a flat table and not the locking registry. */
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

static struct total **slot_for(const struct key *key)
{
	const uint64_t golden = UINT64_C(0x9E3779B97F4A7C15);
	const uint64_t small =
		(uint64_t)key->result << 32 | (uint64_t)key->call << 16 | key->octave;
	size_t index = ((key->stream ^ key->kernel * golden) + small) * golden >> (64 - SLOT_BITS);

	while (totals.slots[index] && memcmp(&totals.slots[index]->key, key, sizeof *key) != 0)
		index = (index + 1) % SLOTS;
	return &totals.slots[index];
}

static struct total *find(struct key key)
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

void gjt_totals_add(enum gjt_call_id call, int32_t result, uint64_t stream, uint64_t kernel,
		    uint64_t time, uint64_t duration)
{
	const uint16_t octave = (uint16_t)__builtin_clzll(duration | 1);
	struct total *total = find((struct key){ stream, kernel, result, (uint16_t)call, octave });

	if (!total) {
		gjt_status_count_loss(-ENOMEM);
		return;
	}
	struct sums *sums = &total->sums;

	sums->count++;
	sums->total_ns += duration;
	sums->min_ns = duration < sums->min_ns ? duration : sums->min_ns;
	sums->max_ns = duration > sums->max_ns ? duration : sums->max_ns;
	sums->first_ns = (int64_t)time < sums->first_ns ? (int64_t)time : sums->first_ns;
	sums->last_ns = (int64_t)time > sums->last_ns ? (int64_t)time : sums->last_ns;
	if (!total->is_changed) {
		total->is_changed = true;
		total->next_changed = totals.changed;
		totals.changed = total;
	}
}

/* Full packets stay mapped, since their events go on changing. */
static int append(struct total *total)
{
	const struct gjt_fact_folded fact = {
		.call = total->key.call == GJT_GPU_KERNEL_TOTALS
				? gjt_event_types[GJT_EVENT_gpu_kernel].name
				: gjt_call_types[total->key.call].name,
		.result = (uint64_t)total->key.result,
		.stream = total->key.stream,
		.kernel = total->key.kernel,
	};
	const union gjt_value *values = (const void *)&fact;

	total->event_time = gjt_monotonic_ns();
	if (gjt_stream_room(&totals.stream) < gjt_ctf_most_bytes(GJT_EVENT_folded, values)) {
		const int error =
			gjt_stream_grow(&totals.stream, PACKET_BYTES, 0, total->event_time);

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
		struct sums sums = total->sums;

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
