/* The sections on processes and what they ran on. */
#include "tools/model/calls.h"
#include "tools/model/phases.h"
#include "tools/report/report.h"

const char *gjt_driver_release(const struct gjt_process *process)
{
	const char *suffix =
		process->driver.path ? strstr(basename(process->driver.path), ".so.") : NULL;

	return suffix && strchr(suffix + strlen(".so."), '.') ? suffix + strlen(".so.") : NULL;
}

static json_t *cache_of(const struct gjt_process *process)
{
	const struct gjt_fact_cache *cache = &process->cache;

	return !cache->folder ? json_null()
			      : GJT_JSON_OBJECT("folder", gjt_json_text(cache->folder),
						"limit_bytes", gjt_json_count(cache->limit_bytes),
						"disabled", json_boolean(cache->disabled),
						"writable", json_boolean(cache->writable));
}

static json_t *driver_of(const struct gjt_process *process)
{
	return !process->driver.path
		       ? json_null()
		       : GJT_JSON_OBJECT(
				 "cuda",
				 json_string(gjt_cuda_release((int)process->driver.version).text),
				 "release", gjt_json_text(gjt_driver_release(process)), "path",
				 gjt_json_text(process->driver.path));
}

static json_t *process_row(const struct gjt_run *run, const struct gjt_process *process)
{
	uint64_t calls = 0;
	uint64_t errors = 0;
	uint64_t build_ns = 0;
	json_t *notices = json_array();

	for (enum gjt_call_id call = 0; call < GJT_CALL_COUNT; call++) {
		calls += gjt_call_count(process->calls[call]);
		errors += process->calls[call] ? process->calls[call]->errors : 0;
	}
	GJT_EACH(const struct gjt_build, build, process->builds)
		build_ns += build->is_in_window ? (uint64_t)build->duration : 0;
	GJT_EACH(const struct gjt_fact_notice, notice, process->notices)
		json_array_append_new(notices, gjt_json_text(notice->message));
	return GJT_JSON_OBJECT(
		"pid", json_integer(process->pid), "host", gjt_json_text(process->host), "program",
		gjt_json_text(process->program), "rank", gjt_json_known(process->rank), "parent",
		json_integer(process->parent), "job", gjt_json_optional_text(process->job), "at_ns",
		json_integer(process->start - run->start), "wall_ns",
		json_integer(process->end - process->start), "build_ns", gjt_json_count(build_ns),
		"calls", gjt_json_count(calls), "errors", gjt_json_count(errors), "exit_status",
		process->has_exited ? json_integer(process->exit_status) : json_null(), "driver",
		driver_of(process), "cache", cache_of(process), "notices", notices);
}

static json_t *make_processes(const struct gjt_subject *subject)
{
	json_t *rows = json_array();

	GJT_EACH(const struct gjt_process, process, subject->run->processes)
		if (!gjt_process_is_compiler(process))
			json_array_append_new(rows, process_row(subject->run, process));
	if (subject->most_rows == SIZE_MAX)
		return rows;
	/* The default view leads with the slowest, and its heading already covers a lone process.
	 */
	gjt_json_sort(rows, "wall_ns");
	if (json_array_size(rows) == 1)
		json_array_clear(rows);
	return rows;
}

const struct gjt_section gjt_processes_section = {
	"processes",
	"Processes",
	make_processes,
	(const struct gjt_column[]){
		{ "pid", "pid", GJT_AS_NUMBER, GJT_ALWAYS },
		{ "parent", "parent", GJT_AS_NUMBER, GJT_IN_FULL },
		{ "rank", "rank", GJT_AS_NUMBER, GJT_IF_KNOWN },
		{ "host", "host", GJT_AS_TEXT, GJT_ALWAYS },
		{ "at_ns", "started", GJT_AS_MOMENT, GJT_ALWAYS },
		{ "wall_ns", "ran", GJT_AS_DURATION, GJT_ALWAYS },
		{ "build_ns", "building", GJT_AS_DURATION, GJT_ALWAYS },
		{ "calls", "calls", GJT_AS_COUNT, GJT_ALWAYS },
		{ "errors", "errors", GJT_AS_COUNT, GJT_ALWAYS },
		{ "exit_status", "exit", GJT_AS_NUMBER, GJT_ALWAYS },
		{ "program", "program", GJT_AS_TEXT, GJT_ALWAYS },
		{ 0 },
	},
	4,
};

/* Adds the row unless an equal one is there. */
static void add_once(json_t *rows, GHashTable *seen, json_t *row)
{
	if (g_hash_table_add(seen, json_dumps(row, JSON_COMPACT)))
		json_array_append(rows, row);
	json_decref(row);
}

static json_t *device_row(const struct gjt_process *process, const struct gjt_fact_device *device)
{
	const struct gjt_event_type *type = &gjt_event_types[GJT_EVENT_device];
	json_t *row =
		GJT_JSON_OBJECT("host", gjt_json_text(process->host), "architecture",
				json_string(gjt_arch_name("sm_", gjt_device_arch(device)).text));

	for (size_t i = 0; i < type->field_count; i++) {
		union gjt_value value;

		memcpy(&value, (const union gjt_value *)(const void *)device + i, sizeof value);
		json_object_set_new(row, type->fields[i].name,
				    type->fields[i].show == GJT_SHOW_TEXT
					    ? gjt_json_text(value.text)
					    : gjt_json_count(value.number));
	}
	return row;
}

static json_t *make_devices(const struct gjt_subject *subject)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
	json_t *rows = json_array();

	GJT_EACH(const struct gjt_process, process, subject->run->processes)
		for (guint i = 0; i < process->devices->len; i++)
			add_once(rows, seen,
				 device_row(process, &g_array_index(process->devices,
								    struct gjt_fact_device, i)));
	return rows;
}

const struct gjt_section gjt_devices_section = {
	"devices",
	"GPUs",
	make_devices,
	(const struct gjt_column[]){
		{ "host", "host", GJT_AS_TEXT, GJT_ALWAYS },
		{ "device", "device", GJT_AS_NUMBER, GJT_ALWAYS },
		{ "architecture", "architecture", GJT_AS_TEXT, GJT_ALWAYS },
		{ "memory_bytes", "memory", GJT_AS_SIZE, GJT_ALWAYS },
		{ "multiprocessors", "SMs", GJT_AS_COUNT, GJT_ALWAYS },
		{ "max_block_threads", "threads/block", GJT_AS_COUNT, GJT_ALWAYS },
		{ "block_registers", "registers/block", GJT_AS_COUNT, GJT_ALWAYS },
		{ "block_shared_optin_bytes", "shared/block", GJT_AS_SIZE, GJT_ALWAYS },
		{ "name", "name", GJT_AS_TEXT, GJT_ALWAYS },
		{ 0 },
	},
	0,
};

static void add_setting(json_t *rows, GHashTable *seen, const char *name, const char *value)
{
	if (value)
		add_once(rows, seen,
			 GJT_JSON_OBJECT("name", gjt_json_text(name), "value",
					 gjt_json_text(value)));
}

static void add_settings(json_t *rows, GHashTable *seen, const struct gjt_process *process)
{
	const struct gjt_fact_cache *cache = &process->cache;
	g_autoptr(GList) names =
		g_list_sort(g_hash_table_get_keys(process->variables), (GCompareFunc)strcmp);

	add_setting(rows, seen, "driver", process->driver.path);
	add_setting(rows, seen, "driver's CUDA",
		    process->driver.path ? gjt_cuda_release((int)process->driver.version).text
					 : NULL);
	if (cache->folder) {
		add_setting(rows, seen, "cache folder", cache->folder);
		add_setting(rows, seen, "cache limit", gjt_size(cache->limit_bytes).text);
		add_setting(rows, seen, "cache writable", cache->writable ? "yes" : "no");
	}
	for (const GList *name = names; name; name = name->next)
		add_setting(rows, seen, name->data, gjt_process_variable(process, name->data));
	for (enum gjt_option_id id = 0; id < GJT_OPTION_COUNT; id++) {
		g_autofree char *name = g_strconcat("--jit ", gjt_options[id].name, NULL);

		if (process->overrides[id] != GJT_UNSET)
			add_setting(rows, seen, name,
				    gjt_option_format(id, process->overrides[id]).text);
	}
}

static json_t *make_environment(const struct gjt_subject *subject)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
	json_t *rows = json_array();

	GJT_EACH(const struct gjt_process, process, subject->run->processes)
		add_settings(rows, seen, process);
	return rows;
}

const struct gjt_section gjt_environment_section = {
	"environment",
	"Environment",
	make_environment,
	(const struct gjt_column[]){
		{ "name", "setting", GJT_AS_TEXT, GJT_ALWAYS },
		{ "value", "value", GJT_AS_TEXT, GJT_ALWAYS },
		{ 0 },
	},
	0,
};
