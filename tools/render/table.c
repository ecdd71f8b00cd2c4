#include "tools/render/table.h"

#include <libsmartcols.h>

#include "tools/util/units.h"

#define BRIEF_CELL_WIDTH 36

bool gjt_cell_is_used(const json_t *value)
{
	return json_is_true(value) || json_number_value(value) != 0 || json_string_length(value) ||
	       json_array_size(value) || json_object_size(value);
}

static void append_tally(GString *out, const json_t *tally)
{
	g_autoptr(json_t) counts = json_deep_copy(tally);
	const char *name;
	json_t *count;

	json_object_foreach(counts, name, count) {
		if (!json_integer_value(count))
			continue;
		g_string_append(out, out->len ? ", " : "");
		if (json_integer_value(count) > 1)
			g_string_append_printf(out, "%s ",
					       gjt_count((uint64_t)json_integer_value(count)).text);
		g_string_append(out, name);
	}
}

void gjt_append_cell(GString *out, const json_t *value)
{
	char digits[G_ASCII_DTOSTR_BUF_SIZE];

	if (json_is_string(value))
		g_string_append(out, json_string_value(value));
	else if (json_is_integer(value))
		g_string_append_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
	else if (json_is_real(value))
		g_string_append(out, g_ascii_formatd(digits, sizeof digits, "%.4f",
						     json_real_value(value)));
	else if (json_is_boolean(value))
		g_string_append(out, json_is_true(value) ? "yes" : "no");
	else if (json_is_object(value))
		append_tally(out, value);
	for (size_t i = 0; i < json_array_size(value); i++)
		g_string_append_printf(out, "%s%s", i ? " " : "",
				       json_string_value(json_array_get(value, i)));
}

static void append_with_unit(GString *out, enum gjt_cell cell, const json_t *value,
			     struct gjt_table_style style)
{
	const json_int_t number = json_integer_value(value);

	if (cell == GJT_AS_SHARE)
		g_string_append_printf(out, "%.0f%%", json_real_value(value) * 100);
	else if (cell == GJT_AS_COUNT)
		g_string_append(out, gjt_count((uint64_t)number).text);
	else if (cell == GJT_AS_MOMENT && style.run_start)
		g_string_append(out, gjt_wall_clock(style.run_start + number).text);
	else if (!number)
		g_string_append(out, "0");
	else
		g_string_append(out, cell == GJT_AS_SIZE ? gjt_size((uint64_t)number).text
							 : gjt_duration(number).text);
}

char *gjt_cell_text(const struct gjt_column *column, const json_t *row,
		    struct gjt_table_style style)
{
	const json_t *value = gjt_json_at(row, column->key);
	const bool is_brief = style.most_rows != SIZE_MAX;
	g_autoptr(GString) text = g_string_new(NULL);
	GString *safe = g_string_new(NULL);

	if (column->cell > GJT_AS_NUMBER && json_is_number(value))
		append_with_unit(text, column->cell, value, style);
	else
		gjt_append_cell(text, value);
	gjt_append_printable(safe, column->cell == GJT_AS_FILE && is_brief ? basename(text->str)
									   : text->str);
	/* The last column is cut with the line. */
	if (is_brief && column[1].key && g_utf8_strlen(safe->str, -1) > BRIEF_CELL_WIDTH)
		g_string_append(
			g_string_truncate(safe, (gsize)(g_utf8_offset_to_pointer(
								safe->str, BRIEF_CELL_WIDTH - 3) -
							safe->str)),
			"...");
	return g_string_free(safe->len ? safe : g_string_append(safe, "-"), FALSE);
}

static bool is_present(const struct gjt_column *column, const json_t *rows,
		       struct gjt_table_style style)
{
	const bool is_brief = style.most_rows != SIZE_MAX;

	if (column->presence == GJT_CSV_ONLY || (column->presence == GJT_IN_FULL && is_brief))
		return false;
	if (column->presence == GJT_ALWAYS || (column->presence == GJT_IF_VARIED && !is_brief))
		return true;
	for (size_t i = 0; i < MIN(json_array_size(rows), style.most_rows); i++) {
		const json_t *value = gjt_json_at(json_array_get(rows, i), column->key);

		if (column->presence == GJT_IF_VARIED
			    ? !json_equal(value, gjt_json_at(json_array_get(rows, 0), column->key))
			    : gjt_cell_is_used(value) ||
				      (column->presence != GJT_IF_USED &&
				       (json_is_number(value) || json_is_false(value))))
			return true;
	}
	return false;
}

void gjt_print_table(const struct gjt_terminal *terminal, const struct gjt_column *columns,
		     const json_t *rows, struct gjt_table_style style)
{
	struct libscols_table *table = scols_new_table();
	const size_t count = MIN(json_array_size(rows), style.most_rows);
	g_autoptr(GArray) shown = g_array_new(FALSE, FALSE, sizeof(gconstpointer));
	g_autofree char *text = NULL;

	scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
	scols_table_set_column_separator(table, "  ");
	scols_table_enable_noencoding(table, 1);
	for (const struct gjt_column *column = columns; column->key; column++) {
		if (!is_present(column, rows, style))
			continue;
		g_array_append_val(shown, column);
		scols_table_new_column(table, column->heading, 0,
				       column->cell >= GJT_AS_NUMBER ? SCOLS_FL_RIGHT : 0);
	}
	for (size_t i = 0; i < count; i++) {
		struct libscols_line *line = scols_table_new_line(table, NULL);

		for (guint at = 0; at < shown->len; at++)
			scols_line_refer_data(
				line, at,
				gjt_cell_text(g_array_index(shown, const struct gjt_column *, at),
					      json_array_get(rows, i), style));
	}
	scols_print_table_to_string(table, &text);
	scols_unref_table(table);
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		if (*line)
			gjt_print_line(terminal, GJT_PLAIN, "  %s", line);
}
