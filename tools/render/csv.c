/* CSV as RFC 4180 has it, with the JSON keys as headings and the numbers unrounded. */
#include "tools/render/table.h"

static void print_field(FILE *file, const json_t *value)
{
	g_autoptr(GString) raw = g_string_new(NULL);
	g_autoptr(GString) safe = g_string_new(NULL);

	gjt_append_cell(raw, value);
	/* A spreadsheet would run this as a formula. */
	if (!json_is_number(value) && raw->len && strchr("=+-@", raw->str[strspn(raw->str, " ")]))
		g_string_append_c(safe, '\'');
	for (char *rest = raw->str, *line; (line = strsep(&rest, "\n"));) {
		gjt_append_printable(safe, line);
		g_string_append(safe, rest ? "\n" : "");
	}
	if (!strpbrk(safe->str, ",;\"\n")) {
		fputs(safe->str, file);
		return;
	}
	g_string_replace(safe, "\"", "\"\"", 0);
	fprintf(file, "\"%s\"", safe->str);
}

void gjt_print_csv(FILE *file, const struct gjt_column *columns, const json_t *rows)
{
	for (const struct gjt_column *column = columns; column->key; column++)
		fprintf(file, "%s%c", column->key, column[1].key ? ',' : '\n');
	for (size_t i = 0; i < json_array_size(rows); i++) {
		for (const struct gjt_column *column = columns; column->key; column++) {
			print_field(file, gjt_json_at(json_array_get(rows, i), column->key));
			fputc(column[1].key ? ',' : '\n', file);
		}
	}
}
