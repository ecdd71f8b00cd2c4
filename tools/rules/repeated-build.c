#include "tools/rules/finding.h"

/* Builds with the same key give the same code. */
static char *key_of(const struct gjt_build *build)
{
	GString *key = g_string_new(NULL);

	g_string_printf(key, "%u %u", build->step, gjt_gpu_of(build));
	/* Each process and context needs its own copy, so there only compiling again is waste. */
	if (build->outcome != GJT_COMPILED)
		g_string_append_printf(key, " %p %" G_GUINT64_FORMAT, (const void *)build->process,
				       build->context);
	gjt_append_build_settings(key, build);
	return g_string_free(key, FALSE);
}

static void check(struct gjt_inquiry *inquiry, const GPtrArray *builds)
{
	g_autoptr(GHashTable) processes = g_hash_table_new(NULL, NULL);
	const struct gjt_build *last = builds->pdata[builds->len - 1];
	int64_t total_ns = 0;
	int64_t longest_ns = 0;

	GJT_EACH(const struct gjt_build, build, builds) {
		total_ns += build->duration;
		longest_ns = MAX(longest_ns, build->duration);
		g_hash_table_add(processes, build->process);
	}
	if (total_ns - longest_ns < GJT_NOTICEABLE_NS)
		return;
	const guint process_count = g_hash_table_size(processes);
	const char *caller = gjt_caller_name(last->process, last->caller);
	g_autofree char *trace = gjt_trace_argument(inquiry);
	struct gjt_finding *finding = gjt_find(
		inquiry, GJT_WARNING, last->image->origin,
		"%s (image %s) was %s %s, which wasted %s", gjt_image_label(last->image),
		gjt_image_name(last->image->id).text,
		last->outcome == GJT_COMPILED ? "compiled" : "loaded",
		gjt_counted(builds->len, "time").text, gjt_duration(total_ns - longest_ns).text);

	gjt_cost(finding, total_ns - longest_ns);
	gjt_evidence(finding, "by %s in %s%s%s", gjt_call_types[last->call].name,
		     gjt_counted(process_count, "process").text, caller ? ", called from " : "",
		     caller ? caller : "");
	if (process_count < builds->len)
		gjt_fix(finding, "build it once, and keep the module or the cubin");
	else if (gjt_build_is_drivers(last))
		gjt_fix(finding, "before the job, fill the cache once with  gpujittrace warm%s",
			trace);
	else
		gjt_fix(finding, "have one rank build it, and give the others the cubin");
}

GJT_RULE(repeated_build)
{
	GJT_EACH(const struct gjt_image_use, use, inquiry->inventory->images) {
		if (use->loads < 2 || use->total_ns < GJT_NOTICEABLE_NS)
			continue;
		GJT_AUTO_GROUPS struct gjt_groups groups = gjt_groups_new();

		GJT_EACH(struct gjt_build, build, use->builds)
			if (gjt_build_is_load(build) && build->outcome != GJT_FAILED)
				gjt_groups_add(&groups, key_of(build), build);
		GJT_EACH(const GPtrArray, builds, groups.all)
			check(inquiry, builds);
	}
}
