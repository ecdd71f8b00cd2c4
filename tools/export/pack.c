#include "tools/export/pack.h"

#include "src/common/run.h"
#include "src/common/text.h"
#include "tools/model/inventory.h"
#include "tools/model/playback.h"
#include "tools/read/rewrite.h"
#include "tools/util/terminal.h"

struct packing {
	const struct gjt_run *run;
	struct gjt_rewriter *rewriter;
	GHashTable *wanted_starts; /* the times at which the calls to keep began, or NULL for all */
	GHashTable *saved_ids;
	GPtrArray *processes;
	uint64_t calls, logs;
};

struct thread {
	struct gjt_rewritten_stream *stream;
	uint64_t open_calls; /* a bit for each, innermost lowest: whether it is kept */
	unsigned depth;
	bool keeps_last;
	GSList *held_ids; /* of the saved images among the facts before an entry */
	bool is_before_entry;
};

struct process {
	const char *name;
	int32_t pid;
	GHashTable *threads;
};

static void free_thread(void *thread)
{
	g_slist_free(((struct thread *)thread)->held_ids);
	g_free(thread);
}

static void free_process(void *process)
{
	g_hash_table_unref(((struct process *)process)->threads);
	g_free(process);
}

static void *add_process(void *data, const struct gjt_process *identity)
{
	struct packing *packing = data;
	const struct gjt_process *known = identity;
	struct process *process = g_new(struct process, 1);

	/* Its first event comes before the one that names its host. */
	for (guint i = 0; !known->is_described && i < packing->run->processes->len; i++)
		if (((struct gjt_process *)packing->run->processes->pdata[i])->trace ==
		    identity->trace)
			known = packing->run->processes->pdata[i];
	*process = (struct process){
		gjt_rewriter_add_process(packing->rewriter, known->host, identity->pid),
		identity->pid, g_hash_table_new_full(NULL, NULL, NULL, free_thread)
	};
	g_ptr_array_add(packing->processes, process);
	return process;
}

static struct thread *thread_of(const struct packing *packing, struct process *process, int32_t tid)
{
	struct thread *thread = g_hash_table_lookup(process->threads, GINT_TO_POINTER(tid));

	if (!thread) {
		thread = g_new0(struct thread, 1);
		thread->stream = gjt_rewriter_add_stream(packing->rewriter, process->name,
							 process->pid, tid);
		g_hash_table_insert(process->threads, GINT_TO_POINTER(tid), thread);
	}
	return thread;
}

static bool wants_call(const struct packing *packing, int64_t time)
{
	return gjt_window_holds(packing->run->window, time) &&
	       (!packing->wanted_starts ||
		g_hash_table_contains(packing->wanted_starts, GSIZE_TO_POINTER(time)));
}

static bool take_entry(struct packing *packing, struct thread *thread,
		       const struct gjt_event *event)
{
	const bool keeps = wants_call(packing, event->time);

	gjt_rewrite_end_hold(thread->stream, keeps);
	for (const GSList *id = thread->held_ids; keeps && id; id = id->next)
		g_hash_table_add(packing->saved_ids, id->data);
	g_clear_slist(&thread->held_ids, NULL);
	thread->is_before_entry = false;
	thread->open_calls = thread->open_calls << 1 | keeps;
	thread->depth++;
	packing->calls += keeps;
	return keeps;
}

static bool take_exit(const struct packing *packing, struct thread *thread,
		      const struct gjt_event *event)
{
	thread->keeps_last =
		thread->depth ? thread->open_calls & 1 : wants_call(packing, event->time);
	thread->open_calls >>= 1;
	thread->depth -= thread->depth > 0;
	return thread->keeps_last;
}

/* The facts of a build go where its call goes, and some come before the call is known. */
static bool take_fact(struct packing *packing, struct thread *thread, const struct gjt_event *event)
{
	switch (event->id) {
	case GJT_EVENT_image:
		if (strcmp(GJT_FACT(image, event)->role, "output") == 0)
			return thread->keeps_last;
		gjt_rewrite_hold(thread->stream);
		return thread->is_before_entry = true;
	case GJT_EVENT_saved:
		if (thread->is_before_entry)
			thread->held_ids = g_slist_prepend(
				thread->held_ids, GSIZE_TO_POINTER(GJT_FACT(saved, event)->id));
		else if (thread->keeps_last)
			g_hash_table_add(packing->saved_ids,
					 GSIZE_TO_POINTER(GJT_FACT(saved, event)->id));
		return thread->is_before_entry || thread->keeps_last;
	case GJT_EVENT_log:
		packing->logs += thread->keeps_last ? strlen(GJT_FACT(log, event)->text) : 0;
		return thread->keeps_last;
	case GJT_EVENT_option:
	case GJT_EVENT_build:
	case GJT_EVENT_symbols:
		return thread->keeps_last;
	case GJT_EVENT_message:
		return thread->open_calls & 1;
	case GJT_EVENT_kernel:
	case GJT_EVENT_folded:
	case GJT_EVENT_gpu_name:
	case GJT_EVENT_gpu_kernel:
	case GJT_EVENT_driver_work:
		return !packing->wanted_starts;
	default:
		return true;
	}
}

static void take(void *data, void *process, const struct gjt_event *event)
{
	struct thread *thread = thread_of(data, process, event->tid);

	if (gjt_is_fact(event->id)    ? take_fact(data, thread, event)
	    : gjt_is_entry(event->id) ? take_entry(data, thread, event)
				      : take_exit(data, thread, event))
		gjt_rewrite(thread->stream, event);
}

static void want_failures(GHashTable *starts, const struct gjt_process *process)
{
	GJT_EACH(const struct gjt_build, build, process->builds) {
		const struct gjt_build *unit = gjt_build_unit(build);

		if (!gjt_build_went_wrong(build))
			continue;
		/* A link or a program is only made again from all of its steps. */
		g_hash_table_add(starts, GSIZE_TO_POINTER(unit->start));
		GJT_EACH(const struct gjt_build, step, unit->steps)
			g_hash_table_add(starts, GSIZE_TO_POINTER(step->start));
	}
	/* A library's error comes out of a later call. */
	GJT_EACH(const struct gjt_incident, incident, process->incidents)
		if (incident->build && incident->build->outcome == GJT_FAILED)
			g_hash_table_add(starts, GSIZE_TO_POINTER(incident->first.time));
}

static void add_notice(struct packing *packing, const char *message)
{
	const union gjt_value values[GJT_MAX_FIELDS] = { { .text = "unseen" },
							 { .text = message } };
	struct process *first = packing->processes->pdata[0];

	gjt_rewrite(
		thread_of(packing, first, 0)->stream,
		&(struct gjt_event){ GJT_EVENT_notice, first->pid, 0, packing->run->end, values });
}

/* What the first trace lacked, and what was left out now, must not pass for a quiet program. */
static void add_notices(struct packing *packing)
{
	if (packing->wanted_starts)
		add_notice(packing, "the trace was packed with --failed, and has no other calls");
	else if (packing->run->selection->since || packing->run->selection->until)
		add_notice(packing, "the trace was packed with only a period of the run");
	GJT_EACH(const struct gjt_reading, reading, packing->run->readings)
		if (reading->discarded || reading->damage)
			add_notice(packing,
				   reading->damage ? reading->damage : "LTTng discarded events");
}

static int compare_ids(const void *a, const void *b)
{
	return GJT_ORDER((uintptr_t)a, (uintptr_t)b);
}

static json_t *add_code(const struct packing *packing)
{
	GJT_AUTO_INVENTORY struct gjt_inventory inventory = gjt_inventory_of(packing->run);
	g_autoptr(GList) ids = g_list_sort(g_hash_table_get_keys(packing->saved_ids), compare_ids);
	json_t *rows = json_array();

	for (const GList *id = ids; id; id = id->next) {
		const struct gjt_image_use *use = g_hash_table_lookup(
			inventory.images_by_id, &(uint64_t){ GPOINTER_TO_SIZE(id->data) });
		g_autoptr(GError) error = NULL;
		struct gjt_image image;
		g_autofree char *content =
			use ? gjt_inventory_load(&inventory, use->image, &image, &error) : NULL;
		g_autofree char *name =
			content ? g_build_filename(GJT_IMAGES_FOLDER, basename(use->saved->saved),
						   NULL)
				: NULL;

		if (error)
			gjt_tell("leaving out an image: %s", error->message);
		if (!content)
			continue;
		gjt_rewriter_add_file(packing->rewriter, name, content, use->image->bytes);
		json_array_append_new(rows,
				      GJT_JSON_OBJECT("file", gjt_json_text(name), "bytes",
						      gjt_json_count(use->image->bytes), "name",
						      gjt_json_text(gjt_image_label(use->image))));
	}
	return rows;
}

json_t *gjt_pack(FILE *file, const char *file_name, const struct gjt_run *run, bool only_failed,
		 GError **error)
{
	g_autoptr(GHashTable) starts = only_failed ? g_hash_table_new(NULL, NULL) : NULL;
	g_autoptr(GHashTable) saved_ids = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) processes = g_ptr_array_new_with_free_func(free_process);
	char folder[128] = GJT_FOLDER_PREFIX;

	gjt_copy_plain_name(folder + strlen(folder), sizeof folder - strlen(folder), run->name);
	GJT_EACH(const struct gjt_process, process, run->processes)
		if (only_failed)
			want_failures(starts, process);
	if (only_failed && !g_hash_table_size(starts)) {
		gjt_fail(error,
			 "no load, link or compile failed in this run; pack it without --failed");
		return NULL;
	}

	struct packing packing = {
		run, gjt_rewriter_new(file, file_name, folder), starts, saved_ids, processes, 0, 0
	};

	gjt_play(run, &(struct gjt_listener){ add_process, take, NULL, &packing }, NULL);
	if (processes->len)
		add_notices(&packing);

	g_autoptr(json_t) contents = GJT_JSON_OBJECT(
		"processes", gjt_json_count(processes->len), "calls", gjt_json_count(packing.calls),
		"log_bytes", gjt_json_count(packing.logs), "code", add_code(&packing));

	return gjt_rewriter_finish(packing.rewriter, error) ? g_steal_pointer(&contents) : NULL;
}
