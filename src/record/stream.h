/* One CTF stream: a series of packets, of which the newest is mapped. It has one writer at a time,
 * and is valid after every store, so a kill at any moment loses nothing. */
#pragma once

#include <limits.h>
#include <stdatomic.h>

#include "src/common/ctf.h"
#include "src/record/folder.h"

#define GJT_SMALLEST_PACKET 4096U

/* All zero but for `id` is a new stream. */
struct gjt_stream {
	unsigned char *next; /* NULL while no packet is mapped */
	unsigned char *end;
	struct gjt_ctf_packet *packet;
	uint64_t last_time;
	uint32_t id;
	uint32_t packet_count;
};

/* The smallest packet of at least `least` bytes that has that much room. */
size_t gjt_packet_size_for(size_t need, size_t least);
/* Starts the next packet, and leaves the last one mapped. Returns 0 or -errno. */
int gjt_stream_grow(struct gjt_stream *stream, size_t size, int32_t tid, uint64_t time,
		    struct gjt_spare_packet *spare);
void gjt_stream_unmap(struct gjt_stream *stream);
/* There must be room, and `time` must not go back. Returns where the payload is. */
unsigned char *gjt_stream_append(struct gjt_stream *stream, enum gjt_event_id id, uint64_t time,
				 const union gjt_value *values);

static inline size_t gjt_stream_room(const struct gjt_stream *stream)
{
	return (uintptr_t)stream->end - (uintptr_t)stream->next;
}

/* Shows readers everything before `next`. */
GJT_HOT void gjt_stream_commit(struct gjt_stream *stream, unsigned char *next, uint64_t time)
{
	stream->next = next;
	stream->last_time = time;
	atomic_store_explicit(&stream->packet->content_bits,
			      (uint64_t)(next - (unsigned char *)stream->packet) * CHAR_BIT,
			      memory_order_release);
}
