/* The settings of this process, read once, when it first looks for a CUDA function. */
#pragma once

#include "src/common/settings.h"

const struct gjt_settings *gjt_config(void);
/* Why a variable was ignored, for `index` from 0 until it returns NULL. */
const char *gjt_config_complaint(size_t index);
bool gjt_records_family(enum gjt_family family);
