/* How registers and shared memory limit the blocks on a multiprocessor. */
#pragma once

#include "tracepoints/vocabulary.h"

/* The registers that one block takes, as the hardware rounds them. */
uint64_t gjt_block_registers(uint64_t registers, uint64_t threads);
/* The largest block whose registers fit, and the most registers that fit a block. */
uint64_t gjt_most_threads(const struct gjt_fact_device *device, uint64_t registers);
uint64_t gjt_most_registers(const struct gjt_fact_device *device, uint64_t threads);
/* The share of a multiprocessor's threads that such blocks can keep, from 0 to 1. */
double gjt_occupancy(const struct gjt_fact_device *device, uint64_t registers,
		     uint64_t shared_bytes, uint64_t threads);
