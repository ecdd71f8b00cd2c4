/* What rules use to make their findings. */
#pragma once

#include <cuda.h>

#include "tools/model/callers.h"
#include "tools/model/phases.h"
#include "tools/rules/rules.h"
#include "tools/util/groups.h"

/* Less than this is not worth a warning. */
#define GJT_NOTICEABLE_NS (100 * GJT_MS)

/* Makes a finding. If the rule has made one with these words already, as for another rank, it
 * returns NULL, which the functions below accept. */
struct gjt_finding *gjt_find(struct gjt_inquiry *inquiry, enum gjt_severity severity,
			     const char *origin, const char *format, ...) G_GNUC_PRINTF(4, 5);
void gjt_cost(struct gjt_finding *finding, int64_t ns);
void gjt_evidence(struct gjt_finding *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);
void gjt_fix(struct gjt_finding *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The first lines of a log. */
void gjt_quote_log(struct gjt_finding *finding, const GString *log);
/* Which call got which error, and for whom. */
void gjt_cite_build(struct gjt_finding *finding, const struct gjt_inquiry *inquiry,
		    const struct gjt_build *build);
/* Each rank's last kernel and last sign of life, the odd one out first. */
void gjt_cite_ranks(struct gjt_finding *finding, const struct gjt_inquiry *inquiry);

/* Keeps later rules from reporting a build or an incident. Returns false if an earlier rule has. */
bool gjt_claim(struct gjt_inquiry *inquiry, const void *cause);
/* Whether the incident, or the failed load behind it, has been accounted for. */
bool gjt_is_explained(const struct gjt_inquiry *inquiry, const struct gjt_incident *incident);
/* Claims the failed loads that a library made on purpose. This comes before all rules. */
void gjt_claim_probes(struct gjt_inquiry *inquiry);
/* Whether the build was given bare PTX for a GPU other than its own. */
bool gjt_targets_newer_gpu(const struct gjt_build *build);

/* These strings are the caller's to free. */
char *gjt_describe_process(const struct gjt_process *process); /* rank 3 (pid 12), or process 12 */
char *gjt_short_name(const char *symbol); /* demangled, and cut to fit a sentence */
char *gjt_trace_argument(
	const struct gjt_inquiry *inquiry); /* " TRACE" as the user would type it, or "" */

static inline const char *gjt_origin_of(const struct gjt_build *build)
{
	return build && build->image ? build->image->origin : NULL;
}

static inline unsigned gjt_gpu_of(const struct gjt_build *build)
{
	return gjt_device_arch(gjt_process_device(build->process, build->device));
}

static inline bool gjt_build_logged(const struct gjt_build *build, const char *words)
{
	return strstr(gjt_log_text(build->error_log), words);
}

/* Over each incident of each process. */
#define GJT_EACH_INCIDENT(inquiry, process, incident)                          \
	GJT_EACH(const struct gjt_process, process, (inquiry)->run->processes) \
		GJT_EACH(const struct gjt_incident, incident, (process)->incidents)
