/* GPUJITTRACE_CUPTI. CUPTI serves one client, so ours gives way to any other, and says so. */
#pragma once

/* Once, after the driver is initialized. */
void gjt_start_cupti(void);
