# Emits the descriptions of calls and events.

function traits_of(call,    count, word, i, result) {
	result = "0"
	count = split(call_traits[call], word, " ")
	for (i = 1; i <= count; i++)
		result = result " | GJT_TRAIT_" toupper(word[i])
	return result
}

function emit_event(event,    f, kind, list, bytes, signs) {
	bytes = signs = 0
	for (f = 1; f <= fields[event]; f++) {
		kind = field_kind[event, f]
		list = list sprintf("\n\t\t{ \"%s\", %d, GJT_SHOW_%s, %s },", field_name[event, f],
		    kind_bytes[kind], toupper(kind_show[kind]),
		    kind_show[kind] ~ /^(enum|bits|result)$/ ? "gjt_constants_" kind : "NULL")
		bytes += kind_bytes[kind]
		signs += (kind_show[kind] ~ /^(int|device|result)$/) * 2 ^ (f - 1)
	}
	printf "\t{ \"%s\", %s, %d, %d, %d, %s },\n", event_name[event],
	    fields[event] ? "(const struct gjt_field[]){" list "\n\t}" : "NULL", fields[event], bytes, signs, widths_of(event)
}

END {
	print "#include \"tracepoints/vocabulary.h\"\n"
	print "const struct gjt_call_type gjt_call_types[GJT_CALL_COUNT] = {"
	for (c = 0; c < calls; c++)
		printf "\t{ \"%s\", GJT_FAMILY_%s, GJT_LIBRARY_%s, %s },\n", call_name[c],
		    toupper(call_family[c]), toupper(call_library[c]), traits_of(c)
	print "};\n\nconst struct gjt_event_type gjt_event_types[GJT_EVENT_COUNT] = {"
	for (e = 0; e < events; e++)
		emit_event(e)
	print "};"
}
