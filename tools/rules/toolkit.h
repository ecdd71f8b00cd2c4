/* Advice on building for the GPUs of a run. */
#pragma once

#include "tools/rules/finding.h"

/* Adds the fix of rebuilding with machine code for every GPU in the run. */
void gjt_advise_rebuild(struct gjt_finding *finding, const struct gjt_inquiry *inquiry,
			const char *what);
/* "binaries for sm_70, sm_80 and PTX for compute_80", which the caller frees. */
char *gjt_describe_code(const struct gjt_known_image *image);
