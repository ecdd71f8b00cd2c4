#include "tools/rules/finding.h"

#include "src/common/unpack.h"
#include "tools/util/files.h"

#define MOST_LOG_LINES 12
#define MOST_LINE_BYTES 240
#define MOST_NAME_LETTERS 80

struct gjt_finding *gjt_find(struct gjt_inquiry *inquiry, enum gjt_severity severity,
			     const char *origin, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	if (!g_hash_table_add(inquiry->by_key, g_strconcat(message, "\n", origin, NULL)))
		return NULL;
	struct gjt_finding *finding = g_new(struct gjt_finding, 1);

	*finding = (struct gjt_finding){ inquiry->rule,
					 severity,
					 g_steal_pointer(&message),
					 g_ptr_array_new_with_free_func(g_free),
					 g_ptr_array_new_with_free_func(g_free),
					 0,
					 origin };
	g_ptr_array_add(inquiry->findings, finding);
	return finding;
}

void gjt_cost(struct gjt_finding *finding, int64_t ns)
{
	if (finding)
		finding->cost_ns = ns;
}

void gjt_evidence(struct gjt_finding *finding, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (finding)
		g_ptr_array_add(finding->evidence, g_strdup_vprintf(format, arguments));
	va_end(arguments);
}

void gjt_fix(struct gjt_finding *finding, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (finding)
		g_ptr_array_add(finding->fixes, g_strdup_vprintf(format, arguments));
	va_end(arguments);
}

void gjt_quote_log(struct gjt_finding *finding, const GString *log)
{
	const char *line = gjt_log_text(log);

	for (int count = 0; *line && count < MOST_LOG_LINES;) {
		const size_t length = strcspn(line, "\n");

		if (length) {
			gjt_evidence(finding, "%.*s%s", (int)MIN(length, MOST_LINE_BYTES), line,
				     length > MOST_LINE_BYTES ? "..." : "");
			count++;
		}
		line += length + (line[length] == '\n');
	}
	if (line[strspn(line, "\n")])
		gjt_evidence(finding, "(the whole log: gpujittrace summary --section logs)");
}

void gjt_cite_build(struct gjt_finding *finding, const struct gjt_inquiry *inquiry,
		    const struct gjt_build *build)
{
	const char *caller = finding ? gjt_caller_name(build->process, build->caller) : NULL;
	g_autofree char *error = gjt_describe_result(build->call, gjt_build_error(build));
	g_autoptr(GString) line = g_string_new(NULL);

	g_string_printf(line, "%s at %s returned %s", gjt_call_types[build->call].name,
			gjt_run_moment(inquiry->run, build->start).text,
			build->result ? error : "success");
	if (!build->result && build->deferred_result)
		g_string_append_printf(line, ", and a later call got %s", error);
	gjt_evidence(finding, "%s", line->str);
	if (caller)
		gjt_evidence(finding, "called from %s", caller);
}

bool gjt_claim(struct gjt_inquiry *inquiry, const void *cause)
{
	return g_hash_table_add(inquiry->explained, (void *)(uintptr_t)cause);
}

bool gjt_is_explained(const struct gjt_inquiry *inquiry, const struct gjt_incident *incident)
{
	const struct gjt_build *build = incident->build;

	if (g_hash_table_contains(inquiry->explained, incident) ||
	    g_hash_table_contains(inquiry->explained, build))
		return true;
	/* Once a step of a link or a program has failed, so do the later ones. */
	if (build && build->unit)
		GJT_EACH(const struct gjt_build, step, build->unit->steps)
			if (step->start <= build->start &&
			    g_hash_table_contains(inquiry->explained, step))
				return true;
	return false;
}

char *gjt_describe_process(const struct gjt_process *process)
{
	return process->rank >= 0 ? g_strdup_printf("rank %d (pid %d on %s)", process->rank,
						    process->pid, process->host)
				  : g_strdup_printf("process %d", process->pid);
}

char *gjt_short_name(const char *symbol)
{
	g_autofree char *plain = gjt_demangle(symbol, false);
	g_autofree char *name = g_utf8_make_valid(plain, -1);

	if (g_utf8_strlen(name, -1) <= MOST_NAME_LETTERS)
		return g_steal_pointer(&name);
	*g_utf8_offset_to_pointer(name, MOST_NAME_LETTERS - 3) = '\0';
	return g_strconcat(name, "...", NULL);
}

char *gjt_trace_argument(const struct gjt_inquiry *inquiry)
{
	GString *text = g_string_new(NULL);

	for (char **path = inquiry->run->selection->paths; path && *path; path++) {
		g_autofree char *quoted = gjt_quote(*path);

		g_string_append_printf(text, " %s", quoted);
	}
	return g_string_free(text, FALSE);
}
