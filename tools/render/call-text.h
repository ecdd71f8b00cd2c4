/* The parts of a call's line. There are millions of lines, so numbers are written without printf.
 */
#pragma once

#include <glib.h>

#include "tracepoints/vocabulary.h"

struct gjt_call_style {
	const char *kernel_name; /* ready to print, or NULL */
	size_t most_text;        /* a longer text is cut */
};

/* "name=value, name=value", from field `first` on. */
void gjt_append_fields(GString *out, enum gjt_event_id id, const union gjt_value *values,
		       size_t first, struct gjt_call_style style);
void gjt_append_value(GString *out, const struct gjt_field *field, union gjt_value value,
		      struct gjt_call_style style);
/* "0", or "218 CUDA_ERROR_INVALID_PTX". */
void gjt_append_result(GString *out, enum gjt_call_id call, int64_t result);
/* With at least `digits` digits. */
void gjt_append_decimal(GString *out, uint64_t number, unsigned digits);
/* "12.345678", or with 9 decimals. */
void gjt_append_seconds(GString *out, int64_t ns, unsigned decimals);

static inline void gjt_append_bytes(GString *out, const char *text, size_t length)
{
	if (out->len + length >= out->allocated_len) {
		g_string_append_len(out, text, (gssize)length);
		return;
	}
	*(char *)mempcpy(out->str + out->len, text, length) = '\0';
	out->len += length;
}

static inline void gjt_append(GString *out, const char *text)
{
	gjt_append_bytes(out, text, strlen(text));
}
