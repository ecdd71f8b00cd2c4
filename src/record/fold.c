#include "src/record/fold.h"

#include <errno.h>
#include <stdlib.h>

#include "src/record/folder.h"
#include "src/record/status.h"

/* A call is rare until it has been folded this often. */
#define RARE_CALLS 64U
/* Once half the room is gone, the bar for a slow call doubles after this many more. */
#define SLOW_CALLS_PER_STEP 32U
#define LARGEST_KEPT_PACKET (64U << 10)

struct history {
	uint64_t calls, failures, slow_calls;
	unsigned doublings;
};

static struct {
	uint64_t kept_limit, kept_bytes;
	struct history calls[GJT_CALL_COUNT];
} state;

void gjt_fold_start(uint64_t kept_limit)
{
	memset(&state, 0, sizeof state);
	state.kept_limit = kept_limit;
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
	if (duration >> history->doublings >= GJT_SLOW_NS) {
		history->doublings +=
			!has_plenty && ++history->slow_calls % SLOW_CALLS_PER_STEP == 0;
		return true;
	}
	return has_plenty && (gjt_call_types[call].traits & GJT_TRAIT_BUILDS);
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
	const int error = gjt_stream_grow(kept, size, tid, time, NULL);

	if (!error)
		state.kept_bytes += size;
	return error;
}

static int keep(const struct gjt_ctf_event *entry, const struct gjt_ctf_event *exit,
		struct gjt_stream *kept, int32_t tid)
{
	const size_t need = gjt_ctf_most_bytes(entry->id, entry->values) +
			    (exit ? gjt_ctf_most_bytes(exit->id, exit->values) : 0);
	const int error = make_room(kept, need, tid, entry->time);

	if (!error)
		gjt_stream_append(kept, entry->id, entry->time, entry->values);
	if (!error && exit)
		gjt_stream_append(kept, exit->id, exit->time, exit->values);
	return error;
}

static void decide(const struct gjt_ctf_packet *packet, struct gjt_step step,
		   struct gjt_stream *kept)
{
	struct gjt_ctf_event entry;
	struct gjt_ctf_event exit;

	if (!gjt_read_step(packet, step, &entry, &exit))
		return;

	const bool is_call = exit.id != GJT_EVENT_COUNT;

	if (!is_call && entry.id != GJT_EVENT_gpu_kernel) {
		const int error = keep(&entry, NULL, kept, packet->tid);

		if (error)
			gjt_status_count_loss(error);
	} else if (!is_call ||
		   !is_worth_keeping(gjt_call_of(entry.id), exit.values[0].integer,
				     exit.time - entry.time) ||
		   keep(&entry, &exit, kept, packet->tid) != 0) {
		const struct gjt_tally tally = gjt_tally_of_step(&entry, &exit);

		gjt_totals_add(&tally);
	}
}

struct gjt_sifting *gjt_fold_begin(void)
{
	struct gjt_sifting *sifting = calloc(1, sizeof *sifting);

	for (enum gjt_call_id call = 0; sifting && call < GJT_CALL_COUNT; call++)
		sifting->is_common[call] = state.calls[call].calls >= RARE_CALLS &&
					   !(gjt_call_types[call].traits & GJT_TRAIT_BUILDS);
	return sifting;
}

void gjt_fold_commit(struct gjt_sifting *sifting, struct gjt_stream *kept)
{
	struct gjt_ctf_packet *packet = sifting->packet;

	/* A store now, so that the one that counts does not stop for a page fault. */
	packet->content_bits += 0;
	for (size_t i = 0; i < GJT_COUNT_OF(sifting->tallies); i++)
		if (sifting->tallies[i].sums.count)
			gjt_totals_add(&sifting->tallies[i]);
	gjt_status_mark_fold();
	for (size_t i = 0; i < sifting->step_count; i++)
		decide(packet, sifting->steps[i], kept);
	gjt_totals_commit();
	packet->content_bits = sizeof *packet * CHAR_BIT;
	gjt_status_mark_fold();
}

void gjt_fold_free(struct gjt_sifting *sifting)
{
	if (sifting)
		free(sifting->steps);
	free(sifting);
}
