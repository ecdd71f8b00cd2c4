/* GPU architectures, numbered as CUjit_target does: 90 for sm_90, plus a bit for "a" or "f". */
#pragma once

#include "src/common/values.h"

#define GJT_ARCH_SPECIFIC 0x10000U /* sm_90a: this GPU only */
#define GJT_ARCH_FAMILY 0x20000U   /* sm_100f: this major version only */
#define GJT_ARCH_NUMBER 0xFFFFU

/* "a", "f" or "". */
const char *gjt_arch_suffix(unsigned arch);
/* sm_90a, compute_90, 90a, 9.0 */
bool gjt_parse_arch(struct gjt_span text, int64_t *arch);
bool gjt_binary_runs_on(unsigned arch, unsigned gpu);
bool gjt_ptx_compiles_for(unsigned arch, unsigned gpu);

/* What first understood a PTX version, from the release history in NVIDIA's PTX ISA manual. */
struct gjt_release {
	unsigned ptx; /* 87 for 8.7 */
	int cuda;     /* 12080 for 12.8 */
	int driver;
};

/* NULL for a version newer than this program. */
const struct gjt_release *gjt_release_for_ptx(unsigned ptx_version);
