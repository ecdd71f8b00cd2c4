/* A source with no code in it. Compilers quote what they refuse, so of a log only the lines that
 * are known to hold names and numbers pass, and of a diagnostic only its place. */
#include "tools/read/source.h"

struct filter {
	struct gjt_source source;
	struct gjt_source *inner;
	GRegex *harmless, *place, *macro;
	GHashTable *partial_lines; /* by process and thread: a log comes in pieces */
	GString *text;
	struct gjt_event event;
	union gjt_value values[GJT_MAX_FIELDS];
};

static void append_line(struct filter *filter, const char *raw, bool is_flag)
{
	g_autofree char *line = g_utf8_make_valid(raw, -1);
	g_autoptr(GMatchInfo) match = NULL;
	const bool is_cut = g_regex_match(is_flag ? filter->macro : filter->place, line, 0, &match);
	g_autofree char *start = is_cut ? g_match_info_fetch(match, 0) : NULL;

	if (is_flag ? !is_cut : g_regex_match(filter->harmless, line, 0, NULL))
		g_string_append_printf(filter->text, "%s\n", line);
	else if (is_cut)
		g_string_append_printf(filter->text, "%s%s\n", start,
				       is_flag ? "" : " (text left out)");
}

static const struct gjt_event *filter_log(struct filter *filter, const struct gjt_event *event,
					  void *thread)
{
	const struct gjt_fact_log *log = (const void *)event->values;
	const char *partial = g_hash_table_lookup(filter->partial_lines, thread);
	g_autofree char *whole = g_strconcat(partial ? partial : "", log->text, NULL);

	g_hash_table_remove(filter->partial_lines, thread);
	g_string_truncate(filter->text, 0);
	for (char *rest = whole, *line; (line = strsep(&rest, "\n"));) {
		if (!rest && strlen(log->text) == GJT_LOG_PIECE)
			g_hash_table_insert(filter->partial_lines, thread,
					    g_strndup(line, GJT_TEXT_LIMIT / 4));
		else if (*line)
			append_line(filter, line, strcmp(log->kind, "flags") == 0);
	}
	memcpy(filter->values, &(struct gjt_fact_log){ log->kind, filter->text->str }, sizeof *log);
	filter->event = *event;
	filter->event.values = filter->values;
	return &filter->event;
}

static const struct gjt_event *next_event(struct gjt_source *source)
{
	struct filter *filter = (struct filter *)source;
	const struct gjt_event *event;

	while ((event = filter->inner->next(filter->inner)) && event->id == GJT_EVENT_saved)
		;
	if (!event) {
		source->discarded = filter->inner->discarded;
		if (filter->inner->damage)
			gjt_source_note_damage(source, "%s", filter->inner->damage);
		return NULL;
	}

	void *thread = GSIZE_TO_POINTER((uint64_t)event->pid << 32 | (uint32_t)event->tid);

	if (event->id == GJT_EVENT_build)
		g_hash_table_remove(filter->partial_lines, thread);
	return event->id == GJT_EVENT_log ? filter_log(filter, event, thread) : event;
}

static void close_filter(struct gjt_source *source)
{
	struct filter *filter = (struct filter *)source;

	gjt_source_close(filter->inner);
	g_regex_unref(filter->harmless);
	g_regex_unref(filter->place);
	g_regex_unref(filter->macro);
	g_hash_table_unref(filter->partial_lines);
	g_string_free(filter->text, TRUE);
	g_free(filter);
}

struct gjt_source *gjt_without_code(struct gjt_source *inner)
{
	struct filter *filter = g_new(struct filter, 1);

	*filter = (struct filter){
		.source = { .next = next_event, .close = close_filter },
		.inner = inner,
		.harmless = g_regex_new(
			"^(ptxas info +:|ptxas +\\. +\\d|info +:|(ptxas |error|ERROR)[^'\"]*(Undefined reference to|Unresolved extern|Unsupported \\.version|Ptx assembly aborted))",
			0, 0, NULL),
		.place = g_regex_new(
			"^([^\\s(]+\\(\\d+\\): |ptxas [^;]*, line \\d+; |ptxas |nvrtc: )?(catastrophic )?(error|ERROR|warning|fatal)",
			0, 0, NULL),
		.macro = g_regex_new("^ *(-D|--define-macro[= ]|(?!-))[^=]*=", 0, 0, NULL),
		.partial_lines = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.text = g_string_new(NULL),
	};
	return &filter->source;
}
