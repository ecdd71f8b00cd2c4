/* The events of several traces as one stream, in order of time. */
#pragma once

#include "tools/read/source.h"

struct gjt_merge {
	GPtrArray *sources;
	GArray *heap;
	bool top_is_used;
};

struct gjt_merge gjt_merge_new(void);
void gjt_merge_clear(struct gjt_merge *merge);
/* Takes over the source. Call it before the first event, or after the end. */
void gjt_merge_add(struct gjt_merge *merge, struct gjt_source *source);
/* NULL at the end. Sets `*index` to the place of the event's source in `sources`. */
const struct gjt_event *gjt_merge_next(struct gjt_merge *merge, size_t *index);
/* After the end: takes up what has been written since. */
void gjt_merge_refresh(struct gjt_merge *merge);
