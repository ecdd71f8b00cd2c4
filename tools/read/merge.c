#include "tools/read/merge.h"

#include "tools/util/heap.h"

static void close_source(void *source)
{
	gjt_source_close(source);
}

struct gjt_merge gjt_merge_new(void)
{
	return (struct gjt_merge){ g_ptr_array_new_with_free_func(close_source),
				   g_array_new(FALSE, FALSE, sizeof(struct gjt_heap_entry)),
				   false };
}

void gjt_merge_clear(struct gjt_merge *merge)
{
	g_ptr_array_unref(merge->sources);
	g_array_unref(merge->heap);
}

static struct gjt_heap_entry fetch(const struct gjt_merge *merge, size_t index)
{
	struct gjt_source *source = merge->sources->pdata[index];
	const struct gjt_event *event = source->next(source);

	return (struct gjt_heap_entry){ event ? event->time : 0, index, (void *)(uintptr_t)event };
}

static void start(struct gjt_merge *merge, size_t index)
{
	const struct gjt_heap_entry entry = fetch(merge, index);

	if (entry.item)
		gjt_heap_push(merge->heap, entry);
}

void gjt_merge_add(struct gjt_merge *merge, struct gjt_source *source)
{
	g_ptr_array_add(merge->sources, source);
	start(merge, merge->sources->len - 1);
}

const struct gjt_event *gjt_merge_next(struct gjt_merge *merge, size_t *index)
{
	struct gjt_heap_entry *top = gjt_heap_top(merge->heap);

	if (merge->top_is_used) {
		*top = fetch(merge, top->order);
		if (top->item)
			gjt_heap_settle(merge->heap);
		else
			gjt_heap_pop(merge->heap);
	}
	merge->top_is_used = merge->heap->len;
	if (!merge->heap->len)
		return NULL;
	*index = top->order;
	return top->item;
}

void gjt_merge_refresh(struct gjt_merge *merge)
{
	for (size_t index = 0; index < merge->sources->len; index++) {
		struct gjt_source *source = merge->sources->pdata[index];

		source->refresh(source);
		start(merge, index);
	}
}
