#include "tools/util/capacity.h"

#include <glib.h>
#include <sched.h>
#include <stdint.h>

#define CGROUP_ROOT "/sys/fs/cgroup"
/* The driver and the compiler on a large file. */
#define COMPILER_BYTES (UINT64_C(1) << 30)

/* What follows `label` in a file, which the caller frees. "" if there is none. */
static char *text_after(const char *folder, const char *name, const char *label)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	g_autofree char *content = NULL;
	const char *found =
		g_file_get_contents(path, &content, NULL, NULL) ? strstr(content, label) : NULL;

	return g_strchomp(g_strdup(found ? found + strlen(label) : ""));
}

/* UINT64_MAX for "max", or for nothing. */
static uint64_t number_after(const char *folder, const char *name, const char *label)
{
	g_autofree char *text = text_after(folder, name, label);

	return g_ascii_isdigit(*g_strchug(text)) ? g_ascii_strtoull(text, NULL, 10) : UINT64_MAX;
}

/* A limit may be on any group above this process's own. */
static uint64_t least_in_groups(uint64_t (*limit_of)(const char *folder))
{
	g_autofree char *group = text_after("/proc/self", "cgroup", "0::");
	g_autofree char *folder = g_strconcat(CGROUP_ROOT, group, NULL);
	uint64_t least = UINT64_MAX;

	for (; strlen(folder) >= strlen(CGROUP_ROOT); *strrchr(folder, '/') = '\0')
		least = MIN(least, limit_of(folder));
	return least;
}

static uint64_t cpu_limit(const char *folder)
{
	const uint64_t quota = number_after(folder, "cpu.max", "");

	return quota == UINT64_MAX ? quota
				   : (quota - 1) / MAX(number_after(folder, "cpu.max", " "), 1) + 1;
}

static uint64_t memory_limit(const char *folder)
{
	return number_after(folder, "memory.max", "");
}

unsigned gjt_usable_cpus(void)
{
	cpu_set_t allowed;
	const unsigned cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
				      ? (unsigned)CPU_COUNT(&allowed)
				      : g_get_num_processors();
	const uint64_t quota = least_in_groups(cpu_limit);

	return (unsigned)CLAMP(quota, 1, cpus);
}

unsigned gjt_usable_compilers(void)
{
	const uint64_t by_machine =
		number_after("/proc", "meminfo", "MemAvailable:") / (COMPILER_BYTES >> 10);
	const uint64_t by_group = least_in_groups(memory_limit) / COMPILER_BYTES;
	const unsigned cpus = gjt_usable_cpus();

	return (unsigned)CLAMP(MIN(by_machine, by_group), 1, cpus);
}
