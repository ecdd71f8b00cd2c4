#include "tools/rules/finding.h"

#define MOST_SYMBOLS 5

static const char *const marks[] = { "Undefined reference to '", "Unresolved extern function '",
				     "Unresolved extern variable '" };

static void report(struct gjt_inquiry *inquiry, const struct gjt_build *build, const char *quoted)
{
	g_autofree char *symbol = g_strndup(quoted, strcspn(quoted, "'\n"));
	g_autofree char *name = gjt_readable_name(symbol);
	const char *rest = quoted + strlen(symbol);
	const bool names_input = g_str_has_prefix(rest, "' in '") && rest[strlen("' in '")] != '\'';
	g_autofree char *input = names_input ? g_strndup(rest + strlen("' in '"),
							 strcspn(rest + strlen("' in '"), "'\n"))
					     : g_strdup(gjt_image_label(build->image));
	struct gjt_finding *finding = gjt_find(inquiry, GJT_ERROR, gjt_origin_of(build),
					       "%s needs %s, and nothing defines it", input, name);

	if (strcmp(name, symbol) != 0)
		gjt_evidence(finding, "the symbol is %s", symbol);
	gjt_cite_build(finding, inquiry, build);
	if (g_str_has_prefix(symbol, "cuda") || g_str_has_prefix(symbol, "__cuda"))
		gjt_fix(finding, "add the toolkit's libcudadevrt.a to the link");
	else if (build->step == GJT_STEP_LOAD)
		gjt_fix(finding,
			"link the code that defines it first, with nvcc -rdc=true, cuLink or nvJitLink");
	else
		gjt_fix(finding, "add the code that defines it to the link, built with -rdc=true");
	gjt_fix(finding,
		"if it is defined, check that both sides agree on extern \"C\" and on the argument types");
}

static bool was_made_by(const struct gjt_build *load, const struct gjt_build *link)
{
	return load->image && load->image->made_from && link->image &&
	       load->image->made_from->pdata[0] == link->image;
}

/* Such a link can return success. What it made then loads, and has no kernels. */
static void claim_consequences(struct gjt_inquiry *inquiry, const struct gjt_build *link)
{
	GJT_EACH(const struct gjt_incident, incident, link->process->incidents)
		if (incident->build && incident->first.time > link->start &&
		    was_made_by(incident->build, link))
			gjt_claim(inquiry, incident);
}

GJT_RULE(unresolved_symbol)
{
	GJT_EACH(const struct gjt_build, build, inquiry->run->builds) {
		int count = 0;

		for (size_t i = 0; build->error_log && i < G_N_ELEMENTS(marks); i++)
			for (const char *at = build->error_log->str;
			     count < MOST_SYMBOLS && (at = strstr(at, marks[i])); count++)
				report(inquiry, build, at += strlen(marks[i]));
		if (count && gjt_claim(inquiry, build))
			claim_consequences(inquiry, build);
	}
}
