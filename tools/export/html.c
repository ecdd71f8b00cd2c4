#include "tools/export/html.h"

#include "tools/model/phases.h"
#include "tools/render/summary.h"

/* With the page around it, under 5 MB. */
#define MOST_DATA_BYTES 4800000U
#define MOST_ROWS 4000U
#define MOST_TEXT_BYTES 32000U
#define LEAST_TEXT_BYTES 250U

#define EMBED(name, file)                                                       \
	extern const char name[];                                               \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"tools/export/" file \
		"\"\n.byte 0\n.popsection")

EMBED(gjt_page_html, "page.html");
EMBED(gjt_page_css, "page.css");
EMBED(gjt_page_js, "page.js");

static json_t *span(const struct gjt_run *run, const char *lane, const char *kind, int64_t start,
		    int64_t end, const struct gjt_known_image *image)
{
	return GJT_JSON_OBJECT("lane", gjt_json_text(lane), "kind", json_string(kind), "at_ns",
			       json_integer(start - run->start), "ns", json_integer(end - start),
			       "image",
			       image ? json_string(gjt_image_name(image->id).text) : json_null());
}

/* The longest come first, so that they are the ones that fit. */
static json_t *make_timeline(const struct gjt_run *run)
{
	static const char *const kinds[GJT_PHASE_COUNT] = { "jit", "library", "process", "load" };
	json_t *spans = json_array();

	GJT_EACH(const struct gjt_build, build, run->builds)
		if (build->image && build->step != GJT_STEP_BEGIN && build->step != GJT_STEP_FETCH)
			json_array_append_new(spans, span(run, basename(build->image->origin),
							  build->outcome == GJT_FAILED
								  ? "failed"
								  : kinds[gjt_build_phase(build)],
							  build->start, gjt_build_end(build),
							  build->image));
	GJT_EACH(const struct gjt_process, process, run->processes)
		if (gjt_process_is_compiler(process))
			json_array_append_new(spans, span(run, process->program,
							  kinds[GJT_PHASE_COMPILER_PROCESSES],
							  process->start, process->end, NULL));
	gjt_json_sort(spans, "ns");
	return spans;
}

static json_t *describe(const struct gjt_section *section, const json_t *content)
{
	static const char *const cells[] = {
		[GJT_AS_TEXT] = "text",         [GJT_AS_FILE] = "file",
		[GJT_AS_TALLY] = "tally",       [GJT_AS_NUMBER] = "number",
		[GJT_AS_COUNT] = "count",       [GJT_AS_SIZE] = "size",
		[GJT_AS_DURATION] = "duration", [GJT_AS_MOMENT] = "duration",
		[GJT_AS_SHARE] = "share"
	};
	json_t *columns = json_array();

	for (const struct gjt_column *column = section->columns; column->key; column++)
		if (column->presence != GJT_CSV_ONLY)
			json_array_append_new(columns,
					      json_pack("{s:s,s:s,s:s,s:b}", "key", column->key,
							"heading", column->heading, "cell",
							cells[column->cell], "always",
							column->presence == GJT_ALWAYS));
	return json_pack("{s:s,s:o,s:I}", "title", section->title, "columns", columns, "rows",
			 (json_int_t)json_array_size(content));
}

static json_t *make_data(const struct gjt_run *run)
{
	GJT_AUTO_INVENTORY struct gjt_inventory inventory = gjt_inventory_of(run);
	g_autofree char *heading = gjt_describe_run(run);
	json_t *data = gjt_report_head(run);
	json_t *layouts = json_object();

	for (const struct gjt_section *const *section = gjt_sections; *section; section++) {
		const bool is_long =
			*section == &gjt_images_section || *section == &gjt_kernels_section;

		/* Each image has these itself. */
		if (*section == &gjt_logs_section || *section == &gjt_options_section ||
		    *section == &gjt_modules_section)
			continue;

		json_t *content = (*section)->make(
			&(struct gjt_subject){ run, &inventory, is_long ? MOST_ROWS : SIZE_MAX });

		json_object_set_new(layouts, (*section)->name, describe(*section, content));
		json_object_set_new(data, (*section)->name, content);
	}
	json_object_set_new(data, "layouts", layouts);
	json_object_set_new(data, "heading", gjt_json_text(heading));
	json_object_set_new(data, "timeline", make_timeline(run));
	json_object_set_new(data, "no_code", json_boolean(run->selection->hides_code));
	return data;
}

/* NOLINTNEXTLINE(misc-no-recursion): the report is a few levels deep. */
static void clip(json_t *value, size_t most_rows, size_t most_text)
{
	const char *key;
	json_t *member;
	size_t index;

	if (json_string_length(value) > most_text) {
		const char *text = json_string_value(value);
		g_autofree char *start = g_strdup_printf(
			"%.*s [cut]", (int)(g_utf8_find_prev_char(text, text + most_text) - text),
			text);

		json_string_set(value, start);
	}
	while (json_array_size(value) > most_rows)
		json_array_remove(value, json_array_size(value) - 1);
	json_array_foreach(value, index, member)
		clip(member, most_rows, most_text);
	json_object_foreach(value, key, member)
		if (strcmp(key, "layouts") != 0)
			clip(member, most_rows, most_text);
}

/* No "<" is left, so nothing in it can end the script element that holds it. */
static GString *fit(json_t *data)
{
	size_t most_rows = MOST_ROWS;
	size_t most_text = MOST_TEXT_BYTES;

	for (;; most_rows = most_rows * 2 / 3, most_text = MAX(most_text / 2, LEAST_TEXT_BYTES)) {
		clip(data, most_rows, most_text);

		g_autofree char *raw =
			json_dumps(data, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(4));
		GString *text = g_string_new(NULL);

		for (char *rest = raw, *piece; (piece = strsep(&rest, "<"));)
			g_string_append(g_string_append(text, piece), rest ? "\\u003c" : "");
		if (text->len <= MOST_DATA_BYTES)
			return text;
		g_string_free(text, TRUE);
	}
}

void gjt_export_html(FILE *file, const struct gjt_run *run)
{
	g_autoptr(json_t) data = make_data(run);
	g_autoptr(GString) text = fit(data);
	g_autoptr(GString) page = g_string_new(gjt_page_html);

	g_string_replace(page, "@STYLE@", gjt_page_css, 1);
	g_string_replace(page, "@SCRIPT@", gjt_page_js, 1);
	g_string_replace(page, "@DATA@", text->str, 1);
	fputs(page->str, file);
}
