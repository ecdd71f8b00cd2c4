#include "tools/export/pack.h"

#include <sys/stat.h>

#include "tools/commands/command.h"
#include "tools/render/summary.h"
#include "tools/util/output.h"

static void list_contents(struct gjt_terminal terminal, const char *path, const json_t *contents,
			  bool hides_code)
{
	static const struct gjt_column columns[] = {
		{ "file", "code", GJT_AS_TEXT, GJT_ALWAYS },
		{ "bytes", "size", GJT_AS_SIZE, GJT_ALWAYS },
		{ "name", "from", GJT_AS_TEXT, GJT_ALWAYS },
		{ 0 },
	};
	const json_t *code = json_object_get(contents, "code");
	struct stat status;

	if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
		gjt_print_line(&terminal, GJT_BOLD, "%s is %s, and has:", path,
			       gjt_size((uint64_t)status.st_size).text);
	gjt_print_line(&terminal, GJT_PLAIN, "  %s of %s, with their arguments",
		       gjt_counted(gjt_json_count_at(contents, "calls"), "call").text,
		       gjt_counted(gjt_json_count_at(contents, "processes"), "process").text);
	gjt_print_line(&terminal, GJT_PLAIN,
		       "  the names of hosts, programs, files and kernels, and the CUDA variables");
	gjt_print_line(&terminal, GJT_PLAIN, "  %s of compiler flags and logs, %s",
		       gjt_size(gjt_json_count_at(contents, "log_bytes")).text,
		       hides_code ? "with no code in them" : "which can quote code");
	gjt_print_line(&terminal, GJT_PLAIN, "  %s of code%s",
		       gjt_counted(json_array_size(code), "file").text,
		       json_array_size(code) ? "; --no-code leaves all code out" : "");
	if (json_array_size(code)) {
		fputc('\n', terminal.file);
		gjt_print_table(&terminal, columns, code, (struct gjt_table_style){ SIZE_MAX, 0 });
	}
}

static int pack(char **arguments)
{
	GJT_AUTO_SELECTION struct gjt_selection selection = { 0 };
	GJT_AUTO_RUN struct gjt_run run = { 0 };
	g_autofree char *path = NULL;
	gboolean only_failed = FALSE;
	const GOptionEntry entries[] = {
		{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &path,
		  "The archive: .tar.gz, .tar.zst, .tar.xz or .tar", "FILE" },
		{ "failed", 0, 0, G_OPTION_ARG_NONE, &only_failed,
		  "Only the loads, links and compiles that failed", NULL },
		GJT_NO_CODE_ENTRY(&selection),
		G_OPTION_ENTRY_NULL,
	};
	struct gjt_output output;
	GError *error = NULL;

	if (!gjt_parse_options(&gjt_pack_command, gjt_selection_options(&selection), entries,
			       arguments))
		return GJT_EXIT_BAD_INPUT;
	if (!path) {
		gjt_tell("pack needs a file to write: -o report.tar.gz");
		return GJT_EXIT_BAD_INPUT;
	}
	if (!gjt_run_load(&run, &selection, &error) || !gjt_output_open(&output, path, &error))
		return gjt_refuse(error);
	gjt_tell_of_other_runs(&run);

	g_autoptr(json_t) contents = gjt_pack(output.file, path, &run, only_failed, &error);

	if (!gjt_output_close(&output, contents, &error))
		return gjt_give_up(error);
	list_contents(gjt_terminal_for(g_file_test(path, G_FILE_TEST_IS_REGULAR) ? stdout : stderr),
		      path, contents, selection.hides_code);
	return GJT_EXIT_OK;
}

const struct gjt_command gjt_pack_command = {
	"pack",
	"-o FILE [TRACE...]",
	"Make one small archive for a bug report, which every command reads",
	"  gpujittrace pack -o report.tar.gz\n"
	"  gpujittrace pack --failed -o failure.tar.gz TRACE\n"
	"  gpujittrace pack --no-code --rank 3 -o rank3.tar.gz TRACE\n",
	pack,
};
