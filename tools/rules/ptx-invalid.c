#include "src/common/unpack.h"
#include "tools/rules/finding.h"

#define LINE_MARK ", line "
#define MOST_PLACES 3
#define MOST_LINE_BYTES 160

static void quote_lines(struct gjt_finding *finding, struct gjt_bytes ptx, uint64_t wanted)
{
	const char *line = (const char *)ptx.data;

	for (uint64_t number = 1; *line && number <= wanted + 1; number++) {
		const size_t length = strcspn(line, "\n");

		if (number + 1 >= wanted)
			gjt_evidence(finding, "%s%6" G_GUINT64_FORMAT " | %.*s",
				     number == wanted ? ">" : " ", number,
				     (int)MIN(length, MOST_LINE_BYTES), line);
		line += length + (line[length] == '\n');
	}
}

static void quote_source(struct gjt_finding *finding, const struct gjt_inquiry *inquiry,
			 const struct gjt_build *build)
{
	struct gjt_image image;
	struct gjt_code code;
	g_autofree char *saved =
		build->image ? gjt_inventory_load(inquiry->inventory, build->image, &image, NULL)
			     : NULL;
	g_autofree char *plain =
		saved && gjt_image_best_ptx(
				 &image, image.kind == GJT_IMAGE_PTX ? 0 : gjt_gpu_of(build), &code)
			? gjt_code_unpack(&code, &image)
			: NULL;
	const char *mark = gjt_log_text(build->error_log);
	uint64_t last = 0;

	for (int places = 0; plain && places < MOST_PLACES && (mark = strstr(mark, LINE_MARK));) {
		mark += strlen(LINE_MARK);
		const uint64_t line = g_ascii_strtoull(mark, NULL, 10);

		if (line != last) {
			quote_lines(finding, image.bytes, line);
			places++;
		}
		last = line;
	}
}

static void report(struct gjt_inquiry *inquiry, const struct gjt_build *build)
{
	const struct gjt_image_use *use =
		build->image ? gjt_inventory_image(inquiry->inventory, build->image) : NULL;
	struct gjt_finding *finding =
		gjt_find(inquiry, GJT_ERROR, gjt_origin_of(build),
			 "the PTX of %s (image %s) does not compile", gjt_image_label(build->image),
			 gjt_image_name(build->image ? build->image->id : 0).text);

	if (!finding)
		return;
	gjt_quote_log(finding, build->error_log);
	quote_source(finding, inquiry, build);
	gjt_cite_build(finding, inquiry, build);
	if (use && use->saved)
		gjt_fix(finding, "correct the PTX, or what generates it; the trace has it as %s",
			use->saved->saved);
	else
		gjt_fix(finding,
			"correct the PTX, or what generates it; with GPUJITTRACE_SAVE=jit a trace folder keeps it");
}

GJT_RULE(ptx_invalid)
{
	GJT_EACH(const struct gjt_build, build, inquiry->run->builds)
		if (gjt_build_is_drivers(build) &&
		    (gjt_build_error(build) == CUDA_ERROR_INVALID_PTX ||
		     gjt_build_logged(build, "ptxas fatal")) &&
		    gjt_claim(inquiry, build))
			report(inquiry, build);
}
