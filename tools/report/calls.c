/* The sections on calls and their errors. */
#include "tools/model/calls.h"

#include "tools/model/incidents.h"
#include "tools/report/report.h"

static json_t *call_row(const struct gjt_run *run, enum gjt_call_id call)
{
	struct gjt_call_totals sum = { 0 };
	const struct gjt_timing *timing = &sum.timing;

	GJT_EACH(const struct gjt_process, process, run->processes) {
		const struct gjt_call_totals *totals = process->calls[call];

		if (!totals)
			continue;
		sum.untimed += totals->untimed;
		sum.errors += totals->errors;
		sum.unfinished += totals->unfinished;
		gjt_timing_merge(&sum.timing, &totals->timing);
	}
	json_t *row = !gjt_call_count(&sum)
			      ? NULL
			      : GJT_JSON_OBJECT(
					"name", json_string(gjt_call_types[call].name), "family",
					json_string(gjt_constant_name(gjt_family_names,
								      gjt_call_types[call].family)),
					"count", gjt_json_count(gjt_call_count(&sum)), "errors",
					gjt_json_count(sum.errors), "unfinished",
					gjt_json_count(sum.unfinished), "total_ns",
					gjt_json_count(timing->total_ns), "mean_ns",
					gjt_json_count(timing->total_ns / MAX(timing->count, 1)),
					"min_ns", gjt_json_count(timing->min_ns), "p50_ns",
					gjt_json_count(gjt_timing_percentile(timing, 50)), "p99_ns",
					gjt_json_count(gjt_timing_percentile(timing, 99)), "max_ns",
					gjt_json_count(timing->max_ns));

	gjt_timing_clear(&sum.timing);
	return row;
}

static json_t *make_calls(const struct gjt_subject *subject)
{
	json_t *rows = json_array();

	for (enum gjt_call_id call = 0; call < GJT_CALL_COUNT; call++) {
		json_t *row = call_row(subject->run, call);

		if (row)
			json_array_append_new(rows, row);
	}
	gjt_json_sort(rows, "total_ns");
	/* A call that never returned has no time, and matters most. */
	gjt_json_sort(rows, "unfinished");
	return rows;
}

const struct gjt_section gjt_calls_section = {
	"calls",
	"Calls",
	make_calls,
	(const struct gjt_column[]){
		{ "name", "call", GJT_AS_TEXT, GJT_ALWAYS },
		{ "family", "family", GJT_AS_TEXT, GJT_CSV_ONLY },
		{ "count", "count", GJT_AS_COUNT, GJT_ALWAYS },
		{ "errors", "errors", GJT_AS_COUNT, GJT_ALWAYS },
		{ "unfinished", "unfinished", GJT_AS_COUNT, GJT_IF_USED },
		{ "total_ns", "total", GJT_AS_DURATION, GJT_ALWAYS },
		{ "mean_ns", "mean", GJT_AS_DURATION, GJT_ALWAYS },
		{ "min_ns", "min", GJT_AS_DURATION, GJT_ALWAYS },
		{ "p50_ns", "p50", GJT_AS_DURATION, GJT_ALWAYS },
		{ "p99_ns", "p99", GJT_AS_DURATION, GJT_ALWAYS },
		{ "max_ns", "max", GJT_AS_DURATION, GJT_ALWAYS },
		{ 0 },
	},
	10,
};

static void add_error(json_t *rows, GHashTable *index, const struct gjt_incident *incident)
{
	const enum gjt_call_id call = incident->first.call;
	g_autofree char *key = g_strdup_printf("%u %d", call, incident->result);
	g_autofree char *number = g_strdup_printf("%d", incident->result);
	const char *name = gjt_result_name(call, incident->result);
	json_t *row =
		gjt_json_row_for(rows, index, key,
				 GJT_JSON_OBJECT("call", json_string(gjt_call_types[call].name),
						 "code", json_integer(incident->result), "name",
						 json_string(name ? name : number)));

	gjt_json_add(row, "count", incident->count);
}

static json_t *make_errors(const struct gjt_subject *subject)
{
	g_autoptr(GHashTable) index = gjt_json_row_index();
	json_t *rows = json_array();

	GJT_EACH(const struct gjt_process, process, subject->run->processes)
		GJT_EACH(const struct gjt_incident, incident, process->incidents)
			if (gjt_is_error(incident->first.call, incident->result))
				add_error(rows, index, incident);
	gjt_json_sort(rows, "count");
	return rows;
}

const struct gjt_section gjt_errors_section = {
	"errors",
	"Errors",
	make_errors,
	(const struct gjt_column[]){
		{ "call", "call", GJT_AS_TEXT, GJT_ALWAYS },
		{ "count", "count", GJT_AS_COUNT, GJT_ALWAYS },
		{ "code", "code", GJT_AS_NUMBER, GJT_ALWAYS },
		{ "name", "error", GJT_AS_TEXT, GJT_ALWAYS },
		{ 0 },
	},
	6,
};
