#include "tools/model/selection.h"

#include "tools/util/terminal.h"
#include "tools/util/units.h"

GOptionGroup *gjt_selection_options(struct gjt_selection *selection)
{
	const GOptionEntry entries[] = {
		{ "run", 0, 0, G_OPTION_ARG_FILENAME, &selection->run,
		  "Take this run, or all, and not the latest", "ID|all" },
		{ "since", 0, 0, G_OPTION_ARG_FILENAME, &selection->since,
		  "Only calls from then on: 2.5s into the run, or 14:03:20", "TIME" },
		{ "until", 0, 0, G_OPTION_ARG_FILENAME, &selection->until, "Only calls up to then",
		  "TIME" },
		{ "pid", 0, 0, G_OPTION_ARG_FILENAME, &selection->pids, "Only these processes",
		  "LIST" },
		{ "rank", 0, 0, G_OPTION_ARG_FILENAME, &selection->ranks,
		  "Only these ranks, such as 0,4-7", "LIST" },
		{ "wall-clock", 0, 0, G_OPTION_ARG_NONE, &selection->wall_clock,
		  "Print times of day, not times since the start", NULL },
		{ "reader", 0, 0, G_OPTION_ARG_FILENAME, &selection->reader,
		  "Use babeltrace even where the faster reader would do", "auto|babeltrace" },
		{ G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &selection->paths, NULL,
		  NULL },
		G_OPTION_ENTRY_NULL,
	};
	GOptionGroup *group = g_option_group_new("main", "", "", NULL, NULL);

	g_option_group_add_entries(group, entries);
	return group;
}

void gjt_selection_clear(struct gjt_selection *selection)
{
	g_strfreev(selection->paths);
	g_free(selection->run);
	g_free(selection->since);
	g_free(selection->until);
	g_free(selection->pids);
	g_free(selection->ranks);
	g_free(selection->reader);
}

bool gjt_parse_moment(const char *text, int64_t run_start, int64_t *time)
{
	if (gjt_parse_duration(text, time)) {
		*time += run_start;
		return true;
	}
	g_autofree char *typed = g_strstrip(g_strdup(text));
	const bool has_date = strcspn(typed, "-") < strcspn(typed, ":");
	const char *colon = strchr(typed, ':');
	const char *seconds = colon && !strchr(colon + 1, ':') ? ":00" : "";
	g_autofree char *whole = g_strdup_printf(
		"%.*s%s%s%s", has_date ? 0 : (int)strlen("2027-01-02 "),
		gjt_wall_clock(run_start).text, !has_date && colon == typed + 1 ? "0" : "", typed,
		colon ? seconds : " 00:00:00");
	g_autoptr(GTimeZone) local = g_time_zone_new_local();
	g_autoptr(GDateTime) date = g_date_time_new_from_iso8601(whole, local);

	if (!date || ABS(g_date_time_to_unix(date)) > INT64_MAX / GJT_SECOND - 1)
		return false;
	*time = g_date_time_to_unix(date) * GJT_SECOND +
		g_date_time_get_microsecond(date) * INT64_C(1000);
	return true;
}

/* Looks for `number` in a list such as "0,4-7". False if the list is malformed. */
static bool search_list(const char *text, int64_t number, bool *is_found)
{
	struct gjt_span list = gjt_trim(gjt_span_of(text));
	struct gjt_span item;
	bool has_items = false;

	for (*is_found = false; gjt_next_item(&list, &item); has_items = true) {
		const char *dash = memchr(item.start, '-', item.length);
		const size_t head = dash ? (size_t)(dash - item.start) : item.length;
		int64_t first;
		int64_t last;

		if (!gjt_parse_count((struct gjt_span){ item.start, head }, &first) ||
		    !gjt_parse_count(dash ? (struct gjt_span){ dash + 1, item.length - head - 1 }
					  : item,
				     &last))
			return false;
		*is_found |= number >= first && number <= last;
	}
	return has_items;
}

static bool check_list(const char *option, const char *text, GError **error)
{
	bool is_found;

	return !text || search_list(text, 0, &is_found) ||
	       gjt_fail(error, "--%s %s: expected numbers such as 0,4-7", option, text);
}

bool gjt_check_moment(const char *option, const char *text, GError **error)
{
	int64_t time;

	return !text || gjt_parse_moment(text, 0, &time) ||
	       gjt_fail(error,
			"--%s %s: expected a time such as 2.5s, 14:03:20 or 2027-01-02T14:03:20",
			option, text);
}

static const struct gjt_constant readers[] = { { GJT_READER_AUTO, "auto" },
					       { GJT_READER_BABELTRACE, "babeltrace" },
					       { 0, NULL } };

bool gjt_selection_check(const struct gjt_selection *selection, GError **error)
{
	int64_t reader;

	if (selection->reader && !gjt_parse_word(gjt_span_of(selection->reader), readers, &reader))
		return gjt_fail(error, "--reader %s: expected auto or babeltrace",
				selection->reader);
	return check_list("pid", selection->pids, error) &&
	       check_list("rank", selection->ranks, error) &&
	       gjt_check_moment("since", selection->since, error) &&
	       gjt_check_moment("until", selection->until, error);
}

enum gjt_reader gjt_selection_reader(const struct gjt_selection *selection)
{
	int64_t reader = GJT_READER_AUTO;

	if (selection->reader)
		gjt_parse_word(gjt_span_of(selection->reader), readers, &reader);
	return (enum gjt_reader)reader;
}

struct gjt_window gjt_selection_window(const struct gjt_selection *selection, int64_t run_start)
{
	struct gjt_window window = GJT_ALL_TIME;

	if (selection->since)
		gjt_parse_moment(selection->since, run_start, &window.since);
	if (selection->until)
		gjt_parse_moment(selection->until, run_start, &window.until);
	return window;
}

static bool is_listed(const char *list, int64_t number)
{
	bool is_found = true;

	if (list)
		search_list(list, number, &is_found);
	return is_found;
}

bool gjt_selection_takes(const struct gjt_selection *selection, const struct gjt_process *process)
{
	return is_listed(selection->pids, process->pid) &&
	       is_listed(selection->ranks, process->rank);
}
