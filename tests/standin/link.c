/* The linker. It writes to the arrays of cuLinkCreate after every step. */
#include "src/common/text.h"
#include "tests/standin/jit.h"

#define MOST_INPUTS 16

struct CUlinkState_st {
	struct standin_job job;
	struct standin_blob inputs[MOST_INPUTS], output;
	char *names[MOST_INPUTS];
	size_t count;
};

CUresult cuLinkCreate_v2(unsigned count, CUjit_option *keys, void **values, CUlinkState *link)
{
	struct standin_job job = { .milliseconds = 0.04 };

	STANDIN_REQUIRE(standin_check_context());
	STANDIN_REQUIRE(link ? standin_take_options(&job, STANDIN_LINK, count, keys, values)
			     : CUDA_ERROR_INVALID_VALUE);
	*link = calloc(1, sizeof **link);
	(*link)->job = job;
	standin_report(&job);
	return CUDA_SUCCESS;
}

CUresult cuLinkAddData_v2(CUlinkState link, CUjitInputType type, void *data, size_t size,
			  const char *name, unsigned count, CUjit_option *keys, void **values)
{
	if (!link || !data || link->count == MOST_INPUTS)
		return link ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_INVALID_HANDLE;
	const struct gjt_image image = gjt_image_identify((struct gjt_bytes){ data, size });
	struct standin_job job = link->job;

	STANDIN_REQUIRE(
		type == CU_JIT_INPUT_CUBIN && count
			? CUDA_ERROR_INVALID_VALUE
			: standin_take_options(&job, STANDIN_LINK_INPUT, count, keys, values));
	CUresult result = standin_build(&job, &image, true, &link->inputs[link->count]);

	if (result == CUDA_SUCCESS)
		link->names[link->count++] = strdup(name ? name : "");
	if (result == CUDA_ERROR_NO_BINARY_FOR_GPU && type == CU_JIT_INPUT_FATBINARY) {
		GJT_AUTO_FREE char *line = gjt_format(" No code for sm_%u in %s; continuing.",
						      STANDIN_ARCH, name ? name : "");

		standin_log(&job, false, line);
		result = CUDA_SUCCESS;
	}
	memcpy(job.slots, link->job.slots, sizeof job.slots);
	link->job = job;
	standin_report(&job);
	return result;
}

CUresult cuLinkAddFile_v2(CUlinkState link, CUjitInputType type, const char *path, unsigned count,
			  CUjit_option *keys, void **values)
{
	const struct standin_blob file = standin_read_file(path);
	GJT_AUTO_FREE void *data = file.data;

	return data ? cuLinkAddData_v2(link, type, data, file.size, path, count, keys, values)
		    : CUDA_ERROR_FILE_NOT_FOUND;
}

CUresult cuLinkComplete(CUlinkState link, void **cubin, size_t *size)
{
	if (!link)
		return CUDA_ERROR_INVALID_HANDLE;
	const CUresult result =
		standin_link(&link->job, link->inputs, link->names, link->count, &link->output);

	standin_report(&link->job);
	*cubin = link->output.data;
	if (size)
		*size = link->output.size;
	return result;
}

CUresult cuLinkDestroy(CUlinkState link)
{
	if (!link)
		return CUDA_ERROR_INVALID_HANDLE;
	for (size_t i = 0; i < link->count; i++) {
		free(link->inputs[i].data);
		free(link->names[i]);
	}
	free(link->output.data);
	standin_job_clear(&link->job);
	free(link);
	return CUDA_SUCCESS;
}
