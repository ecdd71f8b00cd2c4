#include "tools/commands/command.h"
#include "tools/export/html.h"
#include "tools/export/timeline.h"
#include "tools/render/summary.h"
#include "tools/util/output.h"

enum export_format { PERFETTO, HTML };

static bool choose_format(const char *name, const char *path, int64_t *format, GError **error)
{
	static const struct gjt_constant formats[] = { { PERFETTO, "perfetto" },
						       { HTML, "html" },
						       { 0, NULL } };

	if (!path)
		return gjt_fail(
			error, "export needs a file to write: -o report.html, or -o timeline.json");
	*format = g_str_has_suffix(path, ".html") ? HTML : PERFETTO;
	if (!name && *format == PERFETTO && !g_str_has_suffix(path, ".json"))
		return gjt_fail(error, "export needs --format perfetto or --format html");
	return gjt_parse_choice("format", name, formats, format, error);
}

static int export(char **arguments)
{
	GJT_AUTO_SELECTION struct gjt_selection selection = { 0 };
	GJT_AUTO_RUN struct gjt_run run = { 0 };
	g_autofree char *path = NULL;
	g_autofree char *format_name = NULL;
	g_autofree char *family_names = NULL;
	const GOptionEntry entries[] = {
		{ "format", 0, 0, G_OPTION_ARG_FILENAME, &format_name,
		  "A timeline, or a page; .json and .html need none", "perfetto|html" },
		{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &path,
		  "The file to write, or - for stdout", "FILE" },
		{ "events", 0, 0, G_OPTION_ARG_FILENAME, &family_names,
		  "Only these families of calls in the timeline", "LIST" },
		GJT_NO_CODE_ENTRY(&selection),
		G_OPTION_ENTRY_NULL,
	};
	int64_t families = GJT_ALL_FAMILIES;
	int64_t format = PERFETTO;
	struct gjt_output output;
	GError *error = NULL;

	if (!gjt_parse_options(&gjt_export_command, gjt_selection_options(&selection), entries,
			       arguments))
		return GJT_EXIT_BAD_INPUT;
	if (!choose_format(format_name, path, &format, &error) ||
	    !gjt_parse_families_option(family_names, &families, &error) ||
	    (family_names && format == HTML &&
	     !gjt_fail(&error,
		       "--events is for --format perfetto; the page has totals of all calls")) ||
	    !gjt_run_load(&run, &selection, &error) || !gjt_output_open(&output, path, &error))
		return gjt_refuse(error);
	gjt_tell_of_other_runs(&run);
	if (format == HTML)
		gjt_export_html(output.file, &run);
	else
		gjt_export_timeline(output.file, &run, families);
	return gjt_output_close(&output, true, &error) ? GJT_EXIT_OK : gjt_give_up(error);
}

const struct gjt_command gjt_export_command = {
	"export",
	"-o FILE [TRACE...]",
	"Write a timeline for Perfetto, or one page for a bug report",
	"  gpujittrace export --format html -o report.html\n"
	"  gpujittrace export --format perfetto -o timeline.json TRACE\n"
	"  gpujittrace export --format perfetto --since 30s --until 31s --events launch,stream -o step.json\n",
	export,
};
