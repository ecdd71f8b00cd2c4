/* Facts on the driver's cache. The driver is silent when it cannot keep a result there. */
#pragma once

void gjt_record_cache(void);
/* The driver has compiled something. */
void gjt_count_compile(void);
/* At exit, if it has: how many files the cache has gained. */
void gjt_record_cache_use(void);
