#include "tools/model/process.h"

#include <errno.h>
#include <signal.h>

#include "tools/model/builds.h"
#include "tools/model/calls.h"
#include "tools/model/gpu.h"
#include "tools/model/incidents.h"
#include "tools/model/kernels.h"
#include "tools/model/objects.h"

#define MOST_NOTICES 64

static void free_thread(void *data)
{
	struct gjt_thread *thread = data;

	g_slist_free(thread->pushed_contexts);
	gjt_build_free(thread->next_build);
	g_free(thread);
}

struct gjt_process *gjt_process_new(const struct gjt_trace *trace, const struct gjt_event *first,
				    struct gjt_window window)
{
	struct gjt_process *process = g_new0(struct gjt_process, 1);

	process->trace = trace;
	process->window = window;
	process->strings = g_string_chunk_new(1024);
	process->pid = first->pid;
	process->rank = -1;
	process->run = process->job = process->host = process->program = "";
	process->families = GJT_ALL_FAMILIES;
	process->start = process->end = first->time;
	process->variables = g_hash_table_new(g_str_hash, g_str_equal);
	for (enum gjt_option_id id = 0; id < GJT_OPTION_COUNT; id++)
		process->overrides[id] = GJT_UNSET;
	process->devices = g_array_new(FALSE, FALSE, sizeof(struct gjt_fact_device));
	process->callers = g_hash_table_new(NULL, NULL);
	process->notices = g_ptr_array_new_with_free_func(g_free);
	process->threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread);
	process->denied_peers = g_array_new(FALSE, FALSE, sizeof(int));
	gjt_incidents_init(process);
	gjt_objects_init(process);
	gjt_builds_init(process);
	return process;
}

void gjt_process_free(void *data)
{
	struct gjt_process *process = data;

	if (!process)
		return;
	gjt_calls_clear(process);
	gjt_incidents_clear(process);
	gjt_objects_clear(process);
	gjt_builds_clear(process);
	gjt_gpu_free(process->gpu);
	g_hash_table_unref(process->variables);
	g_array_unref(process->devices);
	g_hash_table_unref(process->callers);
	g_ptr_array_unref(process->notices);
	g_hash_table_unref(process->threads);
	g_array_unref(process->denied_peers);
	g_string_chunk_free(process->strings);
	g_free(process);
}

struct gjt_thread *gjt_process_find_thread(struct gjt_process *process, int32_t tid)
{
	struct gjt_thread *thread = g_hash_table_lookup(process->threads, GINT_TO_POINTER(tid));

	if (!thread) {
		thread = g_new0(struct gjt_thread, 1);
		thread->tid = tid;
		g_hash_table_insert(process->threads, GINT_TO_POINTER(tid), thread);
	}
	return process->thread_cache[(uint32_t)tid % GJT_THREAD_CACHE_SIZE] = thread;
}

bool gjt_process_is_replaced(const struct gjt_process *process, const struct gjt_event *event)
{
	return event->id == GJT_EVENT_process && process->is_described &&
	       process->instance != GJT_FACT(process, event)->instance;
}

void gjt_keep_values(struct gjt_process *process, const struct gjt_event *event, void *copy)
{
	const struct gjt_event_type *type = &gjt_event_types[event->id];

	for (size_t i = 0; i < type->field_count; i++) {
		union gjt_value value = event->values[i];

		if (type->fields[i].show == GJT_SHOW_TEXT)
			value.text = gjt_process_keep(process, value.text);
		memcpy((union gjt_value *)copy + i, &value, sizeof value);
	}
}

static void take_identity(struct gjt_process *process, const struct gjt_event *event)
{
	struct gjt_fact_process fact = { .families = "" };

	gjt_keep_values(process, event, &fact);
	process->is_described = true;
	process->format = (unsigned)fact.format;
	process->instance = fact.instance;
	process->run = fact.run;
	process->job = fact.job;
	process->host = fact.host;
	process->program = fact.program;
	process->parent = (int32_t)fact.parent;
	process->rank = (int32_t)fact.rank;
	process->start = event->time - (int64_t)MIN(fact.age_ns, (uint64_t)MAX(event->time, 0));
	gjt_parse_families(gjt_span_of(fact.families), &process->families);
}

static void take_device(struct gjt_process *process, const struct gjt_event *event)
{
	const int64_t device = GJT_FACT(device, event)->device;
	struct gjt_fact_device fact;

	if (device < 0 || gjt_process_device(process, (int)device))
		return;
	gjt_keep_values(process, event, &fact);
	g_array_append_val(process->devices, fact);
}

static void take_notice(struct gjt_process *process, const struct gjt_event *event)
{
	struct gjt_fact_notice fact = { 0 };

	if (process->notices->len == MOST_NOTICES)
		return;
	gjt_keep_values(process, event, &fact);
	for (guint i = 0; i < process->notices->len; i++)
		if (((struct gjt_fact_notice *)process->notices->pdata[i])->message == fact.message)
			return;
	g_ptr_array_add(process->notices, g_memdup2(&fact, sizeof fact));
}

static void take_message(struct gjt_process *process, const struct gjt_event *event)
{
	struct gjt_thread *thread = gjt_process_thread(process, event->tid);

	if (thread->depth && !thread->open[thread->depth - 1].message)
		thread->open[thread->depth - 1].message =
			gjt_process_keep(process, GJT_FACT(message, event)->text);
}

static void take_setting(struct gjt_process *process, const struct gjt_event *event)
{
	if (event->id == GJT_EVENT_variable) {
		g_hash_table_insert(process->variables,
				    g_string_chunk_insert_const(process->strings,
								GJT_FACT(variable, event)->name),
				    g_string_chunk_insert_const(process->strings,
								GJT_FACT(variable, event)->value));
		return;
	}
	const enum gjt_option_id id =
		gjt_option_named(gjt_span_of(GJT_FACT(override, event)->name));

	if (id != GJT_OPTION_COUNT)
		process->overrides[id] = GJT_FACT(override, event)->value;
}

void gjt_process_take_fact(struct gjt_process *process, const struct gjt_event *event)
{
	switch (event->id) {
	case GJT_EVENT_process:
		take_identity(process, event);
		break;
	case GJT_EVENT_variable:
	case GJT_EVENT_override:
		take_setting(process, event);
		break;
	case GJT_EVENT_driver:
		gjt_keep_values(process, event, &process->driver);
		break;
	case GJT_EVENT_device:
		take_device(process, event);
		break;
	case GJT_EVENT_cache:
		gjt_keep_values(process, event, &process->cache);
		break;
	case GJT_EVENT_cache_use:
		process->cache_use = *GJT_FACT(cache_use, event);
		break;
	case GJT_EVENT_message:
		take_message(process, event);
		break;
	case GJT_EVENT_finish:
		process->has_exited = true;
		process->exit_status = (int)GJT_FACT(finish, event)->status;
		break;
	case GJT_EVENT_caller:
		g_hash_table_insert(process->callers,
				    GUINT_TO_POINTER((unsigned)GJT_FACT(caller, event)->id),
				    g_string_chunk_insert_const(process->strings,
								GJT_FACT(caller, event)->frames));
		break;
	case GJT_EVENT_notice:
		take_notice(process, event);
		break;
	case GJT_EVENT_loss:
		process->dropped += GJT_FACT(loss, event)->dropped;
		process->drop_error = (int)GJT_FACT(loss, event)->error;
		process->is_folded = GJT_FACT(loss, event)->folds;
		process->has_torn_fold = GJT_FACT(loss, event)->folds % 2;
		break;
	case GJT_EVENT_folded:
		gjt_calls_take_folded(process, event);
		break;
	case GJT_EVENT_gpu_name:
	case GJT_EVENT_gpu_stream:
	case GJT_EVENT_gpu_kernel:
	case GJT_EVENT_driver_work:
		gjt_gpu_take_fact(process, event);
		break;
	case GJT_EVENT_kernel:
		gjt_kernels_take_fact(process, GJT_FACT(kernel, event));
		break;
	default:
		gjt_builds_take_fact(process, event);
	}
}

bool gjt_process_is_running(const struct gjt_process *process)
{
	return !process->has_exited && process->pid > 0 &&
	       strcmp(process->host, g_get_host_name()) == 0 &&
	       (kill(process->pid, 0) == 0 || errno == EPERM);
}

const struct gjt_fact_device *gjt_process_device(const struct gjt_process *process, int device)
{
	for (guint i = 0; i < process->devices->len; i++)
		if (device < 0 ||
		    g_array_index(process->devices, struct gjt_fact_device, i).device == device)
			return &g_array_index(process->devices, struct gjt_fact_device, i);
	return NULL;
}

const char *gjt_process_variable(const struct gjt_process *process, const char *name)
{
	return g_hash_table_lookup(process->variables, name);
}
