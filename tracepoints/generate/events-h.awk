# Emits the ids of calls and events, and a struct for each fact.

function member_type(kind) {
	if (kind_show[kind] == "text")
		return "const char *"
	return kind_show[kind] ~ /^(int|device)$/ ? "int64_t " : "uint64_t "
}

END {
	print "#pragma once\n\n#include <stdint.h>\n\nenum gjt_call_id {"
	for (c = 0; c < calls; c++)
		print "\tGJT_CALL_" call_name[c] ","
	print "\tGJT_CALL_COUNT\n};\n\nenum gjt_event_id {"
	for (e = 0; e < events; e++)
		print "\tGJT_EVENT_" event_name[e] ","
	print "\tGJT_EVENT_COUNT\n};\n\nenum gjt_field_index {"
	for (e = 0; e < 2 * calls; e++)
		for (f = 1; f <= fields[e]; f++)
			print "\tGJT_FIELD_" event_name[e] "_" field_name[e, f] " = " f - 1 ","
	print "};"
	for (e = 2 * calls; e < events; e++) {
		print "\nstruct gjt_fact_" event_name[e] " {"
		for (f = 1; f <= fields[e]; f++)
			print "\t" member_type(field_kind[e, f]) field_name[e, f] ";"
		print "};"
	}
	print ""
	for (k = 1; k <= kinds; k++)
		if (kind_show[kind_name[k]] ~ /^(enum|bits|result)$/)
			print "extern const struct gjt_constant gjt_constants_" kind_name[k] "[];"
}
