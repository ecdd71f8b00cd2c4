/* The stand-in's compiler, linker and cache. */
#pragma once

#include <stdio.h>

#include "tests/standin/standin.h"

#define STANDIN_OPTIONS 35

/* The options of a load or a link, and its logs so far. */
struct standin_job {
	void **slots[STANDIN_OPTIONS]; /* in the caller's array, or NULL */
	uint32_t capacities[2];
	char *logs[2]; /* info and error, or NULL */
	double milliseconds;
};

enum standin_call { STANDIN_LOAD, STANDIN_LINK, STANDIN_LINK_INPUT };

struct standin_blob {
	unsigned char *data;
	size_t size;
};

/* Options that the job has already are replaced. */
CUresult standin_take_options(struct standin_job *job, enum standin_call call, unsigned count,
			      const CUjit_option *keys, void **values);
void standin_log(struct standin_job *job, bool is_error, const char *text);
/* Writes the logs and the time to the caller's arrays. */
void standin_report(const struct standin_job *job);
void standin_job_clear(struct standin_job *job);

/* The image's machine code, compiled or from the cache if need be. The caller frees it. */
CUresult standin_build(struct standin_job *job, const struct gjt_image *image, bool is_relocatable,
		       struct standin_blob *cubin);
CUresult standin_link(struct standin_job *job, const struct standin_blob *inputs,
		      char *const *names, size_t count, struct standin_blob *cubin);
/* With a terminator after it. No data if it cannot be read. */
struct standin_blob standin_read_file(const char *path);

static inline uint32_t standin_option(const struct standin_job *job, unsigned key)
{
	return job->slots[key] ? (uint32_t)(uintptr_t)*job->slots[key] : 0;
}
