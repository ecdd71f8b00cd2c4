#include "tools/rules/finding.h"

/* Fewer live objects than this are no trouble, however they came about. */
#define LEAST_HANDLES 100U
#define LEAST_BUILDS 20U
/* No pool is this large. */
#define BEYOND_ANY_POOL 20000U
#define PERIODS 4U

/* A pool is made in one go. A leak grows in every part of the work that follows its start. */
static bool keeps_growing(const struct gjt_process *process, const GPtrArray *live)
{
	const uint64_t end = process->launches + process->waits;
	uint64_t start = end;
	guint counts[PERIODS] = { 0 };

	GJT_EACH(const struct gjt_object, object, live)
		start = MIN(start, object->work_before);
	GJT_EACH(const struct gjt_object, object, live)
		counts[(object->work_before - start) * PERIODS / (end - start + 1)]++;
	for (unsigned i = 0; i < PERIODS; i++)
		if (counts[i] < live->len / (4 * PERIODS))
			return false;
	return true;
}

static bool is_leak(const struct gjt_process *process, const GPtrArray *live)
{
	const enum gjt_object_kind kind = ((const struct gjt_object *)live->pdata[0])->kind;

	if (kind != GJT_STREAM && kind != GJT_CUDA_EVENT)
		return live->len >= LEAST_BUILDS;
	return live->len >= BEYOND_ANY_POOL ||
	       (live->len >= LEAST_HANDLES && keeps_growing(process, live));
}

static const char *commonest_caller(const struct gjt_process *process, const GPtrArray *live)
{
	g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
	unsigned best = 0;
	guint best_count = 0;

	GJT_EACH(const struct gjt_object, object, live) {
		const guint count = GPOINTER_TO_UINT(g_hash_table_lookup(
					    counts, GUINT_TO_POINTER(object->caller))) +
				    1;

		g_hash_table_insert(counts, GUINT_TO_POINTER(object->caller),
				    GUINT_TO_POINTER(count));
		if (object->caller &&
		    (count > best_count || (count == best_count && object->caller < best))) {
			best = object->caller;
			best_count = count;
		}
	}
	return gjt_caller_name(process, best);
}

static void report(struct gjt_inquiry *inquiry, const struct gjt_process *process,
		   const GPtrArray *live)
{
	static const char *const endings[GJT_OBJECT_KINDS] = {
		[GJT_STREAM] = "cuStreamDestroy or cudaStreamDestroy",
		[GJT_CUDA_EVENT] = "cuEventDestroy or cudaEventDestroy",
		[GJT_MODULE] = "cuModuleUnload or cuLibraryUnload",
		[GJT_LINK] = "cuLinkDestroy or nvJitLinkDestroy",
		[GJT_PROGRAM] = "nvrtcDestroyProgram",
	};
	const struct gjt_object *sample = live->pdata[0];
	const char *caller = commonest_caller(process, live);
	g_autofree char *who = gjt_describe_process(process);
	int64_t first = INT64_MAX;
	int64_t last = INT64_MIN;

	GJT_EACH(const struct gjt_object, object, live) {
		first = MIN(first, object->created.time);
		last = MAX(last, object->created.time);
	}
	struct gjt_finding *finding =
		gjt_find(inquiry, GJT_WARNING,
			 sample->kind == GJT_MODULE ? gjt_origin_of(sample->build) : NULL,
			 "%s left %s%s alive, and kept making more", who,
			 gjt_counted(live->len, gjt_object_kind_names[sample->kind]).text,
			 sample->kind == GJT_MODULE ? " of one image" : "");

	gjt_evidence(
		finding, "they grew from %s to %s, by about %s a second",
		gjt_run_moment(inquiry->run, first).text, gjt_run_moment(inquiry->run, last).text,
		gjt_count((uint64_t)((double)live->len * 1e9 / (double)MAX(last - first, 1))).text);
	if (caller)
		gjt_evidence(finding, "most were created by %s", caller);
	gjt_fix(finding, "reuse them, or end each with %s", endings[sample->kind]);
}

/* Modules of different images are a program's kernels, however many there are. */
static void check(struct gjt_inquiry *inquiry, const struct gjt_process *process,
		  enum gjt_object_kind kind)
{
	g_autoptr(GPtrArray) objects = gjt_values_of(process->objects[kind]);
	GJT_AUTO_GROUPS struct gjt_groups groups = gjt_groups_new();

	GJT_EACH(struct gjt_object, object, objects)
		if (object->is_created && !object->is_destroyed)
			gjt_groups_add(&groups,
				       kind == GJT_MODULE
					       ? g_strdup_printf("%p %" G_GUINT64_FORMAT,
								 (void *)object->build->image,
								 object->context)
					       : g_strdup(""),
				       object);
	GJT_EACH(const GPtrArray, live, groups.all)
		if (is_leak(process, live))
			report(inquiry, process, live);
}

GJT_RULE(leak)
{
	GJT_EACH(const struct gjt_process, process, inquiry->run->processes)
		for (enum gjt_object_kind kind = GJT_STREAM; kind < GJT_OBJECT_KINDS; kind++)
			if (process->census[kind].created >=
			    process->census[kind].destroyed + LEAST_BUILDS)
				check(inquiry, process, kind);
}
