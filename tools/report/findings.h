#pragma once

#include "tools/report/json.h"
#include "tools/rules/rules.h"

json_t *gjt_json_findings(const GPtrArray *findings);
