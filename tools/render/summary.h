/* The summary and the findings, for a person or a spreadsheet. */
#pragma once

#include "tools/report/report.h"

/* With no sections it is the default view: the top rows of the main ones. */
void gjt_print_summary(struct gjt_terminal terminal, const struct gjt_run *run,
		       gjt_section_set sections);
void gjt_print_summary_csv(FILE *file, const struct gjt_run *run, gjt_section_set sections);
void gjt_print_finding(const struct gjt_terminal *terminal, const json_t *finding);
/* Says on stderr that other runs were passed over, if any were and the user did not choose. */
void gjt_tell_of_other_runs(const struct gjt_run *run);
/* The summary's first line, which the caller frees. */
char *gjt_describe_run(const struct gjt_run *run);
