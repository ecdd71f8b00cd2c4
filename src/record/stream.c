#include "src/record/stream.h"

#include <unistd.h>

size_t gjt_packet_size_for(size_t need, size_t least)
{
	size_t size = GJT_SMALLEST_PACKET;

	while (size < least || size < need + sizeof(struct gjt_ctf_packet))
		size *= 2;
	return size;
}

int gjt_stream_grow(struct gjt_stream *stream, size_t size, int32_t tid, uint64_t time,
		    struct gjt_spare_packet *spare)
{
	const struct gjt_ctf_packet header = {
		.magic = GJT_CTF_MAGIC,
		.stream = stream->id,
		.begin_time = time,
		.content_bits = sizeof header * CHAR_BIT,
		.packet_bits = size * CHAR_BIT,
		.pid = getpid(),
		.tid = tid,
	};
	const int error = gjt_packet_create(&header, stream->packet_count, spare, &stream->packet);

	if (error)
		return error;
	stream->packet_count++;
	stream->next = (unsigned char *)(stream->packet + 1);
	stream->end = (unsigned char *)stream->packet + size;
	stream->last_time = time;
	return 0;
}

void gjt_stream_unmap(struct gjt_stream *stream)
{
	if (stream->packet)
		gjt_packet_unmap(stream->packet);
	stream->packet = NULL;
	stream->next = stream->end = NULL;
}

unsigned char *gjt_stream_append(struct gjt_stream *stream, enum gjt_event_id id, uint64_t time,
				 const union gjt_value *values)
{
	unsigned char *payload =
		gjt_ctf_encode_any_header(stream->next, id, time, stream->last_time);

	gjt_stream_commit(stream, gjt_ctf_encode(payload, id, values), time);
	return payload;
}
