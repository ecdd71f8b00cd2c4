/* The section on findings. */
#include "tools/report/findings.h"

#include "tools/report/report.h"

json_t *gjt_json_findings(const GPtrArray *findings)
{
	json_t *rows = json_array();

	GJT_EACH(const struct gjt_finding, finding, findings)
		json_array_append_new(
			rows,
			GJT_JSON_OBJECT(
				"rule", json_string(finding->rule->name), "severity",
				json_string(
					gjt_constant_name(gjt_severity_names, finding->severity)),
				"message", gjt_json_text(finding->message), "fix",
				gjt_json_text(finding->fixes->len ? finding->fixes->pdata[0] : ""),
				"fixes", gjt_json_texts(finding->fixes), "evidence",
				gjt_json_texts(finding->evidence), "cost_ns",
				json_integer(finding->cost_ns), "origin",
				gjt_json_optional_text(finding->origin)));
	return rows;
}

static json_t *make_findings(const struct gjt_subject *subject)
{
	g_autoptr(GPtrArray) findings =
		gjt_examine(subject->run, subject->inventory, GJT_NOT_GIVEN);

	return gjt_json_findings(findings);
}

const struct gjt_section gjt_findings_section = {
	"findings",
	"Findings",
	make_findings,
	(const struct gjt_column[]){
		{ "rule", "rule", GJT_AS_TEXT, GJT_ALWAYS },
		{ "severity", "severity", GJT_AS_TEXT, GJT_ALWAYS },
		{ "cost_ns", "cost", GJT_AS_DURATION, GJT_ALWAYS },
		{ "origin", "origin", GJT_AS_FILE, GJT_ALWAYS },
		{ "message", "message", GJT_AS_TEXT, GJT_ALWAYS },
		{ "fix", "fix", GJT_AS_TEXT, GJT_ALWAYS },
		{ 0 },
	},
	3,
};
