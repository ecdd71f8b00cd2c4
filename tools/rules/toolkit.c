#include "tools/rules/toolkit.h"

/* The first toolkit that built for each architecture, from NVIDIA's release notes. */
static const struct {
	unsigned arch;
	int cuda;
} first_toolkits[] = {
	{ 60, 8000 },   { 61, 8000 },   { 70, 9000 },   { 75, 10000 },  { 80, 11000 },
	{ 86, 11010 },  { 87, 11040 },  { 89, 11080 },  { 90, 11080 },  { 100, 12080 },
	{ 101, 12080 }, { 103, 12090 }, { 110, 13000 }, { 120, 12080 }, { 121, 12090 },
};

static int first_toolkit(unsigned arch)
{
	for (size_t i = 0; i < G_N_ELEMENTS(first_toolkits); i++)
		if (first_toolkits[i].arch == arch)
			return first_toolkits[i].cuda;
	return 0;
}

/* What the nvcc on PATH can build, a line each, or NULL if there is none. */
static const char *nvcc_targets(void)
{
	static char *targets;
	static bool has_asked;

	if (!has_asked) {
		g_auto(GStrv) environment = g_environ_unsetenv(g_get_environ(), "LD_PRELOAD");
		g_auto(GStrv) command = g_strsplit("nvcc --list-gpu-code", " ", -1);
		int status;

		has_asked = true;
		if (g_spawn_sync(NULL, command, environment,
				 G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
				 &targets, NULL, &status, NULL) &&
		    status != 0)
			g_clear_pointer(&targets, g_free);
	}
	return targets;
}

static int compare_archs(const void *a, const void *b)
{
	return GJT_ORDER(GPOINTER_TO_UINT(a), GPOINTER_TO_UINT(b));
}

static GList *gpus_of(const struct gjt_run *run)
{
	g_autoptr(GHashTable) archs = g_hash_table_new(NULL, NULL);

	GJT_EACH(const struct gjt_process, process, run->processes)
		for (guint i = 0; i < process->devices->len; i++)
			g_hash_table_add(archs,
					 GUINT_TO_POINTER(gjt_device_arch(&g_array_index(
						 process->devices, struct gjt_fact_device, i))));
	return g_list_sort(g_hash_table_get_keys(archs), compare_archs);
}

static void cite_toolkits(struct gjt_finding *finding, const GList *gpus)
{
	/* Starting nvcc takes longer than all the rest, so a note does without. */
	const char *targets = finding->severity > GJT_NOTE ? nvcc_targets() : NULL;
	bool can_build = true;
	int oldest = 0;

	for (const GList *gpu = gpus; gpu; gpu = gpu->next) {
		g_autofree char *line = g_strdup_printf("sm_%u\n", GPOINTER_TO_UINT(gpu->data));

		oldest = MAX(oldest, first_toolkit(GPOINTER_TO_UINT(gpu->data)));
		can_build &= targets && strstr(targets, line);
	}
	if (oldest && targets)
		gjt_evidence(finding,
			     "building for this needs CUDA %s or later; the nvcc on this PATH %s",
			     gjt_cuda_release(oldest).text,
			     can_build ? "can do it" : "cannot do it");
	else if (oldest)
		gjt_evidence(finding, "building for this needs CUDA %s or later",
			     gjt_cuda_release(oldest).text);
}

void gjt_advise_rebuild(struct gjt_finding *finding, const struct gjt_inquiry *inquiry,
			const char *what)
{
	g_autoptr(GList) gpus = finding ? gpus_of(inquiry->run) : NULL;
	g_autoptr(GString) flags = g_string_new(NULL);
	g_autoptr(GString) cmake = g_string_new(NULL);
	g_autoptr(GString) torch = g_string_new(NULL);

	if (!gpus) {
		gjt_fix(finding, "rebuild %s with a -gencode flag for this GPU", what);
		return;
	}
	for (const GList *gpu = gpus; gpu; gpu = gpu->next) {
		const unsigned arch = GPOINTER_TO_UINT(gpu->data);

		g_string_append_printf(flags, " -gencode arch=compute_%u,code=sm_%u", arch, arch);
		g_string_append_printf(cmake, "%s%u", gpu->prev ? ";" : "", arch);
		g_string_append_printf(torch, "%s%u.%u", gpu->prev ? ";" : "", arch / 10,
				       arch % 10);
	}
	cite_toolkits(finding, gpus);
	gjt_fix(finding, "rebuild %s with %s", what, flags->str);
	gjt_fix(finding,
		"with  -DCMAKE_CUDA_ARCHITECTURES=\"%s\"  in CMake, or  TORCH_CUDA_ARCH_LIST=\"%s\"  for PyTorch",
		cmake->str, torch->str);
}

char *gjt_describe_code(const struct gjt_known_image *image)
{
	static const char *const kinds[][2] = { { "sm_", "binaries" },
						{ "compute_", "PTX" },
						{ "lto_", "LTO-IR" } };
	g_auto(GStrv) entries = g_strsplit(image ? image->code : "", " ", -1);
	GString *text = g_string_new(NULL);

	for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
		bool is_first = true;

		for (char **entry = entries; *entry; entry++) {
			if (!g_str_has_prefix(*entry, kinds[kind][0]) ||
			    g_strv_contains((const char *const *)entry + 1, *entry))
				continue;
			if (is_first)
				g_string_append_printf(text, "%s%s for ", text->len ? " and " : "",
						       kinds[kind][1]);
			g_string_append_printf(text, "%s%s", is_first ? "" : ", ", *entry);
			is_first = false;
		}
	}
	return g_string_free(
		text->len ? text : g_string_append(text, "no code that gpujittrace knows"), FALSE);
}
