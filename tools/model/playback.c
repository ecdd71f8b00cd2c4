#include "tools/model/playback.h"

#include "tools/read/merge.h"
#include "tools/util/terminal.h"

#define PAUSE_US (G_USEC_PER_SEC / 10)
/* A script may start its next process a moment after the last one ends. */
#define IDLE_PAUSES 10

struct known_process {
	struct gjt_process *identity;
	void *listeners; /* NULL until it has an event for the listener */
	bool is_taken;
};

struct known_trace {
	const struct gjt_trace *trace;
	GHashTable *by_pid;
	struct known_process *last;
};

struct playback {
	const struct gjt_run *run;
	const struct gjt_listener *listener;
	struct gjt_merge merge;
	GArray *traces; /* in the order of the sources */
	GPtrArray *processes;
	GHashTable *paths;
	GPtrArray *later_finds; /* arrays of traces that appeared while following */
};

static void free_process(void *data)
{
	gjt_process_free(((struct known_process *)data)->identity);
	g_free(data);
}

static void add_trace(struct playback *playback, const struct gjt_trace *trace)
{
	const struct known_trace known = { trace, g_hash_table_new(NULL, NULL), NULL };

	g_array_append_val(playback->traces, known);
	gjt_merge_add(&playback->merge,
		      gjt_source_open(trace, gjt_selection_reader(playback->run->selection)));
}

/* A rank that starts while the run is followed has a command of its own. */
static bool is_taken(const struct playback *playback, const struct gjt_process *process)
{
	const struct gjt_process *first = playback->run->processes->pdata[0];

	return gjt_run_takes(playback->run, process) ||
	       (playback->listener->wait && *first->job && strcmp(first->job, process->job) == 0 &&
		gjt_selection_takes(playback->run->selection, process));
}

static struct known_process *process_of(struct playback *playback, struct known_trace *trace,
					const struct gjt_event *event)
{
	struct known_process *process = trace->last;

	if (!process || process->identity->pid != event->pid)
		process = g_hash_table_lookup(trace->by_pid, GINT_TO_POINTER(event->pid));
	if (!process ||
	    (event->id == GJT_EVENT_process && gjt_process_is_replaced(process->identity, event))) {
		process = g_new0(struct known_process, 1);
		process->identity = gjt_process_new(trace->trace, event, GJT_ALL_TIME);
		process->is_taken = is_taken(playback, process->identity);
		g_hash_table_insert(trace->by_pid, GINT_TO_POINTER(event->pid), process);
		g_ptr_array_add(playback->processes, process);
	}
	return trace->last = process;
}

static void play_to_end(struct playback *playback)
{
	const struct gjt_listener *listener = playback->listener;
	size_t index;

	for (const struct gjt_event *event; (event = gjt_merge_next(&playback->merge, &index));) {
		struct known_process *process = process_of(
			playback, &g_array_index(playback->traces, struct known_trace, index),
			event);

		if (event->id == GJT_EVENT_process || event->id == GJT_EVENT_finish ||
		    event->id == GJT_EVENT_loss) {
			gjt_process_take_fact(process->identity, event);
			process->is_taken = is_taken(playback, process->identity);
		}
		if (process->is_taken) {
			if (!process->listeners)
				process->listeners =
					listener->add_process(listener->data, process->identity);
			listener->take(listener->data, process->listeners, event);
		}
	}
}

static void add_new_traces(struct playback *playback)
{
	g_autoptr(GPtrArray) traces = gjt_find_traces(playback->run->selection->paths, NULL);
	const guint before = playback->traces->len;

	GJT_EACH(const struct gjt_trace, trace, traces)
		if (trace->is_own_layout && !g_hash_table_contains(playback->paths, trace->path)) {
			g_hash_table_add(playback->paths, trace->path);
			add_trace(playback, trace);
		}
	if (playback->traces->len > before)
		g_ptr_array_add(playback->later_finds, g_steal_pointer(&traces));
}

/* A process on another machine cannot be asked, so it counts until its trace says that it ended. */
static bool may_write_more(const struct playback *playback)
{
	GJT_EACH(const struct known_process, process, playback->processes) {
		const struct gjt_process *identity = process->identity;

		if (process->is_taken &&
		    (gjt_process_is_running(identity) ||
		     (!identity->has_exited && strcmp(identity->host, g_get_host_name()) != 0)))
			return true;
	}
	return false;
}

static void follow(struct playback *playback)
{
	GJT_EACH(const struct gjt_trace, trace, playback->run->traces)
		g_hash_table_add(playback->paths, trace->path);
	for (int idle = 0; idle < IDLE_PAUSES; idle = may_write_more(playback) ? 0 : idle + 1) {
		playback->listener->wait(playback->listener->data);
		g_usleep(PAUSE_US);
		gjt_merge_refresh(&playback->merge);
		add_new_traces(playback);
		play_to_end(playback);
	}
}

static void tell_of_gaps(const struct playback *playback)
{
	GJT_EACH(const struct gjt_source, source, playback->merge.sources) {
		if (source->damage)
			gjt_tell("calls may be missing: %s", source->damage);
		if (source->discarded)
			gjt_tell("calls are missing: LTTng discarded %s",
				 gjt_counted(source->discarded, "event").text);
	}
	GJT_EACH(const struct known_process, process, playback->processes) {
		const struct gjt_process *identity = process->identity;

		if (process->is_taken && identity->dropped)
			gjt_tell("calls are missing: process %d could not record %s", identity->pid,
				 gjt_counted(identity->dropped, "event").text);
		if (process->is_taken && identity->is_folded)
			gjt_tell(
				"process %d reached GPUJITTRACE_MAX_SIZE, so some of its calls are only in the summary's totals",
				identity->pid);
	}
}

bool gjt_play(const struct gjt_run *run, const struct gjt_listener *listener, GError **error)
{
	GJT_EACH(const struct gjt_reading, reading, run->readings)
		if (listener->wait &&
		    (!reading->trace->is_own_layout || reading->reader != GJT_READER_AUTO))
			return gjt_fail(
				error,
				"--follow needs a trace from this version's own recorder; for LTTng, use a live session and babeltrace2");
	struct playback playback = {
		run,
		listener,
		gjt_merge_new(),
		g_array_new(FALSE, FALSE, sizeof(struct known_trace)),
		g_ptr_array_new_with_free_func(free_process),
		g_hash_table_new(g_str_hash, g_str_equal),
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
	};

	GJT_EACH(const struct gjt_reading, reading, run->readings)
		add_trace(&playback, reading->trace);
	play_to_end(&playback);
	if (listener->wait)
		follow(&playback);
	tell_of_gaps(&playback);
	gjt_merge_clear(&playback.merge);
	for (guint i = 0; i < playback.traces->len; i++)
		g_hash_table_unref(g_array_index(playback.traces, struct known_trace, i).by_pid);
	g_array_unref(playback.traces);
	g_ptr_array_unref(playback.processes);
	g_hash_table_unref(playback.paths);
	g_ptr_array_unref(playback.later_finds);
	return true;
}
