
#include "src/common/text.h"
#include "tools/commands/command.h"
#include "tools/render/summary.h"
#include "tools/report/findings.h"

/* What --fail-on asks for. */
struct gate {
	int64_t least_severity; /* GJT_NOT_GIVEN if only rules are named */
	GPtrArray *rules;
};

static bool fail_for_rule(const char *option, struct gjt_span name, const char *others,
			  GError **error)
{
	g_autoptr(GString) names = g_string_new(others);

	for (const struct gjt_rule *rule = gjt_rules; rule->name; rule++)
		g_string_append_printf(names, "%s%s", rule == gjt_rules ? "" : ", ", rule->name);
	return gjt_fail(error, "--%s %.*s: expected %s", option, (int)name.length, name.start,
			names->str);
}

static bool parse_gate(char *const *lists, struct gate *gate, GError **error)
{
	struct gjt_span item;
	int64_t severity;

	for (; lists && *lists; lists++) {
		struct gjt_span list = gjt_trim(gjt_span_of(*lists));

		if (!list.length)
			return fail_for_rule("fail-on", list, "error, warning, note, ", error);
		while (gjt_next_item(&list, &item)) {
			if (gjt_parse_word(item, gjt_severity_names, &severity))
				gate->least_severity =
					gate->least_severity == GJT_NOT_GIVEN
						? severity
						: MIN(gate->least_severity, severity);
			else if (gjt_rule_named(item))
				g_ptr_array_add(gate->rules,
						(void *)(uintptr_t)gjt_rule_named(item));
			else
				return fail_for_rule("fail-on", item, "error, warning, note, ",
						     error);
		}
	}
	return true;
}

/* Each of `texts` is RULE[:ORIGIN], or several of those with commas between. */
static bool parse_ignored(char *const *texts, GStrv *ignored, GError **error)
{
	g_autofree char *joined = texts ? g_strjoinv(",", (char **)(uintptr_t)texts) : g_strdup("");

	*ignored = g_strsplit(joined, ",", -1);
	for (char **item = *ignored; *item; item++) {
		const struct gjt_span name = { *item, strcspn(g_strstrip(*item), ":") };

		if (!gjt_rule_named(name))
			return fail_for_rule("ignore", name, "", error);
	}
	return true;
}

/* With no origin, it asks whether all of the rule's findings are. */
static bool is_ignored(char *const *ignored, const struct gjt_rule *rule, const char *origin)
{
	for (; *ignored; ignored++) {
		const char *glob = strchr(*ignored, ':');

		if (gjt_rule_named((struct gjt_span){ *ignored, strcspn(*ignored, ":") }) == rule &&
		    (!glob || gjt_glob_names(glob + 1, origin)))
			return true;
	}
	return false;
}

static bool names_rule(const struct gate *gate, const struct gjt_rule *rule)
{
	return g_ptr_array_find(gate->rules, rule, NULL);
}

/* A gate that cannot see must not pass. */
static bool lacks_evidence(const struct gate *gate, const struct gjt_run *run, char *const *ignored)
{
	if (is_ignored(ignored, gjt_rule_named(gjt_span_of("incomplete-trace")), NULL))
		return false;
	for (const struct gjt_rule *rule = gjt_rules; rule->name; rule++) {
		const bool is_asked =
			(gate->least_severity != GJT_NOT_GIVEN || names_rule(gate, rule)) &&
			!is_ignored(ignored, rule, NULL);

		if (is_asked && !gjt_rule_has_evidence(rule, run)) {
			gjt_tell(
				"failing, because the trace lacks events that %s needs (--ignore incomplete-trace accepts that)",
				rule->name);
			return true;
		}
	}
	return false;
}

static bool trips(const struct gate *gate, const GPtrArray *findings)
{
	GJT_EACH(const struct gjt_finding, finding, findings)
		if (names_rule(gate, finding->rule) || (gate->least_severity != GJT_NOT_GIVEN &&
							finding->severity >= gate->least_severity))
			return true;
	return false;
}

static void print(const struct gjt_run *run, const GPtrArray *findings, guint ignored_count,
		  enum gjt_format format)
{
	const struct gjt_terminal terminal = gjt_terminal_for(stdout);
	g_autoptr(json_t) report = gjt_report_head(run);
	json_t *rows = gjt_json_findings(findings);

	json_object_set_new(report, "findings", rows);
	json_object_set_new(report, "ignored", json_integer(ignored_count));
	if (format == GJT_FORMAT_JSON) {
		gjt_json_print(stdout, report);
		return;
	}
	for (size_t i = 0; i < json_array_size(rows); i++) {
		fputs(i ? "\n" : "", stdout);
		gjt_print_finding(&terminal, json_array_get(rows, i));
	}
	if (!findings->len)
		puts("No findings.");
	if (ignored_count)
		printf("(%u ignored)\n", ignored_count);
}

static int explain(char **arguments)
{
	GJT_AUTO_SELECTION struct gjt_selection selection = { 0 };
	GJT_AUTO_RUN struct gjt_run run = { 0 };
	g_autofree char *format_name = NULL;
	g_autofree char *after = NULL;
	g_auto(GStrv) fail_on = NULL;
	g_auto(GStrv) ignore_options = NULL;
	g_auto(GStrv) ignored = NULL;
	const GOptionEntry entries[] = {
		{ "format", 0, 0, G_OPTION_ARG_FILENAME, &format_name, "How to print them",
		  "text|json" },
		{ "fail-on", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &fail_on,
		  "Exit with 1 if there is such a finding", "error|warning|RULE" },
		{ "ignore", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &ignore_options,
		  "Leave out a rule's findings, or those for one file", "RULE[:ORIGIN]" },
		{ "after", 0, 0, G_OPTION_ARG_FILENAME, &after,
		  "Count every load from then on as late", "TIME" },
		G_OPTION_ENTRY_NULL,
	};
	g_autoptr(GPtrArray) gate_rules = g_ptr_array_new();
	struct gate gate = { GJT_NOT_GIVEN, gate_rules };
	int64_t format = GJT_FORMAT_TEXT;
	int64_t late_from = GJT_NOT_GIVEN;
	GError *error = NULL;

	if (!gjt_parse_options(&gjt_explain_command, gjt_selection_options(&selection), entries,
			       arguments))
		return GJT_EXIT_BAD_INPUT;
	if (!gjt_parse_choice("format", format_name, gjt_text_or_json, &format, &error) ||
	    !parse_gate(fail_on, &gate, &error) ||
	    !parse_ignored(ignore_options, &ignored, &error) ||
	    !gjt_check_moment("after", after, &error) || !gjt_run_load(&run, &selection, &error))
		return gjt_refuse(error);
	if (after)
		gjt_parse_moment(after, run.start, &late_from);
	gjt_tell_of_other_runs(&run);
	GJT_AUTO_INVENTORY struct gjt_inventory inventory = gjt_inventory_of(&run);
	g_autoptr(GPtrArray) all = gjt_examine(&run, &inventory, late_from);
	g_autoptr(GPtrArray) findings = g_ptr_array_new();

	GJT_EACH(struct gjt_finding, finding, all)
		if (!is_ignored(ignored, finding->rule, finding->origin))
			g_ptr_array_add(findings, finding);
	print(&run, findings, all->len - findings->len, (enum gjt_format)format);
	return trips(&gate, findings) || lacks_evidence(&gate, &run, ignored) ? GJT_EXIT_FAILED
									      : GJT_EXIT_OK;
}

const struct gjt_command gjt_explain_command = {
	"explain",
	"[TRACE...]",
	"Name the causes of slow starts and errors, and their fixes",
	"  gpujittrace explain\n"
	"  gpujittrace explain --fail-on ptx-jit --ignore ptx-jit:libvendor.so TRACE\n"
	"  gpujittrace explain --after 30s --fail-on late-load TRACE\n"
	"\nRules: ptx-jit, cache-unusable, ptx-too-new, ptx-invalid, compile-failed, no-binary,\n"
	"unresolved-symbol, jit-unavailable, symbol-not-found, launch-resources, launch-config, spills,\n"
	"repeated-build, late-load, leak, stale-handle, unfinished-call, peer-access,\n"
	"override-no-effect, call-failed, incomplete-trace\n",
	explain,
};
