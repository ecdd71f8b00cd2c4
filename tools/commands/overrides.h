/* The --jit option, which `run` and `replay` share. */
#pragma once

#include <glib.h>

#include "src/common/options.h"

/* Finds the option of NAME=VALUE and returns the value's text, or NULL. A switch may stand alone.
 */
const char *gjt_split_override(const char *assignment, enum gjt_option_id *id, GError **error);
bool gjt_parse_override(enum gjt_option_id id, const char *text, int64_t *value, GError **error);
/* Adds the list of options to the help. */
void gjt_describe_overrides(GOptionContext *context);
