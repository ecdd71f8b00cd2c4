#include "tools/rules/toolkit.h"

/* Why the driver had to compile. */
enum cause { NO_BINARY, BARE_PTX, FORCED, CAUSES };

static enum cause cause_of(const struct gjt_build *build)
{
	if (strcmp(build->image->kind, "ptx") == 0)
		return BARE_PTX;
	return gjt_listed_code_usable(build->image->code, gjt_gpu_of(build)) == GJT_USABLE_BINARY
		       ? FORCED
		       : NO_BINARY;
}

static void advise(struct gjt_finding *finding, const struct gjt_inquiry *inquiry,
		   const struct gjt_build *build, bool has_compiled)
{
	g_autofree char *trace = gjt_trace_argument(inquiry);

	if (cause_of(build) == FORCED)
		gjt_fix(finding, "run without CUDA_FORCE_PTX_JIT or --force-ptx");
	else if (cause_of(build) == NO_BINARY)
		gjt_advise_rebuild(finding, inquiry, basename(build->image->origin));
	else if (build->image->made_from)
		gjt_fix(finding,
			"have NVRTC make a cubin, with  --gpu-architecture=sm_%u  and nvrtcGetCUBIN, and keep that",
			gjt_gpu_of(build));
	else
		gjt_fix(finding,
			"compile it beforehand with  ptxas -arch=sm_%u , and load the cubin",
			gjt_gpu_of(build));
	if (has_compiled)
		gjt_fix(finding, "fill the cache in parallel with  gpujittrace warm%s", trace);
}

static void report(struct gjt_inquiry *inquiry, const GPtrArray *builds)
{
	static const char *const endings[CAUSES] = { "and no binary",
						     "as text, which must be compiled",
						     "and was made to compile the PTX" };
	const struct gjt_build *first = builds->pdata[0];
	g_autoptr(GPtrArray) compiled = g_ptr_array_new();
	g_autoptr(GHashTable) images = g_hash_table_new(g_int64_hash, g_int64_equal);
	g_autofree char *code = gjt_describe_code(first->image);
	const char *file = basename(first->image->origin);
	struct gjt_finding *finding;
	int64_t total_ns = 0;

	GJT_EACH(struct gjt_build, build, builds) {
		g_hash_table_add(images, &build->image->id);
		if (build->outcome != GJT_CACHED) {
			g_ptr_array_add(compiled, build);
			total_ns += build->duration;
		}
	}
	const int64_t wall_ns = gjt_builds_wall_ns(compiled);

	if (compiled->len)
		finding = gjt_find(inquiry, wall_ns >= GJT_NOTICEABLE_NS ? GJT_WARNING : GJT_NOTE,
				   first->image->origin, "%s of %s went to compiling PTX",
				   gjt_duration(wall_ns).text,
				   gjt_duration(inquiry->run->end - inquiry->run->start).text);
	else
		finding =
			gjt_find(inquiry, GJT_NOTE, first->image->origin,
				 "%s needs the PTX compiler; this time the cache served it", file);
	gjt_cost(finding, wall_ns);
	g_autofree char *each =
		compiled->len
			? g_strdup_printf(", %s each", gjt_duration(total_ns / compiled->len).text)
			: g_strdup("");

	gjt_evidence(finding, "%s has %s %s for this GPU (sm_%u): %s%s", file, code,
		     endings[cause_of(first)], gjt_gpu_of(first),
		     gjt_counted(g_hash_table_size(images), "image").text, each);
	advise(finding, inquiry, first, compiled->len);
}

GJT_RULE(ptx_jit)
{
	GJT_AUTO_GROUPS struct gjt_groups groups = gjt_groups_new();

	GJT_EACH(struct gjt_build, build, inquiry->run->builds)
		if (gjt_build_is_drivers(build) && gjt_build_is_load(build) &&
		    build->outcome != GJT_FAILED &&
		    (build->usable == GJT_USABLE_PTX || build->outcome == GJT_COMPILED))
			gjt_groups_add(
				&groups,
				g_strdup_printf("%d %s", cause_of(build), build->image->origin),
				build);
	GJT_EACH(const GPtrArray, builds, groups.all)
		report(inquiry, builds);
}
