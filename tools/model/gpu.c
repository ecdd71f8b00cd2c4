#include "tools/model/gpu.h"

#include "tools/model/kernels.h"
#include "tools/util/each.h"

static struct gjt_gpu *gpu_of(struct gjt_process *process)
{
	if (!process->gpu) {
		process->gpu = g_new(struct gjt_gpu, 1);
		*process->gpu = (struct gjt_gpu){
			.kernels = g_hash_table_new_full(NULL, NULL, NULL, g_free),
			.streams = g_hash_table_new_full(NULL, NULL, NULL, g_free),
			.driver_work = g_hash_table_new_full(NULL, NULL, NULL, g_free),
			.stream_ids = g_hash_table_new(NULL, NULL),
		};
	}
	return process->gpu;
}

void gjt_gpu_free(struct gjt_gpu *gpu)
{
	if (!gpu)
		return;
	g_hash_table_unref(gpu->kernels);
	g_hash_table_unref(gpu->streams);
	g_hash_table_unref(gpu->driver_work);
	g_hash_table_unref(gpu->stream_ids);
	g_free(gpu);
}

static struct gjt_gpu_time *add_time(GHashTable *table, uint64_t id, uint64_t count, uint64_t ns)
{
	struct gjt_gpu_time *time = g_hash_table_lookup(table, GSIZE_TO_POINTER(id));

	if (!time) {
		time = g_new(struct gjt_gpu_time, 1);
		*time = (struct gjt_gpu_time){ .id = id, .device = -1 };
		g_hash_table_insert(table, GSIZE_TO_POINTER(id), time);
	}
	time->count += count;
	time->ns += ns;
	return time;
}

static bool began_in_window(const struct gjt_process *process, const struct gjt_event *event,
			    uint64_t ago_ns)
{
	return gjt_window_holds(process->window, (int64_t)((uint64_t)event->time - ago_ns));
}

void gjt_gpu_take_fact(struct gjt_process *process, const struct gjt_event *event)
{
	const struct gjt_fact_gpu_kernel *kernel = GJT_FACT(gpu_kernel, event);
	const struct gjt_fact_gpu_stream *stream = GJT_FACT(gpu_stream, event);
	const struct gjt_fact_driver_work *work = GJT_FACT(driver_work, event);
	struct gjt_gpu *gpu = gpu_of(process);

	if (event->id == GJT_EVENT_gpu_name) {
		add_time(gpu->kernels, GJT_FACT(gpu_name, event)->id, 0, 0)->name =
			gjt_process_keep(process, GJT_FACT(gpu_name, event)->name);
	} else if (event->id == GJT_EVENT_gpu_stream) {
		g_hash_table_insert(
			gpu->stream_ids,
			GSIZE_TO_POINTER(stream->stream ? stream->stream : stream->context),
			GSIZE_TO_POINTER(stream->id));
	} else if (event->id == GJT_EVENT_gpu_kernel &&
		   began_in_window(process, event, kernel->ago_ns)) {
		add_time(gpu->kernels, kernel->name, 1, kernel->duration_ns);
		add_time(gpu->streams, kernel->stream_id, 1, kernel->duration_ns)->device =
			(int)kernel->device;
	} else if (event->id == GJT_EVENT_driver_work &&
		   began_in_window(process, event, work->ago_ns)) {
		const char *kind = gjt_process_keep(process, work->kind);

		add_time(gpu->driver_work, g_str_hash(kind), 1, work->duration_ns)->name = kind;
	}
}

void gjt_gpu_take_folded(struct gjt_process *process, const struct gjt_fact_folded *fact)
{
	add_time(gpu_of(process)->kernels, fact->kernel, fact->count, fact->total_ns);
	add_time(gpu_of(process)->streams, fact->stream, fact->count, fact->total_ns);
}

/* CUPTI gives only the name, so of kernels that share one, the busiest gets the time. */
void gjt_gpu_finish(struct gjt_process *process)
{
	if (!process->gpu)
		return;

	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) times = gjt_values_of(process->gpu->kernels);

	GJT_EACH(struct gjt_kernel, kernel, process->kernels) {
		const struct gjt_kernel *rival = g_hash_table_lookup(by_name, kernel->name);

		if (!rival || kernel->launches > rival->launches)
			g_hash_table_insert(by_name, (void *)(uintptr_t)kernel->name, kernel);
	}
	GJT_EACH(const struct gjt_gpu_time, time, times) {
		const char *name = time->name ? time->name : "other kernels";
		struct gjt_kernel *kernel = g_hash_table_lookup(by_name, name);

		if (!time->count)
			continue;
		if (!kernel)
			kernel = gjt_kernel_named(process, NULL, name);
		kernel->gpu_runs += time->count;
		kernel->gpu_ns += time->ns;
	}
}

uint32_t gjt_gpu_stream_id(const struct gjt_process *process, uint64_t stream)
{
	return process->gpu ? GPOINTER_TO_UINT(g_hash_table_lookup(process->gpu->stream_ids,
								   GSIZE_TO_POINTER(stream)))
			    : 0;
}

const struct gjt_gpu_time *gjt_gpu_stream_time(const struct gjt_process *process,
					       const struct gjt_object *stream)
{
	const uint32_t id = stream->handle == GJT_STREAM_LEGACY
				    ? gjt_gpu_stream_id(process, stream->context)
				    : stream->stream.gpu_id;

	return id ? g_hash_table_lookup(process->gpu->streams, GUINT_TO_POINTER(id)) : NULL;
}
