#include "tools/rules/finding.h"

/* A program has settled once it has launched this often, for this long, without building. */
#define SETTLED_LAUNCHES 100U
#define SETTLED_NS GJT_SECOND
#define MOST_LISTED 5U

static GPtrArray *late_builds(const struct gjt_inquiry *inquiry, const struct gjt_process *process)
{
	GPtrArray *late = g_ptr_array_new();
	const struct gjt_build *previous = NULL;
	bool has_settled = false;

	GJT_EACH(struct gjt_build, build, process->builds) {
		if (inquiry->late_from != GJT_NOT_GIVEN)
			has_settled = build->start >= inquiry->late_from;
		else if (previous)
			has_settled |= build->launches_before - previous->launches_before >=
					       SETTLED_LAUNCHES &&
				       build->start - gjt_build_end(previous) >= SETTLED_NS;
		if (has_settled && build->is_in_window &&
		    (gjt_build_is_load(build) || build->step == GJT_STEP_LINK))
			g_ptr_array_add(late, build);
		previous = build;
	}
	return late;
}

static int compare_durations(const void *a, const void *b)
{
	return GJT_ORDER((*(struct gjt_build *const *)b)->duration,
			 (*(struct gjt_build *const *)a)->duration);
}

static const struct gjt_kernel *kernel_from(const struct gjt_build *build)
{
	const struct gjt_kernel *best = NULL;

	GJT_EACH(const struct gjt_kernel, kernel, build->process->kernels) {
		const struct gjt_known_image *image = kernel->image;
		const bool is_its =
			kernel->build == build ||
			(image && image->made_from && image->made_from->pdata[0] == build->image);

		if (is_its && (!best || kernel->launches > best->launches))
			best = kernel;
	}
	return best;
}

static void report(struct gjt_inquiry *inquiry, const struct gjt_process *process, GPtrArray *late)
{
	const int64_t ns = gjt_builds_wall_ns(late);
	g_autofree char *who = gjt_describe_process(process);

	g_ptr_array_sort(late, compare_durations);
	const struct gjt_build *worst = late->pdata[0];
	/* Loading a ready kernel when it is first needed is the driver's normal way. */
	const bool matters = inquiry->late_from != GJT_NOT_GIVEN ||
			     (worst->duration >= GJT_NOTICEABLE_NS && worst->outcome != GJT_BINARY);
	struct gjt_finding *finding =
		gjt_find(inquiry, matters ? GJT_WARNING : GJT_NOTE, gjt_origin_of(worst),
			 "%s stalled for %s in %s after it had settled", who, gjt_duration(ns).text,
			 gjt_counted(late->len, "build").text);

	gjt_cost(finding, ns);
	for (guint i = 0; i < MIN(late->len, MOST_LISTED); i++) {
		const struct gjt_build *build = late->pdata[i];
		const struct gjt_kernel *kernel = kernel_from(build);
		g_autofree char *name = kernel ? gjt_short_name(kernel->name) : NULL;

		gjt_evidence(finding, "%s at %s: %s of %s%s%s", gjt_duration(build->duration).text,
			     gjt_run_moment(inquiry->run, build->start).text,
			     gjt_call_types[build->call].name, gjt_image_label(build->image),
			     name ? ", for " : "", name ? name : "");
	}
	gjt_fix(finding, "run these kernels once while the program warms up");
	if (gjt_build_is_drivers(worst))
		gjt_fix(finding,
			"export CUDA_MODULE_LOADING=EAGER  to load all of the runtime's kernels at the start");
}

GJT_RULE(late_load)
{
	GJT_EACH(const struct gjt_process, process, inquiry->run->processes) {
		g_autoptr(GPtrArray) late = late_builds(inquiry, process);

		if (late->len)
			report(inquiry, process, late);
	}
}
