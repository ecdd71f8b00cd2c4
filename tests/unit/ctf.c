#include "src/common/ctf.h"

#include "tests/unit/suites.h"

#define ROOM 1024

static union gjt_value random_value(GRand *random, const struct gjt_field *field)
{
	static const char *const texts[] = { "", "kernel", "caf\xc3\xa9\n\xff" };
	const uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
	const unsigned spare = 64 - 8U * field->bytes;

	if (field->show == GJT_SHOW_TEXT)
		return (union gjt_value){ .text = texts[bits % G_N_ELEMENTS(texts)] };
	return (union gjt_value){ gjt_is_signed(field->show) ? (uint64_t)((int64_t)bits >> spare)
							     : bits >> spare };
}

static void check_decoding(const unsigned char *bytes, const unsigned char *limit,
			   const unsigned char *end, uint64_t before,
			   const struct gjt_ctf_event *written)
{
	const struct gjt_event_type *type = &gjt_event_types[written->id];
	struct gjt_ctf_event read = { .time = before };

	ck_assert_ptr_eq(gjt_ctf_decode(bytes, limit, &read), end);
	ck_assert(read.id == written->id && read.time == written->time);
	for (size_t i = 0; i < type->field_count; i++)
		ck_assert_msg(type->fields[i].show == GJT_SHOW_TEXT
				      ? strcmp(read.values[i].text, written->values[i].text) == 0
				      : read.values[i].number == written->values[i].number,
			      "%s.%s", type->name, type->fields[i].name);
}

START_TEST(every_event_comes_back_as_it_was_written)
{
	static const uint64_t gaps[] = { 1, 70000, UINT32_MAX, UINT64_C(1) << 32,
					 UINT64_C(1) << 50 };
	g_autoptr(GRand) random = g_rand_new_with_seed(4);
	unsigned char bytes[ROOM] = { 0 };

	for (unsigned round = 0; round < 10 * GJT_EVENT_COUNT; round++) {
		const uint64_t before = (uint64_t)g_rand_int(random) * 977;
		struct gjt_ctf_event event = {
			.id = round % GJT_EVENT_COUNT,
			.time = before + gaps[g_rand_int(random) % G_N_ELEMENTS(gaps)]
		};
		struct gjt_ctf_event cut = { .time = before };

		for (size_t i = 0; i < gjt_event_types[event.id].field_count; i++)
			event.values[i] =
				random_value(random, &gjt_event_types[event.id].fields[i]);

		const unsigned char *end = gjt_ctf_encode(
			gjt_ctf_encode_any_header(bytes, event.id, event.time, before), event.id,
			event.values);

		ck_assert_uint_le((size_t)(end - bytes) + 7,
				  gjt_ctf_most_bytes(event.id, event.values));
		/* With room after it the quick decoder runs, and with none the careful one. */
		check_decoding(bytes, bytes + ROOM, end, before, &event);
		check_decoding(bytes, end, end, before, &event);
		ck_assert(!gjt_ctf_decode(bytes, end - 1, &cut) && cut.time == before);
	}
}
END_TEST

START_TEST(fixed_events_fit_the_room_that_the_hot_paths_assume)
{
	for (enum gjt_event_id id = 0; id < GJT_EVENT_COUNT; id++)
		if (gjt_event_types[id].widths)
			ck_assert_uint_le(GJT_CTF_HEADER_BYTES + gjt_event_types[id].fixed_bytes +
						  7,
					  GJT_CTF_FIXED_EVENT_BYTES);
	for (enum gjt_call_id call = 0; call < GJT_CALL_COUNT; call++)
		ck_assert_uint_le(2 * GJT_CTF_HEADER_BYTES +
					  gjt_event_types[gjt_entry_of(call)].fixed_bytes +
					  gjt_event_types[gjt_exit_of(call)].fixed_bytes,
				  UINT8_MAX);
}
END_TEST

START_TEST(the_clocks_offset_survives_the_metadata)
{
	static const int64_t offsets[] = { 0, 1, -1, 1798761600123456789, -1500000000 };

	for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++) {
		char text[ROOM] = "";
		FILE *file = fmemopen(text, sizeof text, "w");
		int64_t offset = 0;

		gjt_ctf_write_head(file, offsets[i]);
		fclose(file);
		ck_assert_pstr_eq(gjt_ctf_read_head(text, &offset), "");
		ck_assert_int_eq(offset, offsets[i]);
	}
}
END_TEST

TCase *ctf_tests(void)
{
	TCase *tests = tcase_create("ctf");

	tcase_add_test(tests, every_event_comes_back_as_it_was_written);
	tcase_add_test(tests, fixed_events_fit_the_room_that_the_hot_paths_assume);
	tcase_add_test(tests, the_clocks_offset_survives_the_metadata);
	return tests;
}
