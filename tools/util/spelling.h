#pragma once

#include <stddef.h>

/* How many letters must be added, dropped, changed or swapped to make one of the other, in any
 * case. Only the first 256 of each count. */
size_t gjt_edit_distance(const char *a, const char *b);
