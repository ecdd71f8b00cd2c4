#include "tools/rules/rules.h"

#include "tools/rules/finding.h"

#define NEEDS(family) (1U << GJT_FAMILY_##family)
#define CODE (NEEDS(MODULE) | NEEDS(LINK))
#define HANDLES (CODE | NEEDS(STREAM) | NEEDS(EVENT) | NEEDS(CONTEXT))

const struct gjt_constant gjt_severity_names[] = {
	{ GJT_ERROR, "error" }, { GJT_WARNING, "warning" }, { GJT_NOTE, "note" }, { 0, NULL }
};

/* The first rule to account for a failure is the only one to report it, so the specific come first.
 */
const struct gjt_rule gjt_rules[] = {
	{ "unresolved-symbol", gjt_examine_unresolved_symbol, CODE, false },
	{ "no-binary", gjt_examine_no_binary, CODE, false },
	{ "ptx-too-new", gjt_examine_ptx_too_new, CODE, false },
	{ "jit-unavailable", gjt_examine_jit_unavailable, CODE, false },
	{ "ptx-invalid", gjt_examine_ptx_invalid, CODE, false },
	{ "compile-failed", gjt_examine_compile_failed, NEEDS(COMPILE) | NEEDS(LINK), false },
	{ "stale-handle", gjt_examine_stale_handle, HANDLES, true },
	{ "symbol-not-found", gjt_examine_symbol_not_found, NEEDS(MODULE), false },
	{ "launch-resources", gjt_examine_launch_resources, NEEDS(LAUNCH), false },
	{ "launch-config", gjt_examine_launch_config, NEEDS(LAUNCH), false },
	{ "peer-access", gjt_examine_peer_access, NEEDS(CONTEXT), false },
	{ "unfinished-call", gjt_examine_unfinished_call, GJT_ALL_FAMILIES, true },
	{ "call-failed", gjt_examine_call_failed, GJT_ALL_FAMILIES, false },
	{ "ptx-jit", gjt_examine_ptx_jit, CODE, false },
	{ "cache-unusable", gjt_examine_cache_unusable, CODE, false },
	{ "spills", gjt_examine_spills, CODE | NEEDS(LAUNCH), false },
	{ "repeated-build", gjt_examine_repeated_build, CODE | NEEDS(COMPILE), false },
	{ "late-load", gjt_examine_late_load, CODE | NEEDS(COMPILE) | NEEDS(LAUNCH), false },
	{ "leak", gjt_examine_leak, HANDLES | NEEDS(COMPILE) | NEEDS(LAUNCH), true },
	{ "override-no-effect", gjt_examine_override_no_effect, CODE | NEEDS(COMPILE), true },
	{ "incomplete-trace", gjt_examine_incomplete_trace, 0, false },
	{ 0 },
};

const struct gjt_rule *gjt_rule_named(struct gjt_span name)
{
	for (const struct gjt_rule *rule = gjt_rules; rule->name; rule++)
		if (gjt_same_word(gjt_trim(name), rule->name))
			return rule;
	return NULL;
}

/* Folding keeps the counts of calls, but not which handles they made and destroyed. */
static bool lost_track_of_handles(const struct gjt_rule *rule, const struct gjt_process *process)
{
	return process->has_folded_lifetimes &&
	       (rule->examine == gjt_examine_leak || rule->examine == gjt_examine_stale_handle);
}

bool gjt_rule_has_evidence(const struct gjt_rule *rule, const struct gjt_run *run)
{
	GJT_EACH(const struct gjt_process, process, run->processes)
		if ((rule->families & ~(unsigned)process->families) ||
		    lost_track_of_handles(rule, process))
			return false;
	return gjt_run_is_complete(run);
}

bool gjt_rule_is_withheld(const struct gjt_rule *rule, const struct gjt_run *run)
{
	/* A call that is open is open whichever other families were recorded. */
	if (rule->examine == gjt_examine_unfinished_call)
		return run->dropped;
	return rule->argues_from_absence && !gjt_rule_has_evidence(rule, run);
}

static void free_finding(void *data)
{
	struct gjt_finding *finding = data;

	g_free(finding->message);
	g_ptr_array_unref(finding->evidence);
	g_ptr_array_unref(finding->fixes);
	g_free(finding);
}

static int compare_findings(const void *left, const void *right)
{
	const struct gjt_finding *a = *(struct gjt_finding *const *)left;
	const struct gjt_finding *b = *(struct gjt_finding *const *)right;

	return a->severity != b->severity ? GJT_ORDER(b->severity, a->severity)
					  : GJT_ORDER(b->cost_ns, a->cost_ns);
}

GPtrArray *gjt_examine(const struct gjt_run *run, const struct gjt_inventory *inventory,
		       int64_t late_from)
{
	g_autoptr(GHashTable) explained = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct gjt_inquiry inquiry = { run,
				       inventory,
				       late_from,
				       gjt_rules,
				       g_ptr_array_new_with_free_func(free_finding),
				       explained,
				       by_key };

	gjt_claim_probes(&inquiry);
	for (; inquiry.rule->name; inquiry.rule++) {
		g_hash_table_remove_all(by_key);
		if (!gjt_rule_is_withheld(inquiry.rule, run))
			inquiry.rule->examine(&inquiry);
	}
	g_ptr_array_sort(inquiry.findings, compare_findings);
	return inquiry.findings;
}
