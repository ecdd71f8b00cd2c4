/* A run as one page that needs no network. The page's script lays out the summary's JSON. */
#pragma once

#include <stdio.h>

#include "tools/model/run.h"

void gjt_export_html(FILE *file, const struct gjt_run *run);
