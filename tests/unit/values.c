#include "src/common/architecture.h"
#include "src/common/settings.h"
#include "tests/unit/suites.h"
#include "tools/util/units.h"

#define REFUSED INT64_MIN

START_TEST(options_are_read_as_people_type_them)
{
	static const struct {
		const char *name, *text;
		int64_t value;
	} rows[] = {
		{ "max-registers", "32", 32 },
		{ "MAX_REGISTERS", " 32\r", 32 },
		{ "CU_JIT_MAX_REGISTERS", "\"32\"", 32 },
		{ "maxrregcount", "32.0", 32 },
		{ "max-registers", "0", REFUSED },
		{ "max-registers", "256", REFUSED },
		{ "max-registers", "-1", REFUSED },
		{ "max-registers", "3 2", REFUSED },
		{ "max-registers", "32.5", REFUSED },
		{ "max-registers", "99999999999999999999999", REFUSED },
		{ "target", "sm_90a", 90 | GJT_ARCH_SPECIFIC },
		{ "target", "90A", 90 | GJT_ARCH_SPECIFIC },
		{ "arch", "9.0", 90 },
		{ "target", "12.0", 120 },
		{ "target", "compute_100f", 100 | GJT_ARCH_FAMILY },
		{ "target", "9", REFUSED },
		{ "target", "8.10", REFUSED },
		{ "fallback-strategy", "PREFER_PTX", 0 },
		{ "fallback", "prefer binary", 1 },
		{ "cache-mode", "cg", 1 },
		{ "cache-mode", "L1-Disabled", 1 },
		{ "line-info", "On", 1 },
		{ "line-info", "TRUE", 1 },
		{ "line-info", "no", 0 },
		{ "line-info", "2", REFUSED },
		{ "optimization-level", "-O3", 3 },
		{ "optimization-level", "9", REFUSED },
		{ "info-log-size", "64K", 65536 },
		{ "info-log-size", "1.5 MiB", 1572864 },
		{ "info-log-size", "17M", REFUSED },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
		const enum gjt_option_id id = gjt_option_named(gjt_span_of(rows[i].name));
		int64_t value = REFUSED;

		ck_assert_msg(id != GJT_OPTION_COUNT, "%s", rows[i].name);
		ck_assert_int_eq(gjt_option_parse(id, gjt_span_of(rows[i].text), &value),
				 rows[i].value != REFUSED);
		ck_assert_msg(value == rows[i].value, "%s=%s", rows[i].name, rows[i].text);
	}
}
END_TEST

START_TEST(whatever_is_accepted_prints_as_something_that_means_the_same)
{
	static const char *const pieces[] = { "sm_", "9",  "0",  "1",   "2", ".", "a",  "f", "K",
					      " ",   "on", "cg", "ptx", "-", "O", "\"", "\r" };
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	unsigned accepted = 0;

	for (int round = 0; round < 50000; round++) {
		const enum gjt_option_id id = g_rand_int(random) % GJT_OPTION_COUNT;
		g_autoptr(GString) text = g_string_new(NULL);
		int64_t value;
		int64_t again = REFUSED;

		for (guint count = g_rand_int(random) % 5; count; count--)
			g_string_append(text, pieces[g_rand_int(random) % G_N_ELEMENTS(pieces)]);
		if (!gjt_option_parse(id, gjt_span_of(text->str), &value))
			continue;
		accepted++;
		gjt_option_parse(id, gjt_span_of(gjt_option_format(id, value).text), &again);
		ck_assert_msg(again == value, "%s=%s", gjt_options[id].name, text->str);
	}
	ck_assert_uint_gt(accepted, 1000);
}
END_TEST

static void collect(const char *message, void *messages)
{
	g_string_append_printf(messages, "%s\n", message);
}

START_TEST(a_bad_variable_costs_only_itself)
{
	g_auto(GStrv) environment = g_strsplit(
		"GPUJITTRACE_EVENTS=Streams, event;GPUJITTRACE_MAX_SIZE=big\033;GPUJITTRACE_JIT_LINE_INFO=yes;GPUJITTRACE_SAVE=;PATH=/bin",
		";", -1);
	g_autoptr(GString) messages = g_string_new(NULL);
	struct gjt_settings settings;

	gjt_settings_read(&settings, environment, collect, messages);
	ck_assert_str_eq(
		messages->str,
		"GPUJITTRACE_MAX_SIZE=big?: expected a size of at least 1M, such as 512M\n");
	ck_assert_int_eq(settings.families, 1 << GJT_FAMILY_STREAM | 1 << GJT_FAMILY_EVENT);
	ck_assert_int_eq(settings.max_size, 512 << 20);
	ck_assert_int_eq(settings.overrides[GJT_OPTION_GENERATE_LINE_INFO], 1);
	ck_assert_int_eq(settings.save, GJT_SAVE_JIT);
}
END_TEST

START_TEST(units_are_those_that_a_person_reads)
{
	int64_t ns = 0;

	ck_assert_str_eq(gjt_duration(999).text, "999 ns");
	ck_assert_str_eq(gjt_duration(999600).text, "1.00 ms");
	ck_assert_str_eq(gjt_duration(14900 * GJT_MS).text, "14.9 s");
	ck_assert_str_eq(gjt_size(348160).text, "340 KiB");
	ck_assert_str_eq(gjt_counted(1234567, "launch").text, "1,234,567 launches");
	ck_assert(gjt_parse_duration("1.5 MS", &ns) && ns == 1500000);
	ck_assert(!gjt_parse_duration("1 fortnight", &ns));
}
END_TEST

START_TEST(code_runs_on_the_gpus_that_nvidia_says)
{
	ck_assert(gjt_binary_runs_on(80, 86) && !gjt_binary_runs_on(86, 80) &&
		  !gjt_binary_runs_on(89, 90));
	ck_assert(gjt_ptx_compiles_for(75, 120) && !gjt_ptx_compiles_for(100, 90));
	ck_assert(gjt_ptx_compiles_for(90 | GJT_ARCH_SPECIFIC, 90) &&
		  !gjt_ptx_compiles_for(90 | GJT_ARCH_SPECIFIC, 100));
	ck_assert(gjt_ptx_compiles_for(100 | GJT_ARCH_FAMILY, 103) &&
		  !gjt_ptx_compiles_for(100 | GJT_ARCH_FAMILY, 120));
}
END_TEST

TCase *value_tests(void)
{
	TCase *tests = tcase_create("values");

	tcase_add_test(tests, options_are_read_as_people_type_them);
	tcase_add_test(tests, whatever_is_accepted_prints_as_something_that_means_the_same);
	tcase_add_test(tests, a_bad_variable_costs_only_itself);
	tcase_add_test(tests, units_are_those_that_a_person_reads);
	tcase_add_test(tests, code_runs_on_the_gpus_that_nvidia_says);
	return tests;
}
