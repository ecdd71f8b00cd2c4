#include "tools/commands/command.h"
#include "tools/model/playback.h"
#include "tools/render/listing.h"
#include "tools/render/summary.h"

static void *add_process(void *listing, const struct gjt_process *process)
{
	(void)process;
	return gjt_listing_add_process(listing);
}

static void take(void *listing, void *process, const struct gjt_event *event)
{
	gjt_listing_take(listing, process, event);
}

static void flush(void *listing)
{
	gjt_listing_flush(listing);
}

static int show(char **arguments)
{
	GJT_AUTO_SELECTION struct gjt_selection selection = { 0 };
	GJT_AUTO_RUN struct gjt_run run = { 0 };
	g_autofree char *families = NULL;
	g_autofree char *slower_than = NULL;
	gboolean only_failed = FALSE;
	gboolean follows = FALSE;
	const GOptionEntry entries[] = {
		{ "failed", 0, 0, G_OPTION_ARG_NONE, &only_failed,
		  "Only calls that failed or never returned", NULL },
		{ "events", 0, 0, G_OPTION_ARG_FILENAME, &families, "Only these families of calls",
		  "LIST" },
		{ "slower-than", 0, 0, G_OPTION_ARG_FILENAME, &slower_than,
		  "Only calls that took this long, such as 1ms", "TIME" },
		{ "follow", 'f', 0, G_OPTION_ARG_NONE, &follows,
		  "Go on printing while the program runs", NULL },
		G_OPTION_ENTRY_NULL,
	};
	GError *error = NULL;

	if (!gjt_parse_options(&gjt_show_command, gjt_selection_options(&selection), entries,
			       arguments))
		return GJT_EXIT_BAD_INPUT;
	struct gjt_listing_filter filter = { .only_failed = only_failed,
					     .families = GJT_ALL_FAMILIES };

	if (!gjt_parse_families_option(families, &filter.families, &error) ||
	    !gjt_parse_duration_option("slower-than", slower_than, &filter.slower_than_ns,
				       &error) ||
	    !gjt_run_choose(&run, &selection, &error))
		return gjt_refuse(error);
	gjt_tell_of_other_runs(&run);
	struct gjt_listing *listing = gjt_listing_new(&run, filter, gjt_terminal_for(stdout));
	const bool has_played = gjt_play(
		&run, &(struct gjt_listener){ add_process, take, follows ? flush : NULL, listing },
		&error);

	gjt_listing_finish(listing);
	return has_played ? GJT_EXIT_OK : gjt_refuse(error);
}

const struct gjt_command gjt_show_command = {
	"show",
	"[TRACE...]",
	"Print each call with its arguments, result and time, as strace does",
	"  gpujittrace show --failed\n"
	"  gpujittrace show --events module,link --slower-than 1ms TRACE\n"
	"  gpujittrace show --follow --wall-clock TRACE\n"
	"\nFamilies: " GJT_FAMILY_LIST "\n",
	show,
};
