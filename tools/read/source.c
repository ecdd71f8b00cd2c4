#include "tools/read/source.h"

_Atomic uint64_t gjt_bytes_read;

struct gjt_source *gjt_source_open(const struct gjt_trace *trace, enum gjt_reader reader)
{
	struct gjt_source *source = trace->is_own_layout && reader == GJT_READER_AUTO
					    ? gjt_direct_open(trace)
					    : gjt_babeltrace_open(trace);

	return trace->hides_code ? gjt_without_code(source) : source;
}

void gjt_source_close(struct gjt_source *source)
{
	g_free(source->damage);
	source->close(source);
}

void gjt_source_note_damage(struct gjt_source *source, const char *format, ...)
{
	va_list arguments;

	if (source->damage)
		return;
	va_start(arguments, format);
	source->damage = g_strdup_vprintf(format, arguments);
	va_end(arguments);
}

unsigned gjt_handle_fields(enum gjt_call_id call, uint8_t fields[2])
{
	const struct gjt_event_type *entry = &gjt_event_types[gjt_entry_of(call)];
	unsigned count = 0;

	/* In other families, a context only says where the call was made. */
	for (uint8_t i = 0; i < entry->field_count && count < 2; i++)
		if (entry->fields[i].show > GJT_SHOW_CONTEXT ||
		    (entry->fields[i].show == GJT_SHOW_CONTEXT &&
		     gjt_call_types[call].family == GJT_FAMILY_CONTEXT))
			fields[count++] = i;
	return count;
}
