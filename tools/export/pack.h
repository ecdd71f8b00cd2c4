/* One run as an archive that holds a trace of its own, whichever recorder made the first. */
#pragma once

#include "tools/model/run.h"
#include "tools/report/json.h"

/* Returns what went in: "processes", "calls", "log_bytes" and "code", a row for each file. NULL on
 * failure. */
json_t *gjt_pack(FILE *file, const char *file_name, const struct gjt_run *run, bool only_failed,
		 GError **error);
