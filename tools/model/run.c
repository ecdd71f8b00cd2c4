#include "tools/model/run.h"

#include "tools/model/grouping.h"
#include "tools/util/terminal.h"

#define MOST_NAMES_LISTED 8U

static int compare_processes(const void *left, const void *right)
{
	const struct gjt_process *a = *(struct gjt_process *const *)left;
	const struct gjt_process *b = *(struct gjt_process *const *)right;

	return a->start != b->start ? GJT_ORDER(a->start, b->start) : GJT_ORDER(a->pid, b->pid);
}

static int compare_builds(const void *left, const void *right)
{
	return GJT_ORDER((*(struct gjt_build *const *)left)->start,
			 (*(struct gjt_build *const *)right)->start);
}

static GPtrArray *all_processes(const GPtrArray *readings)
{
	GPtrArray *processes = g_ptr_array_new();

	GJT_EACH(const struct gjt_reading, reading, readings)
		g_ptr_array_extend(processes, reading->processes, NULL, NULL);
	g_ptr_array_sort(processes, compare_processes);
	return processes;
}

static bool fail_for_name(const char *name, const GPtrArray *groups, GError **error)
{
	g_autoptr(GString) names = g_string_new(NULL);

	for (guint i = groups->len; i-- && groups->len - i <= MOST_NAMES_LISTED;)
		g_string_append_printf(names, "%s, ", ((struct gjt_group *)groups->pdata[i])->name);
	return gjt_fail(error, "--run %s: no such run; expected %sor all", name, names->str);
}

static bool choose_group(struct gjt_run *run, const GPtrArray *processes, GError **error)
{
	g_autoptr(GPtrArray) groups = gjt_group_processes(processes);
	const char *wanted = run->selection->run;
	const struct gjt_group *chosen = NULL;

	if (g_strcmp0(wanted, "all") == 0 || (!wanted && !groups->len)) {
		run->name = g_strdup("all");
		return true;
	}
	GJT_EACH(const struct gjt_group, group, groups)
		if (!wanted || g_hash_table_contains(group->commands, wanted))
			chosen = group;
	if (!chosen)
		return fail_for_name(wanted, groups, error);
	run->name = g_strdup(chosen->name);
	run->start = chosen->start;
	run->commands = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	GJT_EACH(const struct gjt_process, process, processes)
		if (g_hash_table_contains(chosen->commands, process->run))
			g_hash_table_add(run->commands, g_strdup(process->run));
	GJT_EACH(const struct gjt_group, group, groups)
		if (group != chosen)
			g_ptr_array_add(run->other_names, g_strdup(group->name));
	return true;
}

bool gjt_run_takes(const struct gjt_run *run, const struct gjt_process *process)
{
	/* A snapshot may have lost the event that says whose a process is. */
	return (!run->commands || !process->is_described ||
		g_hash_table_contains(run->commands, process->run)) &&
	       gjt_selection_takes(run->selection, process);
}

static void collect_processes(struct gjt_run *run)
{
	g_autoptr(GPtrArray) processes = all_processes(run->readings);

	g_ptr_array_set_size(run->processes, 0);
	GJT_EACH(struct gjt_process, process, processes)
		if (gjt_run_takes(run, process))
			g_ptr_array_add(run->processes, process);
}

/* A trace that gave no process at all stays, since its damage may be this run's. */
static void drop_unneeded_readings(struct gjt_run *run)
{
	for (guint i = run->readings->len; i--;) {
		const struct gjt_reading *reading = run->readings->pdata[i];
		bool is_needed = !reading->processes->len;

		GJT_EACH(const struct gjt_process, process, reading->processes)
			is_needed |= gjt_run_takes(run, process);
		if (!is_needed)
			g_ptr_array_remove_index(run->readings, i);
	}
}

static bool check_processes(const struct gjt_run *run, const GPtrArray *processes, GError **error)
{
	GJT_EACH(const struct gjt_process, process, processes)
		if (process->format > GJT_FORMAT_VERSION)
			return gjt_fail(
				error,
				"%s has trace format %u, and this gpujittrace reads up to %d: upgrade it",
				process->trace->path, process->format, GJT_FORMAT_VERSION);
	if (processes->len)
		return true;
	GJT_EACH(const struct gjt_reading, reading, run->readings)
		if (reading->damage)
			return gjt_fail(error, "cannot read the trace: %s", reading->damage);
	return gjt_fail(error, "%s has no events",
			((struct gjt_trace *)run->traces->pdata[0])->path);
}

/* An LTTng trace can hold any number of processes, so only reading all of it tells who they are. */
static void read_identities(struct gjt_run *run)
{
	GJT_EACH(struct gjt_trace, trace, run->traces) {
		const struct gjt_reading reading = { .trace = trace,
						     .window = GJT_ALL_TIME,
						     .only_identity = trace->is_embedded,
						     .reader =
							     gjt_selection_reader(run->selection) };

		trace->hides_code = run->selection->hides_code;
		g_ptr_array_add(run->readings, g_memdup2(&reading, sizeof reading));
	}
	gjt_read_all(run->readings);
}

bool gjt_run_choose(struct gjt_run *run, const struct gjt_selection *selection, GError **error)
{
	run->selection = selection;
	run->other_names = g_ptr_array_new_with_free_func(g_free);
	run->gaps = g_ptr_array_new_with_free_func(g_free);
	run->readings = g_ptr_array_new_with_free_func(gjt_reading_free);
	run->processes = g_ptr_array_new();
	run->builds = g_ptr_array_new();
	if (!gjt_selection_check(selection, error) ||
	    !(run->traces = gjt_find_traces(selection->paths, error)))
		return false;
	read_identities(run);
	g_autoptr(GPtrArray) processes = all_processes(run->readings);

	if (!check_processes(run, processes, error))
		return false;
	run->start = ((struct gjt_process *)processes->pdata[0])->start;
	if (!choose_group(run, processes, error))
		return false;
	run->window = gjt_selection_window(selection, run->start);
	if (run->window.since > run->window.until)
		return gjt_fail(error, "--since %s is after --until %s", selection->since,
				selection->until);
	drop_unneeded_readings(run);
	collect_processes(run);
	return run->processes->len || gjt_fail(error, "run %s has no process with that %s",
					       run->name, selection->ranks ? "rank" : "pid");
}

G_GNUC_PRINTF(2, 3) static void add_gap(struct gjt_run *run, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_ptr_array_add(run->gaps, g_strdup_vprintf(format, arguments));
	va_end(arguments);
}

static void find_process_gaps(struct gjt_run *run, const struct gjt_process *process)
{
	run->dropped += process->dropped;
	if (process->dropped)
		add_gap(run, "process %d could not record %s: %s", process->pid,
			gjt_counted(process->dropped, "event").text,
			g_strerror(process->drop_error));
	if (process->has_torn_fold)
		add_gap(run,
			"process %d stopped while its trace was being folded to its size limit",
			process->pid);
	if (process->has_cut_totals)
		add_gap(run,
			"process %d has only totals for part of that period, which are left out",
			process->pid);
	if (!process->is_described)
		add_gap(run, "the start of process %d is not in the trace", process->pid);
	GJT_EACH(const struct gjt_fact_notice, notice, process->notices)
		if (strcmp(notice->kind, "unseen") == 0)
			add_gap(run, "process %d: %s", process->pid, notice->message);
}

static void sum_up(struct gjt_run *run)
{
	run->end = run->start;
	GJT_EACH(const struct gjt_reading, reading, run->readings) {
		run->dropped += reading->discarded;
		if (reading->discarded)
			add_gap(run, "LTTng discarded %s; give its channel larger buffers",
				gjt_counted(reading->discarded, "event").text);
		if (reading->damage)
			add_gap(run, "%s", reading->damage);
	}
	GJT_EACH(const struct gjt_process, process, run->processes) {
		run->end = MAX(run->end, process->end);
		find_process_gaps(run, process);
		GJT_EACH(struct gjt_build, build, process->builds)
			if (build->is_in_window)
				g_ptr_array_add(run->builds, build);
	}
	g_ptr_array_sort(run->builds, compare_builds);
}

bool gjt_run_load(struct gjt_run *run, const struct gjt_selection *selection, GError **error)
{
	g_autoptr(GPtrArray) unread = g_ptr_array_new();

	if (!gjt_run_choose(run, selection, error))
		return false;
	GJT_EACH(struct gjt_reading, reading, run->readings) {
		if (reading->only_identity || selection->since || selection->until)
			g_ptr_array_add(unread, reading);
		reading->only_identity = false;
		reading->window = run->window;
	}
	gjt_read_all(unread);
	collect_processes(run);
	sum_up(run);
	return true;
}

void gjt_run_clear(struct gjt_run *run)
{
	GPtrArray **arrays[] = { &run->other_names, &run->processes, &run->builds,
				 &run->gaps,        &run->readings,  &run->traces };

	for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
		g_clear_pointer(arrays[i], g_ptr_array_unref);
	g_clear_pointer(&run->commands, g_hash_table_unref);
	g_free(run->name);
}

struct gjt_word gjt_run_moment(const struct gjt_run *run, int64_t time)
{
	return run->selection->wall_clock ? gjt_wall_clock(time) : gjt_duration(time - run->start);
}
