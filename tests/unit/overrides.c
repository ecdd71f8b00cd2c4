#include <cuda.h>

#include "src/common/flags.h"
#include "tests/unit/suites.h"

static struct gjt_overrides overriding(enum gjt_option_id id, int64_t value)
{
	static int64_t values[GJT_OPTION_COUNT];

	for (enum gjt_option_id other = 0; other < GJT_OPTION_COUNT; other++)
		values[other] = other == id ? value : GJT_UNSET;
	return (struct gjt_overrides){ values, NULL, 13000 };
}

START_TEST(the_keys_are_those_of_cuda_h)
{
#define HAS_KEY(name) ck_assert_uint_eq(gjt_options[GJT_OPTION_##name].key, CU_JIT_##name)
	HAS_KEY(MAX_REGISTERS);
	HAS_KEY(THREADS_PER_BLOCK);
	HAS_KEY(OPTIMIZATION_LEVEL);
	HAS_KEY(TARGET);
	HAS_KEY(TARGET_FROM_CUCONTEXT);
	HAS_KEY(FALLBACK_STRATEGY);
	HAS_KEY(CACHE_MODE);
	HAS_KEY(GENERATE_DEBUG_INFO);
	HAS_KEY(GENERATE_LINE_INFO);
	HAS_KEY(LOG_VERBOSE);
	HAS_KEY(WALL_TIME);
	HAS_KEY(INFO_LOG_BUFFER_SIZE_BYTES);
	HAS_KEY(ERROR_LOG_BUFFER_SIZE_BYTES);
	HAS_KEY(POSITION_INDEPENDENT_CODE);
#if CUDA_VERSION >= 13000
	HAS_KEY(MIN_CTA_PER_SM);
	HAS_KEY(MAX_THREADS_PER_BLOCK);
	HAS_KEY(OVERRIDE_DIRECTIVE_VALUES);
	HAS_KEY(SPLIT_COMPILE);
#endif
}
END_TEST

START_TEST(an_override_wins_and_the_programs_arrays_stay)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);

	for (int round = 0; round < 5000; round++) {
		const enum gjt_option_id id = g_rand_int(random) % GJT_OPTION_LOG_VERBOSE;
		unsigned keys[8];
		void *values[8];
		const struct gjt_option_list program = { g_rand_int(random) % 9, keys, values };
		struct gjt_plan plan;

		for (uintptr_t i = 0; i < 8; i++) {
			keys[i] = gjt_options[g_rand_int(random) % GJT_OPTION_LOG_VERBOSE].key;
			values[i] = (void *)(100 + i);
		}
		gjt_plan_make(&plan, program, GJT_SCOPE_LOAD, overriding(id, 1), NULL);
		ck_assert_uint_eq(gjt_slot_get(gjt_option_slot(plan.merged, gjt_options[id].key)),
				  1);
		for (unsigned i = 0; i < program.count; i++) {
			const enum gjt_option_id other = gjt_option_with_key(keys[i]);
			void *const *slot = gjt_option_slot(plan.merged, keys[i]);

			ck_assert_uint_eq((uintptr_t)values[i], 100 + i);
			ck_assert(gjt_options_conflict(id, other)
					  ? !slot
					  : other == id ||
						    *slot == *gjt_option_slot(program, keys[i]));
		}
	}
}
END_TEST

static char *merged(enum gjt_library library, const char *own, enum gjt_option_id id, int64_t value)
{
	g_auto(GStrv) list = g_strsplit(own, ",", -1);
	GString *text = g_string_new(NULL);
	struct gjt_flags flags;

	gjt_flags_make(&flags,
		       (struct gjt_flag_list){ g_strv_length(list), (const char *const *)list },
		       library, overriding(id, value));
	for (size_t i = 0; i < flags.merged.count; i++)
		g_string_append_printf(text, "%s%s", i ? "," : "", flags.merged.flags[i]);
	gjt_flags_clear(&flags);
	return g_string_free(text, FALSE);
}

START_TEST(a_flag_is_replaced_however_it_is_spelt)
{
	static const struct {
		const char *own, *expected;
		int64_t value;
		enum gjt_library library;
		enum gjt_option_id id;
	} rows[] = {
		{ "-maxrregcount=64,-w", "-w,--maxrregcount=32", 32, GJT_LIBRARY_NVRTC,
		  GJT_OPTION_MAX_REGISTERS },
		{ "--maxrregcount,64,-w", "-w,--maxrregcount=32", 32, GJT_LIBRARY_NVRTC,
		  GJT_OPTION_MAX_REGISTERS },
		{ "--maxrregcount 64", "--maxrregcount=32", 32, GJT_LIBRARY_NVRTC,
		  GJT_OPTION_MAX_REGISTERS },
		{ "-G,-lineinfo", "-lineinfo", 0, GJT_LIBRARY_NVRTC,
		  GJT_OPTION_GENERATE_DEBUG_INFO },
		{ "-O3,-lto", "-lto,-Xptxas=-O2", 2, GJT_LIBRARY_NVJITLINK,
		  GJT_OPTION_OPTIMIZATION_LEVEL },
		{ "-w", "-w", 1, GJT_LIBRARY_NVRTC, GJT_OPTION_CACHE_MODE },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
		g_autofree char *text =
			merged(rows[i].library, rows[i].own, rows[i].id, rows[i].value);

		ck_assert_str_eq(text, rows[i].expected);
	}
}
END_TEST

TCase *override_tests(void)
{
	TCase *tests = tcase_create("overrides");

	tcase_add_test(tests, the_keys_are_those_of_cuda_h);
	tcase_add_test(tests, an_override_wins_and_the_programs_arrays_stay);
	tcase_add_test(tests, a_flag_is_replaced_however_it_is_spelt);
	return tests;
}
