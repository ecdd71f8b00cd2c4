#include "tools/export/slices.h"

#include "tools/report/json.h"

#define WRITE_BYTES (64U << 10)

struct gjt_slices gjt_slices_open(FILE *file, int64_t origin)
{
	return (struct gjt_slices){ file,
				    g_string_new("{\"displayTimeUnit\":\"ns\",\"traceEvents\":["),
				    origin, false };
}

static void write_out(struct gjt_slices *slices)
{
	fwrite(slices->out->str, 1, slices->out->len, slices->file);
	g_string_truncate(slices->out, 0);
}

void gjt_slices_close(struct gjt_slices *slices)
{
	gjt_append(slices->out, "\n]}\n");
	write_out(slices);
	g_string_free(slices->out, TRUE);
}

void gjt_slices_text(struct gjt_slices *slices, const char *text)
{
	size_t plain = 0;

	while (text[plain] >= ' ' && text[plain] <= '~' && text[plain] != '"' &&
	       text[plain] != '\\')
		plain++;
	if (!text[plain]) {
		gjt_append(slices->out, "\"");
		gjt_append_bytes(slices->out, text, plain);
		gjt_append(slices->out, "\"");
		return;
	}

	g_autoptr(json_t) value = gjt_json_text(text);
	g_autofree char *quoted = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);

	gjt_append(slices->out, quoted);
}

static void append_microseconds(GString *out, int64_t ns)
{
	gjt_append_decimal(out, (uint64_t)MAX(ns, 0) / 1000, 1);
	gjt_append(out, ".");
	gjt_append_decimal(out, (uint64_t)MAX(ns, 0) % 1000, 3);
}

void gjt_slices_begin(struct gjt_slices *slices, const char *phase, const char *category,
		      const char *name, struct gjt_track track, int64_t time)
{
	GString *out = slices->out;

	if (out->len >= WRITE_BYTES)
		write_out(slices);
	gjt_append_bytes(out, ",", slices->has_events);
	slices->has_events = true;
	gjt_append(out, "\n{\"ph\":\"");
	gjt_append_bytes(out, phase, 1);
	gjt_append(out, "\",\"cat\":\"");
	gjt_append(out, category);
	gjt_append(out, "\",\"name\":");
	gjt_slices_text(slices, name);
	gjt_append(out, ",\"pid\":");
	gjt_append_decimal(out, track.pid, 1);
	gjt_append(out, ",\"tid\":");
	gjt_append_decimal(out, track.tid, 1);
	gjt_append(out, ",\"ts\":");
	append_microseconds(out, time - slices->origin);
}

void gjt_slices_duration(struct gjt_slices *slices, int64_t ns)
{
	gjt_append(slices->out, ",\"dur\":");
	append_microseconds(slices->out, ns);
}

void gjt_slices_fields(struct gjt_slices *slices, enum gjt_event_id id,
		       const union gjt_value *values, size_t first)
{
	const struct gjt_event_type *type = &gjt_event_types[id];
	GString *out = slices->out;

	for (size_t i = first; i < type->field_count; i++) {
		const struct gjt_field *field = &type->fields[i];
		const size_t quotes = field->show != GJT_SHOW_UINT && !gjt_is_signed(field->show);

		if (field->show == GJT_SHOW_CALLER)
			continue;
		gjt_append(out, "\"");
		gjt_append(out, field->name);
		gjt_append(out, "\":");
		if (field->show == GJT_SHOW_TEXT) {
			gjt_slices_text(slices, values[i].text);
		} else {
			gjt_append_bytes(out, "\"", quotes);
			gjt_append_value(out, field, values[i],
					 (struct gjt_call_style){ NULL, SIZE_MAX });
			gjt_append_bytes(out, "\"", quotes);
		}
		gjt_append(out, ",");
	}
}

void gjt_slices_name(struct gjt_slices *slices, const char *what, struct gjt_track track,
		     const char *name)
{
	gjt_slices_begin(slices, "M", "names", what, track, slices->origin);
	gjt_append(slices->out, ",\"args\":{\"name\":");
	gjt_slices_text(slices, name);
	gjt_append(slices->out, "}}");
}
