#include "tools/rules/finding.h"

/* After one of these the context is lost, and every later call fails in the same way. */
static bool is_sticky(const struct gjt_incident *incident)
{
	const int result = incident->result;

	return gjt_call_types[incident->first.call].library == GJT_LIBRARY_DRIVER &&
	       (result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT ||
		result == CUDA_ERROR_ASSERT || result == CUDA_ERROR_ECC_UNCORRECTABLE ||
		(result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED));
}

static bool is_routine(const struct gjt_incident *incident)
{
	return gjt_call_types[incident->first.call].library == GJT_LIBRARY_DRIVER &&
	       (incident->result == CUDA_ERROR_DEINITIALIZED ||
		incident->result == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
}

static const char *fix_for(const struct gjt_incident *incident)
{
	static const struct gjt_constant fixes[] = {
		{ CUDA_ERROR_OUT_OF_MEMORY,
		  "free memory or ask for less;  nvidia-smi  shows who else is using the GPU" },
		{ CUDA_ERROR_NOT_INITIALIZED,
		  "call cuInit first; a child that was forked after CUDA started cannot use it at all" },
		{ CUDA_ERROR_STUB_LIBRARY,
		  "take the toolkit's stubs folder out of LD_LIBRARY_PATH" },
		{ CUDA_ERROR_NO_DEVICE,
		  "check CUDA_VISIBLE_DEVICES and  nvidia-smi ; a container needs  --gpus all" },
		{ CUDA_ERROR_INVALID_IMAGE,
		  "the data is no PTX, cubin or fatbin; check that it is whole, and that PTX ends with a zero byte" },
		{ CUDA_ERROR_INVALID_CONTEXT,
		  "make a context current in this thread first, with cudaSetDevice or cuCtxSetCurrent" },
		{ CUDA_ERROR_FILE_NOT_FOUND,
		  "check the path, and the folder that the program starts in" },
		{ CUDA_ERROR_SYSTEM_DRIVER_MISMATCH,
		  "libcuda and the kernel module differ; reboot after a driver upgrade, or remove a stray compat library" },
		{ 0, NULL },
	};
	const char *fix = gjt_call_types[incident->first.call].library == GJT_LIBRARY_DRIVER
				  ? gjt_constant_name(fixes, incident->result)
				  : NULL;

	if (incident->first.call == GJT_CALL_compiler)
		return "read what the compiler printed; the trace does not have its output";
	if (is_sticky(incident))
		return "a kernel launched earlier did this;  CUDA_LAUNCH_BLOCKING=1  makes its launch fail, and  compute-sanitizer  finds the line";
	return fix ? fix : "see the call's arguments with  gpujittrace show --failed";
}

/* The program coped if it went on to do work and then ended well. */
static bool was_survived(const struct gjt_process *process, const struct gjt_incident *incident)
{
	return incident->has_inputs && process->launches > incident->launches_before &&
	       process->has_exited && process->exit_status == 0 &&
	       !(gjt_call_types[incident->first.call].traits &
		 (GJT_TRAIT_LAUNCHES | GJT_TRAIT_BUILDS));
}

static void report(struct gjt_inquiry *inquiry, const struct gjt_process *process,
		   const struct gjt_incident *incident)
{
	const enum gjt_call_id call = incident->first.call;
	const bool is_compiler = call == GJT_CALL_compiler;
	const bool is_minor = !is_sticky(incident) && was_survived(process, incident);
	g_autofree char *error = gjt_describe_result(call, incident->result);
	g_autofree char *who = gjt_describe_process(process);
	g_autofree char *message =
		incident->message ? g_strchomp(g_strdup(incident->message)) : NULL;
	struct gjt_finding *finding = gjt_find(
		inquiry, is_minor ? GJT_NOTE : GJT_ERROR, gjt_origin_of(incident->build),
		"%s failed with %s%s", is_compiler ? process->program : gjt_call_types[call].name,
		error, is_minor ? ", and the program went on" : "");

	if (message)
		gjt_evidence(finding, "the driver says: %s", message);
	if (incident->build && incident->build->call == call)
		gjt_quote_log(finding, incident->build->error_log);
	if (*gjt_incident_text(incident, "path"))
		gjt_evidence(finding, "the path is %s", gjt_incident_text(incident, "path"));
	gjt_evidence(finding, "%s in %s, first at %s", gjt_counted(incident->count, "time").text,
		     who, gjt_run_moment(inquiry->run, incident->first.time).text);
	if (is_sticky(incident))
		gjt_cite_ranks(finding, inquiry);
	gjt_fix(finding, "%s", fix_for(incident));
}

GJT_RULE(call_failed)
{
	GJT_EACH(const struct gjt_process, process, inquiry->run->processes) {
		int sticky_result = 0;

		GJT_EACH(const struct gjt_incident, incident, process->incidents) {
			if (!gjt_is_error(incident->first.call, incident->result) ||
			    is_routine(incident) || incident->result == sticky_result ||
			    gjt_is_explained(inquiry, incident))
				continue;
			report(inquiry, process, incident);
			sticky_result = is_sticky(incident) ? incident->result : sticky_result;
		}
	}
}
