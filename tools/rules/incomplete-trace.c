#include "tools/rules/finding.h"

#define MOST_GAPS_LISTED 8U

static void cite_withheld(struct gjt_finding *finding, const struct gjt_run *run)
{
	g_autoptr(GString) names = g_string_new(NULL);

	for (const struct gjt_rule *rule = gjt_rules; rule->name; rule++)
		if (gjt_rule_is_withheld(rule, run))
			g_string_append_printf(names, "%s%s", names->len ? ", " : "", rule->name);
	if (names->len)
		gjt_evidence(finding, "no verdict is given on %s", names->str);
}

static void report_gaps(struct gjt_inquiry *inquiry)
{
	const GPtrArray *gaps = inquiry->run->gaps;
	struct gjt_finding *finding = gjt_find(inquiry, GJT_WARNING, NULL,
					       "the trace is incomplete, so totals may be short");

	for (guint i = 0; i < MIN(gaps->len, MOST_GAPS_LISTED); i++)
		gjt_evidence(finding, "%s", (const char *)gaps->pdata[i]);
	if (gaps->len > MOST_GAPS_LISTED)
		gjt_evidence(finding, "and %u more", gaps->len - MOST_GAPS_LISTED);
	cite_withheld(finding, inquiry->run);
	gjt_fix(finding,
		"trace again with  gpujittrace run -o DIR , on a local disk that has room");
}

static void report_omissions(struct gjt_inquiry *inquiry, const struct gjt_process *process)
{
	g_autoptr(GString) families = g_string_new(NULL);
	struct gjt_finding *finding;

	for (const struct gjt_constant *family = gjt_family_names; family->name; family++)
		if (!(process->families >> family->value & 1))
			g_string_append_printf(families, "%s%s", families->len ? ", " : "",
					       family->name);
	if (families->len) {
		finding = gjt_find(inquiry, GJT_NOTE, NULL,
				   "these families of calls were not recorded: %s", families->str);
		cite_withheld(finding, inquiry->run);
		gjt_fix(finding, "trace again without --events or GPUJITTRACE_EVENTS");
	}
	if (process->has_folded_lifetimes) {
		finding = gjt_find(
			inquiry, GJT_NOTE, NULL,
			"the trace reached its size limit, and lost track of which handles were alive");
		cite_withheld(finding, inquiry->run);
		gjt_fix(finding, "raise GPUJITTRACE_MAX_SIZE, or trace a shorter run");
	}
	GJT_EACH(const struct gjt_fact_notice, notice, process->notices) {
		if (strcmp(notice->kind, "untraced") == 0)
			gjt_fix(gjt_find(inquiry, GJT_NOTE, NULL, "%s", notice->message),
				"upgrade gpujittrace");
		else if (strcmp(notice->kind, "cupti") == 0)
			gjt_fix(gjt_find(inquiry, GJT_NOTE, NULL, "%s", notice->message),
				"for GPU times, run with no other profiler, and with the driver's own major version of libcupti");
		else if (strcmp(notice->kind, "unsaved") == 0)
			gjt_fix(gjt_find(inquiry, GJT_NOTE, NULL, "%s", notice->message),
				"raise GPUJITTRACE_MAX_SIZE, or trace to a disk that has room");
	}
}

GJT_RULE(incomplete_trace)
{
	if (!gjt_run_is_complete(inquiry->run))
		report_gaps(inquiry);
	GJT_EACH(const struct gjt_process, process, inquiry->run->processes)
		report_omissions(inquiry, process);
}
