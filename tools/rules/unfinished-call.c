#include "tools/rules/finding.h"

/* A running program's call is only suspect once it has taken this long. */
#define HANG_NS (2 * GJT_SECOND)
#define MOST_CALLS_LISTED 12U

struct stuck {
	const struct gjt_process *process;
	const struct gjt_incident *incident;
	int64_t age; /* -1 if its process is gone */
};

static int compare_stuck(const void *a, const void *b)
{
	return GJT_ORDER(((const struct stuck *)a)->incident->first.time,
			 ((const struct stuck *)b)->incident->first.time);
}

static void cite_call(struct gjt_finding *finding, const struct gjt_inquiry *inquiry,
		      const struct stuck *stuck)
{
	const struct gjt_incident *incident = stuck->incident;
	g_autofree char *who = gjt_describe_process(stuck->process);
	g_autofree char *subject =
		incident->kernel
			? gjt_short_name(incident->kernel->name)
			: g_strdup(incident->build ? gjt_image_label(incident->build->image) : "");
	const int64_t age = stuck->age >= 0 ? stuck->age : inquiry->run->end - incident->first.time;

	gjt_evidence(finding, "%s, thread %d: in %s%s%s since %s, %s %s", who, incident->first.tid,
		     gjt_call_types[incident->first.call].name, *subject ? " of " : "", subject,
		     gjt_run_moment(inquiry->run, incident->first.time).text,
		     gjt_duration(age).text, stuck->age >= 0 ? "ago" : "before the trace ends");
}

static void report(struct gjt_inquiry *inquiry, GArray *calls, bool is_running)
{
	if (!calls->len)
		return;
	g_array_sort(calls, compare_stuck);
	const struct stuck *first = &g_array_index(calls, struct stuck, 0);
	const struct gjt_call_type *type = &gjt_call_types[first->incident->first.call];
	struct gjt_finding *finding =
		is_running ? gjt_find(inquiry, first->age >= HANG_NS ? GJT_WARNING : GJT_NOTE, NULL,
				      "the program is still running, and has been in %s for %s",
				      type->name, gjt_duration(first->age).text)
			   : gjt_find(inquiry, GJT_ERROR, NULL,
				      "the program crashed or was killed inside %s", type->name);

	gjt_cost(finding, MAX(first->age, 0));
	for (guint i = 0; i < MIN(calls->len, MOST_CALLS_LISTED); i++)
		cite_call(finding, inquiry, &g_array_index(calls, struct stuck, i));
	if (calls->len > MOST_CALLS_LISTED)
		gjt_evidence(finding, "and %u more: gpujittrace show --failed",
			     calls->len - MOST_CALLS_LISTED);
	gjt_cite_ranks(finding, inquiry);
	if (type->traits & GJT_TRAIT_BUILDS)
		gjt_fix(finding,
			"the compiler is slow or has crashed on that image; try  --jit optimization-level=1");
	else if ((type->traits & GJT_TRAIT_BLOCKS) || type->family == GJT_FAMILY_MEMORY)
		gjt_fix(finding,
			"the call waits for the GPU, so start with the last kernel of the first process above");
	else
		gjt_fix(finding,
			"check the call's handles and pointers with  gpujittrace show --failed");
}

GJT_RULE(unfinished_call)
{
	g_autoptr(GArray) running = g_array_new(FALSE, FALSE, sizeof(struct stuck));
	g_autoptr(GArray) ended = g_array_new(FALSE, FALSE, sizeof(struct stuck));

	/* A program may exit while one of its threads waits. */
	GJT_EACH_INCIDENT(inquiry, process, incident) {
		if (!incident->is_unfinished || process->has_exited ||
		    !gjt_claim(inquiry, incident))
			continue;
		const bool is_running = gjt_process_is_running(process);
		const struct stuck stuck = {
			process, incident,
			is_running ? MAX(g_get_real_time() * 1000 - incident->first.time, 0) : -1
		};

		g_array_append_val(is_running ? running : ended, stuck);
	}
	report(inquiry, running, true);
	report(inquiry, ended, false);
}
