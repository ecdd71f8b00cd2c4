#include "tools/render/call-text.h"

#include "tools/model/incidents.h"
#include "tools/util/terminal.h"

void gjt_append_decimal(GString *out, uint64_t number, unsigned digits)
{
	char text[24];
	size_t at = sizeof text;

	do
		text[--at] = (char)('0' + number % 10);
	while ((number /= 10) || sizeof text - at < digits);
	gjt_append_bytes(out, text + at, sizeof text - at);
}

static void append_signed(GString *out, int64_t number)
{
	if (number < 0)
		gjt_append(out, "-");
	gjt_append_decimal(out, number < 0 ? -(uint64_t)number : (uint64_t)number, 1);
}

static void append_hex(GString *out, uint64_t number)
{
	char text[24];
	size_t at = sizeof text;

	do
		text[--at] = "0123456789abcdef"[number & 15];
	while (number >>= 4);
	text[--at] = 'x';
	text[--at] = '0';
	gjt_append_bytes(out, text + at, sizeof text - at);
}

void gjt_append_seconds(GString *out, int64_t ns, unsigned decimals)
{
	const uint64_t size = (uint64_t)MAX(ns, 0);

	gjt_append_decimal(out, size / 1000000000, 1);
	gjt_append(out, ".");
	gjt_append_decimal(out, decimals == 9 ? size % 1000000000 : size % 1000000000 / 1000,
			   decimals);
}

void gjt_append_result(GString *out, enum gjt_call_id call, int64_t result)
{
	const char *name = result ? gjt_result_name(call, result) : NULL;

	append_signed(out, result);
	if (name) {
		gjt_append(out, " ");
		gjt_append(out, name);
	}
}

static void append_bits(GString *out, const struct gjt_constant *constants, uint64_t bits)
{
	const size_t start = out->len;

	for (const struct gjt_constant *bit = constants; bit->name; bit++) {
		if (bit->value ? !(bits & (uint64_t)bit->value) : bits || out->len > start)
			continue;
		gjt_append(out, out->len > start ? "|" : "");
		gjt_append(out, bit->name);
		bits &= ~(uint64_t)bit->value;
	}
	if (bits || out->len == start) {
		gjt_append(out, out->len > start ? "|" : "");
		append_hex(out, bits);
	}
}

static void append_cut(GString *out, const char *printable, size_t most)
{
	size_t length = strnlen(printable, most);

	while (length && ((unsigned char)printable[length] & 0xC0) == 0x80)
		length--;
	gjt_append_bytes(out, printable, length);
	gjt_append(out, printable[length] ? "..." : "");
}

static void append_quoted(GString *out, const char *text, size_t most)
{
	g_autoptr(GString) safe = g_string_new(NULL);

	gjt_append_printable(safe, text);
	gjt_append(out, "\"");
	append_cut(out, safe->str, most);
	gjt_append(out, "\"");
}

static void append_kernel(GString *out, uint64_t handle, struct gjt_call_style style)
{
	append_hex(out, handle);
	if (style.kernel_name) {
		gjt_append(out, " \"");
		append_cut(out, style.kernel_name, style.most_text);
		gjt_append(out, "\"");
	}
}

void gjt_append_value(GString *out, const struct gjt_field *field, union gjt_value value,
		      struct gjt_call_style style)
{
	char digits[G_ASCII_DTOSTR_BUF_SIZE];

	if (field->show == GJT_SHOW_STREAM && value.number <= GJT_STREAM_PER_THREAD)
		gjt_append(out, value.number == GJT_STREAM_PER_THREAD ? "per-thread" : "legacy");
	else if (field->show == GJT_SHOW_KERNEL)
		append_kernel(out, value.number, style);
	else if (field->show >= GJT_SHOW_CONTEXT || field->show == GJT_SHOW_HEX)
		append_hex(out, value.number);
	else if (field->show == GJT_SHOW_BITS)
		append_bits(out, field->constants, value.number);
	else if (field->show == GJT_SHOW_ENUM && gjt_constant_name(field->constants, value.integer))
		gjt_append(out, gjt_constant_name(field->constants, value.integer));
	else if (field->show == GJT_SHOW_TEXT)
		append_quoted(out, value.text, style.most_text);
	else if (field->show == GJT_SHOW_FLOAT)
		gjt_append(out, g_ascii_formatd(digits, sizeof digits, "%g",
						(double)gjt_value_float(value)));
	else if (gjt_is_signed(field->show))
		append_signed(out, value.integer);
	else
		gjt_append_decimal(out, value.number, 1);
}

void gjt_append_fields(GString *out, enum gjt_event_id id, const union gjt_value *values,
		       size_t first, struct gjt_call_style style)
{
	const struct gjt_event_type *type = &gjt_event_types[id];

	for (size_t i = first; i < type->field_count; i++) {
		const struct gjt_field *field = &type->fields[i];
		const size_t length = strlen(field->name);
		/* grid_x, grid_y and grid_z read better as grid=4x2x1. */
		const int axis =
			length > 2 && field->name[length - 2] == '_' ? field->name[length - 1] : 0;

		if (field->show == GJT_SHOW_CALLER)
			continue;
		if (axis == 'y' || axis == 'z') {
			gjt_append(out, "x");
		} else {
			gjt_append_bytes(out, ", ", i > first ? 2 : 0);
			gjt_append_bytes(out, field->name, axis ? length - 2 : length);
			gjt_append(out, "=");
		}
		gjt_append_value(out, field, values[i], style);
	}
}
