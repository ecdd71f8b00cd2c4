#include "tools/model/objects.h"
#include "tools/rules/finding.h"

static const char *reason_for(int result, const char **fix)
{
	switch (result) {
	case CUDA_ERROR_PEER_ACCESS_UNSUPPORTED:
		*fix = "ask cuDeviceCanAccessPeer first, and copy through the host if it says no;  nvidia-smi topo -p2p r  shows which pairs can";
		return "the pair has no path for it";
	case CUDA_ERROR_TOO_MANY_PEERS:
		*fix = "enable access only between the GPUs that exchange data";
		return "the hardware has no room for another peer";
	case CUDA_ERROR_INVALID_CONTEXT:
		*fix = "make a live context current, and name another live one as the peer";
		return "one of the contexts is missing, or they are the same";
	default:
		*fix = "name a context on another GPU, and pass flags of 0";
		return "the driver refused the arguments";
	}
}

static void report_failure(struct gjt_inquiry *inquiry, const struct gjt_incident *incident)
{
	const char *fix;
	const char *reason = reason_for(incident->result, &fix);
	g_autofree char *error = gjt_describe_result(incident->first.call, incident->result);
	g_autofree char *peer = incident->objects[0].handle && incident->objects[0].device >= 0
					? g_strdup_printf("GPU %d", incident->objects[0].device)
					: g_strdup("an unknown GPU");
	struct gjt_finding *finding =
		gjt_find(inquiry, GJT_ERROR, NULL, "GPU %d cannot get peer access to %s: %s",
			 (int)gjt_input_named(incident->first.call, incident->inputs, "device", -1),
			 peer, reason);

	gjt_evidence(finding, "cuCtxEnablePeerAccess at %s returned %s",
		     gjt_run_moment(inquiry->run, incident->first.time).text, error);
	gjt_fix(finding, "%s", fix);
}

static void report_denials(struct gjt_inquiry *inquiry, const GArray *pairs)
{
	g_autoptr(GString) list = g_string_new(NULL);

	for (guint i = 0; i < pairs->len; i += 2)
		g_string_append_printf(list, "%s%d to %d", i ? ", " : "",
				       g_array_index(pairs, int, i),
				       g_array_index(pairs, int, i + 1));
	gjt_fix(gjt_find(inquiry, GJT_NOTE, NULL,
			 "the driver says that there is no peer access from GPU %s", list->str),
		"copies between them go through the host;  nvidia-smi topo -p2p r  shows why");
}

GJT_RULE(peer_access)
{
	GJT_EACH_INCIDENT(inquiry, process, incident)
		if (incident->first.call == GJT_CALL_cuCtxEnablePeerAccess && incident->result &&
		    incident->has_inputs && gjt_claim(inquiry, incident) &&
		    incident->result != CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED)
			report_failure(inquiry, incident);
	GJT_EACH(const struct gjt_process, process, inquiry->run->processes)
		if (process->denied_peers->len)
			report_denials(inquiry, process->denied_peers);
}
