/* The layout of the embedded recorder's CTF 1.8 streams, for the shim and for the direct reader.
 * Everything is little-endian and packed. */
#pragma once

#include <stdio.h>

#include "tracepoints/vocabulary.h"

#define GJT_CTF_MAGIC 0xC1FC1FC1U
#define GJT_CTF_METADATA "metadata"
/* A packet's file name holds its stream and its place in that stream. */
#define GJT_CTF_PACKET_NAME "stream-%u-%06u"

/* Each file is one packet. Sizes are in bits, as CTF has them. */
struct gjt_ctf_packet {
	uint32_t magic;
	uint32_t stream;
	uint64_t begin_time;
	_Atomic uint64_t content_bits;
	uint64_t packet_bits;
	int32_t pid;
	int32_t tid;
};

/* An event starts with a 16-bit id and the low 32 bits of its time. Where those would be ambiguous,
 * this id comes first, and then the real id and the whole time. */
#define GJT_CTF_LONG_HEADER_ID 0xFFFFU
#define GJT_CTF_HEADER_BYTES 6U
#define GJT_CTF_LONG_HEADER_BYTES 12U
/* Enough for any event that has `widths`, and for the overhang of its last 8-byte access. */
#define GJT_CTF_FIXED_EVENT_BYTES 160U

/* The metadata is a head, which differs between processes, and a body, which does not. */
void gjt_ctf_write_head(FILE *metadata, int64_t epoch_offset_ns);
void gjt_ctf_write_body(FILE *metadata);
/* Returns what follows the head, or NULL if `metadata` does not start with ours. */
const char *gjt_ctf_read_head(const char *metadata, int64_t *epoch_offset_ns);

/* The most room that writing this event can need. */
size_t gjt_ctf_most_bytes(enum gjt_event_id id, const union gjt_value *values);
/* The short or the long one, as needed. Returns its end. */
unsigned char *gjt_ctf_encode_any_header(unsigned char *to, enum gjt_event_id id, uint64_t time,
					 uint64_t previous_time);
/* This and the next may write 7 bytes past the payload, and return its end. */
unsigned char *gjt_ctf_encode(unsigned char *to, enum gjt_event_id id,
			      const union gjt_value *values);

GJT_HOT unsigned char *gjt_ctf_encode_fixed(unsigned char *to, uint64_t widths,
					    const union gjt_value *values)
{
#pragma GCC unroll 16
	for (int field = 0; field < 16 && widths; field++, widths >>= 4) {
		memcpy(to, values++, sizeof *values);
		to += widths & 15;
	}
	return to;
}

static inline unsigned char *gjt_ctf_encode_header(unsigned char *to, enum gjt_event_id id,
						   uint64_t time)
{
	const uint64_t header = id | time << 16;

	memcpy(to, &header, sizeof header);
	return to + GJT_CTF_HEADER_BYTES;
}

/* Where a call's parts are, from the start of its entry, if its exit follows at once. All 0 if it
 * has text. */
struct gjt_ctf_pair_layout {
	uint8_t exit, end;
};

/* From the start of a call with a layout, this much may be read. */
#define GJT_CTF_PAIR_BYTES (UINT8_MAX + 16)

struct gjt_ctf_pair {
	uint64_t time;
	uint32_t duration;
	int32_t result;
};

struct gjt_ctf_pair_layout gjt_ctf_pair_layout_of(enum gjt_call_id call);
/* From the start of an event with no text, or 0 for a field of -1. */
uint8_t gjt_ctf_field_offset(enum gjt_event_id id, int field);

static inline uint64_t gjt_ctf_word_at(const unsigned char *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof word);
	return word;
}

struct gjt_ctf_event {
	enum gjt_event_id id;
	uint64_t time; /* on input, that of the event before */
	union gjt_value values[GJT_MAX_FIELDS];
};

const unsigned char *gjt_ctf_decode_slowly(const unsigned char *from, const unsigned char *end,
					   struct gjt_ctf_event *event);

static inline uint64_t gjt_ctf_whole_time(uint64_t previous, uint32_t low_bits)
{
	return previous + (uint32_t)(low_bits - (uint32_t)previous);
}

/* Reads the entry at `from` and its exit without decoding them. False if it is no such pair, or an
 * error. */
GJT_HOT bool gjt_ctf_read_pair(const unsigned char *from, struct gjt_ctf_pair_layout layout,
			       uint64_t previous_time, struct gjt_ctf_pair *pair)
{
	const uint64_t entry = gjt_ctf_word_at(from);
	const uint64_t exit = gjt_ctf_word_at(from + layout.exit);

	pair->time = gjt_ctf_whole_time(previous_time, (uint32_t)(entry >> 16));
	pair->duration = (uint32_t)(exit >> 16) - (uint32_t)(entry >> 16);
	pair->result = (int32_t)gjt_ctf_word_at(from + layout.exit + GJT_CTF_HEADER_BYTES);
	return (uint16_t)exit == (uint16_t)entry + 1 &&
	       !gjt_is_error(gjt_call_of((uint16_t)entry), pair->result);
}

/* Returns the end of the event at `from`, or NULL if it is unknown or runs past `end`. Text points
 * into the input. */
static inline const unsigned char *
gjt_ctf_decode(const unsigned char *from, const unsigned char *end, struct gjt_ctf_event *event)
{
	uint64_t word;

	if (end - from < GJT_CTF_FIXED_EVENT_BYTES)
		return gjt_ctf_decode_slowly(from, end, event);
	memcpy(&word, from, sizeof word);
	const uint16_t id = (uint16_t)word;

	if (id >= GJT_EVENT_COUNT || !gjt_event_types[id].widths)
		return gjt_ctf_decode_slowly(from, end, event);
	const struct gjt_event_type *type = &gjt_event_types[id];
	const unsigned char *field = from + GJT_CTF_HEADER_BYTES;
	union gjt_value *value = event->values;
	uint32_t signs = type->signs;

	event->id = id;
	event->time = gjt_ctf_whole_time(event->time, (uint32_t)(word >> 16));
	for (uint64_t widths = type->widths; widths; widths >>= 4, signs >>= 1) {
		const unsigned spare_bits = 64 - 8 * (unsigned)(widths & 15);

		memcpy(&word, field, sizeof word);
		word <<= spare_bits;
		value++->number =
			signs & 1 ? (uint64_t)((int64_t)word >> spare_bits) : word >> spare_bits;
		field += widths & 15;
	}
	return from + GJT_CTF_HEADER_BYTES + type->fixed_bytes;
}
