# Emits every event and its fields, in scdoc, for the man page.
function fields_of(event,    f, list) {
	for (f = 1; f <= fields[event]; f++)
		list = list (f > 1 ? ", " : "") field_name[event, f]
	return list
}

END {
	count = split("link module compile stream event launch context memory", families, " ")
	for (i = 1; i <= count; i++) {
		print "## Family " families[i] "\n"
		for (c = 0; c < calls; c++)
			if (call_family[c] == families[i])
				print "*" call_name[c] "* (" fields_of(2 * c) ")\n\t" fields_of(2 * c + 1) "\n"
	}
	print "# FACTS\n"
	for (e = 2 * calls; e < events; e++)
		print "*" event_name[e] "*\n\t" fields_of(e) "\n"
}
