/* Merges things that each give events in order. GLib has no heap, and this is on the reader's hot
 * path. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct gjt_heap_entry {
	int64_t time;
	uint64_t order; /* decides between equal times */
	void *item;
};

static inline struct gjt_heap_entry *gjt_heap_top(const GArray *heap)
{
	return (void *)heap->data;
}

static inline bool gjt_heap_is_before(const struct gjt_heap_entry *a,
				      const struct gjt_heap_entry *b)
{
	return a->time < b->time || (a->time == b->time && a->order < b->order);
}

/* After the top entry has changed. */
static inline void gjt_heap_settle(GArray *heap)
{
	struct gjt_heap_entry *entries = gjt_heap_top(heap);

	for (size_t at = 0, child; (child = 2 * at + 1) < heap->len; at = child) {
		child += child + 1 < heap->len &&
			 gjt_heap_is_before(&entries[child + 1], &entries[child]);
		if (!gjt_heap_is_before(&entries[child], &entries[at]))
			return;
		const struct gjt_heap_entry later = entries[at];

		entries[at] = entries[child];
		entries[child] = later;
	}
}

static inline void gjt_heap_pop(GArray *heap)
{
	g_array_remove_index_fast(heap, 0);
	gjt_heap_settle(heap);
}

static inline void gjt_heap_push(GArray *heap, struct gjt_heap_entry entry)
{
	size_t at = heap->len;

	g_array_append_val(heap, entry);
	struct gjt_heap_entry *entries = gjt_heap_top(heap);

	for (; at && gjt_heap_is_before(&entry, &entries[(at - 1) / 2]); at = (at - 1) / 2)
		entries[at] = entries[(at - 1) / 2];
	entries[at] = entry;
}
