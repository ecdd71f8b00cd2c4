#include "src/common/unpack.h"
#include "tools/rules/finding.h"
#include "tools/util/spelling.h"

#define MOST_SUGGESTIONS 3U

struct candidate {
	const char *symbol;
	size_t distance; /* of the nearer of its two spellings */
};

/* A template's instance is asked for by its plain name more often than by any other wrong one. */
static size_t distance_between(const char *wanted, const char *symbol)
{
	g_autofree char *plain = gjt_demangle(symbol, false);

	plain[strcspn(plain, "<")] = '\0';
	return MIN(gjt_edit_distance(wanted, symbol), gjt_edit_distance(wanted, plain));
}

static int compare_candidates(const void *a, const void *b)
{
	return GJT_ORDER(((const struct candidate *)a)->distance,
			 ((const struct candidate *)b)->distance);
}

static void suggest(struct gjt_finding *finding, const char *wanted, const char *symbols)
{
	g_auto(GStrv) names = g_strsplit(symbols ? symbols : "", "\n", -1);
	g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));

	for (char **name = names; *name; name++)
		if (**name)
			g_array_append_vals(
				candidates,
				&(struct candidate){ *name, distance_between(wanted, *name) }, 1);
	g_array_sort(candidates, compare_candidates);
	for (guint i = 0; i < MIN(candidates->len, MOST_SUGGESTIONS); i++) {
		const char *symbol = g_array_index(candidates, struct candidate, i).symbol;
		g_autofree char *name = gjt_readable_name(symbol);

		if (strcmp(name, symbol) == 0)
			gjt_evidence(finding, "it has %s", symbol);
		else
			gjt_evidence(finding, "it has %s, which is %s", symbol, name);
	}
	const struct candidate *best =
		candidates->len ? &g_array_index(candidates, struct candidate, 0) : NULL;

	if (best && best->distance <= strlen(wanted) / 3)
		gjt_fix(finding, "ask for %s", best->symbol);
	if (!best || best->distance > strlen(wanted) / 3 || g_str_has_prefix(best->symbol, "_Z"))
		gjt_fix(finding, "declare the kernel extern \"C\", since C++ changes its name");
}

/* A program that found another kernel there and launched it was only looking. */
static bool went_on(const struct gjt_process *process, const struct gjt_incident *incident)
{
	GJT_EACH(const struct gjt_kernel, kernel, process->kernels)
		if (kernel->build == incident->build && kernel->launches)
			return process->launches > incident->launches_before;
	return false;
}

GJT_RULE(symbol_not_found)
{
	GJT_EACH_INCIDENT(inquiry, process, incident) {
		const enum gjt_call_id call = incident->first.call;
		const char *name = gjt_incident_text(incident, "name");
		const bool is_kernel =
			call == GJT_CALL_cuModuleGetFunction || call == GJT_CALL_cuLibraryGetKernel;

		if (incident->result != CUDA_ERROR_NOT_FOUND ||
		    gjt_call_types[call].family != GJT_FAMILY_MODULE || !*name ||
		    gjt_is_explained(inquiry, incident))
			continue;
		const bool is_harmless = is_kernel ? went_on(process, incident)
						   : process->launches > incident->launches_before;
		const char *label =
			gjt_image_label(incident->build ? incident->build->image : NULL);
		struct gjt_finding *finding =
			is_harmless
				? gjt_find(
					  inquiry, GJT_NOTE, gjt_origin_of(incident->build),
					  "the program looked for names that %s lacks, and went on",
					  label)
				: gjt_find(inquiry, GJT_ERROR, gjt_origin_of(incident->build),
					   "%s has no %s named %s", label,
					   is_kernel ? "kernel" : "variable", name);

		gjt_claim(inquiry, incident);
		gjt_evidence(finding, "%s(\"%s\") at %s returned CUDA_ERROR_NOT_FOUND (500)",
			     gjt_call_types[call].name, name,
			     gjt_run_moment(inquiry->run, incident->first.time).text);
		if (finding && is_kernel)
			suggest(finding, name, incident->build ? incident->build->symbols : NULL);
		else
			gjt_fix(finding,
				"check the name; outside extern \"C\", a namespace changes it");
	}
}
