#include "tools/report/diff.h"

/* Two runs never take quite the same time. Less than this is no change. */
#define LEAST_SHARE 0.1
#define LEAST_NS 1e6
#define LEAST_KERNEL_NS 1e3

#define SECTION(name)                                                \
	static json_t *name##_rows(const json_t *summary)            \
	{                                                            \
		return json_incref(json_object_get(summary, #name)); \
	}
SECTION(time)
SECTION(calls)
SECTION(errors)

static json_t *environment_rows(const json_t *summary)
{
	json_t *rows = json_incref(json_object_get(summary, "environment"));
	json_t *device;
	size_t index;

	json_array_foreach(json_object_get(summary, "devices"), index, device)
		json_array_append_new(
			rows,
			GJT_JSON_OBJECT(
				"name",
				json_sprintf("GPU %d", (int)json_integer_value(
							       json_object_get(device, "device"))),
				"value",
				json_sprintf("%s (%s)", gjt_json_text_at(device, "name"),
					     gjt_json_text_at(device, "architecture"))));
	return rows;
}

/* A finding's words hold its times, so it is known by its rule and its file. */
static json_t *finding_rows(const json_t *summary)
{
	json_t *rows = json_incref(json_object_get(summary, "findings"));
	json_t *row;
	size_t index;

	json_array_foreach(rows, index, row)
		if (gjt_json_text_at(row, "origin"))
			json_object_set_new(row, "file",
					    json_string(basename(gjt_json_text_at(row, "origin"))));
	return rows;
}

/* An image that was rebuilt has a new id, and the same kernels. */
static json_t *image_rows(const json_t *summary)
{
	g_autoptr(GHashTable) first_kernels = g_hash_table_new(g_str_hash, g_str_equal);
	json_t *rows = json_incref(json_object_get(summary, "images"));
	json_t *row;
	size_t index;

	json_array_foreach(json_object_get(summary, "kernels"), index, row) {
		const char *image = gjt_json_text_at(row, "image");
		const char *known = image ? g_hash_table_lookup(first_kernels, image) : NULL;

		if (image && (!known || strcmp(gjt_json_text_at(row, "symbol"), known) < 0))
			g_hash_table_insert(first_kernels, (void *)(uintptr_t)image,
					    (void *)(uintptr_t)gjt_json_text_at(row, "symbol"));
	}
	json_array_foreach(rows, index, row) {
		const char *kernel =
			g_hash_table_lookup(first_kernels, gjt_json_text_at(row, "id"));
		const char *name = gjt_json_text_at(row, "name");

		json_object_set_new(
			row, "file",
			json_string(basename(name ? name : gjt_json_text_at(row, "origin"))));
		json_object_set(row, "same", json_object_get(row, "id"));
		if (kernel)
			json_object_set_new(row, "like", json_string(kernel));
	}
	return rows;
}

static json_t *option_rows(const json_t *summary)
{
	g_autoptr(json_t) rows = json_array();
	g_autoptr(GHashTable) index_by_key = gjt_json_row_index();
	const char *name;
	json_t *image;
	json_t *option;
	size_t index;

	json_array_foreach(json_object_get(summary, "images"), index, image) {
		const char *file = basename(gjt_json_text_at(image, "origin"));

		json_object_foreach(json_object_get(image, "options"), name, option) {
			g_autofree char *values = json_dumps(option, JSON_COMPACT);
			g_autofree char *key = g_strjoin(" ", file, name, values, NULL);
			json_t *row = GJT_JSON_OBJECT("file", json_string(file), "option",
						      json_string(name));

			json_object_update(row, option);
			gjt_json_add(gjt_json_row_for(rows, index_by_key, key, row), "images", 1);
		}
	}
	return g_steal_pointer(&rows);
}

static json_t *kernel_rows(const json_t *summary)
{
	json_t *rows = json_incref(json_object_get(summary, "kernels"));
	json_t *row;
	size_t index;

	json_array_foreach(rows, index, row) {
		const json_int_t runs = json_integer_value(json_object_get(row, "gpu_runs"));
		const char *image = gjt_json_text_at(row, "image");

		json_object_set_new(
			row, "same",
			json_sprintf("%s %s", image ? image : "", gjt_json_text_at(row, "symbol")));
		if (runs)
			json_object_set_new(
				row, "gpu_mean_ns",
				json_integer(json_integer_value(json_object_get(row, "gpu_ns")) /
					     runs));
	}
	return rows;
}

#define COLUMNS(...)                \
	(const struct gjt_column[]) \
	{                           \
		__VA_ARGS__,        \
		{                   \
			0           \
		}                   \
	}
#define COLUMN(key, heading, cell)                      \
	{                                               \
		key, heading, GJT_AS_##cell, GJT_ALWAYS \
	}

const struct gjt_comparison gjt_comparisons[] = {
	{ "environment", "Environment", environment_rows, 1,
	  COLUMNS(COLUMN("name", "setting", TEXT), COLUMN("value", "value", TEXT)), false },
	{ "findings", "Findings", finding_rows, 2,
	  COLUMNS(COLUMN("rule", "rule", TEXT), COLUMN("file", "file", TEXT),
		  COLUMN("severity", "severity", TEXT)),
	  false },
	{ "time", "Where the time went", time_rows, 1,
	  COLUMNS(COLUMN("activity", "activity", TEXT), COLUMN("wall_ns", "wall time", DURATION)),
	  true },
	{ "images", "Images", image_rows, 1,
	  COLUMNS(COLUMN("file", "file", TEXT), COLUMN("id", "id", TEXT),
		  COLUMN("outcomes", "outcome", TALLY), COLUMN("compile_ns", "compiling", DURATION),
		  COLUMN("architectures", "code", TEXT)),
	  false },
	{ "options", "JIT options", option_rows, 2,
	  COLUMNS(COLUMN("file", "file", TEXT), COLUMN("option", "option", TEXT),
		  COLUMN("requested", "requested", NUMBER),
		  COLUMN("effective", "effective", NUMBER), COLUMN("images", "images", COUNT),
		  COLUMN("left_out", "left out", TEXT)),
	  false },
	{ "kernels", "Kernels", kernel_rows, 1,
	  COLUMNS(COLUMN("name", "kernel", TEXT), COLUMN("registers", "registers", NUMBER),
		  COLUMN("spill_store_bytes", "spilled", SIZE),
		  COLUMN("local_bytes", "local", SIZE), COLUMN("shared_bytes", "shared", SIZE),
		  COLUMN("launches", "launches", COUNT),
		  COLUMN("gpu_mean_ns", "on GPU, each", DURATION)),
	  false },
	{ "calls", "Calls", calls_rows, 1,
	  COLUMNS(COLUMN("name", "call", TEXT), COLUMN("count", "count", COUNT),
		  COLUMN("errors", "errors", COUNT), COLUMN("unfinished", "unfinished", COUNT),
		  COLUMN("total_ns", "total", DURATION)),
	  false },
	{ "errors", "Errors", errors_rows, 2,
	  COLUMNS(COLUMN("call", "call", TEXT), COLUMN("name", "error", TEXT),
		  COLUMN("count", "count", COUNT)),
	  false },
	{ 0 },
};

static bool differs(const struct gjt_column *column, const json_t *before, const json_t *after)
{
	const json_t *a = json_object_get(before, column->key);
	const json_t *b = json_object_get(after, column->key);
	const double change = ABS(json_number_value(a) - json_number_value(b));

	/* A run that the cache served has no log to tell of spills, and one without CUPTI no GPU
	 * time. */
	if (column->cell == GJT_AS_SIZE && !(json_is_number(a) && json_is_number(b)))
		return false;
	if (column->cell != GJT_AS_DURATION)
		return (a || b) && !json_equal(a, b);
	return json_is_number(a) && json_is_number(b) &&
	       change >= LEAST_SHARE * MAX(json_number_value(a), json_number_value(b)) &&
	       change >= (strcmp(column->key, "gpu_mean_ns") == 0 ? LEAST_KERNEL_NS : LEAST_NS);
}

static json_t *pick(const json_t *row, const struct gjt_column *columns, size_t most)
{
	json_t *picked = row ? json_object() : json_null();

	for (; row && columns->key && most; columns++, most--)
		json_object_set(picked, columns->key,
				json_object_get(row, columns->key)
					? json_object_get(row, columns->key)
					: json_null());
	return picked;
}

static void add_change(json_t *changes, const struct gjt_comparison *comparison,
		       const json_t *before, const json_t *after)
{
	const struct gjt_column *compared = comparison->columns + comparison->naming_columns;
	bool is_changed = comparison->shows_all || !before || !after;

	for (const struct gjt_column *column = compared; !is_changed && column->key; column++)
		is_changed = differs(column, before, after);
	if (!is_changed)
		return;

	json_t *change =
		pick(after ? after : before, comparison->columns, comparison->naming_columns);

	json_object_set_new(change, "before", pick(before, compared, SIZE_MAX));
	json_object_set_new(change, "after", pick(after, compared, SIZE_MAX));
	json_array_append_new(changes, change);
}

/* Rows pair up in rounds, from the surest likeness to the loosest. NULL leaves a row for later. */
enum round { BY_SAME, BY_LIKE, BY_ALL_COLUMNS, BY_NAME, ROUNDS };

static char *key_of(const struct gjt_comparison *comparison, const json_t *row, enum round round)
{
	if (round == BY_SAME || round == BY_LIKE)
		return g_strdup(gjt_json_text_at(row, round == BY_SAME ? "same" : "like"));

	g_autoptr(json_t) picked = pick(row, comparison->columns,
					round == BY_NAME ? comparison->naming_columns : SIZE_MAX);

	return json_dumps(picked, JSON_COMPACT);
}

static void pair_up(const struct gjt_comparison *comparison, const json_t *before,
		    const json_t *after, enum round round, GHashTable *partners)
{
	g_autoptr(GHashTable) waiting = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							      (GDestroyNotify)g_queue_free);
	json_t *row;
	size_t index;

	json_array_foreach(before, index, row) {
		g_autofree char *key = g_hash_table_contains(partners, row)
					       ? NULL
					       : key_of(comparison, row, round);

		if (key && !g_hash_table_contains(waiting, key))
			g_hash_table_insert(waiting, g_strdup(key), g_queue_new());
		if (key)
			g_queue_push_tail(g_hash_table_lookup(waiting, key), row);
	}
	json_array_foreach(after, index, row) {
		g_autofree char *key = g_hash_table_contains(partners, row)
					       ? NULL
					       : key_of(comparison, row, round);
		GQueue *queue = key ? g_hash_table_lookup(waiting, key) : NULL;

		if (queue && queue->length) {
			g_hash_table_insert(partners, row, g_queue_peek_head(queue));
			g_hash_table_insert(partners, g_queue_pop_head(queue), row);
		}
	}
}

static json_t *compare(const struct gjt_comparison *comparison, const json_t *first,
		       const json_t *second)
{
	g_autoptr(json_t) before = comparison->rows(first);
	g_autoptr(json_t) after = comparison->rows(second);
	g_autoptr(GHashTable) partners = g_hash_table_new(NULL, NULL);
	json_t *changes = json_array();
	json_t *row;
	size_t index;

	for (enum round round = 0; round < ROUNDS; round++)
		pair_up(comparison, before, after, round, partners);
	json_array_foreach(after, index, row)
		add_change(changes, comparison, g_hash_table_lookup(partners, row), row);
	json_array_foreach(before, index, row)
		if (!g_hash_table_contains(partners, row))
			add_change(changes, comparison, row, NULL);
	return changes;
}

static json_t *side(const json_t *summary)
{
	return json_pack("{s:O,s:O,s:O}", "run", json_object_get(summary, "run"), "heading",
			 json_object_get(summary, "heading"), "complete",
			 json_object_get(summary, "complete"));
}

json_t *gjt_diff(const json_t *before, const json_t *after)
{
	json_t *diff = GJT_JSON_OBJECT("schema", json_integer(GJT_SCHEMA), "before", side(before),
				       "after", side(after));

	for (const struct gjt_comparison *comparison = gjt_comparisons; comparison->name;
	     comparison++)
		json_object_set_new(diff, comparison->name, compare(comparison, before, after));
	return diff;
}
