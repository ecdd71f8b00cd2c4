#include "tools/report/report.h"

const struct gjt_section *const gjt_sections[] = {
	&gjt_findings_section,
	&gjt_time_section,
	&gjt_origins_section,
	&gjt_compilers_section,
	&gjt_driver_section,
	&gjt_images_section,
	&gjt_options_section,
	&gjt_logs_section,
	&gjt_kernels_section,
	&gjt_calls_section,
	&gjt_errors_section,
	&gjt_streams_section,
	&gjt_events_section,
	&gjt_handles_section,
	&gjt_modules_section,
	&gjt_processes_section,
	&gjt_devices_section,
	&gjt_environment_section,
	NULL,
};

static gjt_section_set sections_named(struct gjt_span name)
{
	gjt_section_set set = 0;

	for (unsigned i = 0; gjt_sections[i]; i++) {
		struct gjt_span rest = gjt_span_of(gjt_sections[i]->name);
		g_autofree char *typed = g_strndup(name.start, name.length);

		if (gjt_same_word(name, "all") ||
		    (gjt_strip_prefix(&rest, typed) &&
		     (!rest.length || gjt_same_word(rest, "s") || gjt_same_word(rest, "es"))))
			set |= 1U << i;
	}
	return set;
}

bool gjt_parse_sections(const char *list, gjt_section_set *set, GError **error)
{
	struct gjt_span rest = gjt_trim(gjt_span_of(list));
	struct gjt_span item = rest;
	bool is_known = false;

	for (*set = 0; gjt_next_item(&rest, &item) && (is_known = sections_named(item));)
		*set |= sections_named(item);
	if (is_known)
		return true;
	g_autoptr(GString) names = g_string_new(NULL);

	for (const struct gjt_section *const *section = gjt_sections; *section; section++)
		g_string_append_printf(names, "%s, ", (*section)->name);
	return gjt_fail(error, "--section: no section '%.*s'; expected %sor all", (int)item.length,
			item.start, names->str);
}

gjt_section_set gjt_default_sections(bool is_brief)
{
	gjt_section_set set = 0;

	for (unsigned i = 0; gjt_sections[i]; i++)
		if (is_brief ? gjt_sections[i]->brief_rows : gjt_sections[i] != &gjt_logs_section)
			set |= 1U << i;
	return set;
}

/* Between these two moments the trace has totals, and only some of the calls themselves. */
static json_t *folded_period(const struct gjt_run *run)
{
	int64_t first = INT64_MAX;
	int64_t last = INT64_MIN;
	uint64_t calls = 0;

	GJT_EACH(const struct gjt_process, process, run->processes) {
		if (!process->folded_calls)
			continue;
		calls += process->folded_calls;
		first = MIN(first, process->folded_first);
		last = MAX(last, process->folded_last);
	}
	return calls ? GJT_JSON_OBJECT("calls", gjt_json_count(calls), "from_ns",
				       json_integer(first - run->start), "until_ns",
				       json_integer(last - run->start))
		     : json_null();
}

json_t *gjt_report_head(const struct gjt_run *run)
{
	return GJT_JSON_OBJECT("schema", json_integer(GJT_SCHEMA), "complete",
			       json_boolean(gjt_run_is_complete(run)), "dropped_events",
			       gjt_json_count(run->dropped), "gaps", gjt_json_texts(run->gaps),
			       "folded", folded_period(run), "run", gjt_json_text(run->name),
			       "other_runs", gjt_json_texts(run->other_names), "start_ns",
			       json_integer(run->start));
}

json_t *gjt_report(const struct gjt_subject *subject, gjt_section_set sections)
{
	json_t *report = gjt_report_head(subject->run);

	for (unsigned i = 0; gjt_sections[i]; i++)
		if (sections >> i & 1)
			json_object_set_new(report, gjt_sections[i]->name,
					    gjt_sections[i]->make(subject));
	return report;
}
