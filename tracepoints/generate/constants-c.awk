# Emits the names of enum values. The variable `headers` names the preprocessed toolkit headers.

function read_enums(    line, count, piece, i, name, body) {
	RS = ";"
	while ((getline line < headers) > 0) {
		if (line !~ /typedef[ \t\n]+enum[^{]*\{/)
			continue
		count = split(line, piece, /[{}]/)
		name = piece[count]
		body = piece[count - 1]
		gsub(/[ \t\n]/, "", name)
		gsub(/[ \t\n]/, "", body)
		enum_body[name] = body
	}
}

END {
	read_enums()
	print "#include <cuda.h>\n#include <nvJitLink.h>\n#include <nvrtc.h>\n"
	print "#include \"tracepoints/vocabulary.h\""
	for (k = 1; k <= kinds; k++) {
		kind = kind_name[k]
		if (kind_show[kind] !~ /^(enum|bits|result)$/)
			continue
		if (kind ~ /^(CU|nv)/ && !(kind in enum_body))
			fail("the toolkit's headers have no enum " kind)
		print "\nconst struct gjt_constant gjt_constants_" kind "[] = {"
		count = split(enum_body[kind], member, ",")
		for (i = 1; i <= count; i++) {
			sub(/=.*/, "", member[i])
			if (member[i] != "")
				print "\t{ " member[i] ", \"" member[i] "\" },"
		}
		print "\t{ 0, NULL },\n};"
	}
}
