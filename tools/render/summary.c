#include "tools/render/summary.h"

#include "tools/model/calls.h"
#include "tools/model/phases.h"

/* Of the default view, when it goes to a file. */
#define PIPED_WIDTH 120

void gjt_print_finding(const struct gjt_terminal *terminal, const json_t *finding)
{
	const char *severity = gjt_json_text_at(finding, "severity");
	const json_t *evidence = json_object_get(finding, "evidence");
	const json_t *fixes = json_object_get(finding, "fixes");
	enum gjt_style style = GJT_BLUE;

	if (strcmp(severity, "note") != 0)
		style = strcmp(severity, "error") == 0 ? GJT_RED : GJT_YELLOW;
	gjt_print(terminal, style, "%s[%s]", severity, gjt_json_text_at(finding, "rule"));
	gjt_print(terminal, GJT_BOLD, ": %s", gjt_json_text_at(finding, "message"));
	fputc('\n', terminal->file);
	for (size_t i = 0; i < json_array_size(evidence); i++)
		gjt_print_block(terminal, 2, json_string_value(json_array_get(evidence, i)));
	for (size_t i = 0; i < json_array_size(fixes); i++) {
		gjt_print(terminal, GJT_PLAIN, "  %s: %s", i ? " or" : "fix",
			  json_string_value(json_array_get(fixes, i)));
		fputc('\n', terminal->file);
	}
}

void gjt_tell_of_other_runs(const struct gjt_run *run)
{
	if (run->other_names->len && !run->selection->run)
		gjt_tell(
			"this is %s, the latest of %u runs; the one before is --run %s, and --run all takes them together",
			run->name, run->other_names->len + 1,
			(const char *)run->other_names->pdata[run->other_names->len - 1]);
}

static const struct gjt_process *main_process(const struct gjt_run *run)
{
	GJT_EACH(const struct gjt_process, process, run->processes)
		if (process->driver.path)
			return process;
	return run->processes->pdata[0];
}

char *gjt_describe_run(const struct gjt_run *run)
{
	const struct gjt_process *first = main_process(run);
	const struct gjt_fact_device *device = gjt_process_device(first, -1);
	GString *line = g_string_new(NULL);
	uint64_t processes = 0;
	uint64_t calls = 0;

	GJT_EACH(const struct gjt_process, process, run->processes) {
		processes += !gjt_process_is_compiler(process);
		for (enum gjt_call_id call = 0; call < GJT_CALL_COUNT; call++)
			calls += gjt_call_count(process->calls[call]);
	}
	g_string_printf(line, "%s: %s, %s, ", *first->program ? first->program : "unknown program",
			gjt_duration(gjt_phases_of(run).wall_ns).text,
			gjt_counted(calls, "call").text);
	if (processes > 1)
		g_string_append(line, gjt_counted(processes, "process").text);
	else
		g_string_append_printf(line, "pid %d%s%s", first->pid, *first->host ? " on " : "",
				       first->host);
	if (device)
		g_string_append_printf(line, ", %s (%s)", device->name,
				       gjt_arch_name("sm_", gjt_device_arch(device)).text);
	if (gjt_driver_release(first))
		g_string_append_printf(line, ", driver %s", gjt_driver_release(first));
	if (first->driver.version)
		g_string_append_printf(line, ", CUDA %s",
				       gjt_cuda_release((int)first->driver.version).text);
	return g_string_free(line, FALSE);
}

static void print_caveats(const struct gjt_terminal *terminal, const struct gjt_run *run,
			  const json_t *report)
{
	const json_t *folded = json_object_get(report, "folded");

	if (!gjt_run_is_complete(run))
		gjt_print_line(terminal, GJT_YELLOW,
			       "The trace is incomplete, so totals may be short: %s",
			       (const char *)run->gaps->pdata[0]);
	if (json_is_object(folded))
		gjt_print_line(
			terminal, GJT_PLAIN,
			"Every call is kept up to %s and after %s; between them, most are only in the totals.",
			gjt_run_moment(run, run->start + json_integer_value(json_object_get(
								 folded, "from_ns")))
				.text,
			gjt_run_moment(run, run->start + json_integer_value(json_object_get(
								 folded, "until_ns")))
				.text);
}

/* An object is one row, unless all that it counts is 0. */
static json_t *rows_of(json_t *content, bool keeps_empty)
{
	const char *key;
	json_t *value;

	if (json_is_array(content))
		return json_incref(content);
	json_object_foreach(content, key, value)
		keeps_empty |= gjt_cell_is_used(value);
	return keeps_empty ? json_pack("[O]", content) : json_array();
}

static void print_findings(const struct gjt_terminal *terminal, const json_t *rows, size_t most)
{
	for (size_t i = 0; i < MIN(json_array_size(rows), most); i++) {
		fputc('\n', terminal->file);
		gjt_print_finding(terminal, json_array_get(rows, i));
	}
	if (json_array_size(rows) > most)
		gjt_print_line(terminal, GJT_PLAIN, "(%zu more: gpujittrace explain)",
			       json_array_size(rows) - most);
}

static void print_logs(const struct gjt_terminal *terminal, const json_t *rows)
{
	for (size_t i = 0; i < json_array_size(rows); i++) {
		const json_t *row = json_array_get(rows, i);

		gjt_print_line(terminal, GJT_PLAIN, "  %s log of %s (%s)",
			       gjt_json_text_at(row, "log"), gjt_json_text_at(row, "image"),
			       gjt_json_text_at(row, "name"));
		gjt_print_block(terminal, 4, gjt_json_text_at(row, "text"));
	}
}

static void print_section(const struct gjt_terminal *terminal, const struct gjt_section *section,
			  json_t *content, struct gjt_table_style style)
{
	g_autoptr(json_t) rows = rows_of(content, false);
	const size_t count = json_array_size(rows);

	if (!count && style.most_rows != SIZE_MAX)
		return;
	if (count && section == &gjt_findings_section) {
		print_findings(terminal, rows, style.most_rows);
		return;
	}
	fputc('\n', terminal->file);
	gjt_print(terminal, GJT_BOLD, "%s", section->title);
	if (count > style.most_rows)
		gjt_print(terminal, GJT_PLAIN, " (%zu of %s; --section %s has all)",
			  style.most_rows, gjt_count(count).text, section->name);
	fputs(count ? "\n" : ": none\n", terminal->file);
	if (section == &gjt_logs_section)
		print_logs(terminal, rows);
	else if (count)
		gjt_print_table(terminal, section->columns, rows, style);
}

void gjt_print_summary(struct gjt_terminal terminal, const struct gjt_run *run,
		       gjt_section_set sections)
{
	GJT_AUTO_INVENTORY struct gjt_inventory inventory = gjt_inventory_of(run);
	g_autoptr(json_t) head = gjt_report_head(run);
	g_autofree char *heading = gjt_describe_run(run);
	const bool is_brief = !sections;

	if (is_brief) {
		sections = gjt_default_sections(true);
		terminal.width = terminal.width ? terminal.width : PIPED_WIDTH;
	}
	gjt_print_line(&terminal, GJT_BOLD, "%s", heading);
	print_caveats(&terminal, run, head);
	for (unsigned i = 0; gjt_sections[i]; i++) {
		const struct gjt_table_style style = {
			is_brief ? gjt_sections[i]->brief_rows : SIZE_MAX,
			run->selection->wall_clock ? run->start : 0
		};
		g_autoptr(json_t) content = sections >> i & 1
						    ? gjt_sections[i]->make(&(struct gjt_subject){
							      run, &inventory, style.most_rows })
						    : NULL;

		if (content)
			print_section(&terminal, gjt_sections[i], content, style);
	}
}

void gjt_print_summary_csv(FILE *file, const struct gjt_run *run, gjt_section_set sections)
{
	GJT_AUTO_INVENTORY struct gjt_inventory inventory = gjt_inventory_of(run);
	bool is_first = true;

	for (unsigned i = 0; gjt_sections[i]; i++) {
		if (sections ? !(sections >> i & 1) : gjt_sections[i] != &gjt_calls_section)
			continue;
		g_autoptr(json_t) content =
			gjt_sections[i]->make(&(struct gjt_subject){ run, &inventory, SIZE_MAX });
		g_autoptr(json_t) rows = rows_of(content, true);

		fputs(is_first ? "" : "\n", file);
		gjt_print_csv(file, gjt_sections[i]->columns, rows);
		is_first = false;
	}
}
