#include "tools/render/diff.h"

#define MOST_COLUMNS 10

static char *side_text(const struct gjt_column *column, const json_t *change, const char *side)
{
	return gjt_cell_text(column, json_object_get(change, side),
			     (struct gjt_table_style){ SIZE_MAX, 0 });
}

static json_t *text_row(const struct gjt_comparison *comparison, const json_t *change)
{
	json_t *row = json_deep_copy(change);

	for (const struct gjt_column *column = comparison->columns + comparison->naming_columns;
	     column->key; column++) {
		g_autofree char *before = side_text(column, change, "before");
		g_autofree char *after = side_text(column, change, "after");

		if (strcmp(before, after) != 0)
			json_object_set_new(row, column->key,
					    json_sprintf("%s -> %s", before, after));
		else if (strcmp(before, "-") != 0 && strcmp(before, "0") != 0)
			json_object_set_new(row, column->key, json_string(before));
	}
	return row;
}

/* A kernel's name is long, so it goes last, where the line is cut. */
static void lay_out(const struct gjt_comparison *comparison, struct gjt_column *columns)
{
	const size_t moved = strcmp(comparison->name, "kernels") == 0;
	size_t count = 0;

	for (const struct gjt_column *column = comparison->columns + moved; column->key; column++)
		columns[count++] = (struct gjt_column){
			column->key, column->heading,
			column->cell >= GJT_AS_NUMBER ? GJT_AS_NUMBER : GJT_AS_TEXT, GJT_IF_USED
		};
	if (moved)
		columns[count] = comparison->columns[0];
}

static void print_changes(const struct gjt_terminal *terminal,
			  const struct gjt_comparison *comparison, const json_t *changes,
			  size_t most_rows)
{
	struct gjt_column columns[MOST_COLUMNS] = { 0 };
	g_autoptr(json_t) rows = json_array();

	for (size_t i = 0; i < MIN(json_array_size(changes), most_rows); i++)
		json_array_append_new(rows, text_row(comparison, json_array_get(changes, i)));
	lay_out(comparison, columns);
	fputc('\n', terminal->file);
	gjt_print(terminal, GJT_BOLD, "%s", comparison->title);
	if (json_array_size(changes) > most_rows)
		gjt_print(terminal, GJT_PLAIN, " (%zu of %s changes; --all has all)", most_rows,
			  gjt_count(json_array_size(changes)).text);
	fputc('\n', terminal->file);
	gjt_print_table(terminal, columns, rows, (struct gjt_table_style){ SIZE_MAX, 0 });
}

void gjt_print_diff(struct gjt_terminal terminal, const json_t *diff, size_t most_rows)
{
	static const char *const sides[] = { "before", "after" };
	g_autoptr(GString) unchanged = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(sides); i++) {
		const json_t *side = json_object_get(diff, sides[i]);

		gjt_print_line(&terminal, GJT_BOLD, "%-6s  %s", sides[i],
			       gjt_json_text_at(side, "heading"));
		if (json_is_false(json_object_get(side, "complete")))
			gjt_print_line(
				&terminal, GJT_YELLOW,
				"        this trace is incomplete, so its totals may be short");
	}
	for (const struct gjt_comparison *comparison = gjt_comparisons; comparison->name;
	     comparison++) {
		if (json_array_size(json_object_get(diff, comparison->name)))
			print_changes(&terminal, comparison,
				      json_object_get(diff, comparison->name), most_rows);
		else
			g_string_append_printf(unchanged, "%s%s", unchanged->len ? ", " : "",
					       comparison->name);
	}
	if (unchanged->len)
		fprintf(terminal.file, "\nNo change in %s.\n", unchanged->str);
}
