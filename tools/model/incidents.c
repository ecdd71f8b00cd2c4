#include "tools/model/incidents.h"

/* Beyond this many, incidents are told apart only by call and result. */
#define MOST_DETAILED 4096U

/* The loader's failures count once for each image, and a lookup's once for each name. */
static const void *subject_of(const struct gjt_incident *incident)
{
	const char *name = gjt_incident_text(incident, "name");

	if (incident->kernel)
		return incident->kernel;
	return *name ? name : NULL;
}

static const void *image_of(const struct gjt_incident *incident)
{
	return incident->build ? incident->build->image : NULL;
}

static guint hash_incident(const void *data)
{
	const struct gjt_incident *incident = data;

	return g_direct_hash(subject_of(incident)) * 31 + g_direct_hash(image_of(incident)) * 7 +
	       (guint)incident->result * GJT_CALL_COUNT + incident->first.call;
}

static bool have_same_peer(const struct gjt_incident *a, const struct gjt_incident *b)
{
	return a->first.call != GJT_CALL_cuCtxEnablePeerAccess ||
	       (a->device == b->device && a->objects[0].handle == b->objects[0].handle);
}

static gboolean are_alike(const void *left, const void *right)
{
	const struct gjt_incident *a = left;
	const struct gjt_incident *b = right;

	return a->first.call == b->first.call && a->result == b->result &&
	       a->is_stale == b->is_stale && subject_of(a) == subject_of(b) &&
	       image_of(a) == image_of(b) && have_same_peer(a, b);
}

void gjt_incidents_init(struct gjt_process *process)
{
	process->incidents = g_ptr_array_new_with_free_func(g_free);
	process->incident_index = g_hash_table_new(hash_incident, are_alike);
}

void gjt_incidents_clear(struct gjt_process *process)
{
	g_hash_table_unref(process->incident_index);
	g_ptr_array_unref(process->incidents);
}

static struct gjt_incident describe(const struct gjt_process *process,
				    const struct gjt_thread *thread,
				    const struct gjt_open_call *call)
{
	struct gjt_incident incident = {
		.first = { call->start, thread->tid, call->call },
		.last_time = call->start,
		.count = 1,
		.is_stale = call->is_stale,
		.has_inputs = true,
		.context = thread->context ? thread->context->handle : 0,
		.device = thread->context ? thread->context->device : -1,
		.build = call->build,
		.message = call->message,
		.launches_before = process->launches,
	};

	memcpy(incident.inputs, call->inputs, sizeof incident.inputs);
	for (size_t i = 0; i < G_N_ELEMENTS(call->objects) && call->objects[i]; i++) {
		const struct gjt_object *object = call->objects[i];

		incident.objects[i] = *object;
		if (object->kind == GJT_KERNEL && object->kernel) {
			incident.kernel = object->kernel;
			incident.build = object->kernel->build;
		} else if (object->kind == GJT_MODULE) {
			incident.build = object->build;
		}
	}
	return incident;
}

static struct gjt_incident *keep(struct gjt_process *process, const struct gjt_incident *incident)
{
	struct gjt_incident *copy = g_memdup2(incident, sizeof *incident);

	g_ptr_array_add(process->incidents, copy);
	return copy;
}

static bool add_to_like(struct gjt_process *process, const struct gjt_incident *incident)
{
	struct gjt_incident *like = g_hash_table_lookup(process->incident_index, incident);

	if (like) {
		like->count += incident->count;
		like->last_time = MAX(like->last_time, incident->last_time);
	}
	return like;
}

void gjt_incident_add_bare(struct gjt_process *process, struct gjt_moment moment, int result,
			   uint64_t count)
{
	const struct gjt_incident incident = { .first = moment,
					       .last_time = moment.time,
					       .count = count,
					       .result = result,
					       .device = -1 };

	if (!add_to_like(process, &incident))
		g_hash_table_add(process->incident_index, keep(process, &incident));
}

void gjt_incident_add(struct gjt_process *process, const struct gjt_thread *thread,
		      const struct gjt_open_call *call, int result)
{
	struct gjt_incident incident = describe(process, thread, call);

	incident.result = result;
	if (add_to_like(process, &incident))
		return;
	/* Builds have a record each anyway. */
	if (process->incidents->len < MOST_DETAILED || call->build)
		g_hash_table_add(process->incident_index, keep(process, &incident));
	else if (gjt_is_error(call->call, result))
		gjt_incident_add_bare(process, incident.first, result, 1);
}

void gjt_incident_add_unfinished(struct gjt_process *process, const struct gjt_thread *thread,
				 const struct gjt_open_call *call)
{
	struct gjt_incident incident = describe(process, thread, call);

	incident.is_unfinished = true;
	keep(process, &incident);
}

const char *gjt_result_name(enum gjt_call_id call, int64_t result)
{
	return gjt_constant_name(gjt_event_types[gjt_exit_of(call)].fields[0].constants, result);
}

const char *gjt_incident_text(const struct gjt_incident *incident, const char *name)
{
	const int index = incident->has_inputs
				  ? gjt_field_named(gjt_entry_of(incident->first.call), name)
				  : -1;

	return index < 0 ? "" : incident->inputs[index].text;
}

char *gjt_describe_result(enum gjt_call_id call, int result)
{
	const char *name = gjt_result_name(call, result);

	return name ? g_strdup_printf("%s (%d)", name, result)
		    : g_strdup_printf("%s %d", call == GJT_CALL_compiler ? "exit status" : "error",
				      result);
}
