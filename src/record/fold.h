/* Turns an old packet into totals, and spares its rare, failed and slow calls. The caller lets one
 * thread in at a time. */
#pragma once

#include "src/record/stream.h"
#include "src/record/totals.h"

/* `kept_limit` is the room for spared events. */
void gjt_fold_start(uint64_t kept_limit);
/* Removes that packet and returns its size, or 0 if it cannot be read. Spared events go to `kept`.
 */
size_t gjt_fold(uint32_t stream, uint32_t number, struct gjt_stream *kept);
/* The size of all that folding has written. */
uint64_t gjt_fold_bytes(void);
