#include "tools/render/rebuild.h"

#include "tools/util/units.h"

static struct gjt_word duration_at(const json_t *object, const char *key)
{
	return gjt_duration((int64_t)gjt_json_count_at(object, key));
}

void gjt_print_prediction(struct gjt_terminal terminal, const json_t *report)
{
	static const struct gjt_column columns[] = {
		{ "would", "would", GJT_AS_TEXT, GJT_ALWAYS },
		{ "gpu", "on", GJT_AS_TEXT, GJT_ALWAYS },
		{ "id", "image", GJT_AS_TEXT, GJT_ALWAYS },
		{ "bytes", "size", GJT_AS_SIZE, GJT_IF_KNOWN },
		{ "origin", "file", GJT_AS_FILE, GJT_ALWAYS },
		{ "architectures", "code", GJT_AS_TEXT, GJT_ALWAYS },
		{ 0 },
	};
	const json_t *rows = json_object_get(report, "images");
	g_autoptr(json_t) counts = json_object();
	json_t *row;
	size_t index;

	json_array_foreach(rows, index, row)
		gjt_json_add(counts, gjt_json_text_at(row, "would"), 1);
	if (!index) {
		gjt_print_line(&terminal, GJT_PLAIN, "There is no GPU code.");
		return;
	}
	gjt_print_table(&terminal, columns, rows, (struct gjt_table_style){ index, 0 });
	gjt_print_line(&terminal, GJT_BOLD,
		       "%s would run as they are, %s would compile, and %s would fail%s",
		       gjt_count(gjt_json_count_at(counts, "run")).text,
		       gjt_count(gjt_json_count_at(counts, "compile")).text,
		       gjt_count(gjt_json_count_at(counts, "fail")).text,
		       gjt_json_count_at(counts, "unknown") ? "; the rest cannot be told" : "");
}

static void print_failure(const struct gjt_terminal *terminal, const json_t *build,
			  const json_t *attempt, const char *options)
{
	const char *log = gjt_json_text_at(attempt, "error_log");

	gjt_print(terminal, GJT_RED, "failed");
	gjt_print(terminal, GJT_BOLD, ": %s (image %s)%s%s: %s", gjt_json_text_at(build, "name"),
		  gjt_json_text_at(build, "image"), *options ? ", " : "", options,
		  gjt_json_text_at(attempt, "error"));
	fputc('\n', terminal->file);
	gjt_print_block(terminal, 2, log ? log : "");
}

void gjt_print_warming(struct gjt_terminal terminal, const json_t *report)
{
	g_autoptr(GString) gpus = g_string_new(NULL);
	json_t *failure;
	size_t index;

	json_array_foreach(json_object_get(report, "failures"), index, failure)
		print_failure(&terminal, failure, failure, "");
	gjt_append_cell(gpus, json_object_get(report, "gpus"));
	gjt_print_line(&terminal, GJT_BOLD, "%s compiled, %s already cached, %s failed%s%s",
		       gjt_count(gjt_json_count_at(report, "compiled")).text,
		       gjt_count(gjt_json_count_at(report, "cached")).text,
		       gjt_count(gjt_json_count_at(report, "failed")).text,
		       gpus->len ? ", for " : "", gpus->str);
	if (gjt_json_count_at(report, "compiled"))
		gjt_print_line(&terminal, GJT_PLAIN, "  %s of compiling took %s",
			       duration_at(report, "compile_ns").text,
			       duration_at(report, "wall_ns").text);
	if (gjt_json_count_at(report, "binary") || gjt_json_count_at(report, "no_code"))
		gjt_print_line(
			&terminal, GJT_PLAIN,
			"  skipped: %s that need no compiling, and %s with no code for the GPU",
			gjt_count(gjt_json_count_at(report, "binary")).text,
			gjt_count(gjt_json_count_at(report, "no_code")).text);
	if (gjt_json_text_at(report, "cache_problem"))
		gjt_tell("%s", gjt_json_text_at(report, "cache_problem"));
	if (json_is_true(json_object_get(report, "interrupted")))
		gjt_tell("interrupted; the cache keeps what was done");
}

static void append_cost(GString *line, const char *name, const json_t *attempt, bool has_failed)
{
	const struct gjt_word time = duration_at(attempt, "compile_ns");
	const char *otherwise =
		json_is_true(json_object_get(attempt, "cached")) ? "cached" : time.text;

	g_string_append_printf(line, "%s%s: %s", line->len ? "; " : "", name,
			       has_failed ? "failed" : otherwise);
}

static void print_build(const struct gjt_terminal *terminal, const json_t *build)
{
	const json_t *attempts = json_object_get(build, "attempts");
	const char *engine = gjt_json_text_at(json_array_get(attempts, 0), "engine");
	g_autoptr(GString) costs = g_string_new(NULL);
	g_autoptr(json_t) left_out = json_object();
	const char *name;
	json_t *value;
	size_t index;

	gjt_print_line(terminal, GJT_BOLD, "%s (image %s), from %s",
		       gjt_json_text_at(build, "name"), gjt_json_text_at(build, "image"),
		       gjt_json_text_at(build, "call"));
	append_cost(costs, "recorded", json_object_get(build, "recorded"),
		    json_is_true(gjt_json_at(build, "recorded.failed")));
	json_array_foreach(attempts, index, value) {
		append_cost(costs, gjt_json_text_at(value, "options"), value,
			    gjt_json_text_at(value, "error"));
		json_object_update(left_out, json_object_get(value, "left_out"));
	}
	if (engine)
		gjt_print_line(terminal, GJT_PLAIN, "  built by %s", engine);
	gjt_print_block(terminal, 2, costs->str);
	json_object_foreach(left_out, name, value)
		gjt_print_line(terminal, GJT_YELLOW, "  %s was left out: %s", name,
			       json_string_value(value));
}

/* A failure that every variation has is printed once. */
static void print_failures(const struct gjt_terminal *terminal, const json_t *build)
{
	const json_t *before = NULL;
	json_t *attempt;
	size_t index;

	json_array_foreach(json_object_get(build, "attempts"), index, attempt) {
		const char *log = gjt_json_text_at(attempt, "error_log");

		if (!gjt_json_text_at(attempt, "error") ||
		    (g_strcmp0(gjt_json_text_at(before, "error"),
			       gjt_json_text_at(attempt, "error")) == 0 &&
		     g_strcmp0(gjt_json_text_at(before, "error_log"), log) == 0))
			continue;
		before = attempt;
		fputc('\n', terminal->file);
		print_failure(terminal, build, attempt, gjt_json_text_at(attempt, "options"));
		if (log && strstr(log, "open source file"))
			gjt_print_line(
				terminal, GJT_PLAIN,
				"  replay reads only the toolkit's headers; name other folders with --include DIR");
	}
}

void gjt_print_replay(struct gjt_terminal terminal, const json_t *report)
{
	static const struct gjt_column columns[] = {
		{ "image", "image", GJT_AS_TEXT, GJT_ALWAYS },
		{ "options", "options", GJT_AS_TEXT, GJT_ALWAYS },
		{ "compile_ns", "compiling", GJT_AS_DURATION, GJT_IF_KNOWN },
		{ "registers", "registers", GJT_AS_NUMBER, GJT_ALWAYS },
		{ "spill_store_bytes", "spilled", GJT_AS_SIZE, GJT_ALWAYS },
		{ "local_bytes", "local", GJT_AS_SIZE, GJT_ALWAYS },
		{ "block_threads", "block", GJT_AS_NUMBER, GJT_IF_KNOWN },
		{ "occupancy", "occupancy", GJT_AS_SHARE, GJT_IF_KNOWN },
		{ "name", "kernel", GJT_AS_TEXT, GJT_ALWAYS },
		{ 0 },
	};
	const json_t *kernels = json_object_get(report, "kernels");
	json_t *build;
	size_t index;

	json_array_foreach(json_object_get(report, "builds"), index, build)
		print_build(&terminal, build);
	if (json_array_size(kernels)) {
		fputc('\n', terminal.file);
		gjt_print_table(&terminal, columns, kernels,
				(struct gjt_table_style){ SIZE_MAX, 0 });
	}
	json_array_foreach(json_object_get(report, "builds"), index, build)
		print_failures(&terminal, build);
}
