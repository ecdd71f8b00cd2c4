/* Cubins are ELF files. The shim may use no library but libc, so it reads these few fields itself.
 */
#include <elf.h>

#include "src/common/formats.h"

#define MEMBER(bytes, type, member) \
	gjt_read_number(bytes, offsetof(type, member), sizeof(((type *)NULL)->member))

/* In the new ABI the architecture is the second byte of e_flags. CUDA 13 moved its "a" to a
 * section. */
#define FIRST_NEW_ABI 8
#define OLD_ABI_SPECIFIC_FLAG 0x800
#define NEW_ABI_SPECIFIC_FLAG 0x8
#define SECTION_COMPATIBILITY 0x70000086
#define ATTRIBUTE_SIZED 4
#define ATTRIBUTE_SPECIFIC 9
#define SYMBOL_IS_KERNEL 0x10

static struct gjt_bytes section_header(struct gjt_bytes elf, uint64_t index)
{
	return gjt_slice(
		elf,
		gjt_saturated_sum(MEMBER(elf, Elf64_Ehdr, e_shoff), index * sizeof(Elf64_Shdr)),
		sizeof(Elf64_Shdr));
}

/* With very many sections, the first one's size holds their number. */
static uint64_t section_count(struct gjt_bytes elf)
{
	const uint64_t count = MEMBER(elf, Elf64_Ehdr, e_shnum);

	if (count || !MEMBER(elf, Elf64_Ehdr, e_shoff))
		return count;
	const uint32_t extended = (uint32_t)MEMBER(section_header(elf, 0), Elf64_Shdr, sh_size);

	return extended ? extended : 1;
}

static struct gjt_bytes section_contents(struct gjt_bytes elf, struct gjt_bytes header)
{
	return gjt_slice(elf, MEMBER(header, Elf64_Shdr, sh_offset),
			 MEMBER(header, Elf64_Shdr, sh_size));
}

static struct gjt_bytes find_section(struct gjt_bytes elf, uint32_t type)
{
	for (uint64_t i = 0; i < section_count(elf); i++) {
		const struct gjt_bytes header = section_header(elf, i);

		if (!header.size || MEMBER(header, Elf64_Shdr, sh_type) == type)
			return header;
	}
	return gjt_slice(elf, 0, 0);
}

static size_t larger(size_t a, size_t b)
{
	return a > b ? a : b;
}

size_t gjt_elf_claimed_size(struct gjt_bytes known)
{
	if (known.size < sizeof(Elf64_Ehdr))
		return sizeof(Elf64_Ehdr);
	if (known.data[EI_CLASS] != ELFCLASS64)
		return 0;
	const uint64_t sections = section_count(known);
	size_t size =
		larger(gjt_saturated_sum(MEMBER(known, Elf64_Ehdr, e_shoff),
					 sections * sizeof(Elf64_Shdr)),
		       gjt_saturated_sum(MEMBER(known, Elf64_Ehdr, e_phoff),
					 MEMBER(known, Elf64_Ehdr, e_phnum) * sizeof(Elf64_Phdr)));

	if (size > known.size)
		return size;
	for (uint64_t i = 0; i < sections; i++) {
		const struct gjt_bytes header = section_header(known, i);
		const uint64_t type = MEMBER(header, Elf64_Shdr, sh_type);

		/* Some of NVIDIA's own section types have a size and no bytes. */
		if (type != SHT_NULL && type != SHT_NOBITS && type < SHT_LOPROC)
			size = larger(size, gjt_saturated_sum(MEMBER(header, Elf64_Shdr, sh_offset),
							      MEMBER(header, Elf64_Shdr, sh_size)));
	}
	return larger(size, sizeof(Elf64_Ehdr));
}

/* Each attribute is a format, a key, and a 16-bit value or the size of what follows. */
static bool is_specific(struct gjt_bytes elf)
{
	const struct gjt_bytes attributes =
		section_contents(elf, find_section(elf, SECTION_COMPATIBILITY));

	for (size_t at = 0; at + 4 <= attributes.size; at += 4) {
		const uint64_t value = gjt_read_number(attributes, at + 2, 2);

		if (attributes.data[at] == ATTRIBUTE_SIZED)
			at += value;
		else if (attributes.data[at + 1] == ATTRIBUTE_SPECIFIC)
			return value != 0;
	}
	return false;
}

unsigned gjt_cubin_arch(struct gjt_bytes elf)
{
	const unsigned flags = (unsigned)MEMBER(elf, Elf64_Ehdr, e_flags);

	if (MEMBER(elf, Elf64_Ehdr, e_machine) != EM_CUDA)
		return 0;
	if (elf.data[EI_ABIVERSION] >= FIRST_NEW_ABI)
		return (flags >> 8 & 0xFF) |
		       ((flags & NEW_ABI_SPECIFIC_FLAG) || is_specific(elf) ? GJT_ARCH_SPECIFIC
									    : 0);
	return (flags & 0xFF) | (flags & OLD_ABI_SPECIFIC_FLAG ? GJT_ARCH_SPECIFIC : 0);
}

bool gjt_cubin_each_kernel(struct gjt_bytes elf, gjt_kernel_name_fn *visit, void *data)
{
	const struct gjt_bytes header = find_section(elf, SHT_SYMTAB);
	const struct gjt_bytes symbols = section_contents(elf, header);
	const struct gjt_bytes names =
		section_contents(elf, section_header(elf, MEMBER(header, Elf64_Shdr, sh_link)));

	for (size_t at = 0; at < symbols.size; at += sizeof(Elf64_Sym)) {
		const struct gjt_bytes symbol = gjt_slice(symbols, at, sizeof(Elf64_Sym));
		const uint64_t offset = MEMBER(symbol, Elf64_Sym, st_name);

		if (ELF64_ST_TYPE(MEMBER(symbol, Elf64_Sym, st_info)) != STT_FUNC ||
		    !(MEMBER(symbol, Elf64_Sym, st_other) & SYMBOL_IS_KERNEL) ||
		    offset >= names.size)
			continue;
		const char *name = (const char *)names.data + offset;

		if (visit((struct gjt_span){ name, strnlen(name, names.size - offset) }, data))
			return true;
	}
	return false;
}
