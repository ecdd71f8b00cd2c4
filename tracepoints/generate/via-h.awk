# Emits the prototypes of the hand-written functions that rows name with via=.

END {
	print "#pragma once\n\n#include \"src/interpose/call.h\"\n"
	for (r = 1; r <= rows; r++) {
		if (row_via[r] == "" || declared[row_via[r]]++)
			continue
		list = "struct gjt_call *"
		for (p = 1; p <= parameters[r]; p++)
			list = list ", " declaration(parameter_kind[r, p], "", parameter_out[r, p])
		print "int " row_via[r] "(" list ");"
	}
}
