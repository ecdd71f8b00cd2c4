#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "src/common/architecture.h"
#include "src/common/formats.h"
#include "tests/fuzz/image.h"
#include "tests/unit/suites.h"

#define ENTRY_HEADER_BYTES 64

static const char ptx[] =
	"// A comment\n/* another */ .version 8.4\n.target sm_90a, debug\n.visible .entry one(.param .u64 p) { ret; }\n";

static void put_number(GByteArray *bytes, size_t offset, uint64_t number, size_t width)
{
	memcpy(bytes->data + offset, &number, width);
}

static GByteArray *make_cubin(unsigned arch, size_t size)
{
	const Elf64_Ehdr header = { .e_ident = { 0x7F, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, 1, 0,
						 8 },
				    .e_machine = EM_CUDA,
				    .e_flags = arch << 8,
				    .e_shoff = size - 2 * sizeof(Elf64_Shdr),
				    .e_shnum = 2 };
	const Elf64_Shdr symbols = { .sh_type = SHT_SYMTAB,
				     .sh_offset = sizeof header,
				     .sh_size = 2 * sizeof(Elf64_Sym),
				     .sh_link = 1 };
	GByteArray *cubin = g_byte_array_new_take(g_malloc0(size), size);

	memcpy(cubin->data, &header, sizeof header);
	memcpy(cubin->data + size - sizeof symbols, &symbols, sizeof symbols);
	return cubin;
}

static void add_entry(GByteArray *fatbin, unsigned kind, unsigned arch, const void *payload,
		      size_t size)
{
	static const guint8 blank[ENTRY_HEADER_BYTES];
	const size_t start = fatbin->len;

	g_byte_array_append(g_byte_array_append(fatbin, blank, sizeof blank), payload, (guint)size);
	put_number(fatbin, start, kind, 2);
	put_number(fatbin, start + 4, ENTRY_HEADER_BYTES, 4);
	put_number(fatbin, start + 8, size, 8);
	put_number(fatbin, start + 28, arch, 4);
	put_number(fatbin, 8, fatbin->len - GJT_FATBIN_HEADER_BYTES, 8);
}

static GByteArray *make_fatbin(size_t cubin_size)
{
	const uint32_t header[] = { GJT_FATBIN_MAGIC, GJT_FATBIN_HEADER_BYTES << 16 | 1, 0, 0 };
	g_autoptr(GByteArray) cubin = make_cubin(80, cubin_size);
	GByteArray *fatbin =
		g_byte_array_append(g_byte_array_new(), (const void *)header, sizeof header);

	add_entry(fatbin, 2, 80, cubin->data, cubin->len);
	add_entry(fatbin, 1, 90, ptx, sizeof ptx);
	return fatbin;
}

static struct gjt_image identify(const GByteArray *bytes)
{
	return gjt_image_identify((struct gjt_bytes){ bytes->data, bytes->len });
}

START_TEST(ptx_has_a_version_and_a_target)
{
	const struct gjt_image image =
		gjt_image_identify((struct gjt_bytes){ (const void *)ptx, sizeof ptx });
	struct gjt_code code;

	ck_assert(image.kind == GJT_IMAGE_PTX && gjt_image_best_ptx(&image, 0, &code));
	ck_assert_uint_eq(image.bytes.size, strlen(ptx));
	ck_assert_uint_eq(code.ptx_version, 84);
	ck_assert_uint_eq(code.arch, 90 | GJT_ARCH_SPECIFIC);
}
END_TEST

START_TEST(a_fatbin_is_usable_as_its_entries_allow)
{
	g_autoptr(GByteArray) fatbin = make_fatbin(512);
	const struct gjt_image image = identify(fatbin);
	g_autofree char *list = gjt_image_list_code(&image);

	ck_assert_str_eq(list, "sm_80 compute_90");
	ck_assert_int_eq(gjt_image_usable(&image, 86), GJT_USABLE_BINARY);
	ck_assert_int_eq(gjt_image_usable(&image, 120), GJT_USABLE_PTX);
	ck_assert_int_eq(gjt_image_usable(&image, 75), GJT_USABLE_NONE);
	put_number(fatbin, GJT_FATBIN_HEADER_BYTES + 8, UINT64_MAX, 8);
	ck_assert_int_eq(gjt_image_usable(&image, 75), GJT_USABLE_UNKNOWN);
	g_byte_array_set_size(fatbin, fatbin->len - 1);
	ck_assert_int_eq(identify(fatbin).kind, GJT_IMAGE_UNKNOWN);
}
END_TEST

START_TEST(a_large_binary_is_identified_without_reading_all_of_it)
{
	const size_t page = (size_t)getpagesize();
	g_autoptr(GByteArray) fatbin = make_fatbin(64U << 20);
	const struct gjt_image original = identify(fatbin);
	unsigned char *copy =
		mmap(NULL, fatbin->len, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(copy, fatbin->data, fatbin->len);
	mprotect(copy + page, 1U << 20, PROT_NONE);

	const struct gjt_image image = gjt_image_identify((struct gjt_bytes){ copy, fatbin->len });

	ck_assert_uint_eq(gjt_image_id(&image), gjt_image_id(&original));
	copy[fatbin->len - 2]++;
	ck_assert_uint_ne(gjt_image_id(&image), gjt_image_id(&original));
}
END_TEST

/* Each input ends where a page that cannot be read begins. */
START_TEST(no_parser_reads_past_a_damaged_image)
{
	static const uint64_t extremes[] = { 0,         1,          0xFF,
					     0xFFFF,    INT32_MAX,  UINT32_MAX,
					     INT64_MAX, UINT64_MAX, UINT64_MAX - 63 };
	const size_t page = (size_t)getpagesize();
	unsigned char *area =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	g_autoptr(GRand) random = g_rand_new_with_seed(3);
	g_autoptr(GByteArray) fatbin = make_fatbin(256);
	g_autoptr(GByteArray) cubin = make_cubin(90, 256);
	const struct gjt_bytes seeds[] = { { fatbin->data, fatbin->len },
					   { cubin->data, cubin->len },
					   { (const void *)ptx, sizeof ptx - 1 } };
	unsigned recognized = 0;

	mprotect(area + page, page, PROT_NONE);
	for (int round = 0; round < 60000; round++) {
		const struct gjt_bytes seed = seeds[round % 3];
		const size_t size =
			g_rand_boolean(random) ? seed.size : g_rand_int(random) % seed.size;
		unsigned char *bytes = memcpy(area + page - size, seed.data, size);

		for (guint changes = g_rand_int(random) % 4; changes && size >= 8; changes--)
			memcpy(bytes + g_rand_int(random) % (size - 7),
			       &extremes[g_rand_int(random) % G_N_ELEMENTS(extremes)],
			       1U << g_rand_int(random) % 4);
		LLVMFuzzerTestOneInput(bytes, size);
		recognized += gjt_image_identify((struct gjt_bytes){ bytes, size }).kind !=
			      GJT_IMAGE_UNKNOWN;
	}
	ck_assert_uint_gt(recognized, 10000);
}
END_TEST

TCase *image_tests(void)
{
	TCase *tests = tcase_create("images");

	tcase_add_test(tests, ptx_has_a_version_and_a_target);
	tcase_add_test(tests, a_fatbin_is_usable_as_its_entries_allow);
	tcase_add_test(tests, a_large_binary_is_identified_without_reading_all_of_it);
	tcase_add_test(tests, no_parser_reads_past_a_damaged_image);
	return tests;
}
