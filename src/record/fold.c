#include "src/record/fold.h"

#include <errno.h>
#include <stdlib.h>

#include "src/record/folder.h"
#include "src/record/status.h"

#define SLOW_NS UINT64_C(1000000)
/* A call is rare until it has been folded this often. */
#define RARE_CALLS 64U
/* Once half the room is gone, the bar for a slow call doubles after this many more. */
#define SLOW_CALLS_PER_STEP 32U
#define LARGEST_KEPT_PACKET (64U << 10)

struct history {
	uint64_t calls, failures, slow_calls;
	unsigned doublings;
	int8_t stream_field, kernel_field;
};

/* Events to spare: one, or an entry and its exit. */
struct spared {
	const unsigned char *start;
	uint64_t time_before;
	bool is_pair;
};

struct walk {
	const unsigned char *next, *end;
	struct gjt_ctf_event entry, exit;
	struct spared *spared;
	size_t spared_count;
};

static struct {
	uint64_t kept_limit, kept_bytes;
	struct history calls[GJT_CALL_COUNT];
} state;

void gjt_fold_start(uint64_t kept_limit)
{
	state.kept_limit = kept_limit;
	state.kept_bytes = 0;
	for (enum gjt_call_id call = 0; call < GJT_CALL_COUNT; call++) {
		const bool launches = gjt_call_types[call].traits & GJT_TRAIT_LAUNCHES;

		state.calls[call] = (struct history){
			.stream_field =
				(int8_t)gjt_field_shown_as(gjt_entry_of(call), GJT_SHOW_STREAM),
			.kernel_field = (int8_t)(launches ? gjt_field_shown_as(gjt_entry_of(call),
									       GJT_SHOW_KERNEL)
							  : -1),
		};
	}
	gjt_totals_start(kept_limit / 2);
}

uint64_t gjt_fold_bytes(void)
{
	return state.kept_bytes + gjt_totals_bytes();
}

/* The last of the room is for slow calls alone, and their bar rises so that it never runs out: a
 * spike on the tenth day is kept if it is worse than what has become usual. */
static bool is_worth_keeping(enum gjt_call_id call, int64_t result, uint64_t duration)
{
	struct history *history = &state.calls[call];
	const bool has_plenty = state.kept_bytes < state.kept_limit / 2;

	if (history->calls++ < RARE_CALLS && has_plenty)
		return true;
	if (gjt_is_error(call, result) && (history->failures++ < RARE_CALLS || has_plenty))
		return true;
	if (duration >> history->doublings >= SLOW_NS) {
		history->doublings +=
			!has_plenty && ++history->slow_calls % SLOW_CALLS_PER_STEP == 0;
		return true;
	}
	return has_plenty && (gjt_call_types[call].traits & GJT_TRAIT_BUILDS);
}

/* `exit` is NULL for a kernel that CUPTI timed. */
static void add_to_totals(const struct gjt_ctf_event *entry, const struct gjt_ctf_event *exit)
{
	if (!exit) {
		const struct gjt_fact_gpu_kernel *kernel = (const void *)entry->values;

		gjt_totals_add(GJT_GPU_KERNEL_TOTALS, 0, kernel->stream_id, kernel->name,
			       entry->time - kernel->ago_ns, kernel->duration_ns);
		return;
	}

	const enum gjt_call_id call = gjt_call_of(entry->id);
	const struct history *history = &state.calls[call];

	gjt_totals_add(call, (int32_t)exit->values[0].integer,
		       history->stream_field < 0 ? 0 : entry->values[history->stream_field].number,
		       history->kernel_field < 0 ? 0 : entry->values[history->kernel_field].number,
		       entry->time, exit->time - entry->time);
}

/* Reads one event, and the next if the two are one call. False at the end. */
static bool next_step(struct walk *walk, bool *is_pair)
{
	walk->entry.time = walk->exit.time;
	walk->next = gjt_ctf_decode(walk->next, walk->end, &walk->entry);
	if (!walk->next)
		return false;
	walk->exit.time = walk->entry.time;
	const unsigned char *after = gjt_is_entry(walk->entry.id)
					     ? gjt_ctf_decode(walk->next, walk->end, &walk->exit)
					     : NULL;

	*is_pair = after && walk->exit.id == walk->entry.id + 1;
	if (*is_pair)
		walk->next = after;
	else
		walk->exit.time = walk->entry.time;
	return true;
}

static void sort_out(struct walk *walk)
{
	for (;;) {
		struct spared step = { walk->next, walk->exit.time, false };

		if (!next_step(walk, &step.is_pair))
			return;
		if (walk->entry.id == GJT_EVENT_gpu_kernel)
			add_to_totals(&walk->entry, NULL);
		else if (!step.is_pair ||
			 is_worth_keeping(gjt_call_of(walk->entry.id), walk->exit.values[0].integer,
					  walk->exit.time - walk->entry.time))
			walk->spared[walk->spared_count++] = step;
		else
			add_to_totals(&walk->entry, &walk->exit);
	}
}

static int make_room(struct gjt_stream *kept, size_t need, int32_t tid, uint64_t time)
{
	const bool same_thread = kept->packet && kept->packet->tid == tid;

	if (same_thread && gjt_stream_room(kept) >= need)
		return 0;
	const size_t doubled = same_thread ? 2 * kept->packet->packet_bits / CHAR_BIT : 0;
	const size_t largest = state.kept_limit / 64 < LARGEST_KEPT_PACKET ? state.kept_limit / 64
									   : LARGEST_KEPT_PACKET;
	const size_t size = gjt_packet_size_for(need, doubled < largest ? doubled : largest);

	if (state.kept_bytes + size > state.kept_limit)
		return -EFBIG;
	gjt_stream_unmap(kept);
	const int error = gjt_stream_grow(kept, size, tid, time);

	if (!error)
		state.kept_bytes += size;
	return error;
}

static void keep(struct walk *walk, const struct spared *spared, struct gjt_stream *kept,
		 int32_t tid)
{
	const struct gjt_ctf_event *entry = &walk->entry;
	const struct gjt_ctf_event *exit = &walk->exit;
	bool is_pair;

	walk->next = spared->start;
	walk->exit.time = spared->time_before;
	if (!next_step(walk, &is_pair))
		return;
	const size_t need = gjt_ctf_most_bytes(entry->id, entry->values) +
			    (is_pair ? gjt_ctf_most_bytes(exit->id, exit->values) : 0);
	const int error = make_room(kept, need, tid, entry->time);

	if (!error) {
		gjt_stream_append(kept, entry->id, entry->time, entry->values);
		if (is_pair)
			gjt_stream_append(kept, exit->id, exit->time, exit->values);
	} else if (is_pair) {
		add_to_totals(entry, exit);
	} else {
		gjt_status_count_loss(error);
	}
}

size_t gjt_fold(uint32_t stream, uint32_t number, struct gjt_stream *kept)
{
	struct gjt_ctf_packet *packet;

	if (gjt_packet_open(stream, number, &packet) != 0)
		return 0;
	const size_t content = packet->content_bits / CHAR_BIT;
	const size_t size = packet->packet_bits / CHAR_BIT;
	struct walk walk = {
		.next = (const unsigned char *)(packet + 1),
		.end = (const unsigned char *)packet + content,
		.exit.time = packet->begin_time,
		.spared = malloc((content / GJT_CTF_HEADER_BYTES + 1) * sizeof(struct spared)),
	};

	if (!walk.spared) {
		gjt_packet_unmap(packet);
		return 0;
	}
	/* The slow part changes no file, so a kill seldom finds the trace between two states. */
	sort_out(&walk);
	packet->content_bits = content * CHAR_BIT;
	gjt_status_mark_fold();
	for (size_t i = 0; i < walk.spared_count; i++)
		keep(&walk, &walk.spared[i], kept, packet->tid);
	gjt_totals_commit();
	packet->content_bits = sizeof *packet * CHAR_BIT;
	gjt_status_mark_fold();
	free(walk.spared);
	gjt_packet_unmap(packet);
	gjt_packet_remove(stream, number);
	return size;
}
