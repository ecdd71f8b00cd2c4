#include "tools/rebuild/programs.h"

#include <cuda.h>
#include <dlfcn.h>
#include <gelf.h>
#include <sys/auxv.h>

#include "src/common/formats.h"
#include "tools/util/terminal.h"

#define FATBIN_ALIGNMENT 8U

struct scan {
	struct gjt_cookbook *book;
	const char *path;
	struct gjt_bytes file;
	bool has_parts, needs_libraries, has_auditor;
};

static struct gjt_bytes bytes_of(GMappedFile *file)
{
	return (struct gjt_bytes){ (const void *)g_mapped_file_get_contents(file),
				   g_mapped_file_get_length(file) };
}

static GMappedFile *map(const char *path, GError **error)
{
	if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return g_mapped_file_new(path, FALSE, error);
	gjt_fail(error, "%s is not a file", path);
	return NULL;
}

static bool is_elf(struct gjt_bytes bytes)
{
	return bytes.size >= SELFMAG && memcmp(bytes.data, ELFMAG, SELFMAG) == 0;
}

bool gjt_is_code_file(const char *path)
{
	g_autoptr(GMappedFile) file = map(path, NULL);

	return file && (is_elf(bytes_of(file)) ||
			gjt_image_identify(bytes_of(file)).kind != GJT_IMAGE_UNKNOWN);
}

static void add_image(const struct scan *scan, enum gjt_method method, struct gjt_image image)
{
	g_autofree char *code = gjt_image_list_code(&image);
	const struct gjt_ingredient input = {
		gjt_image_id(&image),
		image,
		"",
		g_string_chunk_insert_const(scan->book->strings, code),
		CU_JIT_INPUT_FATBINARY,
		NULL
	};
	struct gjt_recipe recipe = gjt_recipe_new(method, basename(scan->path), scan->path);

	recipe.is_linked_at_load =
		scan->has_parts && method == GJT_BY_LIBRARY && !strstr(code, "compute_");
	/* A file with no kernels still gets a fatbin, with nothing in it. */
	if (*code)
		g_array_append_val(recipe.inputs, input);
	gjt_cookbook_add(scan->book, recipe);
}

/* Returns whether any has PTX. */
static bool add_fatbins(const struct scan *scan, enum gjt_method method, struct gjt_bytes section)
{
	bool has_ptx = false;
	struct gjt_code code;

	for (size_t at = 0; at < section.size; at += FATBIN_ALIGNMENT - at % FATBIN_ALIGNMENT) {
		if (gjt_read_number(section, at, GJT_IMAGE_MAGIC_BYTES) != GJT_FATBIN_MAGIC)
			continue;

		const struct gjt_image image =
			gjt_image_identify(gjt_slice(section, at, section.size - at));

		if (image.kind != GJT_IMAGE_FATBIN)
			continue;
		add_image(scan, method, image);
		has_ptx |= gjt_image_best_ptx(&image, 0, &code);
		at += image.bytes.size - 1;
	}
	return has_ptx;
}

static void read_dynamic(struct scan *scan, Elf *elf)
{
	GElf_Phdr segment;
	GElf_Dyn entry;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		Elf_Data *data = segment.p_type == PT_DYNAMIC
					 ? elf_getdata_rawchunk(elf, (int64_t)segment.p_offset,
								segment.p_filesz, ELF_T_DYN)
					 : NULL;

		for (int at = 0; data && gelf_getdyn(data, at, &entry); at++) {
			scan->needs_libraries |= entry.d_tag == DT_NEEDED;
			scan->has_auditor |= entry.d_tag == DT_AUDIT || entry.d_tag == DT_DEPAUDIT;
		}
	}
}

static struct gjt_bytes section_named(const struct scan *scan, Elf *elf, size_t names,
				      const char *name)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);)
		if (header.sh_type != SHT_NOBITS &&
		    g_strcmp0(elf_strptr(elf, names, header.sh_name), name) == 0)
			return gjt_slice(scan->file, header.sh_offset, header.sh_size);
	return gjt_slice(scan->file, 0, 0);
}

static bool scan_elf(struct scan *scan, GError **error)
{
	Elf *elf = elf_version(EV_CURRENT)
			   ? elf_memory((char *)(uintptr_t)scan->file.data, scan->file.size)
			   : NULL;
	size_t names;
	const bool has_sections =
		elf && elf_getshdrstrndx(elf, &names) == 0 && elf_getscn(elf, names) && names;

	if (has_sections) {
		scan->has_parts = add_fatbins(scan, GJT_BY_LINK,
					      section_named(scan, elf, names, "__nv_relfatbin"));
		add_fatbins(scan, GJT_BY_LIBRARY, section_named(scan, elf, names, ".nv_fatbin"));
		read_dynamic(scan, elf);
	}
	elf_end(elf);
	return has_sections ||
	       gjt_fail(error,
			"%s is cut short or has no section table, so its fatbins cannot be found",
			scan->path);
}

static bool scan_file(struct scan *scan, const char *path, GError **error)
{
	GMappedFile *file = map(path, error);

	if (!file)
		return false;
	g_ptr_array_add(scan->book->mappings, file);
	scan->path = g_string_chunk_insert_const(scan->book->strings, path);
	scan->file = bytes_of(file);

	struct gjt_image image = gjt_image_identify(scan->file);

	/* The driver needs a terminator after text. */
	if (image.kind == GJT_IMAGE_PTX)
		image.bytes.data = (const void *)g_string_chunk_insert_len(
			scan->book->strings, (const char *)image.bytes.data,
			(gssize)image.bytes.size);
	if (image.kind == GJT_IMAGE_PTX || image.kind == GJT_IMAGE_FATBIN ||
	    image.kind == GJT_IMAGE_CUBIN) {
		add_image(scan, GJT_BY_LIBRARY, image);
		return true;
	}
	return is_elf(scan->file)
		       ? scan_elf(scan, error)
		       : gjt_fail(error, "%s is no program, shared library, fatbin or PTX", path);
}

/* This machine's loader resolves the names, as for ldd. The file's own loader is never started. */
static char *list_libraries(const char *path)
{
	g_auto(GStrv) environment =
		g_environ_setenv(g_environ_unsetenv(g_get_environ(), "LD_PRELOAD"),
				 "LD_TRACE_LOADED_OBJECTS", "1", TRUE);
	g_autofree char *real = realpath(path, NULL);
	g_autofree char *output = NULL;
	Dl_info loader;
	int status;

	if (!real || !dladdr((void *)getauxval(AT_BASE), &loader))
		return NULL;

	char *command[] = { (char *)(uintptr_t)loader.dli_fname, real, NULL };

	return g_spawn_sync(NULL, command, environment, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
			    &output, NULL, &status, NULL) &&
			       status == 0
		       ? g_steal_pointer(&output)
		       : NULL;
}

static bool add_libraries(const struct scan *program, bool *lacks_libraries, GError **error)
{
	/* The loader would run an auditor's code even while it only lists. */
	g_autofree char *list = program->has_auditor ? NULL : list_libraries(program->path);

	if (!list) {
		gjt_tell(
			"cannot list the libraries that %s needs; name them, and add --no-libraries",
			program->path);
		*lacks_libraries = true;
	}
	for (char *rest = list, *line; (line = strsep(&rest, "\n"));) {
		char *arrow = strstr(line, " => ");
		char *address = g_strrstr(line, " (0x");
		const char *name = g_strchug(arrow ? arrow + strlen(" => ") : line);

		/* The driver comes with the GPU's machine, and has nothing to warm. */
		if (strstr(line, "libcuda.so"))
			continue;
		if (arrow && !address) {
			*arrow = '\0';
			gjt_tell(
				"%s needs %s, which is not found; add its folder to LD_LIBRARY_PATH",
				program->path, g_strchug(line));
			*lacks_libraries = true;
		} else if (address && strchr(name, '/')) {
			g_autofree char *library =
				g_strndup(name, (size_t)(g_strrstr(name, " (0x") - name));

			if (!scan_file(&(struct scan){ .book = program->book }, library, error))
				return false;
		}
	}
	return true;
}

bool gjt_cookbook_add_file(struct gjt_cookbook *book, const char *path, bool with_libraries,
			   bool *lacks_libraries, GError **error)
{
	struct scan scan = { .book = book };

	return scan_file(&scan, path, error) && (!with_libraries || !scan.needs_libraries ||
						 add_libraries(&scan, lacks_libraries, error));
}
