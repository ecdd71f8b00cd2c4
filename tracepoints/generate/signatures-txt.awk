# Emits each symbol with the C types of its parameters, for the test against the toolkit's headers.

END {
	for (s = 1; s <= symbols; s++) {
		r = symbol_row[s]
		line = symbol_name[s] "\t" row_name[r]
		for (p = 1; p <= parameters[r]; p++)
			line = line "\t" declaration(parameter_kind[r, p], "", parameter_out[r, p])
		print line
	}
}
