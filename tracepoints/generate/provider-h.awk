# Emits the LTTng-UST tracepoint provider. Events with the same fields share a class.

function lttng_field(event, f,    kind, show, name, value, bits) {
	kind = field_kind[event, f]
	show = kind_show[kind]
	name = field_name[event, f]
	value = "values[" f - 1 "]"
	bits = 8 * kind_bytes[kind]
	if (show == "text")
		return "lttng_ust_field_string(" name ", " value ".text ? " value ".text : \"\")"
	if (show == "float")
		return "lttng_ust_field_float(float, " name ", gjt_value_float(" value "))"
	if (show ~ /^(int|device|result)$/)
		return "lttng_ust_field_integer(int" bits "_t, " name ", " value ".number)"
	return "lttng_ust_field_integer" (show ~ /^(uint|enum|caller)$/ ? "" : "_hex") "(uint" bits "_t, " name ", " value ".number)"
}

END {
	print "#undef LTTNG_UST_TRACEPOINT_PROVIDER\n#define LTTNG_UST_TRACEPOINT_PROVIDER gpujittrace"
	print "#undef LTTNG_UST_TRACEPOINT_INCLUDE\n#define LTTNG_UST_TRACEPOINT_INCLUDE \"tracepoints/provider.h\""
	print "#if !defined(GJT_PROVIDER_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)\n#define GJT_PROVIDER_H"
	print "#include <lttng/tracepoint.h>\n#include \"tracepoints/vocabulary.h\"\n"
	arguments = "LTTNG_UST_TP_ARGS(int32_t, pid, int32_t, tid, const union gjt_value *, values)"
	for (e = 0; e < events; e++) {
		list = "lttng_ust_field_integer(int32_t, pid, pid) lttng_ust_field_integer(int32_t, tid, tid)"
		for (f = 1; f <= fields[e]; f++)
			list = list "\n\t" lttng_field(e, f)
		if (!(list in class)) {
			class[list] = "class_" e
			print "LTTNG_UST_TRACEPOINT_EVENT_CLASS(gpujittrace, class_" e ", " arguments ", LTTNG_UST_TP_FIELDS(\n\t" list "))"
		}
		print "LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(gpujittrace, " class[list] ", gpujittrace, " event_name[e] ", " arguments ")"
		each = each " \\\n\tDO(" event_name[e] ")"
	}
	print "\n#undef GJT_FOR_EACH_EVENT\n#define GJT_FOR_EACH_EVENT(DO)" each
	print "#endif\n#include <lttng/tracepoint-event.h>"
}
