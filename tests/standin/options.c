/* JIT options: which the driver refuses, and how it writes back to them. */
#include "src/common/text.h"
#include "tests/standin/jit.h"

static const unsigned buffer_keys[] = { CU_JIT_INFO_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER };

static void tell_witness(unsigned count, const CUjit_option *keys, void *const *values)
{
	const char *path = getenv("WITNESS_OPTIONS");
	FILE *file = path ? fopen(path, "ae") : NULL;

	if (!file)
		return;
	for (unsigned i = 0; i < count; i++)
		fprintf(file, "%u=%u ", keys[i], (unsigned)(uintptr_t)values[i]);
	fputc('\n', file);
	fclose(file);
}

static bool is_refused(unsigned key, uint32_t value, enum standin_call call)
{
	const unsigned known = standin_version() >= 13000   ? STANDIN_OPTIONS
			       : standin_version() >= 12040 ? 34
							    : 31;
	const unsigned arch = value & GJT_ARCH_NUMBER;

	if (key >= known || (key == CU_JIT_MAX_REGISTERS && !value) ||
	    (key == CU_JIT_FALLBACK_STRATEGY && call != STANDIN_LOAD))
		return true;
	if (key == CU_JIT_TARGET && arch != 75 && arch != 80 && arch != 90 && arch != 100)
		return true;
	return call == STANDIN_LINK_INPUT &&
	       (key == CU_JIT_TARGET || key == CU_JIT_TARGET_FROM_CUCONTEXT);
}

CUresult standin_take_options(struct standin_job *job, enum standin_call call, unsigned count,
			      const CUjit_option *keys, void **values)
{
	if (count && (!keys || !values))
		return CUDA_ERROR_INVALID_VALUE;
	tell_witness(count, keys, values);
	/* Backwards, because of two equal keys the first wins. */
	for (unsigned i = count; i--;) {
		if (is_refused(keys[i], (uint32_t)(uintptr_t)values[i], call))
			return CUDA_ERROR_INVALID_VALUE;
		job->slots[keys[i]] = &values[i];
	}
	for (size_t log = 0; call != STANDIN_LINK_INPUT && log < 2; log++) {
		void **buffer = job->slots[buffer_keys[log]];

		if (buffer ? !*buffer || !job->slots[buffer_keys[log] + 1]
			   : job->slots[buffer_keys[log] + 1] != NULL)
			return CUDA_ERROR_INVALID_VALUE;
		job->capacities[log] = standin_option(job, buffer_keys[log] + 1);
	}
	return job->slots[CU_JIT_TARGET] && job->slots[CU_JIT_THREADS_PER_BLOCK]
		       ? CUDA_ERROR_INVALID_VALUE
		       : CUDA_SUCCESS;
}

void standin_log(struct standin_job *job, bool is_error, const char *text)
{
	char *before = job->logs[is_error];

	job->logs[is_error] = before ? gjt_format("%s\n%s", before, text) : strdup(text);
	free(before);
}

void standin_report(const struct standin_job *job)
{
	const float milliseconds = (float)job->milliseconds;

	for (size_t log = 0; log < 2; log++) {
		if (!job->slots[buffer_keys[log]])
			continue;
		uint32_t length =
			(uint32_t)snprintf(*job->slots[buffer_keys[log]], job->capacities[log],
					   "%s", job->logs[log] ? job->logs[log] : "");

		length = length < job->capacities[log] ? length : job->capacities[log];
		memcpy(job->slots[buffer_keys[log] + 1], &length, sizeof length);
	}
	if (job->slots[CU_JIT_WALL_TIME])
		memcpy(job->slots[CU_JIT_WALL_TIME], &milliseconds, sizeof milliseconds);
}

void standin_job_clear(struct standin_job *job)
{
	free(job->logs[0]);
	free(job->logs[1]);
}
