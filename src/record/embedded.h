/* The embedded recorder. Each thread appends to a stream of its own. */
#pragma once

#include "src/guest/guest.h"
#include "src/record/clock.h"
#include "src/record/stream.h"

/* A thread's stream. When the thread exits, another takes it over. */
struct gjt_writer {
	_Alignas(64) struct gjt_stream stream;
	struct gjt_clock clock;
	uint64_t retry_time; /* after a failure, events are dropped until then */

	/* These belong to the budget, under its lock. */
	struct gjt_writer *next, *next_idle;
	uint32_t oldest_packet; /* the first that may be folded */
	uint64_t foldable_bytes;
	bool is_being_folded;
	struct gjt_stream kept; /* what folding spared */
};

/* NULL before the thread's first event, and while it writes one. */
extern GJT_THREAD_LOCAL struct gjt_writer *gjt_thread_writer;

/* Returns 0 or -errno. In a child after fork, it starts afresh. */
int gjt_embedded_start(const struct gjt_fact_process *process);
/* In a child after fork: the parent's packets are not the child's to write. */
void gjt_embedded_forget_thread(void);
void gjt_embedded_write(enum gjt_event_id id, const union gjt_value *values, int32_t tid);

/* An entry leaves room for its exit, so that starting a packet is not timed as part of a call. */
static inline size_t gjt_room_for_exit(enum gjt_event_id id)
{
	return gjt_is_entry(id) ? GJT_CTF_FIXED_EVENT_BYTES : 0;
}

/* Times rise strictly, so that a thread's events have one order even across streams. */
GJT_HOT uint64_t gjt_writer_now(struct gjt_writer *writer)
{
	const uint64_t now = gjt_clock_now(&writer->clock);

	return now > writer->stream.last_time ? now : writer->stream.last_time + 1;
}

/* The common case, with no lock, allocation or system call. False if it does not apply. */
GJT_HOT bool gjt_embedded_write_quickly(enum gjt_event_id id, uint64_t widths,
					const union gjt_value *values)
{
	struct gjt_writer *writer = gjt_thread_writer;
	bool written = false;

	if (!writer || !widths)
		return false;
	/* A signal handler that calls CUDA must not find a half-written event. */
	gjt_thread_writer = NULL;
	atomic_signal_fence(memory_order_seq_cst);
	struct gjt_stream *stream = &writer->stream;
	const uint64_t time = gjt_writer_now(writer);

	if (gjt_stream_room(stream) >= GJT_CTF_FIXED_EVENT_BYTES + gjt_room_for_exit(id) &&
	    time - stream->last_time <= UINT32_MAX) {
		unsigned char *payload = gjt_ctf_encode_header(stream->next, id, time);

		gjt_stream_commit(stream, gjt_ctf_encode_fixed(payload, widths, values), time);
		written = true;
	}
	atomic_signal_fence(memory_order_seq_cst);
	gjt_thread_writer = writer;
	return written;
}
