#include "tools/rules/finding.h"

static void cite_moment(struct gjt_finding *finding, const struct gjt_inquiry *inquiry,
			const char *what, struct gjt_moment moment, const char *caller)
{
	gjt_evidence(finding, "%s at %s by %s in thread %d%s%s", what,
		     gjt_run_moment(inquiry->run, moment.time).text,
		     gjt_call_types[moment.call].name, moment.tid, caller ? ", from " : "",
		     caller ? caller : "");
}

static void cite_life(struct gjt_finding *finding, const struct gjt_inquiry *inquiry,
		      const struct gjt_process *process, const struct gjt_incident *incident,
		      const struct gjt_object *object)
{
	g_autofree char *error = gjt_describe_result(incident->first.call, incident->result);

	if (!finding)
		return;
	if (object->is_created)
		cite_moment(finding, inquiry, "created", object->created,
			    gjt_caller_name(process, object->caller));
	if (object->is_destroyed)
		cite_moment(finding, inquiry, "destroyed", object->destroyed, NULL);
	cite_moment(finding, inquiry, "used", incident->first, NULL);
	if (incident->is_unfinished)
		gjt_evidence(finding, "that call never returned");
	else
		gjt_evidence(finding, "that call returned %s",
			     incident->result ? error : "success, by luck");
}

/* The driver can keep a context alive by means that the trace does not see, so there only a failure
 * is proof. */
static bool is_proven(const struct gjt_incident *incident, const struct gjt_object *object)
{
	return incident->result || incident->is_unfinished ||
	       gjt_call_types[object->destroyed.call].family != GJT_FAMILY_CONTEXT;
}

static void check_destroyed(struct gjt_inquiry *inquiry, const struct gjt_process *process,
			    const struct gjt_incident *incident)
{
	const bool destroys = gjt_call_types[incident->first.call].traits & GJT_TRAIT_DESTROYS;
	const struct gjt_object *object = &incident->objects[!incident->objects[0].is_destroyed];

	if (!is_proven(incident, object) || !gjt_claim(inquiry, incident))
		return;
	const bool went_with_context =
		object->kind != GJT_CONTEXT &&
		gjt_call_types[object->destroyed.call].family == GJT_FAMILY_CONTEXT;
	/* Destructors that run after the context is gone are untidy, and harmless. */
	const enum gjt_severity severity =
		destroys && went_with_context && !incident->is_unfinished ? GJT_NOTE : GJT_ERROR;
	struct gjt_finding *finding =
		gjt_find(inquiry, severity, NULL, "%s %s was %s",
			 gjt_object_kind_names[object->kind], gjt_handle(object->handle).text,
			 destroys ? "destroyed twice" : "used after it was destroyed");

	cite_life(finding, inquiry, process, incident, object);
	gjt_fix(finding, "%s",
		went_with_context ? "be done with it before its context is destroyed or reset"
				  : "destroy it once, after its last use in any thread");
}

static void check_context(struct gjt_inquiry *inquiry, const struct gjt_process *process,
			  const struct gjt_incident *incident)
{
	const struct gjt_object *second = &incident->objects[1];
	const uint64_t expected = second->context ? second->context : incident->context;

	if (incident->result != CUDA_ERROR_INVALID_HANDLE &&
	    incident->result != CUDA_ERROR_INVALID_CONTEXT)
		return;
	/* A kernel is in the context of the module that it came from. */
	struct gjt_object object = incident->objects[0];

	if (object.kind == GJT_KERNEL && incident->build &&
	    !gjt_call_loads_library(incident->build->call))
		object.context = incident->build->context;
	if (!object.context || !expected || object.context == expected ||
	    !gjt_claim(inquiry, incident))
		return;
	struct gjt_finding *finding = gjt_find(
		inquiry, GJT_ERROR, NULL, "%s %s belongs to context %s, and was used in context %s",
		gjt_object_kind_names[object.kind], gjt_handle(object.handle).text,
		gjt_handle(object.context).text, gjt_handle(expected).text);

	cite_life(finding, inquiry, process, incident, &object);
	gjt_fix(finding, "create one for each context or GPU, with that one current");
}

GJT_RULE(stale_handle)
{
	GJT_EACH_INCIDENT(inquiry, process, incident) {
		if (incident->result == CUDA_ERROR_DEINITIALIZED ||
		    gjt_call_types[incident->first.call].library == GJT_LIBRARY_PROCESS)
			continue;
		if (incident->is_stale)
			check_destroyed(inquiry, process, incident);
		else
			check_context(inquiry, process, incident);
	}
}
