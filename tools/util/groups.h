/* Sorts pointers into groups by a key, and keeps the groups in the order in which they began. */
#pragma once

#include <glib.h>

struct gjt_groups {
	GPtrArray *all; /* of GPtrArray, none of them empty */
	GHashTable *by_key;
};

#define GJT_AUTO_GROUPS __attribute__((cleanup(gjt_groups_clear)))

static inline struct gjt_groups gjt_groups_new(void)
{
	return (struct gjt_groups){ g_ptr_array_new_with_free_func(
					    (GDestroyNotify)g_ptr_array_unref),
				    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
}

static inline void gjt_groups_clear(struct gjt_groups *groups)
{
	g_ptr_array_unref(groups->all);
	g_hash_table_unref(groups->by_key);
}

/* Takes over `key`. */
static inline void gjt_groups_add(struct gjt_groups *groups, char *key, void *item)
{
	GPtrArray *group = g_hash_table_lookup(groups->by_key, key);

	if (!group)
		g_ptr_array_add(groups->all, group = g_ptr_array_new());
	g_hash_table_insert(groups->by_key, key, group);
	g_ptr_array_add(group, item);
}
