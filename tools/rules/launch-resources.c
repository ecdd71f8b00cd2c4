#include "tools/model/occupancy.h"
#include "tools/rules/launch.h"
#include "tools/util/files.h"

static void advise_cap(struct gjt_finding *finding, const struct gjt_launch *launch)
{
	const struct gjt_build *load = launch->kernel->build;
	const uint64_t cap = gjt_most_registers(launch->device, launch->threads);
	const bool is_binary =
		load && load->image && load->outcome == GJT_BINARY && !load->image->made_from;
	g_autofree char *kernel = gjt_quote(launch->kernel->name);

	if (!is_binary)
		gjt_fix(finding,
			"cap its registers with  gpujittrace run --jit max-registers=%" G_GUINT64_FORMAT
			" -- ...",
			cap);
	else if (strstr(load->image->code, "compute_"))
		gjt_fix(finding,
			"cap its registers with  gpujittrace run --jit max-registers=%" G_GUINT64_FORMAT
			" --force-ptx --match %s -- ...",
			cap, kernel);
	gjt_fix(finding,
		"rebuild it with  __launch_bounds__(%" G_GUINT64_FORMAT
		")  or  -maxrregcount=%" G_GUINT64_FORMAT,
		launch->threads, cap);
}

static void report(struct gjt_inquiry *inquiry, const struct gjt_incident *incident,
		   const struct gjt_launch *launch)
{
	const uint64_t registers = (uint64_t)launch->kernel->registers;
	g_autofree char *name = gjt_launch_name(launch);
	struct gjt_finding *finding =
		gjt_find(inquiry, GJT_ERROR, gjt_origin_of(launch->kernel->build),
			 "%s needs %s registers for a block of %s, and this GPU has %s", name,
			 gjt_count(gjt_block_registers(registers, launch->threads)).text,
			 gjt_counted(launch->threads, "thread").text,
			 gjt_count(launch->device->block_registers).text);
	g_autofree char *error = gjt_describe_result(incident->first.call, incident->result);

	gjt_evidence(
		finding,
		"it uses %s a thread; the GPU rounds that up to a multiple of 8, and the threads to one of 128",
		gjt_counted(registers, "register").text);
	gjt_evidence(finding, "%s failed with %s, first at %s",
		     gjt_counted(incident->count, "launch").text, error,
		     gjt_run_moment(inquiry->run, incident->first.time).text);
	advise_cap(finding, launch);
	gjt_fix(finding, "launch blocks of at most %s",
		gjt_counted(gjt_most_threads(launch->device, registers), "thread").text);
}

GJT_RULE(launch_resources)
{
	struct gjt_launch launch;

	GJT_EACH_INCIDENT(inquiry, process, incident)
		if ((incident->result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ||
		     incident->result == CUDA_ERROR_INVALID_VALUE) &&
		    gjt_launch_of(process, incident, &launch) && launch.kernel &&
		    launch.kernel->registers > 0 &&
		    launch.threads <= launch.device->max_block_threads &&
		    gjt_block_registers((uint64_t)launch.kernel->registers, launch.threads) >
			    launch.device->block_registers &&
		    gjt_claim(inquiry, incident))
			report(inquiry, incident, &launch);
}
