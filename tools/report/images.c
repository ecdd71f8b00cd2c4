/* The sections on images, their options and their logs. */
#include "tools/model/callers.h"
#include "tools/report/report.h"

json_t *gjt_json_option(enum gjt_option_id id, int64_t value)
{
	const struct gjt_option_text text = gjt_option_format(id, value);

	return value == GJT_UNSET || g_ascii_isdigit(text.text[0]) ? gjt_json_known(value)
								   : json_string(text.text);
}

static json_t *options_of(const struct gjt_image_use *use)
{
	json_t *options = json_object();

	GJT_EACH(const struct gjt_build, build, use->builds) {
		for (enum gjt_option_id id = 0; id < GJT_OPTION_COUNT; id++) {
			const struct gjt_build_option *option = gjt_build_option(build, id);

			/* nvJitLink's inputs have no options of their own. */
			if (!option && build->unit && !gjt_build_is_drivers(build))
				option = gjt_build_option(build->unit, id);
			if (option)
				json_object_set_new(
					options, gjt_options[id].name,
					GJT_JSON_OBJECT(
						"requested", gjt_json_option(id, option->requested),
						"effective", gjt_json_option(id, option->effective),
						"override",
						gjt_json_option(id, build->process->overrides[id]),
						"left_out",
						gjt_json_optional_text(option->reason)));
		}
	}
	return options;
}

/* An image that is built again has the same to say again, so each kind of step speaks once. */
static json_t *log_of(const struct gjt_image_use *use, size_t member)
{
	g_autoptr(GString) text = g_string_new(NULL);
	unsigned spoken = 0;

	GJT_EACH(const struct gjt_build, build, use->builds) {
		const GString *log = G_STRUCT_MEMBER(GString *const, build, member);

		if (!log || spoken >> build->step & 1)
			continue;
		spoken |= 1U << build->step;
		g_string_append_printf(text, "%s%s",
				       text->len && text->str[text->len - 1] != '\n' ? "\n" : "",
				       log->str);
	}
	return gjt_json_text(text->str);
}

static json_t *flags_of(const struct gjt_image_use *use)
{
	json_t *flags = json_array();

	GJT_EACH(const struct gjt_build, build, use->builds) {
		const GString *log = gjt_build_flags(build);
		g_auto(GStrv) lines =
			log && !json_array_size(flags) ? g_strsplit(log->str, "\n", -1) : NULL;

		for (char **line = lines; line && line[0] && line[1]; line++)
			json_array_append_new(flags, gjt_json_text(*line));
	}
	return flags;
}

static json_t *headers_of(const struct gjt_inventory *inventory, const struct gjt_build *build)
{
	json_t *headers = json_array();

	for (guint i = 0; build->headers && i < build->headers->len; i += 2) {
		const struct gjt_image_use *header =
			gjt_inventory_image(inventory, build->headers->pdata[i + 1]);

		json_array_append_new(
			headers,
			GJT_JSON_OBJECT(
				"name", gjt_json_text(build->headers->pdata[i]), "saved",
				gjt_json_text(header->saved ? header->saved->saved : NULL)));
	}
	return headers;
}

static json_t *lineage_of(const struct gjt_known_image *image)
{
	json_t *ids = json_array();

	GJT_EACH(const struct gjt_known_image, parent, image->made_from)
		json_array_append_new(ids, json_string(gjt_image_name(parent->id).text));
	return ids;
}

static json_t *image_row(const struct gjt_inventory *inventory, const struct gjt_image_use *use)
{
	const struct gjt_known_image *image = use->image;
	const struct gjt_build *first = use->builds->pdata[0];
	g_autofree char *ptx_version =
		image->ptx_version
			? g_strdup_printf("%u.%u", image->ptx_version / 10, image->ptx_version % 10)
			: NULL;
	json_t *outcomes = json_object();

	for (enum gjt_outcome outcome = 0; outcome < GJT_OUTCOME_COUNT; outcome++)
		gjt_json_add(outcomes, gjt_outcome_names[outcome], use->outcomes[outcome]);
	return GJT_JSON_OBJECT(
		"id", json_string(gjt_image_name(image->id).text), "kind",
		gjt_json_text(image->kind), "bytes", gjt_json_count(image->bytes), "name",
		gjt_json_optional_text(image->name), "origin", gjt_json_text(image->origin),
		"caller", gjt_json_text(gjt_caller_name(first->process, first->caller)),
		"architectures", gjt_json_words(image->code), "ptx_version",
		gjt_json_text(ptx_version), "loads", gjt_json_count(use->loads), "outcomes",
		outcomes, "compile_ns", gjt_json_count(use->compile_ns), "total_ns",
		gjt_json_count(use->total_ns), "options", options_of(use), "flags", flags_of(use),
		"headers", headers_of(inventory, first), "made_from", lineage_of(image),
		"error_log", log_of(use, offsetof(struct gjt_build, error_log)), "info_log",
		log_of(use, offsetof(struct gjt_build, info_log)), "saved",
		gjt_json_text(use->saved ? use->saved->saved : NULL));
}

static json_t *make_images(const struct gjt_subject *subject)
{
	json_t *rows = json_array();

	GJT_EACH(const struct gjt_image_use, use, subject->inventory->images)
		json_array_append_new(rows, json_array_size(rows) < subject->most_rows
						    ? image_row(subject->inventory, use)
						    : json_null());
	return rows;
}

const struct gjt_section gjt_images_section = {
	"images",
	"Images",
	make_images,
	(const struct gjt_column[]){
		{ "id", "id", GJT_AS_TEXT, GJT_ALWAYS },
		{ "kind", "kind", GJT_AS_TEXT, GJT_ALWAYS },
		{ "bytes", "size", GJT_AS_SIZE, GJT_ALWAYS },
		{ "loads", "loads", GJT_AS_COUNT, GJT_CSV_ONLY },
		{ "outcomes", "outcome", GJT_AS_TALLY, GJT_ALWAYS },
		{ "compile_ns", "compiling", GJT_AS_DURATION, GJT_IF_USED },
		{ "total_ns", "total", GJT_AS_DURATION, GJT_ALWAYS },
		{ "made_from", "made from", GJT_AS_TEXT, GJT_IN_FULL },
		{ "name", "name", GJT_AS_FILE, GJT_IF_USED },
		{ "origin", "origin", GJT_AS_FILE, GJT_ALWAYS },
		{ "caller", "caller", GJT_AS_TEXT, GJT_IN_FULL },
		{ "ptx_version", "PTX", GJT_AS_TEXT, GJT_IN_FULL },
		{ "saved", "saved", GJT_AS_TEXT, GJT_IN_FULL },
		{ "architectures", "code", GJT_AS_TEXT, GJT_IF_USED },
		{ 0 },
	},
	5,
};

static json_t *make_options(const struct gjt_subject *subject)
{
	json_t *rows = json_array();
	const char *name;
	json_t *option;

	GJT_EACH(const struct gjt_image_use, use, subject->inventory->images) {
		g_autoptr(json_t) options = options_of(use);

		json_object_foreach(options, name, option) {
			/* The default view is about what the overrides did. */
			if (subject->most_rows != SIZE_MAX &&
			    json_is_null(json_object_get(option, "override")))
				continue;
			json_t *row = GJT_JSON_OBJECT(
				"image", json_string(gjt_image_name(use->image->id).text), "option",
				json_string(name));

			json_object_update(row, option);
			json_array_append_new(rows, row);
		}
	}
	return rows;
}

const struct gjt_section gjt_options_section = {
	"options",
	"JIT options",
	make_options,
	(const struct gjt_column[]){
		{ "image", "image", GJT_AS_TEXT, GJT_ALWAYS },
		{ "option", "option", GJT_AS_TEXT, GJT_ALWAYS },
		{ "requested", "requested", GJT_AS_NUMBER, GJT_ALWAYS },
		{ "override", "override", GJT_AS_NUMBER, GJT_IF_USED },
		{ "effective", "effective", GJT_AS_NUMBER, GJT_ALWAYS },
		{ "left_out", "left out", GJT_AS_TEXT, GJT_IF_USED },
		{ 0 },
	},
	4,
};

static void add_log(json_t *rows, const struct gjt_image_use *use, const char *kind, size_t member)
{
	g_autoptr(json_t) text = log_of(use, member);

	if (json_string_length(text))
		json_array_append_new(
			rows,
			GJT_JSON_OBJECT("image", json_string(gjt_image_name(use->image->id).text),
					"name", gjt_json_text(gjt_image_label(use->image)), "log",
					json_string(kind), "text", json_incref(text)));
}

static json_t *make_logs(const struct gjt_subject *subject)
{
	json_t *rows = json_array();

	GJT_EACH(const struct gjt_image_use, use, subject->inventory->images) {
		add_log(rows, use, "error", offsetof(struct gjt_build, error_log));
		add_log(rows, use, "info", offsetof(struct gjt_build, info_log));
	}
	return rows;
}

const struct gjt_section gjt_logs_section = {
	"logs",
	"Logs",
	make_logs,
	(const struct gjt_column[]){
		{ "image", "image", GJT_AS_TEXT, GJT_ALWAYS },
		{ "name", "name", GJT_AS_TEXT, GJT_ALWAYS },
		{ "log", "log", GJT_AS_TEXT, GJT_ALWAYS },
		{ "text", "text", GJT_AS_TEXT, GJT_CSV_ONLY },
		{ 0 },
	},
	0,
};
