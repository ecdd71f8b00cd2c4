#include "tests/unit/suites.h"
#include "tools/model/occupancy.h"
#include "tools/model/ptxas-log.h"
#include "tools/model/timing.h"
#include "tools/util/each.h"
#include "tools/util/heap.h"
#include "tools/util/spelling.h"

#define SAMPLES 1000

static const struct gjt_fact_device hopper = { .major = 9,
					       .max_block_threads = 1024,
					       .block_registers = 65536,
					       .sm_registers = 65536,
					       .sm_shared_bytes = 233472,
					       .sm_threads = 2048,
					       .sm_blocks = 32 };

static int compare_samples(const void *a, const void *b)
{
	return GJT_ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

START_TEST(percentiles_are_within_two_percent)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(5);
	uint64_t samples[SAMPLES];

	for (unsigned bits = 1; bits <= 40; bits++) {
		struct gjt_timing timing = { 0 };

		for (size_t i = 0; i < SAMPLES; i++) {
			samples[i] = ((uint64_t)g_rand_int(random) << 8) >>
				     (40 - 1 - g_rand_int(random) % bits);
			gjt_timing_add(&timing, samples[i]);
		}
		qsort(samples, SAMPLES, sizeof *samples, compare_samples);
		for (size_t percent = 50; percent <= 99; percent += 49) {
			const uint64_t exact = samples[SAMPLES * percent / 100 - 1];

			ck_assert_int_le(
				llabs((int64_t)(gjt_timing_percentile(&timing, (unsigned)percent) -
						exact)),
				(int64_t)exact / 50);
		}
		ck_assert(timing.min_ns == samples[0] && timing.max_ns == samples[SAMPLES - 1]);
		gjt_timing_clear(&timing);
	}
}
END_TEST

START_TEST(the_advised_cap_and_block_size_are_the_largest_that_fit)
{
	for (uint64_t threads = 1; threads <= 1024; threads++) {
		const uint64_t cap = gjt_most_registers(&hopper, threads);

		ck_assert(gjt_block_registers(cap, threads) <= 65536 &&
			  (cap == 255 || gjt_block_registers(cap + 1, threads) > 65536));
	}
	for (uint64_t registers = 1; registers <= 255; registers++) {
		const uint64_t threads = gjt_most_threads(&hopper, registers);

		ck_assert(gjt_block_registers(registers, threads) <= 65536 &&
			  (threads == 1024 || gjt_block_registers(registers, threads + 1) > 65536));
	}
	ck_assert_double_eq(gjt_occupancy(&hopper, 72, 0, 256), 0.375);
	ck_assert_double_eq(gjt_occupancy(&hopper, 32, 100000, 256), 0.25);
	ck_assert_double_eq(gjt_occupancy(&hopper, 32, 0, 32), 0.5);
}
END_TEST

static void describe(const struct gjt_logged_kernel *kernel, void *text)
{
	g_string_append_printf(text, "%s %d %d %d %d %d;", kernel->name, (int)kernel->registers,
			       (int)kernel->stack_bytes, (int)kernel->spill_store_bytes,
			       (int)kernel->shared_bytes, (int)kernel->compile_ns);
}

START_TEST(a_called_functions_figures_are_not_the_kernels)
{
	g_autoptr(GString) text = g_string_new(NULL);

	gjt_each_logged_kernel(
		"ptxas info    : Compiling entry function 'first' for 'sm_90'\n"
		"ptxas info    : Function properties for first\n"
		"ptxas         .     16 bytes stack frame, 12 bytes spill stores, 8 bytes spill loads\n"
		"ptxas info    : Used 32 registers, used 1 barriers, 1024 bytes smem\n"
		"ptxas info    : Compile time = 1.500 ms\n"
		"ptxas info    : Function properties for helper\n"
		"ptxas         .     99 bytes stack frame, 99 bytes spill stores, 99 bytes spill loads\n"
		"ptxas info    : Compiling entry function 'second' for 'sm_90'",
		describe, text);
	ck_assert_str_eq(text->str, "first 32 16 12 1024 1500000;second -1 -1 -1 -1 -1;");
}
END_TEST

START_TEST(the_heap_gives_its_entries_in_order)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(6);
	g_autoptr(GArray) heap = g_array_new(FALSE, FALSE, sizeof(struct gjt_heap_entry));
	struct gjt_heap_entry last = { -1, 0, NULL };

	for (uint64_t i = 0; i < SAMPLES; i++)
		gjt_heap_push(heap, (struct gjt_heap_entry){ g_rand_int(random) % 100, i, NULL });
	for (int left = SAMPLES; left; left--, gjt_heap_pop(heap)) {
		ck_assert(gjt_heap_is_before(&last, gjt_heap_top(heap)));
		last = *gjt_heap_top(heap);
	}
	ck_assert_uint_eq(heap->len, 0);
}
END_TEST

START_TEST(a_swap_is_one_slip)
{
	ck_assert_uint_eq(gjt_edit_distance("shwo", "show"), 1);
	ck_assert_uint_eq(gjt_edit_distance("Kitten", "sitting"), 3);
	ck_assert_uint_eq(gjt_edit_distance("", "run"), 3);
}
END_TEST

TCase *model_tests(void)
{
	TCase *tests = tcase_create("model");

	tcase_add_test(tests, percentiles_are_within_two_percent);
	tcase_add_test(tests, the_advised_cap_and_block_size_are_the_largest_that_fit);
	tcase_add_test(tests, a_called_functions_figures_are_not_the_kernels);
	tcase_add_test(tests, the_heap_gives_its_entries_in_order);
	tcase_add_test(tests, a_swap_is_one_slip);
	return tests;
}
