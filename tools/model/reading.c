#include "tools/model/reading.h"

#include "tools/model/calls.h"
#include "tools/util/capacity.h"
#include "tools/util/terminal.h"

#define PLAIN_BATCH 128U
#define QUIET_US G_USEC_PER_SEC
#define REDRAW_US (G_USEC_PER_SEC / 10)

static void clear_results(struct gjt_reading *reading)
{
	g_clear_pointer(&reading->processes, g_ptr_array_unref);
	g_clear_pointer(&reading->damage, g_free);
}

void gjt_reading_free(void *data)
{
	clear_results(data);
	g_free(data);
}

static struct gjt_process *process_for(struct gjt_reading *reading, GHashTable *by_pid,
				       const struct gjt_event *event)
{
	struct gjt_process *process = g_hash_table_lookup(by_pid, GINT_TO_POINTER(event->pid));

	if (!process || gjt_process_is_replaced(process, event)) {
		process = gjt_process_new(reading->trace, event, reading->window);
		g_hash_table_insert(by_pid, GINT_TO_POINTER(event->pid), process);
		g_ptr_array_add(reading->processes, process);
	}
	return process;
}

static void take_plain_calls(struct gjt_source *source, struct gjt_process *process)
{
	struct gjt_plain_call calls[PLAIN_BATCH];
	size_t count;

	do {
		count = source->next_plain(source, process->pid, calls, PLAIN_BATCH);
		gjt_process_take_plain(process, calls, count);
	} while (count == PLAIN_BATCH);
}

static void read_one(void *data, void *finished)
{
	struct gjt_reading *reading = data;
	g_autoptr(GHashTable) by_pid = g_hash_table_new(NULL, NULL);
	struct gjt_source *source = gjt_source_open(reading->trace, reading->reader);
	struct gjt_process *process = NULL;

	clear_results(reading);
	reading->processes = g_ptr_array_new_with_free_func(gjt_process_free);
	for (const struct gjt_event *event; (event = source->next(source));) {
		if (G_UNLIKELY(!process || process->pid != event->pid ||
			       event->id == GJT_EVENT_process))
			process = process_for(reading, by_pid, event);
		gjt_process_take(process, event);
		if (G_UNLIKELY(reading->only_identity) && event->id != GJT_EVENT_loss)
			break;
		if (source->next_plain && !reading->only_identity && !gjt_is_entry(event->id))
			take_plain_calls(source, process);
	}
	for (guint i = 0; i < reading->processes->len; i++)
		gjt_calls_finish(reading->processes->pdata[i]);
	reading->discarded = source->discarded;
	reading->damage = g_steal_pointer(&source->damage);
	gjt_source_close(source);
	g_async_queue_push(finished, reading);
}

static uint64_t total_bytes(const GPtrArray *readings)
{
	uint64_t bytes = 1;

	for (guint i = 0; i < readings->len; i++)
		bytes += gjt_trace_bytes(((struct gjt_reading *)readings->pdata[i])->trace);
	return bytes;
}

void gjt_read_all(GPtrArray *readings)
{
	g_autoptr(GAsyncQueue) finished = g_async_queue_new();
	GThreadPool *pool =
		g_thread_pool_new(read_one, finished, (int)gjt_usable_cpus(), FALSE, NULL);
	int64_t next_drawing = g_get_monotonic_time() + QUIET_US;
	uint64_t total = 0;

	gjt_bytes_read = 0;
	for (guint i = 0; i < readings->len; i++)
		g_thread_pool_push(pool, readings->pdata[i], NULL);
	for (guint left = readings->len; left;) {
		left -= g_async_queue_timeout_pop(finished, REDRAW_US) != NULL;
		if (g_get_monotonic_time() < next_drawing)
			continue;
		total = total ? total : total_bytes(readings);
		next_drawing = g_get_monotonic_time() + REDRAW_US / 2;
		gjt_show_progress("reading", (double)gjt_bytes_read / (double)total);
	}
	if (total)
		gjt_show_progress("", -1);
	g_thread_pool_free(pool, FALSE, TRUE);
}
