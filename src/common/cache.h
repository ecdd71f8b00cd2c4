/* The driver's cache of compiled code, as the environment sets it up. */
#pragma once

#include "tracepoints/vocabulary.h"

#define GJT_LARGEST_CACHE_BYTES (INT64_C(4) << 30)

struct gjt_cache {
	char *folder; /* the caller's to free; NULL if memory ran out */
	uint64_t limit_bytes;
	bool is_disabled;
	bool is_writable;
};

struct gjt_cache gjt_cache_settings(void);
