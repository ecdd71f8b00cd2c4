#include "tools/render/summary.h"

#include "tools/commands/command.h"

static void print_json(const struct gjt_run *run, gjt_section_set sections)
{
	GJT_AUTO_INVENTORY struct gjt_inventory inventory = gjt_inventory_of(run);
	g_autoptr(json_t) report = gjt_report(&(struct gjt_subject){ run, &inventory, SIZE_MAX },
					      sections ? sections : gjt_default_sections(false));

	gjt_json_print(stdout, report);
}

static int summarize(char **arguments)
{
	static const struct gjt_constant formats[] = { { GJT_FORMAT_TEXT, "text" },
						       { GJT_FORMAT_JSON, "json" },
						       { GJT_FORMAT_CSV, "csv" },
						       { 0, NULL } };
	GJT_AUTO_SELECTION struct gjt_selection selection = { 0 };
	GJT_AUTO_RUN struct gjt_run run = { 0 };
	g_autofree char *format_name = NULL;
	g_auto(GStrv) section_names = NULL;
	const GOptionEntry entries[] = {
		{ "format", 0, 0, G_OPTION_ARG_FILENAME, &format_name, "How to print it",
		  "text|json|csv" },
		{ "section", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &section_names,
		  "Print these sections in full, or all", "LIST" },
		G_OPTION_ENTRY_NULL,
	};
	int64_t format = GJT_FORMAT_TEXT;
	gjt_section_set sections = 0;
	GError *error = NULL;

	if (!gjt_parse_options(&gjt_summary_command, gjt_selection_options(&selection), entries,
			       arguments))
		return GJT_EXIT_BAD_INPUT;
	g_autofree char *section_list = section_names ? g_strjoinv(",", section_names) : NULL;

	if (!gjt_parse_choice("format", format_name, formats, &format, &error) ||
	    (section_list && !gjt_parse_sections(section_list, &sections, &error)) ||
	    !gjt_run_load(&run, &selection, &error))
		return gjt_refuse(error);
	gjt_tell_of_other_runs(&run);
	if (format == GJT_FORMAT_JSON)
		print_json(&run, sections);
	else if (format == GJT_FORMAT_TEXT)
		gjt_print_summary(gjt_terminal_for(stdout), &run, sections);
	else
		gjt_print_summary_csv(stdout, &run, sections);
	if (format == GJT_FORMAT_CSV && !gjt_run_is_complete(&run))
		gjt_tell("the trace is incomplete: %s", (const char *)run.gaps->pdata[0]);
	return GJT_EXIT_OK;
}

const struct gjt_command gjt_summary_command = {
	"summary",
	"[TRACE...]",
	"Say where the time went, what was compiled, and what failed",
	"  gpujittrace summary                         the newest trace in this folder\n"
	"  gpujittrace summary --section kernels,logs TRACE\n"
	"  gpujittrace summary --format json --rank 0 TRACE\n"
	"\nSections: findings, time, origins, compilers, driver, images, options, logs, kernels,\n"
	"calls, errors, streams, events, handles, modules, processes, devices, environment\n",
	summarize,
};
