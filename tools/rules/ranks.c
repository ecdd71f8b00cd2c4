/* When a job hangs or dies, the rank that stopped somewhere else than the others is the one to
 * read. */
#include "tools/rules/finding.h"

#define MOST_RANKS_LISTED 8U

static const char *last_kernel_of(const struct gjt_process *process)
{
	return process->last_kernel ? process->last_kernel->name : "";
}

static int compare_oddness(const void *left, const void *right, void *counts)
{
	const struct gjt_process *a = *(struct gjt_process *const *)left;
	const struct gjt_process *b = *(struct gjt_process *const *)right;
	const guint a_count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, last_kernel_of(a)));
	const guint b_count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, last_kernel_of(b)));

	return a_count != b_count ? GJT_ORDER(a_count, b_count) : GJT_ORDER(a->end, b->end);
}

void gjt_cite_ranks(struct gjt_finding *finding, const struct gjt_inquiry *inquiry)
{
	g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) ranks = g_ptr_array_new();

	GJT_EACH(struct gjt_process, process, inquiry->run->processes) {
		const char *kernel = last_kernel_of(process);

		if (!process->launches && !process->waits)
			continue;
		g_ptr_array_add(ranks, process);
		g_hash_table_insert(
			counts, (void *)(uintptr_t)kernel,
			GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(counts, kernel)) +
					 1));
	}
	g_ptr_array_sort_with_data(ranks, compare_oddness, counts);
	for (guint i = 0; i < MIN(ranks->len, MOST_RANKS_LISTED); i++) {
		const struct gjt_process *process = ranks->pdata[i];
		g_autofree char *who = gjt_describe_process(process);
		g_autofree char *kernel =
			gjt_short_name(process->last_kernel ? last_kernel_of(process) : "none");

		gjt_evidence(finding, "%s: last kernel %s, last active at %s", who, kernel,
			     gjt_run_moment(inquiry->run, process->end).text);
	}
	if (ranks->len > MOST_RANKS_LISTED)
		gjt_evidence(finding, "and %u more", ranks->len - MOST_RANKS_LISTED);
}
