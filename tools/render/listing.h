/* Turns a stream of events into a line for each call, in the order in which the calls began. */
#pragma once

#include "tools/model/run.h"
#include "tools/util/terminal.h"

struct gjt_listing_filter {
	bool only_failed;
	int64_t families;
	int64_t slower_than_ns;
};

struct gjt_listing *gjt_listing_new(const struct gjt_run *run, struct gjt_listing_filter filter,
				    struct gjt_terminal terminal);
/* The listing owns what this returns. */
struct gjt_listed_process *gjt_listing_add_process(struct gjt_listing *listing);
void gjt_listing_take(struct gjt_listing *listing, struct gjt_listed_process *process,
		      const struct gjt_event *event);
/* Prints all that is held back. A call that is still open shows as unfinished, and again if it
 * ends. */
void gjt_listing_flush(struct gjt_listing *listing);
/* Prints the rest, and frees the listing. */
void gjt_listing_finish(struct gjt_listing *listing);
