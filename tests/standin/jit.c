/* Compiles with ptxas and links with nvlink, and words their messages as the driver does. */
#include "tests/standin/jit.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "src/common/cache.h"
#include "src/common/run.h"
#include "src/common/text.h"
#include "src/common/unpack.h"

struct standin_blob standin_read_file(const char *path)
{
	struct standin_blob blob = { NULL, 0 };
	FILE *file = fopen(path, "rbe");
	struct stat status;

	if (file && fstat(fileno(file), &status) == 0 &&
	    (blob.data = calloc((size_t)status.st_size + 1, 1)))
		blob.size = fread(blob.data, 1, (size_t)status.st_size, file);
	if (file)
		fclose(file);
	return blob;
}

static void write_file(const char *folder, const char *name, const void *data, size_t size)
{
	GJT_AUTO_FREE char *path = gjt_format("%s/%s", folder, name);
	GJT_AUTO_FREE char *hidden = gjt_format("%s.%d", path, gettid());
	FILE *file = fopen(hidden, "wbe");

	if (file && fwrite(data, 1, size, file) + (size_t)fclose(file) == size)
		rename(hidden, path);
}

static double milliseconds_now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static void log_line(struct standin_job *job, const char *line, char *const *names)
{
	const char *input = strstr(line, "input");
	const bool is_error = strstr(line, "error ") || strstr(line, "fatal ");
	GJT_AUTO_FREE char *reworded = NULL;

	if (gjt_starts_with(line, "ptxas input"))
		reworded = gjt_format("ptxas application ptx %s", input);
	else if (gjt_starts_with(line, "nvlink ") && input && names)
		reworded = gjt_format("%.*s%s'", (int)(input - line) - 7, line + 7,
				      names[strtoul(input + strlen("input"), NULL, 10)]);
	else if (gjt_starts_with(line, "nvlink "))
		reworded = strdup(line + strlen("nvlink "));
	else if (line[0] == ' ')
		reworded = gjt_format("ptxas         . %s", line);
	standin_log(job, is_error, reworded ? reworded : line);
}

/* Runs a tool in `folder`, which it then removes. */
static bool run_tool(struct standin_job *job, const char *folder, const char *command,
		     char *const *names, struct standin_blob *output)
{
	const char *toolkit = getenv("STANDIN_TOOLKIT");
	GJT_AUTO_FREE char *script =
		gjt_format("unset LD_PRELOAD; cd %s && '%s'/bin/%s %s -o output 2>&1", folder,
			   toolkit ? toolkit : "/usr/local/cuda", command,
			   standin_option(job, CU_JIT_LOG_VERBOSE) ? "-v" : "");
	GJT_AUTO_FREE char *path = gjt_format("%s/output", folder);
	GJT_AUTO_FREE char *cleanup = gjt_format("rm -rf %s", folder);
	GJT_AUTO_FREE char *line = NULL;
	const double start = milliseconds_now();
	FILE *messages = popen(script, "re"); /* NOLINT(cert-env33-c) */
	size_t size;

	while (messages && getline(&line, &size, messages) > 0) {
		line[strcspn(line, "\n")] = '\0';
		log_line(job, line, names);
	}
	const bool has_worked = messages && pclose(messages) == 0;

	*output = has_worked ? standin_read_file(path) : (struct standin_blob){ NULL, 0 };
	job->milliseconds += milliseconds_now() - start;
	return system(cleanup) == 0 && output->data; /* NOLINT(cert-env33-c) */
}

static char *ptxas_command(const struct standin_job *job, bool is_relocatable)
{
	const uint32_t threads = standin_option(job, CU_JIT_THREADS_PER_BLOCK)
					 ? standin_option(job, CU_JIT_THREADS_PER_BLOCK)
					 : standin_option(job, CU_JIT_MAX_THREADS_PER_BLOCK);
	const uint32_t fitting = threads > 256 ? 65536 / threads : 255;
	const uint32_t registers = standin_option(job, CU_JIT_MAX_REGISTERS);
	const unsigned target =
		job->slots[CU_JIT_TARGET] ? standin_option(job, CU_JIT_TARGET) : STANDIN_ARCH;
	GJT_AUTO_FREE char *cap = registers || threads ? gjt_format("-maxrregcount=%u",
								    registers ? registers : fitting)
						       : strdup("");

	return gjt_format("ptxas input -arch=sm_%u%s %s -O%u %s %s", target & GJT_ARCH_NUMBER,
			  gjt_arch_suffix(target), cap,
			  job->slots[CU_JIT_OPTIMIZATION_LEVEL]
				  ? standin_option(job, CU_JIT_OPTIMIZATION_LEVEL)
				  : 3,
			  standin_option(job, CU_JIT_GENERATE_LINE_INFO) ? "-lineinfo" : "",
			  is_relocatable ? "-c" : "");
}

static CUresult compile(struct standin_job *job, const struct gjt_image *ptx, bool is_relocatable,
			struct standin_blob *cubin)
{
	const struct gjt_cache cache = gjt_cache_settings();
	GJT_AUTO_FREE char *root = cache.folder;
	GJT_AUTO_FREE char *command = ptxas_command(job, is_relocatable);
	const uint64_t key = gjt_image_digest(ptx) ^ gjt_hash(command, strlen(command));
	GJT_AUTO_FREE char *entries = gjt_format("%s/0", root);
	GJT_AUTO_FREE char *entry = gjt_format("%s/%" PRIx64, entries, key);
	char folder[] = "/tmp/standin-XXXXXX";

	if (!cache.is_disabled && (*cubin = standin_read_file(entry)).data)
		return CUDA_SUCCESS;
	if (memmem(ptx->bytes.data, ptx->bytes.size, "crash_the_compiler",
		   strlen("crash_the_compiler")))
		raise(SIGSEGV);
	if (getenv("CUDA_DISABLE_PTX_JIT"))
		return CUDA_ERROR_JIT_COMPILATION_DISABLED;
	if (getenv("STANDIN_NO_COMPILER") || !mkdtemp(folder))
		return CUDA_ERROR_JIT_COMPILER_NOT_FOUND;
	write_file(folder, "input", ptx->bytes.data, ptx->bytes.size);
	if (!run_tool(job, folder, command, NULL, cubin))
		return job->logs[1] && strstr(job->logs[1], "Unsupported .version")
			       ? CUDA_ERROR_UNSUPPORTED_PTX_VERSION
			       : CUDA_ERROR_INVALID_PTX;
	if (!cache.is_disabled && cubin->size <= cache.limit_bytes && gjt_make_folder(entries) == 0)
		write_file(entries, basename(entry), cubin->data, cubin->size);
	return CUDA_SUCCESS;
}

CUresult standin_build(struct standin_job *job, const struct gjt_image *image, bool is_relocatable,
		       struct standin_blob *cubin)
{
	struct gjt_image plain;
	struct gjt_code code;

	if (image->kind != GJT_IMAGE_PTX && image->kind != GJT_IMAGE_CUBIN &&
	    image->kind != GJT_IMAGE_FATBIN)
		return CUDA_ERROR_INVALID_IMAGE;
	for (size_t cursor = 0; gjt_image_next_code(image, &cursor, &code);) {
		if (code.kind == GJT_IMAGE_CUBIN && gjt_binary_runs_on(code.arch, STANDIN_ARCH)) {
			cubin->data = gjt_code_unpack(&code, &plain);
			cubin->size = plain.bytes.size;
			return CUDA_SUCCESS;
		}
	}
	if (!gjt_image_best_ptx(image, image->kind == GJT_IMAGE_PTX ? 0 : STANDIN_ARCH, &code))
		return CUDA_ERROR_NO_BINARY_FOR_GPU;
	GJT_AUTO_FREE void *text = gjt_code_unpack(&code, &plain);

	return text ? compile(job, &plain, is_relocatable, cubin) : CUDA_ERROR_INVALID_IMAGE;
}

CUresult standin_link(struct standin_job *job, const struct standin_blob *inputs,
		      char *const *names, size_t count, struct standin_blob *cubin)
{
	char folder[] = "/tmp/standin-XXXXXX";

	if (!mkdtemp(folder))
		return CUDA_ERROR_OPERATING_SYSTEM;
	for (size_t i = 0; i < count; i++) {
		GJT_AUTO_FREE char *name = gjt_format("input%zu.cubin", i);

		write_file(folder, name, inputs[i].data, inputs[i].size);
	}
	return run_tool(job, folder, "nvlink -arch=sm_90 input*", names, cubin)
		       ? CUDA_SUCCESS
		       : CUDA_ERROR_UNKNOWN;
}
