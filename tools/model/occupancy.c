/* The rounding is that of the toolkit's cuda_occupancy.h, for compute capability 7.0 and later. */
#include "tools/model/occupancy.h"

#include <glib.h>

#define WARP 32U
/* A warp's registers come in units of 256, from one of four equal parts of the register file. */
#define REGISTER_UNIT 256U
#define PARTITIONS 4U
#define MOST_THREAD_REGISTERS 255U

static uint64_t round_up(uint64_t number, uint64_t unit)
{
	return (number + unit - 1) / unit * unit;
}

static uint64_t warp_registers(uint64_t registers)
{
	return round_up(CLAMP(registers, 1, UINT16_MAX) * WARP, REGISTER_UNIT);
}

static uint64_t warps_of(uint64_t threads)
{
	return round_up(CLAMP(threads, 1, UINT32_MAX), WARP) / WARP;
}

uint64_t gjt_block_registers(uint64_t registers, uint64_t threads)
{
	return warp_registers(registers) * round_up(warps_of(threads), PARTITIONS);
}

uint64_t gjt_most_threads(const struct gjt_fact_device *device, uint64_t registers)
{
	return MIN(device->block_registers / warp_registers(registers) / PARTITIONS * PARTITIONS *
			   WARP,
		   device->max_block_threads);
}

uint64_t gjt_most_registers(const struct gjt_fact_device *device, uint64_t threads)
{
	const uint64_t per_warp = device->block_registers /
				  round_up(warps_of(threads), PARTITIONS) / REGISTER_UNIT *
				  REGISTER_UNIT;

	return MIN(per_warp / WARP, MOST_THREAD_REGISTERS);
}

double gjt_occupancy(const struct gjt_fact_device *device, uint64_t registers,
		     uint64_t shared_bytes, uint64_t threads)
{
	const bool is_ampere_or_later = device->major >= 8;
	const uint64_t warps = warps_of(threads);
	const uint64_t shared = round_up(shared_bytes + (is_ampere_or_later ? 1024 : 0),
					 is_ampere_or_later ? 128 : 256);
	uint64_t blocks = MIN(device->sm_blocks, device->sm_threads / WARP / warps);

	blocks = MIN(blocks, device->sm_registers / PARTITIONS / warp_registers(registers) *
				     PARTITIONS / warps);
	if (shared)
		blocks = MIN(blocks, device->sm_shared_bytes / shared);
	if (gjt_block_registers(registers, threads) > device->block_registers ||
	    !device->sm_threads)
		return 0;
	return (double)(blocks * warps * WARP) / (double)device->sm_threads;
}
