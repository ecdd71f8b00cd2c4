#include "tools/report/json.h"

#include "tools/util/each.h"
#include "tools/util/units.h"

json_t *gjt_json_text(const char *text)
{
	if (!text)
		return json_null();
	json_t *value = json_string(text);
	g_autofree char *mended = value ? NULL : g_utf8_make_valid(text, -1);

	return value ? value : json_string(mended);
}

json_t *gjt_json_optional_text(const char *text)
{
	return gjt_json_text(text && *text ? text : NULL);
}

json_t *gjt_json_count(uint64_t count)
{
	return json_integer((json_int_t)MIN(count, INT64_MAX));
}

json_t *gjt_json_known(int64_t number)
{
	return number < 0 ? json_null() : json_integer(number);
}

json_t *gjt_json_handle(uint64_t handle)
{
	return handle ? json_string(gjt_handle(handle).text) : json_null();
}

json_t *gjt_json_texts(const GPtrArray *texts)
{
	json_t *array = json_array();

	GJT_EACH(const char, text, texts)
		json_array_append_new(array, gjt_json_text(text));
	return array;
}

json_t *gjt_json_words(const char *text)
{
	g_auto(GStrv) words = g_strsplit(text, " ", -1);
	json_t *array = json_array();

	for (char **word = words; *word; word++)
		json_array_append_new(array, gjt_json_text(*word));
	return array;
}

json_t *gjt_json_keys(json_t *object)
{
	json_t *keys = json_array();

	for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
		json_array_append_new(keys, json_string(json_object_iter_key(at)));
	return keys;
}

json_t *gjt_json_object(const void *const *keys_and_values)
{
	json_t *object = json_object();

	for (const void *const *pair = keys_and_values; *pair; pair += 2)
		json_object_set_new_nocheck(object, pair[0], (json_t *)(uintptr_t)pair[1]);
	return object;
}

json_t *gjt_json_at(const json_t *object, const char *path)
{
	const char *dot = strchr(path, '.');

	g_autofree char *head = dot ? g_strndup(path, (size_t)(dot - path)) : NULL;

	return dot ? json_object_get(json_object_get(object, head), dot + 1)
		   : json_object_get(object, path);
}

void gjt_json_add(json_t *object, const char *key, uint64_t amount)
{
	json_object_set_new(object, key, gjt_json_count(gjt_json_count_at(object, key) + amount));
}

GHashTable *gjt_json_row_index(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

json_t *gjt_json_row_for(json_t *rows, GHashTable *index, const char *key, json_t *new_row)
{
	json_t *row = g_hash_table_lookup(index, key);

	if (row) {
		json_decref(new_row);
		return row;
	}
	g_hash_table_insert(index, g_strdup(key), new_row);
	json_array_append_new(rows, new_row);
	return new_row;
}

static int compare_members(const void *a, const void *b, void *key)
{
	return GJT_ORDER(
		json_integer_value(json_object_get(*(json_t *const *)b, *(const char **)key)),
		json_integer_value(json_object_get(*(json_t *const *)a, *(const char **)key)));
}

void gjt_json_sort(json_t *array, const char *key)
{
	g_autoptr(GPtrArray) rows = g_ptr_array_new();

	for (size_t i = 0; i < json_array_size(array); i++)
		g_ptr_array_add(rows, json_incref(json_array_get(array, i)));
	g_ptr_array_sort_with_data(rows, compare_members, &key);
	for (guint i = 0; i < rows->len; i++)
		json_array_set_new(array, i, rows->pdata[i]);
}

void gjt_json_print(FILE *file, const json_t *value)
{
	/* ASCII only, so that no character in it means anything to a terminal. */
	json_dumpf(value, file, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6));
	fputc('\n', file);
}
