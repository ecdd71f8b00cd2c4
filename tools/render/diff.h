/* The changes between two runs, for a person. */
#pragma once

#include "tools/report/diff.h"

/* `most_rows` is for each table. */
void gjt_print_diff(struct gjt_terminal terminal, const json_t *diff, size_t most_rows);
