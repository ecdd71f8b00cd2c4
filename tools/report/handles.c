/* The sections on streams, events and modules. */
#include "tools/model/calls.h"
#include "tools/model/gpu.h"
#include "tools/model/objects.h"
#include "tools/report/report.h"

#define STREAM_NON_BLOCKING 1U

static int compare_objects(const void *left, const void *right)
{
	const struct gjt_object *a = *(struct gjt_object *const *)left;
	const struct gjt_object *b = *(struct gjt_object *const *)right;

	return a->created.time != b->created.time ? GJT_ORDER(a->created.time, b->created.time)
						  : GJT_ORDER(a->handle, b->handle);
}

static json_t *stream_name(const struct gjt_object *stream)
{
	g_autofree char *summed =
		stream->stream.members
			? g_strdup_printf("%s more", gjt_count(stream->stream.members).text)
			: NULL;

	if (summed)
		return json_string(summed);
	if (stream->handle > GJT_STREAM_PER_THREAD)
		return gjt_json_handle(stream->handle);
	return json_string(stream->handle == GJT_STREAM_PER_THREAD ? "per-thread" : "legacy");
}

static json_t *stream_row(const struct gjt_process *process, const struct gjt_object *stream,
			  const struct gjt_gpu_time *time)
{
	return GJT_JSON_OBJECT(
		"pid", json_integer(process->pid), "stream", stream_name(stream), "context",
		gjt_json_handle(stream->context), "device", gjt_json_known(stream->device), "flags",
		stream->is_created ? json_integer(stream->stream.flags) : json_null(), "mode",
		stream->is_created
			? json_string(stream->stream.flags & STREAM_NON_BLOCKING ? "non-blocking"
										 : "blocking")
			: json_null(),
		"priority",
		stream->is_created ? json_integer(stream->stream.priority) : json_null(),
		"launches", gjt_json_count(stream->stream.launches), "synchronizes",
		gjt_json_count(stream->stream.waits), "blocked_ns",
		gjt_json_count(stream->stream.blocked_ns), "destroyed",
		json_boolean(stream->is_destroyed), "gpu_ns",
		time ? gjt_json_count(time->ns) : json_null());
}

static int compare_gpu_ids(const void *a, const void *b)
{
	return GJT_ORDER((*(struct gjt_gpu_time *const *)a)->id,
			 (*(struct gjt_gpu_time *const *)b)->id);
}

/* Per-thread streams, and those that the driver makes for a graph, have only CUPTI's number. */
static void add_gpu_streams(json_t *rows, const struct gjt_process *process, GHashTable *listed)
{
	g_autoptr(GPtrArray) times = gjt_values_of(process->gpu->streams);

	g_ptr_array_sort(times, compare_gpu_ids);
	GJT_EACH(const struct gjt_gpu_time, time, times) {
		if (g_hash_table_contains(listed, time))
			continue;

		json_t *row =
			stream_row(process, &(struct gjt_object){ .device = time->device }, time);

		json_object_set_new(row, "stream",
				    json_sprintf("GPU stream %u", (unsigned)time->id));
		json_array_append_new(rows, row);
	}
}

static json_t *make_streams(const struct gjt_subject *subject)
{
	json_t *rows = json_array();

	GJT_EACH(const struct gjt_process, process, subject->run->processes) {
		g_autoptr(GPtrArray) streams = gjt_values_of(process->objects[GJT_STREAM]);
		g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);

		g_ptr_array_extend(streams, process->streams, NULL, NULL);
		g_ptr_array_sort(streams, compare_objects);
		GJT_EACH(const struct gjt_object, stream, streams) {
			const struct gjt_gpu_time *time = gjt_gpu_stream_time(process, stream);

			json_array_append_new(rows, stream_row(process, stream, time));
			g_hash_table_add(listed, (void *)(uintptr_t)time);
		}
		if (process->gpu)
			add_gpu_streams(rows, process, listed);
	}
	gjt_json_sort(rows, "blocked_ns");
	gjt_json_sort(rows, "launches");
	gjt_json_sort(rows, "gpu_ns");
	return rows;
}

const struct gjt_section gjt_streams_section = {
	"streams",
	"Streams",
	make_streams,
	(const struct gjt_column[]){
		{ "pid", "pid", GJT_AS_NUMBER, GJT_IF_VARIED },
		{ "stream", "stream", GJT_AS_TEXT, GJT_ALWAYS },
		{ "context", "context", GJT_AS_TEXT, GJT_IN_FULL },
		{ "device", "device", GJT_AS_NUMBER, GJT_ALWAYS },
		{ "flags", "flags", GJT_AS_NUMBER, GJT_CSV_ONLY },
		{ "mode", "flags", GJT_AS_TEXT, GJT_ALWAYS },
		{ "priority", "priority", GJT_AS_NUMBER, GJT_ALWAYS },
		{ "launches", "launches", GJT_AS_COUNT, GJT_ALWAYS },
		{ "synchronizes", "synchronizes", GJT_AS_COUNT, GJT_ALWAYS },
		{ "blocked_ns", "blocked", GJT_AS_DURATION, GJT_ALWAYS },
		{ "gpu_ns", "on GPU", GJT_AS_DURATION, GJT_IF_USED },
		{ "destroyed", "destroyed", GJT_AS_TEXT, GJT_IN_FULL },
		{ 0 },
	},
	4,
};

static void add_census(json_t *row, struct gjt_census census)
{
	census.created += census.folded_created;
	census.destroyed += census.folded_destroyed;
	gjt_json_add(row, "created", census.created);
	gjt_json_add(row, "destroyed", census.destroyed);
	gjt_json_add(row, "live", census.created - MIN(census.destroyed, census.created));
	gjt_json_add(row, "peak", census.peak);
}

static void add_event_contexts(json_t *rows, const struct gjt_process *process)
{
	g_autoptr(GPtrArray) contexts = gjt_values_of(process->objects[GJT_CONTEXT]);

	g_ptr_array_sort(contexts, compare_objects);
	GJT_EACH(const struct gjt_object, context, contexts) {
		const struct gjt_census *census = g_hash_table_lookup(
			process->event_census, GSIZE_TO_POINTER(context->handle));

		if (!census)
			continue;
		json_t *row = GJT_JSON_OBJECT("pid", json_integer(process->pid), "context",
					      gjt_json_handle(context->handle), "device",
					      gjt_json_known(context->device));

		add_census(row, *census);
		json_array_append_new(rows, row);
	}
}

static json_t *make_events(const struct gjt_subject *subject)
{
	json_t *events = json_object();
	json_t *contexts = json_array();

	GJT_EACH(const struct gjt_process, process, subject->run->processes) {
		struct gjt_call_totals *const *calls = process->calls;
		const struct gjt_call_totals *queries = calls[GJT_CALL_cuEventQuery];
		const struct gjt_call_totals *waits = calls[GJT_CALL_cuEventSynchronize];

		add_census(events, process->census[GJT_CUDA_EVENT]);
		gjt_json_add(events, "records",
			     gjt_call_count(calls[GJT_CALL_cuEventRecord]) +
				     gjt_call_count(calls[GJT_CALL_cuEventRecordWithFlags]));
		gjt_json_add(events, "stream_waits",
			     gjt_call_count(calls[GJT_CALL_cuStreamWaitEvent]));
		gjt_json_add(events, "queries", gjt_call_count(queries));
		gjt_json_add(events, "not_ready", queries ? queries->not_ready : 0);
		gjt_json_add(events, "synchronizes", gjt_call_count(waits));
		gjt_json_add(events, "blocked_ns", waits ? waits->timing.total_ns : 0);
		add_event_contexts(contexts, process);
	}
	json_object_set_new(events, "contexts", contexts);
	return events;
}

const struct gjt_section gjt_events_section = {
	"events",
	"Events",
	make_events,
	(const struct gjt_column[]){
		{ "created", "created", GJT_AS_COUNT, GJT_ALWAYS },
		{ "destroyed", "destroyed", GJT_AS_COUNT, GJT_ALWAYS },
		{ "live", "live", GJT_AS_COUNT, GJT_IN_FULL },
		{ "peak", "peak", GJT_AS_COUNT, GJT_IN_FULL },
		{ "records", "records", GJT_AS_COUNT, GJT_ALWAYS },
		{ "stream_waits", "stream waits", GJT_AS_COUNT, GJT_ALWAYS },
		{ "queries", "queries", GJT_AS_COUNT, GJT_ALWAYS },
		{ "not_ready", "not ready", GJT_AS_COUNT, GJT_ALWAYS },
		{ "synchronizes", "synchronizes", GJT_AS_COUNT, GJT_ALWAYS },
		{ "blocked_ns", "blocked", GJT_AS_DURATION, GJT_ALWAYS },
		{ 0 },
	},
	1,
};

static json_t *make_handles(const struct gjt_subject *subject)
{
	json_t *rows = json_array();

	for (enum gjt_object_kind kind = 0; kind < GJT_OBJECT_KINDS; kind++) {
		g_autoptr(json_t) row =
			GJT_JSON_OBJECT("kind", json_string(gjt_object_kind_names[kind]));

		GJT_EACH(const struct gjt_process, process, subject->run->processes)
			add_census(row, process->census[kind]);
		if (json_integer_value(json_object_get(row, "created")))
			json_array_append(rows, row);
	}
	return rows;
}

const struct gjt_section gjt_handles_section = {
	"handles",
	"Handles",
	make_handles,
	(const struct gjt_column[]){
		{ "kind", "kind", GJT_AS_TEXT, GJT_ALWAYS },
		{ "created", "created", GJT_AS_COUNT, GJT_ALWAYS },
		{ "destroyed", "destroyed", GJT_AS_COUNT, GJT_ALWAYS },
		{ "live", "live at the end", GJT_AS_COUNT, GJT_ALWAYS },
		{ "peak", "peak", GJT_AS_COUNT, GJT_ALWAYS },
		{ 0 },
	},
	GJT_OBJECT_KINDS,
};

static json_t *make_modules(const struct gjt_subject *subject)
{
	json_t *rows = json_array();

	GJT_EACH(const struct gjt_build, build, subject->run->builds) {
		if (build->step != GJT_STEP_LOAD || !build->handle)
			continue;
		const struct gjt_object *module =
			gjt_object_find(build->process, GJT_MODULE, build->handle);

		json_array_append_new(
			rows,
			GJT_JSON_OBJECT(
				"pid", json_integer(build->process->pid), "module",
				gjt_json_handle(build->handle), "call",
				json_string(gjt_call_types[build->call].name), "context",
				gjt_json_handle(build->context), "device",
				gjt_json_known(build->device), "at_ns",
				json_integer(build->start - subject->run->start), "load_ns",
				json_integer(build->duration), "outcome",
				json_string(gjt_outcome_names[build->outcome]), "unloaded",
				json_boolean(module->build != build || module->is_destroyed),
				"image",
				build->image ? json_string(gjt_image_name(build->image->id).text)
					     : json_null(),
				"origin",
				gjt_json_text(build->image ? build->image->origin : NULL)));
	}
	return rows;
}

const struct gjt_section gjt_modules_section = {
	"modules",
	"Modules",
	make_modules,
	(const struct gjt_column[]){
		{ "at_ns", "at", GJT_AS_MOMENT, GJT_ALWAYS },
		{ "pid", "pid", GJT_AS_NUMBER, GJT_IF_VARIED },
		{ "module", "module", GJT_AS_TEXT, GJT_ALWAYS },
		{ "call", "call", GJT_AS_TEXT, GJT_ALWAYS },
		{ "context", "context", GJT_AS_TEXT, GJT_ALWAYS },
		{ "device", "device", GJT_AS_NUMBER, GJT_ALWAYS },
		{ "load_ns", "took", GJT_AS_DURATION, GJT_ALWAYS },
		{ "outcome", "outcome", GJT_AS_TEXT, GJT_ALWAYS },
		{ "unloaded", "unloaded", GJT_AS_TEXT, GJT_ALWAYS },
		{ "image", "image", GJT_AS_TEXT, GJT_ALWAYS },
		{ "origin", "origin", GJT_AS_FILE, GJT_ALWAYS },
		{ 0 },
	},
	0,
};
