# Emits a wrapper for each row, its instances, the exports, and the sorted table of symbols.

function list_parameters(row,    p) {
	declared = passed = ""
	for (p = 1; p <= parameters[row]; p++) {
		declared = declared ", " declaration(parameter_kind[row, p], parameter_name[row, p], parameter_out[row, p])
		passed = passed ", " parameter_name[row, p]
	}
	prototype = parameters[row] ? substr(declared, 3) : "void"
}

function inputs_of(row,    event, f, key, show, value, list) {
	event = 2 * row_call[row]
	for (f = 1; f <= fields[event]; f++) {
		key = row SUBSEP event SUBSEP field_name[event, f]
		show = kind_show[field_kind[event, f]]
		value = key in row_value ? row_value[key] : 0
		if (show == "stream")
			value = "gjt_stream_value(binding, " value ")"
		list = list (show == "text" ? "{ .text = " value " }, " : "{ (uint64_t)(" value ") }, ")
	}
	return list == "" ? "NULL" : "(const union gjt_value[]){ " list "}"
}

function outputs_of(row,    event, f, key, list) {
	event = 2 * row_call[row] + 1
	for (f = 2; f <= fields[event]; f++) {
		key = row SUBSEP event SUBSEP field_name[event, f]
		list = list (key in row_value ? "{ " row_value[key] ", sizeof *" row_value[key] " }, " : "{ NULL, 0 }, ")
	}
	return list == "" ? "NULL" : "(const struct gjt_output[]){ " list "}"
}

function emit_wrapper(row,    real) {
	real = "((int (*)(" prototype "))binding->real)(" substr(passed, 3) ")"
	print "\n/* " row_name[row] " */"
	print "static __attribute__((noinline)) int wrapper_" row "(const struct gjt_binding *binding, const void *return_address" declared ")\n{"
	print "\tif (!gjt_intercepts(binding))\n\t\treturn " real ";"
	print "\tstruct gjt_call call = { binding, return_address, " inputs_of(row) ", " outputs_of(row) ", NULL };"
	if (row_via[row] != "") {
		print "\tconst int result = " row_via[row] "(&call" passed ");"
	} else {
		print "\tgjt_call_enter_as(&call, GJT_CALL_" row_name[row] ", " widths_of(2 * row_call[row]) ");"
		print "\tconst int result = " real ";"
		print "\tgjt_call_leave_as(&call, result, GJT_CALL_" row_name[row] ", " widths_of(2 * row_call[row] + 1) ");"
	}
	if (row_after[row] != "")
		print "\t" row_after[row] ";"
	print "\treturn result;\n}"
}

function forward(row, binding) {
	return "wrapper_" row "(" binding ", __builtin_return_address(0)" passed ")"
}

function emit_instances(row,    count, i, list) {
	count = row_library[row] == "driver" ? 3 * row_variants[row] : 8
	print "static struct gjt_binding bindings_" row "[" count "];"
	for (i = 0; i < count; i++) {
		print "static int instance_" row "_" i "(" prototype ") { return " forward(row, "&bindings_" row "[" i "]") "; }"
		list = list "(void *)instance_" row "_" i ", "
	}
	printf "static const struct gjt_row row_%d = { %s, GJT_LIBRARY_%s, %s, %d, bindings_%d, (void *const[]){ %s} };\n",
	    row, row_call[row] < 0 ? "GJT_CALL_COUNT" : "GJT_CALL_" row_name[row], toupper(row_library[row]),
	    row_via[row] row_after[row] != "" ? "true" : "false", count, row, list
}

function emit_export(symbol, soname_index,    row, library, name, version, function_name) {
	row = symbol_row[symbol]
	library = row_library[row]
	name = symbol_name[symbol]
	version = soname[library, soname_index]
	if (name ~ /^__/ && !index(name, "_" substr(version, length(version) - 1) "_"))
		return
	function_name = "gjt_export_" symbol "_" soname_index
	print "GJT_EXPORT int " function_name "(" prototype ");"
	print "int " function_name "(" prototype ")\n{\n\tstatic struct gjt_binding binding;"
	print "\tif (!gjt_is_bound(&binding) && !gjt_bind_export(&binding, &gjt_symbols[" position[symbol] "], \"" version "\"))"
	print "\t\treturn gjt_absent_result(GJT_LIBRARY_" toupper(library) ");"
	print "\treturn " forward(row, "&binding") ";\n}"
	print "__asm__(\".symver " function_name ", " name "@" (library == "driver" ? "GPUJITTRACE" : version) "\");"
}

function sort_symbols(    s, i) {
	for (s = 1; s <= symbols; s++) {
		for (i = s; i > 1 && symbol_name[sorted[i - 1]] > symbol_name[s]; i--)
			sorted[i] = sorted[i - 1]
		sorted[i] = s
	}
	for (i = 1; i <= symbols; i++)
		position[sorted[i]] = i - 1
}

END {
	print "#include <cuda.h>\n"
	print "#include \"src/facts/callers.h\"\n#include \"src/facts/devices.h\"\n#include \"src/facts/kernels.h\""
	print "#include \"tracepoints/via.h\""
	sort_symbols()
	for (r = 1; r <= rows; r++) {
		if (!row_variants[r])
			continue
		list_parameters(r)
		emit_wrapper(r)
		emit_instances(r)
		for (s = 1; s <= symbols; s++)
			for (v = 1; symbol_row[s] == r && v <= sonames[row_library[r]]; v++)
				emit_export(s, v)
	}
	print "\nconst struct gjt_symbol gjt_symbols[] = {"
	for (i = 1; i <= symbols; i++)
		printf "\t{ \"%s\", &row_%d, %s },\n", symbol_name[sorted[i]], symbol_row[sorted[i]],
		    symbol_name[sorted[i]] ~ /_pt(sz|ds)$/ ? "true" : "false"
	print "};\n\nconst size_t gjt_symbol_count = " symbols ";"
}
