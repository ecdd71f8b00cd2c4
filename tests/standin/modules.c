/* Modules, libraries and their kernels. */
#include <elf.h>

#include "src/common/formats.h"
#include "src/common/text.h"
#include "tests/standin/jit.h"

#define WRAPPER_MAGIC 0x466243B1U
#define SECTION_INFO 0x70000000U
#define ATTRIBUTE_SIZED 4
#define ATTRIBUTE_FRAME_SIZE 0x11
#define ATTRIBUTE_REGISTERS 0x2F

static bool add_function(struct gjt_span name, void *data)
{
	struct CUmod_st *module = data;
	struct CUfunc_st *pair = calloc(2, sizeof *pair);

	pair[0] = (struct CUfunc_st){ .next = module->functions,
				      .module = module,
				      .name = strndup(name.start, name.length) };
	module->functions = pair;
	return false;
}

static struct CUfunc_st *function_named(const struct CUmod_st *module, const char *name)
{
	struct CUfunc_st *function = module->functions;

	while (function && strcmp(function->name, name) != 0)
		function = function->next;
	return function;
}

/* Each kernel's resources are attributes that name its symbol. The cubin is from ptxas, and sound.
 */
static void read_resources(struct CUmod_st *module, const unsigned char *elf)
{
	const Elf64_Ehdr *header = (const void *)elf;
	const Elf64_Shdr *sections = (const void *)(elf + header->e_shoff);

	for (const Elf64_Shdr *section = sections; section < sections + header->e_shnum;
	     section++) {
		const struct gjt_bytes info = { elf + section->sh_offset,
						section->sh_type == SECTION_INFO ? section->sh_size
										 : 0 };

		for (size_t at = 0; at < info.size;
		     at += 4 + (info.data[at] == ATTRIBUTE_SIZED ? gjt_read_number(info, at + 2, 2)
								 : 0)) {
			if (info.data[at + 1] != ATTRIBUTE_REGISTERS &&
			    info.data[at + 1] != ATTRIBUTE_FRAME_SIZE)
				continue;
			const Elf64_Shdr *table = &sections[section->sh_link];
			const Elf64_Sym *symbol =
				(const Elf64_Sym *)(const void *)(elf + table->sh_offset) +
				gjt_read_number(info, at + 4, 4);
			struct CUfunc_st *function = function_named(
				module, (const char *)elf + sections[table->sh_link].sh_offset +
						symbol->st_name);

			if (function)
				*(info.data[at + 1] == ATTRIBUTE_REGISTERS
					  ? &function->registers
					  : &function->local_bytes) =
					(int)gjt_read_number(info, at + 8, 4);
		}
	}
}

static struct gjt_image identify(const void *code)
{
	struct gjt_bytes bytes = { code, strnlen(code, GJT_IMAGE_MAGIC_BYTES) };

	if (!gjt_image_claimed_size(bytes))
		bytes.size = strlen(code);
	while (gjt_image_claimed_size(bytes) > bytes.size)
		bytes.size = gjt_image_claimed_size(bytes);
	return gjt_image_identify(bytes);
}

static CUresult fill(struct CUmod_st *module, struct standin_job *job, const void *code)
{
	const struct gjt_image image = identify(code);
	struct standin_blob blob;

	STANDIN_REQUIRE(standin_build(job, &image, false, &blob));
	GJT_AUTO_FREE unsigned char *data = blob.data;
	const struct gjt_image cubin = gjt_image_identify((struct gjt_bytes){ data, blob.size });

	if (gjt_image_usable(&cubin, STANDIN_ARCH) != GJT_USABLE_BINARY)
		return CUDA_ERROR_INVALID_SOURCE;
	gjt_image_each_kernel(&cubin, add_function, module);
	read_resources(module, data);
	for (struct CUfunc_st *function = module->functions; function; function = function->next) {
		function[1] = function[0];
		function[1].is_kernel = true;
		function[1].function = function;
	}
	return CUDA_SUCCESS;
}

static CUresult load(struct CUmod_st **module, const void *code, bool is_library, unsigned count,
		     const CUjit_option *keys, void **values)
{
	struct standin_job job = { 0 };

	STANDIN_REQUIRE(is_library ? standin_check_init() : standin_check_context());
	STANDIN_REQUIRE(module && code
				? standin_take_options(&job, STANDIN_LOAD, count, keys, values)
				: CUDA_ERROR_INVALID_VALUE);
	if (is_library &&
	    gjt_read_number((struct gjt_bytes){ code, strnlen(code, 4) }, 0, 4) == WRAPPER_MAGIC)
		code = ((const void *const *)code)[1];
	struct CUmod_st *kept = calloc(1, sizeof *kept);
	const CUresult result = kept->late_error = fill(kept, &job, code);

	standin_report(&job);
	standin_job_clear(&job);
	/* A library loads even if its code does not, and fails when it is first used. */
	if (result == CUDA_SUCCESS || (is_library && result != CUDA_ERROR_INVALID_IMAGE)) {
		*module = kept;
		return CUDA_SUCCESS;
	}
	free(kept);
	return result;
}

static CUresult load_file(struct CUmod_st **module, const char *path, bool is_library,
			  unsigned count, const CUjit_option *keys, void **values)
{
	if (!path)
		return CUDA_ERROR_INVALID_VALUE;
	GJT_AUTO_FREE unsigned char *code = standin_read_file(path).data;

	return code ? load(module, code, is_library, count, keys, values)
		    : CUDA_ERROR_FILE_NOT_FOUND;
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count, CUjit_option *keys,
			    void **values)
{
	return load(module, image, false, count, keys, values);
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
	return load(module, image, false, 0, NULL, NULL);
}

CUresult cuModuleLoadFatBinary(CUmodule *module, const void *image)
{
	return cuModuleLoadData(module, image);
}

CUresult cuModuleLoad(CUmodule *module, const char *path)
{
	return load_file(module, path, false, 0, NULL, NULL);
}

/* NOLINTBEGIN(readability-non-const-parameter): cuda.h has these signatures. */
CUresult cuLibraryLoadData(CUlibrary *library, const void *image, CUjit_option *keys, void **values,
			   unsigned count, CUlibraryOption *library_keys, void **library_values,
			   unsigned library_count)
{
	return library_count && !(library_keys && library_values)
		       ? CUDA_ERROR_INVALID_VALUE
		       : load((CUmodule *)library, image, true, count, keys, values);
}

CUresult cuLibraryLoadFromFile(CUlibrary *library, const char *path, CUjit_option *keys,
			       void **values, unsigned count, CUlibraryOption *library_keys,
			       void **library_values, unsigned library_count)
{
	return library_count && !(library_keys && library_values)
		       ? CUDA_ERROR_INVALID_VALUE
		       : load_file((CUmodule *)library, path, true, count, keys, values);
}
/* NOLINTEND(readability-non-const-parameter) */

CUresult cuModuleUnload(CUmodule module)
{
	if (!module)
		return CUDA_ERROR_INVALID_HANDLE;
	for (struct CUfunc_st *next, *function = module->functions; function; function = next) {
		next = function->next;
		free(function->name);
		free(function);
	}
	free(module);
	return CUDA_SUCCESS;
}

CUresult cuLibraryUnload(CUlibrary library)
{
	return cuModuleUnload((CUmodule)library);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
	STANDIN_REQUIRE(module && name ? module->late_error : CUDA_ERROR_INVALID_VALUE);
	*function = function_named(module, name);
	return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary library, const char *name)
{
	CUfunction function;

	STANDIN_REQUIRE(cuModuleGetFunction(&function, (CUmodule)library, name));
	*kernel = (CUkernel)(function + 1);
	return CUDA_SUCCESS;
}

CUresult cuLibraryGetModule(CUmodule *module, CUlibrary library)
{
	*module = (CUmodule)library;
	return (*module)->late_error;
}

CUresult cuKernelGetFunction(CUfunction *function, CUkernel kernel)
{
	*function = ((CUfunction)kernel)->function;
	return *function ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

static CUresult attribute_of(int *value, CUfunction_attribute attribute,
			     const struct CUfunc_st *function, bool is_kernel)
{
	const int fitting_threads = 65536 / ((function->registers + 7) / 8 * 8) / 128 * 128;

	*value = 0;
	if (attribute == CU_FUNC_ATTRIBUTE_NUM_REGS ||
	    attribute == CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)
		*value = attribute == CU_FUNC_ATTRIBUTE_NUM_REGS ? function->registers
								 : function->local_bytes;
	if (attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)
		*value = fitting_threads < 1024 ? fitting_threads : 1024;
	if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
		*value = 49152;
	return function->is_kernel == is_kernel ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function)
{
	return attribute_of(value, attribute, function, false);
}

CUresult cuKernelGetAttribute(int *value, CUfunction_attribute attribute, CUkernel kernel,
			      CUdevice device)
{
	return device < 0 ? CUDA_ERROR_INVALID_DEVICE
			  : attribute_of(value, attribute, (CUfunction)kernel, true);
}

CUresult cuFuncGetModule(CUmodule *module, CUfunction function)
{
	*module = function->module;
	return function->is_kernel ? CUDA_ERROR_INVALID_HANDLE : CUDA_SUCCESS;
}

#if CUDA_VERSION >= 12050
CUresult cuKernelGetLibrary(CUlibrary *library, CUkernel kernel)
{
	return cuFuncGetModule((CUmodule *)library, ((CUfunction)kernel)->function);
}

CUresult cuFuncGetName(const char **name, CUfunction function)
{
	*name = function->name;
	return function->is_kernel ? CUDA_ERROR_INVALID_HANDLE : CUDA_SUCCESS;
}

CUresult cuKernelGetName(const char **name, CUkernel kernel)
{
	return cuFuncGetName(name, ((CUfunction)kernel)->function);
}

CUresult cuModuleGetFunctionCount(unsigned *count, CUmodule module)
{
	*count = 0;
	for (const struct CUfunc_st *function = module->functions; function;
	     function = function->next)
		++*count;
	return CUDA_SUCCESS;
}

CUresult cuModuleEnumerateFunctions(CUfunction *functions, unsigned count, CUmodule module)
{
	for (struct CUfunc_st *function = module->functions; function && count--;
	     function = function->next)
		*functions++ = function;
	return CUDA_SUCCESS;
}
#endif
