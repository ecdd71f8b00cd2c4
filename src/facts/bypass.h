/* RTLD_DEEPBIND and dlmopen lead around the shim. What went that way must not pass for silence. */
#pragma once

/* At exit: says so, in the trace and on stderr, if the program reached the driver by such a route.
 */
void gjt_check_for_bypass(void);
