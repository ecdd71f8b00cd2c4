#include "src/common/ctf.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
	       "values are stored as they lie in memory");

static size_t text_bytes(const char *text)
{
	return text ? strnlen(text, GJT_TEXT_LIMIT) : 0;
}

size_t gjt_ctf_most_bytes(enum gjt_event_id id, const union gjt_value *values)
{
	const struct gjt_event_type *type = &gjt_event_types[id];
	size_t bytes = GJT_CTF_LONG_HEADER_BYTES + type->fixed_bytes + sizeof *values;

	for (uint32_t i = 0; i < type->field_count; i++)
		if (type->fields[i].show == GJT_SHOW_TEXT)
			bytes += text_bytes(values[i].text) + 1;
	return bytes;
}

unsigned char *gjt_ctf_encode(unsigned char *to, enum gjt_event_id id,
			      const union gjt_value *values)
{
	const struct gjt_event_type *type = &gjt_event_types[id];

	for (uint32_t i = 0; i < type->field_count; i++) {
		if (type->fields[i].show != GJT_SHOW_TEXT) {
			to = gjt_ctf_encode_fixed(to, type->fields[i].bytes, &values[i]);
			continue;
		}
		if (values[i].text)
			to = mempcpy(to, values[i].text, text_bytes(values[i].text));
		*to++ = '\0';
	}
	return to;
}

unsigned char *gjt_ctf_encode_any_header(unsigned char *to, enum gjt_event_id id, uint64_t time,
					 uint64_t previous_time)
{
	const uint16_t ids[] = { GJT_CTF_LONG_HEADER_ID, (uint16_t)id };

	if (time - previous_time <= UINT32_MAX)
		return gjt_ctf_encode_header(to, id, time);
	return mempcpy(mempcpy(to, ids, sizeof ids), &time, sizeof time);
}

struct gjt_ctf_pair_layout gjt_ctf_pair_layout_of(enum gjt_call_id call)
{
	const struct gjt_event_type *entry = &gjt_event_types[gjt_entry_of(call)];
	const struct gjt_event_type *exit = entry + 1;
	const unsigned exit_offset = GJT_CTF_HEADER_BYTES + entry->fixed_bytes;

	if (!exit->widths || (!entry->widths && entry->field_count))
		return (struct gjt_ctf_pair_layout){ 0 };
	return (struct gjt_ctf_pair_layout){ (uint8_t)exit_offset,
					     (uint8_t)(exit_offset + GJT_CTF_HEADER_BYTES +
						       exit->fixed_bytes) };
}

uint8_t gjt_ctf_field_offset(enum gjt_event_id id, int field)
{
	unsigned offset = GJT_CTF_HEADER_BYTES;

	for (int i = 0; i < field; i++)
		offset += gjt_event_types[id].fields[i].bytes;
	return field < 0 ? 0 : (uint8_t)offset;
}

static const unsigned char *decode_header(const unsigned char *from, const unsigned char *end,
					  struct gjt_ctf_event *event)
{
	uint16_t id;
	uint32_t low_time;

	if (end - from < GJT_CTF_HEADER_BYTES)
		return NULL;
	memcpy(&id, from, sizeof id);
	if (id != GJT_CTF_LONG_HEADER_ID) {
		memcpy(&low_time, from + 2, sizeof low_time);
		event->time = gjt_ctf_whole_time(event->time, low_time);
		from += GJT_CTF_HEADER_BYTES;
	} else if (end - from >= GJT_CTF_LONG_HEADER_BYTES) {
		memcpy(&id, from + 2, sizeof id);
		memcpy(&event->time, from + 4, sizeof event->time);
		from += GJT_CTF_LONG_HEADER_BYTES;
	}
	event->id = id;
	return id < GJT_EVENT_COUNT ? from : NULL;
}

static const unsigned char *decode_field(const unsigned char *from, const unsigned char *end,
					 const struct gjt_field *field, union gjt_value *value)
{
	if (field->show == GJT_SHOW_TEXT) {
		const unsigned char *terminator = memchr(from, '\0', (size_t)(end - from));

		value->text = (const char *)from;
		return terminator ? terminator + 1 : NULL;
	}
	if (end - from < field->bytes)
		return NULL;
	value->number = 0;
	memcpy(value, from, field->bytes);
	if (field->bytes == 4 && gjt_is_signed(field->show))
		value->integer = (int32_t)value->number;
	return from + field->bytes;
}

const unsigned char *gjt_ctf_decode_slowly(const unsigned char *from, const unsigned char *end,
					   struct gjt_ctf_event *event)
{
	const uint64_t previous_time = event->time;

	from = decode_header(from, end, event);
	for (uint32_t i = 0; from && i < gjt_event_types[event->id].field_count; i++)
		from = decode_field(from, end, &gjt_event_types[event->id].fields[i],
				    &event->values[i]);
	if (!from)
		event->time = previous_time;
	return from;
}
