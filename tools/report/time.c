/* The sections on where the time went. */
#include "tools/model/calls.h"
#include "tools/model/phases.h"
#include "tools/report/report.h"

static json_t *make_time(const struct gjt_subject *subject)
{
	static const char *const names[GJT_PHASE_COUNT] = { "driver JIT", "NVRTC and nvJitLink",
							    "compiler processes", "loading",
							    "the rest" };
	const struct gjt_phases phases = gjt_phases_of(subject->run);
	json_t *rows = json_array();

	for (enum gjt_phase phase = 0; phase < GJT_PHASE_COUNT; phase++)
		json_array_append_new(
			rows, GJT_JSON_OBJECT("activity", json_string(names[phase]), "wall_ns",
					      json_integer(phases.ns[phase]), "share",
					      json_real((double)phases.ns[phase] /
							(double)MAX(phases.wall_ns, 1))));
	return rows;
}

const struct gjt_section gjt_time_section = {
	"time",
	"Where the time went",
	make_time,
	(const struct gjt_column[]){
		{ "activity", "activity", GJT_AS_TEXT, GJT_ALWAYS },
		{ "wall_ns", "wall time", GJT_AS_DURATION, GJT_ALWAYS },
		{ "share", "share", GJT_AS_SHARE, GJT_ALWAYS },
		{ 0 },
	},
	GJT_PHASE_COUNT,
};

static json_t *make_origins(const struct gjt_subject *subject)
{
	g_autoptr(GHashTable) index = gjt_json_row_index();
	json_t *rows = json_array();

	GJT_EACH(const struct gjt_image_use, use, subject->inventory->images) {
		json_t *row = gjt_json_row_for(
			rows, index, use->image->origin,
			GJT_JSON_OBJECT("origin", gjt_json_text(use->image->origin)));

		gjt_json_add(row, "images", 1);
		for (enum gjt_outcome outcome = 0; outcome < GJT_OUTCOME_COUNT; outcome++)
			gjt_json_add(row, gjt_outcome_names[outcome], use->outcomes[outcome]);
		gjt_json_add(row, "compile_ns", use->compile_ns);
		gjt_json_add(row, "total_ns", use->total_ns);
	}
	gjt_json_sort(rows, "total_ns");
	return rows;
}

const struct gjt_section gjt_origins_section = {
	"origins",
	"Time by origin",
	make_origins,
	(const struct gjt_column[]){
		{ "total_ns", "total", GJT_AS_DURATION, GJT_ALWAYS },
		{ "compile_ns", "compiling", GJT_AS_DURATION, GJT_IF_USED },
		{ "images", "images", GJT_AS_COUNT, GJT_ALWAYS },
		{ "compiled", "compiled", GJT_AS_COUNT, GJT_IF_USED },
		{ "cached", "cached", GJT_AS_COUNT, GJT_IF_USED },
		{ "binary", "binary", GJT_AS_COUNT, GJT_IF_USED },
		{ "failed", "failed", GJT_AS_COUNT, GJT_IF_USED },
		{ "unknown", "unknown", GJT_AS_COUNT, GJT_IF_USED },
		{ "origin", "origin", GJT_AS_FILE, GJT_ALWAYS },
		{ 0 },
	},
	4,
};

static json_t *make_compilers(const struct gjt_subject *subject)
{
	g_autoptr(GHashTable) index = gjt_json_row_index();
	json_t *rows = json_array();

	GJT_EACH(const struct gjt_process, process, subject->run->processes) {
		const struct gjt_call_totals *totals = process->calls[GJT_CALL_compiler];

		if (!totals)
			continue;
		g_autofree char *key = g_strdup_printf("%s %d %s", process->host, process->parent,
						       process->program);
		json_t *row =
			gjt_json_row_for(rows, index, key,
					 GJT_JSON_OBJECT("name", gjt_json_text(process->program),
							 "parent", json_integer(process->parent)));
		gjt_json_add(row, "runs", gjt_call_count(totals));
		gjt_json_add(row, "failed", totals->errors + totals->unfinished);
		gjt_json_add(row, "total_ns", totals->timing.total_ns);
	}
	gjt_json_sort(rows, "total_ns");
	return rows;
}

const struct gjt_section gjt_compilers_section = {
	"compilers",
	"Compiler processes",
	make_compilers,
	(const struct gjt_column[]){
		{ "total_ns", "total", GJT_AS_DURATION, GJT_ALWAYS },
		{ "runs", "runs", GJT_AS_COUNT, GJT_ALWAYS },
		{ "failed", "failed", GJT_AS_COUNT, GJT_IF_USED },
		{ "parent", "parent", GJT_AS_NUMBER, GJT_ALWAYS },
		{ "name", "compiler", GJT_AS_TEXT, GJT_ALWAYS },
		{ 0 },
	},
	3,
};

static json_t *make_driver(const struct gjt_subject *subject)
{
	g_autoptr(GHashTable) index = gjt_json_row_index();
	json_t *rows = json_array();

	GJT_EACH(const struct gjt_process, process, subject->run->processes) {
		g_autoptr(GPtrArray) times =
			process->gpu ? gjt_values_of(process->gpu->driver_work) : NULL;

		GJT_EACH(const struct gjt_gpu_time, time, times) {
			json_t *row = gjt_json_row_for(
				rows, index, time->name,
				GJT_JSON_OBJECT("work", gjt_json_text(time->name)));

			gjt_json_add(row, "count", time->count);
			gjt_json_add(row, "total_ns", time->ns);
		}
	}
	gjt_json_sort(rows, "total_ns");
	return rows;
}

const struct gjt_section gjt_driver_section = {
	"driver",
	"The driver's own records, from CUPTI",
	make_driver,
	(const struct gjt_column[]){
		{ "total_ns", "total", GJT_AS_DURATION, GJT_ALWAYS },
		{ "count", "count", GJT_AS_COUNT, GJT_ALWAYS },
		{ "work", "work", GJT_AS_TEXT, GJT_ALWAYS },
		{ 0 },
	},
	5,
};
