/* The text that tells any CTF reader what ctf.h lays out. */
#include <inttypes.h>
#include <stdlib.h>

#include "src/common/ctf.h"

#define NS_PER_SECOND 1000000000

static const char head_start[] = "/* CTF 1.8 */\n"
				 "clock { name = monotonic; freq = 1000000000; absolute = true; "
				 "offset_s = ";
static const char head_middle[] = "; offset = ";
static const char head_end[] = "; };\n";

static const char framing[] =
	"typealias floating_point { exp_dig = 8; mant_dig = 24; align = 8; } := f32;\n"
	"typealias integer { size = 32; align = 8; map = clock.monotonic.value; } := time32;\n"
	"typealias integer { size = 64; align = 8; map = clock.monotonic.value; } := time64;\n"
	"trace {\n"
	"\tmajor = 1; minor = 8; byte_order = le;\n"
	"\tpacket.header := struct { x32 magic; u32 stream_instance_id; };\n"
	"};\n"
	"stream {\n"
	"\tpacket.context := struct {\n"
	"\t\ttime64 timestamp_begin; u64 content_size; u64 packet_size; i32 pid; i32 tid;\n"
	"\t};\n"
	"\tevent.header := struct {\n"
	"\t\tenum : u16 { compact = 0 ... 65534, extended = 65535 } id;\n"
	"\t\tvariant <id> {\n"
	"\t\t\tstruct { time32 timestamp; } compact;\n"
	"\t\t\tstruct { u16 id; time64 timestamp; } extended;\n"
	"\t\t} v;\n"
	"\t};\n"
	"};\n";

void gjt_ctf_write_head(FILE *metadata, int64_t epoch_offset_ns)
{
	/* Only the seconds may be negative. */
	const int64_t rest = (epoch_offset_ns % NS_PER_SECOND + NS_PER_SECOND) % NS_PER_SECOND;

	fprintf(metadata, "%s%" PRId64 "%s%" PRId64 "%s", head_start,
		(epoch_offset_ns - rest) / NS_PER_SECOND, head_middle, rest, head_end);
}

static const char *skip(const char *text, const char *expected)
{
	return strncmp(text, expected, strlen(expected)) == 0 ? text + strlen(expected) : NULL;
}

const char *gjt_ctf_read_head(const char *metadata, int64_t *epoch_offset_ns)
{
	char *end;

	metadata = skip(metadata, head_start);
	if (!metadata)
		return NULL;
	const int64_t seconds = strtoll(metadata, &end, 10);

	metadata = skip(end, head_middle);
	if (!metadata || __builtin_mul_overflow(seconds, NS_PER_SECOND, epoch_offset_ns) ||
	    __builtin_add_overflow(*epoch_offset_ns, strtoll(metadata, &end, 10), epoch_offset_ns))
		return NULL;
	return skip(end, head_end);
}

static char type_letter(enum gjt_show show)
{
	if (show == GJT_SHOW_FLOAT)
		return 'f';
	if (gjt_is_signed(show))
		return 'i';
	if (show == GJT_SHOW_UINT || show == GJT_SHOW_ENUM || show == GJT_SHOW_CALLER)
		return 'u';
	return 'x';
}

static void write_event(FILE *metadata, unsigned id)
{
	const struct gjt_event_type *type = &gjt_event_types[id];

	fprintf(metadata,
		"event { name = \"" GJT_PROVIDER_PREFIX "%s\"; id = %u; fields := struct {",
		type->name, id);
	/* Readers drop the underscore, which keeps names such as "stream" from being keywords. */
	for (uint32_t i = 0; i < type->field_count; i++) {
		const struct gjt_field *field = &type->fields[i];

		if (field->show == GJT_SHOW_TEXT)
			fprintf(metadata, " string _%s;", field->name);
		else
			fprintf(metadata, " %c%d _%s;", type_letter(field->show), 8 * field->bytes,
				field->name);
	}
	fputs(" }; };\n", metadata);
}

void gjt_ctf_write_body(FILE *metadata)
{
	fprintf(metadata, "env { tracer_name = \"gpujittrace\"; format = %d; };\n",
		GJT_FORMAT_VERSION);
	for (int bits = 8; bits <= 64; bits *= 2)
		fprintf(metadata,
			"typealias integer { size = %d; align = 8; } := u%d;\n"
			"typealias integer { size = %d; align = 8; base = 16; } := x%d;\n"
			"typealias integer { size = %d; align = 8; signed = true; } := i%d;\n",
			bits, bits, bits, bits, bits, bits);
	fputs(framing, metadata);
	for (unsigned id = 0; id < GJT_EVENT_COUNT; id++)
		write_event(metadata, id);
}
