/* Turns an old packet into totals, and spares its rare, failed and slow calls. The caller lets one
 * thread into these functions at a time, and calls gjt_sift between the two halves. */
#pragma once

#include "src/record/sift.h"
#include "src/record/stream.h"

/* `kept_limit` is the room for spared events. */
void gjt_fold_start(uint64_t kept_limit);
/* NULL if memory ran out. */
struct gjt_sifting *gjt_fold_begin(void);
/* Spared events go to `kept`. Leaves the packet empty, and still mapped. */
void gjt_fold_commit(struct gjt_sifting *sifting, struct gjt_stream *kept);
void gjt_fold_free(struct gjt_sifting *sifting);
/* The size of all that folding has written. */
uint64_t gjt_fold_bytes(void);
