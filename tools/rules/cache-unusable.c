#include "src/common/cache.h"
#include "tools/rules/finding.h"

static bool is_too_small(const struct gjt_process *process, const GPtrArray *compiled)
{
	const struct gjt_fact_cache_use *use = &process->cache_use;
	const uint64_t limit = process->cache.limit_bytes;
	g_autoptr(GHashTable) images = g_hash_table_new(NULL, NULL);
	uint64_t bytes = 0;

	GJT_EACH(const struct gjt_build, build, compiled)
		if (g_hash_table_add(images, build->image))
			bytes += build->image->bytes;
	/* With no count from the process's exit, only a limit below the code's own size is proof.
	 */
	if (!use->compiles)
		return limit < bytes / 2;
	return use->new_files < g_hash_table_size(images) &&
	       (limit < GJT_ROOMY_CACHE_BYTES || use->bytes > limit / 2);
}

static void check(struct gjt_inquiry *inquiry, const struct gjt_process *process,
		  const GPtrArray *compiled)
{
	const struct gjt_fact_cache *cache = &process->cache;
	const int64_t ns = gjt_builds_wall_ns(compiled);
	const enum gjt_severity severity = ns >= GJT_NOTICEABLE_NS ? GJT_WARNING : GJT_NOTE;
	const char *typed_limit = gjt_process_variable(process, "CUDA_CACHE_MAXSIZE");
	struct gjt_finding *finding = NULL;

	if (cache->disabled) {
		finding = gjt_find(
			inquiry, severity, NULL,
			"the next start will compile again, because the driver's cache is switched off");
		gjt_fix(finding, "unset CUDA_CACHE_DISABLE");
	} else if (!cache->writable) {
		finding = gjt_find(inquiry, severity, NULL,
				   "the next start will compile again, because %s is not writable",
				   cache->folder);
		gjt_fix(finding,
			"export CUDA_CACHE_PATH=DIR  with a folder that is writable and lasts between runs");
	} else if (is_too_small(process, compiled)) {
		finding = gjt_find(
			inquiry, severity, NULL,
			"the next start will compile again, because the driver's cache holds only %s",
			gjt_size(cache->limit_bytes).text);
		if (typed_limit && typed_limit[strspn(typed_limit, G_CSET_DIGITS)])
			gjt_evidence(finding,
				     "CUDA_CACHE_MAXSIZE is %s, and the driver takes no units",
				     typed_limit);
		gjt_fix(finding, "export CUDA_CACHE_MAXSIZE=%" G_GINT64_FORMAT,
			GJT_LARGEST_CACHE_BYTES);
	}
	gjt_cost(finding, ns);
	gjt_evidence(finding, "this run spent %s on %s", gjt_duration(ns).text,
		     gjt_counted(compiled->len, "compile").text);
}

GJT_RULE(cache_unusable)
{
	GJT_EACH(const struct gjt_process, process, inquiry->run->processes) {
		g_autoptr(GPtrArray) compiled = g_ptr_array_new();

		GJT_EACH(struct gjt_build, build, process->builds)
			if (gjt_build_is_drivers(build) && gjt_build_is_load(build) &&
			    build->outcome == GJT_COMPILED)
				g_ptr_array_add(compiled, build);
		if (compiled->len && process->cache.folder)
			check(inquiry, process, compiled);
	}
}
