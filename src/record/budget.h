/* Keeps a process within GPUJITTRACE_MAX_SIZE, and hands out the writers that share it. The first
 * eighth of the limit is the start-up, and stays. Later packets are folded, oldest first. */
#pragma once

#include "src/record/embedded.h"

void gjt_budget_start(void);
/* NULL if memory ran out. */
struct gjt_writer *gjt_budget_acquire_writer(void);
void gjt_budget_release_writer(struct gjt_writer *writer);

size_t gjt_budget_largest_packet(void);
/* Makes room for a saved image, or for the next packet of `own`, which may then get a folded one in
 * `spare`. Returns 0, or -EFBIG if nothing is left to fold. */
int gjt_budget_reserve(uint64_t bytes, struct gjt_writer *own, struct gjt_spare_packet *spare);
void gjt_budget_refund(uint64_t bytes);
/* The writer is done with its newest packet. */
void gjt_budget_packet_closed(struct gjt_writer *writer, size_t bytes);
