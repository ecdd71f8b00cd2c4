#include "tools/model/ptxas-log.h"

#include <glib.h>
#include <stdbool.h>

#define ENTRY_MARK "Compiling entry function '"
#define PROPERTIES_MARK "Function properties for "
#define TIME_MARK "Compile time = "

static void read_number_before(const char *line, const char *words, int64_t *number)
{
	const char *end = strstr(line, words);
	const char *start = end;

	while (start && start > line && g_ascii_isdigit(start[-1]))
		start--;
	if (start != end)
		*number = g_ascii_strtoll(start, NULL, 10);
}

static void read_line(const char *line, struct gjt_logged_kernel *kernel)
{
	const char *time = strstr(line, TIME_MARK);

	read_number_before(line, " bytes stack frame", &kernel->stack_bytes);
	read_number_before(line, " bytes spill stores", &kernel->spill_store_bytes);
	read_number_before(line, " bytes spill loads", &kernel->spill_load_bytes);
	if (strstr(line, ": Used ")) {
		kernel->shared_bytes = 0;
		read_number_before(line, " registers", &kernel->registers);
		read_number_before(line, " bytes smem", &kernel->shared_bytes);
	}
	if (time) {
		const double ms = g_ascii_strtod(time + strlen(TIME_MARK), NULL);

		kernel->compile_ns = ms >= 0 && ms < 1e9 ? (int64_t)(ms * 1e6) : -1;
	}
}

static void hand_over(struct gjt_logged_kernel *kernel, gjt_logged_kernel_fn *visit, void *data)
{
	if (kernel->name)
		visit(kernel, data);
	g_free(kernel->name);
	*kernel = (struct gjt_logged_kernel){ NULL, -1, -1, -1, -1, -1, -1 };
}

void gjt_each_logged_kernel(const char *log, gjt_logged_kernel_fn *visit, void *data)
{
	struct gjt_logged_kernel kernel = { 0 };

	while (*log) {
		const size_t length = strcspn(log, "\n");
		g_autofree char *line = g_strndup(log, length);
		const char *entry = strstr(line, ENTRY_MARK);
		const char *properties = strstr(line, PROPERTIES_MARK);

		/* The functions that a kernel calls follow it, with lines of the same form. */
		if (entry || (properties &&
			      g_strcmp0(properties + strlen(PROPERTIES_MARK), kernel.name) != 0))
			hand_over(&kernel, visit, data);
		if (entry)
			kernel.name = g_strndup(entry + strlen(ENTRY_MARK),
						strcspn(entry + strlen(ENTRY_MARK), "'"));
		else if (kernel.name)
			read_line(line, &kernel);
		log += length + (log[length] == '\n');
	}
	hand_over(&kernel, visit, data);
}
