#include "tools/render/diff.h"

#include "tools/commands/command.h"
#include "tools/render/summary.h"

#define BRIEF_ROWS 15U

static json_t *summarize(struct gjt_selection selection, char *path, GError **error)
{
	char *paths[] = { path, NULL };
	GJT_AUTO_RUN struct gjt_run run = { 0 };
	gjt_section_set sections;

	selection.paths = paths;
	if (!gjt_parse_sections(GJT_DIFF_SECTIONS, &sections, error) ||
	    !gjt_run_load(&run, &selection, error))
		return NULL;
	gjt_tell_of_other_runs(&run);

	GJT_AUTO_INVENTORY struct gjt_inventory inventory = gjt_inventory_of(&run);
	g_autofree char *heading = gjt_describe_run(&run);
	json_t *summary = gjt_report(&(struct gjt_subject){ &run, &inventory, SIZE_MAX }, sections);

	json_object_set_new(summary, "heading", gjt_json_text(heading));
	return summary;
}

static int diff(char **arguments)
{
	GJT_AUTO_SELECTION struct gjt_selection selection = { 0 };
	g_autofree char *format_name = NULL;
	gboolean shows_all = FALSE;
	const GOptionEntry entries[] = {
		{ "format", 0, 0, G_OPTION_ARG_FILENAME, &format_name, "How to print the changes",
		  "text|json" },
		{ "all", 0, 0, G_OPTION_ARG_NONE, &shows_all,
		  "Print every change, and not just the first of each table", NULL },
		G_OPTION_ENTRY_NULL,
	};
	g_autoptr(json_t) before = NULL;
	g_autoptr(json_t) after = NULL;
	int64_t format = GJT_FORMAT_TEXT;
	GError *error = NULL;

	if (!gjt_parse_options(&gjt_diff_command, gjt_selection_options(&selection), entries,
			       arguments))
		return GJT_EXIT_BAD_INPUT;
	if (!selection.paths || g_strv_length(selection.paths) != 2) {
		gjt_tell("diff needs two traces: gpujittrace diff BEFORE AFTER");
		return GJT_EXIT_BAD_INPUT;
	}
	if (!gjt_parse_choice("format", format_name, gjt_text_or_json, &format, &error) ||
	    !(before = summarize(selection, selection.paths[0], &error)) ||
	    !(after = summarize(selection, selection.paths[1], &error)))
		return gjt_refuse(error);

	g_autoptr(json_t) changes = gjt_diff(before, after);

	if (format == GJT_FORMAT_JSON)
		gjt_json_print(stdout, changes);
	else
		gjt_print_diff(gjt_terminal_for(stdout), changes,
			       shows_all ? SIZE_MAX : BRIEF_ROWS);
	return GJT_EXIT_OK;
}

const struct gjt_command gjt_diff_command = {
	"diff",
	"BEFORE AFTER",
	"Say what changed between two runs",
	"  gpujittrace run --cupti -o before -- ./app\n"
	"  gpujittrace run --cupti -o after --jit max-registers=32 -- ./app\n"
	"  gpujittrace diff before after\n",
	diff,
};
