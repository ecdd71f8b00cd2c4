/* A Babeltrace graph that merges the streams of one trace, and hands over its messages in batches.
 */
#pragma once

#include <babeltrace2/babeltrace.h>
#include <stdbool.h>

struct gjt_graph {
	bt_graph *graph;
	bt_message_array_const messages; /* valid until the next fetch */
	uint64_t count;
};

/* On failure these set `*problem`, which the caller frees. */
bool gjt_graph_open(struct gjt_graph *graph, const char *path, char **problem);
/* Gets at least one message. False at the end. */
bool gjt_graph_fetch(struct gjt_graph *graph, char **problem);
void gjt_graph_close(struct gjt_graph *graph);
