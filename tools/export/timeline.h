/* A run in the JSON trace-event format, which Perfetto opens. */
#pragma once

#include <stdio.h>

#include "tools/model/run.h"

/* The run must be loaded. */
void gjt_export_timeline(FILE *file, const struct gjt_run *run, int64_t families);
