#include "src/facts/bypass.h"

#include <cuda.h>
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>

#include "src/common/text.h"
#include "src/guest/config.h"
#include "src/guest/loader.h"
#include "src/interpose/driver.h"
#include "src/record/recorder.h"

#define MOST_NAMESPACES 16
#define ROUTE_BYTES 256

struct search {
	uintptr_t driver_base;
	char route[ROUTE_BYTES];
};

/* The tables of a loaded object, by their tags. */
struct dynamic {
	uintptr_t values[DT_NUM];
	size_t relative_count;
};

static int count_object(struct dl_phdr_info *info, size_t size, void *data)
{
	long long *unlisted = data;

	(void)size;
	*unlisted =
		(*unlisted < 0 ? (long long)(info->dlpi_adds - info->dlpi_subs) : *unlisted) - 1;
	return 0;
}

static bool is_in_other_namespace(void)
{
	long long unlisted = -1;
	bool is_there = false;

	/* The loader counts the objects of all namespaces, and lists only ours. */
	dl_iterate_phdr(count_object, &unlisted);
	for (Lmid_t space = 1; unlisted && !is_there && space < MOST_NAMESPACES; space++)
		is_there = dlmopen(space, "libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
	if (unlisted)
		dlerror();
	return is_there;
}

static struct dynamic read_dynamic(const struct dl_phdr_info *info)
{
	struct dynamic dynamic = { 0 };

	for (const ElfW(Phdr) *segment = info->dlpi_phdr;
	     segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
		/* The loader turns offsets into addresses only where it may write. */
		if (segment->p_type != PT_DYNAMIC || !(segment->p_flags & PF_W))
			continue;
		for (const ElfW(Dyn) *entry = (const void *)(info->dlpi_addr + segment->p_vaddr);
		     entry->d_tag != DT_NULL; entry++) {
			if (entry->d_tag == DT_RELACOUNT)
				dynamic.relative_count = entry->d_un.d_val;
			else if (entry->d_tag > 0 && entry->d_tag < DT_NUM)
				dynamic.values[entry->d_tag] = entry->d_un.d_ptr;
		}
	}
	return dynamic;
}

static bool names_driver(const struct dl_phdr_info *info)
{
	for (const ElfW(Phdr) *segment = info->dlpi_phdr;
	     segment < info->dlpi_phdr + info->dlpi_phnum; segment++)
		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_R) &&
		    memmem((const void *)(info->dlpi_addr + segment->p_vaddr), segment->p_filesz,
			   "libcuda.so", strlen("libcuda.so")))
			return true;
	return false;
}

/* Whether a reference that would have come to us went straight to the driver or the C library. */
static bool goes_around(const struct search *search, const struct dl_phdr_info *info,
			const struct dynamic *dynamic, const ElfW(Rela) * relocation)
{
	const ElfW(Sym) *symbol =
		(const ElfW(Sym) *)dynamic->values[DT_SYMTAB] + ELF64_R_SYM(relocation->r_info);
	const char *name = (const char *)dynamic->values[DT_STRTAB] + symbol->st_name;
	struct gjt_object holder;
	void *target;

	if (symbol->st_shndx != SHN_UNDEF ||
	    (name[0] == 'c' ? !gjt_symbol_named(name) : strcmp(name, "dlsym") != 0))
		return false;
	memcpy(&target, (const void *)(info->dlpi_addr + relocation->r_offset), sizeof target);
	if (!gjt_object_at(target, &holder))
		return false;
	if (name[0] == 'c')
		return holder.base == search->driver_base;
	return (gjt_starts_with(basename(holder.path), "libc.so") ||
		gjt_starts_with(basename(holder.path), "libdl.so")) &&
	       names_driver(info);
}

static int check_object(struct dl_phdr_info *info, size_t size, void *data)
{
	struct search *search = data;
	const struct dynamic dynamic = read_dynamic(info);
	const struct {
		const ElfW(Rela) * relocations;
		size_t first, count;
	} tables[] = {
		{ (const void *)dynamic.values[DT_JMPREL], 0,
		  dynamic.values[DT_PLTRELSZ] / sizeof(ElfW(Rela)) },
		{ (const void *)dynamic.values[DT_RELA], dynamic.relative_count,
		  dynamic.values[DT_RELASZ] / sizeof(ElfW(Rela)) },
	};

	(void)size;
	/* The driver loads some of its own parts in that way. */
	if (dynamic.values[DT_SYMTAB] < info->dlpi_addr || !dynamic.values[DT_SYMTAB] ||
	    gjt_starts_with(basename(info->dlpi_name), "libnvidia-"))
		return 0;
	for (size_t table = 0; table < GJT_COUNT_OF(tables); table++)
		for (size_t i = tables[table].first; i < tables[table].count; i++)
			if (goes_around(search, info, &dynamic, &tables[table].relocations[i]))
				return snprintf(search->route, sizeof search->route,
						"RTLD_DEEPBIND, in %s", basename(info->dlpi_name));
	return 0;
}

static bool find_route(struct search *search)
{
	struct gjt_object driver;
	void *context;

	if (is_in_other_namespace())
		return strcpy(search->route, "dlmopen");
	if (!gjt_has_object_named("libcuda.so") ||
	    !gjt_object_at(gjt_driver()->get_version, &driver))
		return false;

	const int state = gjt_driver()->current_context(&context);

	if (state != CUDA_SUCCESS && state != CUDA_ERROR_DEINITIALIZED)
		return false;
	search->driver_base = driver.base;
	/* The plugin that did it may be gone by now. */
	return dl_iterate_phdr(check_object, search) ||
	       (!gjt_driver_was_bound() && strcpy(search->route, "perhaps RTLD_DEEPBIND"));
}

void gjt_check_for_bypass(void)
{
	struct search search;

	if (!find_route(&search))
		return;
	gjt_notice("unseen", "the program used the driver by a route that cannot be traced (%s)",
		   search.route);
	if (!gjt_config()->quiet)
		gjt_say("this program reached the driver by a route that cannot be traced (%s)",
			search.route);
}
