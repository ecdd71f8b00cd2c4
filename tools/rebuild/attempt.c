#include "tools/rebuild/attempt.h"

#include "tools/model/incidents.h"
#include "tools/model/ptxas-log.h"

struct gjt_variation gjt_variation_new(bool keeps_recorded_overrides)
{
	struct gjt_variation variation = { .keeps_recorded_overrides = keeps_recorded_overrides };

	for (enum gjt_option_id id = 0; id < GJT_OPTION_COUNT; id++)
		variation.values[id] = GJT_UNSET;
	return variation;
}

void gjt_variation_overrides(const struct gjt_variation *variation, const struct gjt_build *build,
			     int64_t overrides[GJT_OPTION_COUNT])
{
	for (enum gjt_option_id id = 0; id < GJT_OPTION_COUNT; id++) {
		const struct gjt_build_option *option = build && variation->keeps_recorded_overrides
								? gjt_build_option(build, id)
								: NULL;

		overrides[id] = variation->values[id];
		if (overrides[id] == GJT_UNSET && option && option->effective != option->requested)
			overrides[id] = option->effective;
		for (enum gjt_option_id other = 0; other < GJT_OPTION_COUNT; other++)
			if (variation->values[other] > 0 && gjt_options_conflict(id, other))
				overrides[id] = GJT_UNSET;
	}
}

json_t *gjt_attempt_new(const char *engine)
{
	return GJT_JSON_OBJECT("engine", gjt_json_text(engine), "left_out", json_object(),
			       "kernels", json_array());
}

void gjt_attempt_fail(json_t *attempt, enum gjt_call_id call, int result)
{
	g_autofree char *name = gjt_describe_result(call, result);

	if (result && !gjt_attempt_error(attempt)) {
		json_object_set_new(
			attempt, "error",
			json_sprintf("%s returned %s", gjt_call_types[call].name, name));
		json_object_set_new(attempt, "code", json_integer(result));
	}
}

void gjt_attempt_take_choices(json_t *attempt, const struct gjt_choice choices[GJT_OPTION_COUNT])
{
	for (enum gjt_option_id id = 0; id < GJT_OPTION_COUNT; id++)
		if (choices[id].reason)
			json_object_set_new(json_object_get(attempt, "left_out"),
					    gjt_options[id].name, json_string(choices[id].reason));
}

static void add_kernel(const struct gjt_logged_kernel *kernel, void *kernels)
{
	json_array_append_new(
		kernels,
		GJT_JSON_OBJECT("symbol", gjt_json_text(kernel->name), "registers",
				gjt_json_known(kernel->registers), "local_bytes",
				gjt_json_known(kernel->stack_bytes), "shared_bytes",
				gjt_json_known(kernel->shared_bytes), "spill_store_bytes",
				gjt_json_known(kernel->spill_store_bytes), "spill_load_bytes",
				gjt_json_known(kernel->spill_load_bytes), "compile_ns",
				gjt_json_known(kernel->compile_ns)));
}

void gjt_attempt_finish(json_t *attempt, int64_t start_us, const char *info_log,
			const char *error_log)
{
	json_object_set_new(attempt, "compile_ns",
			    json_integer((g_get_monotonic_time() - start_us) * 1000));
	json_object_set_new(attempt, "compiled", json_boolean(strstr(info_log, "ptxas info")));
	json_object_set_new(attempt, "error_log", gjt_json_text(error_log));
	if (!gjt_attempt_error(attempt) && gjt_log_has_error(error_log))
		json_object_set_new(
			attempt, "error",
			json_string("the call returned success, and its log has an error"));
	gjt_each_logged_kernel(info_log, add_kernel, json_object_get(attempt, "kernels"));
}

const char *gjt_attempt_error(const json_t *attempt)
{
	return json_string_value(
		json_object_get(attempt, json_object_get(attempt, "crash") ? "crash" : "error"));
}
