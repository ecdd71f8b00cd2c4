#include "src/facts/process.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/common/run.h"
#include "src/common/text.h"
#include "src/facts/devices.h"
#include "src/guest/config.h"
#include "src/guest/lifetime.h"
#include "src/record/recorder.h"

/* The environment holds secrets, so nothing but these is recorded. */
static const char *const recorded_variables[] = {
	"CUDA_VISIBLE_DEVICES",
	"CUDA_DEVICE_ORDER",
	"CUDA_CACHE_DISABLE",
	"CUDA_CACHE_PATH",
	"CUDA_CACHE_MAXSIZE",
	"CUDA_FORCE_PTX_JIT",
	"CUDA_FORCE_JIT",
	"CUDA_DISABLE_PTX_JIT",
	"CUDA_DISABLE_JIT",
	"CUDA_FORCE_PRELOAD_LIBRARIES",
	"CUDA_MODULE_LOADING",
	"CUDA_MODULE_DATA_LOADING",
	"CUDA_BINARY_LOADER_THREAD_COUNT",
	"CUDA_LAUNCH_BLOCKING",
	"LOCAL_RANK",
	"WORLD_SIZE",
	"OMPI_COMM_WORLD_LOCAL_RANK",
	"OMPI_COMM_WORLD_SIZE",
	"SLURM_LOCALID",
	"SLURM_NTASKS",
	"GPUJITTRACE_MATCH",
	"GPUJITTRACE_FORCE_PTX",
	"GPUJITTRACE_SAVE",
	"GPUJITTRACE_CUPTI",
};

static const char *run_name(void)
{
	const char *name = basename(gjt_run_folder());

	return gjt_starts_with(name, GJT_FOLDER_PREFIX) ? name + strlen(GJT_FOLDER_PREFIX) : name;
}

struct gjt_fact_process gjt_describe_process(void)
{
	static char host[HOST_NAME_MAX + 1];
	static char families[sizeof GJT_FAMILY_LIST];
	static char *job;
	char *end = families;

	gethostname(host, sizeof host - 1);
	if (!job)
		job = gjt_job_name();
	for (const struct gjt_constant *family = gjt_family_names; family->name; family++)
		if (gjt_records_family((enum gjt_family)family->value))
			end = stpcpy(stpcpy(end, end == families ? "" : ","), family->name);
	return (struct gjt_fact_process){
		.format = GJT_FORMAT_VERSION,
		.instance = gjt_lifetime_start(),
		.run = run_name(),
		.job = job,
		.host = host,
		.program = program_invocation_short_name,
		.parent = getppid(),
		.rank = gjt_job_rank(),
		.age_ns = gjt_monotonic_ns() - gjt_lifetime_start(),
		.families = families,
	};
}

void gjt_record_surroundings(void)
{
	const char *complaint;

	if (gjt_is_compiler())
		return;
	for (size_t i = 0; i < GJT_COUNT_OF(recorded_variables); i++) {
		const char *value = getenv(recorded_variables[i]);

		if (value)
			GJT_RECORD(variable, .name = recorded_variables[i], .value = value);
	}
	for (enum gjt_option_id id = 0; id < GJT_OPTION_COUNT; id++)
		if (gjt_config()->overrides[id] != GJT_UNSET)
			GJT_RECORD(override, .name = gjt_options[id].name,
				   .value = gjt_config()->overrides[id]);
	for (size_t i = 0; (complaint = gjt_config_complaint(i)); i++)
		gjt_notice("setting", "ignored %s", complaint);
	gjt_record_driver_again();
}
