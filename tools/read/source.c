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
