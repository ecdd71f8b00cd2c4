/* The reports of `warm` and `replay`, for a person. */
#pragma once

#include "tools/render/table.h"

void gjt_print_prediction(struct gjt_terminal terminal, const json_t *report);
void gjt_print_warming(struct gjt_terminal terminal, const json_t *report);
void gjt_print_replay(struct gjt_terminal terminal, const json_t *report);
