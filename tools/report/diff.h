/* What changed between the summaries of two runs. */
#pragma once

#include "tools/report/report.h"

/* One table of changes. Its columns are first those that name a row, and then those that are
 * compared. */
struct gjt_comparison {
	const char *name, *title;
	json_t *(*rows)(const json_t *summary);
	size_t naming_columns;
	const struct gjt_column *columns;
	bool shows_all; /* unchanged rows too */
};

/* The sections of a summary that the comparisons read. */
#define GJT_DIFF_SECTIONS "environment,devices,findings,time,images,kernels,calls,errors"

/* A null name ends it. */
extern const struct gjt_comparison gjt_comparisons[];

/* For each comparison, rows with the naming members, and "before" and "after", which may be null.
 * It adds members of its own to the summaries' rows.
 */
json_t *gjt_diff(const json_t *before, const json_t *after);
