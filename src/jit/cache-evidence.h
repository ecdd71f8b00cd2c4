/* NVRTC and nvJitLink keep their results in the driver's cache too, and do not say when it served
 * them. The kernel's count of this thread's I/O does: a miss writes an entry, and a hit reads one.
 */
#pragma once

#include "src/interpose/call.h"

struct gjt_io {
	int64_t read_bytes, written_bytes; /* -1 if the kernel does not count them */
};

/* A compiler library reaches the cache through cuGetExportTable. If this is its lookup of that,
 * returns a function that notes whether it works, and otherwise NULL. */
void *gjt_watch_for_cache(void *handle, const char *name, const void *return_address);
struct gjt_io gjt_thread_io(void);
/* For the `cache` field of a build: "", "stored", "served" or "unknown". */
const char *gjt_cache_evidence(const struct gjt_call *call, struct gjt_io before);
