#include "tools/model/callers.h"

#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <unistd.h>

#include "src/common/unpack.h"

struct function {
	uint64_t start, size;
	const char *name; /* in one of `open_files` */
};

static GHashTable *names_by_frames;
static GHashTable *functions_by_file;
static GPtrArray *open_files;

static bool has_build_id(Elf_Data *notes, const char *build_id)
{
	GElf_Nhdr note;
	size_t name_offset;
	size_t offset;

	for (size_t at = 0; (at = gelf_getnote(notes, at, &note, &name_offset, &offset));) {
		g_autoptr(GString) hex = g_string_new(NULL);

		for (size_t i = 0; note.n_type == NT_GNU_BUILD_ID && i < note.n_descsz; i++)
			g_string_append_printf(hex, "%02x",
					       ((const unsigned char *)notes->d_buf)[offset + i]);
		if (hex->len && strcmp(hex->str, build_id) == 0)
			return true;
	}
	return false;
}

static void add_functions(GArray *functions, Elf *elf, Elf_Data *symbols, size_t names_section)
{
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
		const struct function function = { symbol.st_value, symbol.st_size,
						   elf_strptr(elf, names_section, symbol.st_name) };

		if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && function.size && function.name)
			g_array_append_val(functions, function);
	}
}

static GArray *read_functions(const char *path, const char *build_id)
{
	GArray *functions = g_array_new(FALSE, FALSE, sizeof(struct function));
	const int fd =
		g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	Elf *elf = fd >= 0 && elf_version(EV_CURRENT) ? elf_begin(fd, ELF_C_READ_MMAP, NULL) : NULL;
	bool is_same_file = false;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL;
	     elf && (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
		if (header.sh_type == SHT_NOTE)
			is_same_file |= has_build_id(elf_getdata(section, NULL), build_id);
		else if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
			add_functions(functions, elf, elf_getdata(section, NULL), header.sh_link);
	}
	if (fd >= 0)
		close(fd);
	if (!is_same_file)
		g_array_set_size(functions, 0);
	g_ptr_array_add(open_files, elf);
	return functions;
}

/* `file` is a build id, a space and a path. */
static const char *function_at(const char *file, uint64_t return_address)
{
	GArray *functions = g_hash_table_lookup(functions_by_file, file);

	if (!functions) {
		g_autofree char *build_id = g_strndup(file, strcspn(file, " "));

		functions = read_functions(strchr(file, ' ') + 1, build_id);
		g_hash_table_insert(functions_by_file, g_strdup(file), functions);
	}
	for (guint i = 0; i < functions->len; i++) {
		const struct function *function = &g_array_index(functions, struct function, i);

		if (return_address - 1 - function->start < function->size)
			return function->name;
	}
	return NULL;
}

/* The CUDA runtime is usually linked into the program, so only the names tell its frames apart. */
static bool is_runtime(const char *function)
{
	g_autofree char *plain = gjt_demangle(function, false);

	return strstr(plain, "cudart") || g_str_has_prefix(plain, "__cuda") ||
	       g_str_has_prefix(plain, "__device_stub") ||
	       (g_str_has_prefix(plain, "cuda") && g_ascii_isupper(plain[strlen("cuda")]));
}

static char *describe(const char *frames)
{
	g_auto(GStrv) lines = g_strsplit(frames, "\n", -1);
	char *name = NULL;

	for (char **line = lines; *line; line++) {
		char *file;
		const uint64_t offset = g_ascii_strtoull(*line, &file, 16);

		if (*file++ != ' ' || !strchr(file, ' '))
			continue;
		const char *function = function_at(file, offset);
		const bool is_inner = function && is_runtime(function);

		if (name && is_inner)
			continue;
		g_autofree char *place =
			g_strdup_printf("%s+0x%" PRIx64, basename(strchr(file, ' ') + 1), offset);
		g_autofree char *plain =
			function && !is_inner ? gjt_demangle(function, false) : NULL;

		g_free(name);
		name = plain ? g_strdup_printf("%s (%s)", plain, place) : g_steal_pointer(&place);
		if (!is_inner)
			break;
	}
	return name;
}

const char *gjt_caller_name(const struct gjt_process *process, unsigned id)
{
	const char *frames = g_hash_table_lookup(process->callers, GUINT_TO_POINTER(id));

	if (!frames)
		return NULL;
	if (!names_by_frames) {
		names_by_frames = g_hash_table_new(g_str_hash, g_str_equal);
		functions_by_file = g_hash_table_new(g_str_hash, g_str_equal);
		open_files = g_ptr_array_new();
	}
	if (!g_hash_table_contains(names_by_frames, frames))
		g_hash_table_insert(names_by_frames, g_strdup(frames), describe(frames));
	return g_hash_table_lookup(names_by_frames, frames);
}
