/* Loads the LTTng provider, which is a module because liblttng-ust starts threads and forks. */
#pragma once

#include "src/modules/modules.h"

/* NULL if the settings do not call for it, or it cannot be loaded. Call it with no lock held. */
const struct gjt_lttng_module *gjt_lttng_load(void);
/* Before a fork. A child that is forked while liblttng-ust starts up can hang. */
void gjt_lttng_wait_for_load(void);
