/* Loops over GLib's containers of pointers. */
#pragma once

#include <glib.h>

/* GJT_EACH(const struct gjt_build, build, run->builds): for a GPtrArray that holds no NULL, or that
 * is NULL itself. The loop must not change the array. */
#define GJT_EACH(type, item, array)                                                               \
	for (type * item, *const *item##_at =                                                     \
				  (array) && (array)->len ? (type *const *)(array)->pdata : NULL; \
	     item##_at && item##_at < (type *const *)(array)->pdata + (array)->len &&             \
	     (item = *item##_at);                                                                 \
	     item##_at++)

#define GJT_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* The values of a hash table, in an array that borrows them. */
static inline GPtrArray *gjt_values_of(GHashTable *table)
{
	GPtrArray *values = g_ptr_array_sized_new(g_hash_table_size(table));
	GHashTableIter iterator;
	void *value;

	for (g_hash_table_iter_init(&iterator, table);
	     g_hash_table_iter_next(&iterator, NULL, &value);)
		g_ptr_array_add(values, value);
	return values;
}
