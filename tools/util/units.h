/* Numbers as a person reads and types them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define GJT_MS INT64_C(1000000)
#define GJT_SECOND (1000 * GJT_MS)

/* Returned by value, so that several can stand in one printf. */
struct gjt_word {
	char text[40];
};

struct gjt_word gjt_duration(int64_t ns);                         /* 1.20 s */
struct gjt_word gjt_size(uint64_t bytes);                         /* 340 KiB */
struct gjt_word gjt_count(uint64_t count);                        /* 12,345 */
struct gjt_word gjt_counted(uint64_t count, const char *noun);    /* 1 image, 2 images */
struct gjt_word gjt_arch_name(const char *prefix, unsigned arch); /* sm_90a */
struct gjt_word gjt_cuda_release(int version);                    /* 12.8 */
struct gjt_word gjt_image_name(uint64_t id);
struct gjt_word gjt_handle(uint64_t handle);
struct gjt_word gjt_wall_clock(int64_t epoch_ns); /* 2027-01-02 17:34:59.123456, local time */

/* 1ms, 2.5 s, 3min. A bare number is seconds. */
bool gjt_parse_duration(const char *text, int64_t *ns);
