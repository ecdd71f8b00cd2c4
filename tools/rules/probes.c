/* Some libraries load one image after another until one fits the GPU, or load all that they have
 * and keep those that did. Such failures are how they work. */
#include "tools/rules/finding.h"

/* One or two failures beside successes are a bug. This many, and the program goes on, are a habit.
 */
#define HABITUAL_FAILURES 3U

struct tally {
	unsigned failures, successes;
	const struct gjt_build *next_success;
};

static bool is_misfit(const struct gjt_build *build)
{
	const int error = gjt_build_error(build);

	/* The runtime loads only what it is about to use, and its loads fail late. */
	if (build->step != GJT_STEP_LOAD || !build->image ||
	    (!build->result && strcmp(build->image->kind, "cubin") != 0))
		return false;
	return error == CUDA_ERROR_NO_BINARY_FOR_GPU ||
	       error == CUDA_ERROR_UNSUPPORTED_PTX_VERSION || error == CUDA_ERROR_INVALID_SOURCE ||
	       (error == CUDA_ERROR_INVALID_PTX && gjt_targets_newer_gpu(build));
}

static struct tally *tally_of(GHashTable *tallies, const struct gjt_build *build)
{
	/* The files that a program tries have different names, so its own code is what they share.
	 */
	char *key = g_strdup_printf("%d %u %s", build->tid, build->call,
				    *build->image->name ? "" : build->image->origin);
	struct tally *tally = g_hash_table_lookup(tallies, key);

	if (tally)
		g_free(key);
	else
		g_hash_table_insert(tallies, key, tally = g_new0(struct tally, 1));
	return tally;
}

static void claim_in(struct gjt_inquiry *inquiry, const struct gjt_process *process)
{
	g_autoptr(GHashTable) tallies =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(GPtrArray) misfits = g_ptr_array_new();

	for (guint i = process->builds->len; i--;) {
		struct gjt_build *build = process->builds->pdata[i];

		if (build->step != GJT_STEP_LOAD || !build->image)
			continue;
		struct tally *tally = tally_of(tallies, build);

		if (is_misfit(build)) {
			tally->failures++;
			g_ptr_array_add(misfits, build);
			if (tally->next_success &&
			    tally->next_success->launches_before == build->launches_before)
				gjt_claim(inquiry, build);
		} else if (!gjt_build_went_wrong(build)) {
			tally->successes++;
			tally->next_success = build;
		}
	}
	GJT_EACH(const struct gjt_build, build, misfits) {
		const struct tally *tally = tally_of(tallies, build);

		if (tally->successes && tally->failures >= HABITUAL_FAILURES &&
		    process->launches > build->launches_before)
			gjt_claim(inquiry, build);
	}
}

void gjt_claim_probes(struct gjt_inquiry *inquiry)
{
	GJT_EACH(const struct gjt_process, process, inquiry->run->processes)
		if (process->incidents->len)
			claim_in(inquiry, process);
}
