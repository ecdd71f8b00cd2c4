#include "tools/model/phases.h"

struct edge {
	int64_t time;
	enum gjt_phase phase;
	int change;
};

enum gjt_phase gjt_build_phase(const struct gjt_build *build)
{
	if (!gjt_build_is_drivers(build))
		return GJT_PHASE_COMPILER_LIBRARIES;
	return build->compile_ns || build->outcome == GJT_COMPILED ||
			       (!build->is_finished && build->usable == GJT_USABLE_PTX)
		       ? GJT_PHASE_DRIVER_JIT
		       : GJT_PHASE_LOADING;
}

int64_t gjt_build_end(const struct gjt_build *build)
{
	return build->is_finished ? build->start + build->duration : build->process->end;
}

int64_t gjt_builds_wall_ns(const GPtrArray *builds)
{
	int64_t covered_until = INT64_MIN;
	int64_t total = 0;

	GJT_EACH(const struct gjt_build, build, builds) {
		total += MAX(gjt_build_end(build) - MAX(build->start, covered_until), 0);
		covered_until = MAX(covered_until, gjt_build_end(build));
	}
	return total;
}

static void add_span(GArray *edges, enum gjt_phase phase, int64_t start, int64_t end)
{
	const struct edge pair[] = { { start, phase, 1 }, { MAX(start, end), phase, -1 } };

	g_array_append_vals(edges, pair, 2);
}

static int compare_edges(const void *a, const void *b)
{
	return GJT_ORDER(((const struct edge *)a)->time, ((const struct edge *)b)->time);
}

struct gjt_phases gjt_phases_of(const struct gjt_run *run)
{
	g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(struct edge));
	const int64_t start = MAX(run->start, run->window.since);
	const int64_t end = MAX(start, MIN(run->end, run->window.until));
	struct gjt_phases phases = { .wall_ns = end - start };
	int active[GJT_PHASE_COUNT] = { 0 };
	int64_t now = start;

	GJT_EACH(const struct gjt_build, build, run->builds)
		add_span(edges, gjt_build_phase(build), build->start, gjt_build_end(build));
	GJT_EACH(const struct gjt_process, process, run->processes)
		if (gjt_process_is_compiler(process))
			add_span(edges, GJT_PHASE_COMPILER_PROCESSES, process->start, process->end);
	add_span(edges, GJT_PHASE_REST, start, end);
	g_array_sort(edges, compare_edges);
	for (guint i = 0; i < edges->len; i++) {
		const struct edge *edge = &g_array_index(edges, struct edge, i);
		const int64_t until = CLAMP(edge->time, now, end);
		enum gjt_phase phase = 0;

		while (phase < GJT_PHASE_REST && active[phase] <= 0)
			phase++;
		phases.ns[phase] += until - now;
		now = until;
		active[edge->phase] += edge->change;
	}
	return phases;
}
