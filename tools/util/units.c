#include "tools/util/units.h"

#include <glib.h>
#include <inttypes.h>
#include <time.h>

#include "src/common/architecture.h"

G_GNUC_PRINTF(1, 2) static struct gjt_word word(const char *format, ...)
{
	struct gjt_word result;
	va_list arguments;

	va_start(arguments, format);
	g_vsnprintf(result.text, sizeof result.text, format, arguments);
	va_end(arguments);
	return result;
}

static struct gjt_word three_digits(double number, const char *unit)
{
	return word("%.*f %s", (number < 9.995) + (number < 99.95), number, unit);
}

struct gjt_word gjt_duration(int64_t ns)
{
	const double seconds = (double)ns / 1e9;

	if (ns < 1000)
		return word("%" PRId64 " ns", ns);
	if (seconds < 999.5e-6)
		return three_digits(seconds * 1e6, "us");
	if (seconds < 999.5e-3)
		return three_digits(seconds * 1e3, "ms");
	if (seconds < 600)
		return three_digits(seconds, "s");
	return seconds < 7200 ? three_digits(seconds / 60, "min")
			      : three_digits(seconds / 3600, "h");
}

struct gjt_word gjt_size(uint64_t bytes)
{
	static const char *const units[] = { "KiB", "MiB", "GiB", "TiB" };
	double number = (double)bytes / 1024;
	size_t unit = 0;

	if (bytes < 1024)
		return word("%" PRIu64 " B", bytes);
	for (; number >= 1023.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
		number /= 1024;
	return three_digits(number, units[unit]);
}

struct gjt_word gjt_count(uint64_t count)
{
	const struct gjt_word digits = word("%" PRIu64, count);
	struct gjt_word result;
	char *next = result.text;

	for (size_t i = 0, left = strlen(digits.text); left; i++, left--) {
		if (i && left % 3 == 0)
			*next++ = ',';
		*next++ = digits.text[i];
	}
	*next = '\0';
	return result;
}

struct gjt_word gjt_counted(uint64_t count, const char *noun)
{
	const char *ending =
		g_str_has_suffix(noun, "ss") || g_str_has_suffix(noun, "ch") ? "es" : "s";

	return word("%s %s%s", gjt_count(count).text, noun, count == 1 ? "" : ending);
}

struct gjt_word gjt_arch_name(const char *prefix, unsigned arch)
{
	return word("%s%u%s", prefix, arch & GJT_ARCH_NUMBER, gjt_arch_suffix(arch));
}

struct gjt_word gjt_cuda_release(int version)
{
	return word("%d.%d", version / 1000, version % 1000 / 10);
}

struct gjt_word gjt_image_name(uint64_t id)
{
	return word("%016" PRIx64, id);
}

struct gjt_word gjt_handle(uint64_t handle)
{
	return word("0x%" PRIx64, handle);
}

struct gjt_word gjt_wall_clock(int64_t epoch_ns)
{
	const time_t seconds = epoch_ns / GJT_SECOND;
	char date[24] = "";
	struct tm local;

	if (localtime_r(&seconds, &local))
		strftime(date, sizeof date, "%Y-%m-%d %H:%M:%S", &local);
	return word("%s.%06" PRId64, date, epoch_ns % GJT_SECOND / 1000);
}

bool gjt_parse_duration(const char *text, int64_t *ns)
{
	static const struct gjt_constant units[] = {
		{ GJT_SECOND, "" },
		{ 1, "ns" },
		{ 1000, "us" },
		{ 1000, "\u00b5s" },
		{ 1000, "\u03bcs" },
		{ GJT_MS, "ms" },
		{ GJT_SECOND, "s" },
		{ GJT_SECOND, "sec" },
		{ 60 * GJT_SECOND, "m" },
		{ 60 * GJT_SECOND, "min" },
		{ 3600 * GJT_SECOND, "h" },
		{ 86400 * GJT_SECOND, "d" },
		{ 0, NULL },
	};

	return gjt_parse_quantity(gjt_span_of(text), units, ns);
}
