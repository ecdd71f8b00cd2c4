#include "src/common/architecture.h"

static const struct gjt_release releases[] = {
	{ 78, 11080, 520 }, { 80, 12000, 525 }, { 81, 12010, 530 }, { 82, 12020, 535 },
	{ 83, 12030, 545 }, { 84, 12040, 550 }, { 85, 12050, 555 }, { 86, 12070, 565 },
	{ 87, 12080, 570 }, { 88, 12090, 575 }, { 90, 13000, 580 }, { 91, 13010, 590 },
	{ 92, 13020, 595 }, { 93, 13030, 610 },
};

const char *gjt_arch_suffix(unsigned arch)
{
	if (arch & GJT_ARCH_SPECIFIC)
		return "a";
	return arch & GJT_ARCH_FAMILY ? "f" : "";
}

bool gjt_parse_arch(struct gjt_span text, int64_t *arch)
{
	static const char *const prefixes[] = { "cu-target-", "compute-", "compute", "sm-", "sm" };
	static const struct gjt_constant tenths[] = { { 10, "" }, { 0, NULL } };
	unsigned suffix = 0;
	int64_t number;

	text = gjt_trim(text);
	for (size_t i = 0; i < GJT_COUNT_OF(prefixes); i++)
		gjt_strip_prefix(&text, prefixes[i]);
	if (text.length) {
		const struct gjt_span last = { text.start + text.length - 1, 1 };

		suffix = (gjt_same_word(last, "a") ? GJT_ARCH_SPECIFIC : 0) |
			 (gjt_same_word(last, "f") ? GJT_ARCH_FAMILY : 0);
		text.length -= suffix != 0;
	}
	const char *point = memchr(text.start, '.', text.length);

	if (point ? point + 2 != text.start + text.length ||
			    !gjt_parse_quantity(text, tenths, &number)
		  : !gjt_parse_count(text, &number))
		return false;
	if (number < 20 || number > 499)
		return false;
	*arch = number | suffix;
	return true;
}

bool gjt_binary_runs_on(unsigned arch, unsigned gpu)
{
	const unsigned number = arch & GJT_ARCH_NUMBER;

	if (arch & GJT_ARCH_SPECIFIC)
		return number == gpu;
	return number / 10 == gpu / 10 && number <= gpu;
}

bool gjt_ptx_compiles_for(unsigned arch, unsigned gpu)
{
	return arch & ~GJT_ARCH_NUMBER ? gjt_binary_runs_on(arch, gpu) : arch <= gpu;
}

const struct gjt_release *gjt_release_for_ptx(unsigned ptx_version)
{
	for (size_t i = 0; i < GJT_COUNT_OF(releases); i++)
		if (releases[i].ptx >= ptx_version)
			return &releases[i];
	return NULL;
}
