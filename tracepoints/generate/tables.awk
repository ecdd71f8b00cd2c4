# Parses kinds.tbl, calls.tbl and facts.tbl for the emitter that is loaded after this file.
#
#   kind_type[K] kind_bytes[K] kind_show[K]            kinds, by name; kind_name[1..kinds]
#   call_name[C] call_family[C] call_library[C] call_traits[C]           C in 0..calls-1
#   row_name[R] row_call[R] row_library[R] row_via[R] row_after[R]       R in 1..rows
#   parameter_kind[R,P] parameter_name[R,P] parameter_out[R,P]           P in 1..parameters[R]
#   row_value[R,E,FIELD]                               the C expression of a field in that row
#   symbol_name[S] symbol_row[S]                       S in 1..symbols
#   event_name[E] field_name[E,F] field_kind[E,F]      E in 0..events-1, F in 1..fields[E]
#
# Call C has the events 2C and 2C+1. The facts follow the calls.

function fail(message) {
	printf "%s:%d: %s\n", FILENAME, FNR, message > "/dev/stderr"
	failed = 1
	exit 1
}

function trim(text) {
	gsub(/^[ \t]+|[ \t]+$/, "", text)
	return text
}

function declaration(kind, name, out,    type) {
	type = kind_type[kind]
	return type (type ~ /\*$/ ? "" : " ") (out ? "*" : "") name
}

# The `widths` of struct gjt_event_type.
function widths_of(event,    f, digits) {
	for (f = 1; f <= fields[event]; f++)
		digits = kind_bytes[field_kind[event, f]] digits
	return digits == "" || digits ~ /0/ || fields[event] > 16 ? "0" : "UINT64_C(0x" digits ")"
}

function expand(list,    count, item, i, result) {
	count = split(list, item, ",")
	for (i = 1; i <= count; i++) {
		item[i] = trim(item[i])
		result = result (i > 1 ? "," : "") (item[i] in macro ? macro[item[i]] : item[i])
	}
	return result
}

# A name that is already there keeps its first kind, so the widest signature comes first.
function add_field(event, kind, name) {
	if (!(kind in kind_type))
		fail("unknown kind " kind)
	if ((event, name) in field_index) {
		if (kind_bytes[kind] > kind_bytes[field_kind[event, field_index[event, name]]])
			fail("field " name " is wider than in the call's first row")
		return
	}
	field_index[event, name] = ++fields[event]
	field_name[event, fields[event]] = name
	field_kind[event, fields[event]] = kind
}

function add_call(name, traits,    call) {
	if (name in call_index)
		return call_index[name]
	call = call_index[name] = calls++
	call_name[call] = name
	call_family[call] = family
	call_library[call] = library
	call_traits[call] = traits
	event_name[events++] = name "_entry"
	event_name[events++] = name "_exit"
	add_field(2 * call + 1, library_result[library], "result")
	return call
}

function add_parameter(row, text,    word, name, out, expression, event, p) {
	if (index(text, "=")) {
		expression = trim(substr(text, index(text, "=") + 1))
		gsub(/;/, ",", expression)
		if (match(expression, /^\*?_[a-z]+/)) {
			name = substr(expression, 1, RLENGTH)
			sub(/\*/, "", name)
			expression = "(" name " ? " expression " : 0)"
		}
	}
	split(text, word, " ")
	name = word[2]
	out = sub(/^\*/, "", name)
	if (expression == "") {
		p = ++parameters[row]
		parameter_kind[row, p] = word[1]
		parameter_name[row, p] = expression = name
		parameter_out[row, p] = out
	}
	if (name !~ /^_/) {
		event = 2 * row_call[row] + out
		add_field(event, word[1], name)
		row_value[row, event, name] = expression
	}
}

function add_symbol(name) {
	symbol_name[++symbols] = name
	symbol_row[symbols] = rows
}

function add_symbols(name, list,    count, suffix, i, major, minor) {
	count = row_variants[rows] = split(list, suffix, " ")
	for (i = 1; i <= count; i++) {
		if (suffix[i] != "numbered")
			add_symbol(name (suffix[i] == "-" ? "" : suffix[i]))
		else
			for (major = 12; major <= 13; major++)
				for (minor = 0; minor <= 9; minor++)
					add_symbol("__" name "_" major "_" minor)
	}
}

function add_row(name, suffixes, list, traits,    count, item, i) {
	row_name[++rows] = name
	row_library[rows] = library
	if (match(traits, /after=.*/)) {
		row_after[rows] = substr(traits, RSTART + 6)
		gsub(/;/, ",", row_after[rows])
		traits = substr(traits, 1, RSTART - 1)
	}
	if (match(traits, /via=.*/)) {
		row_via[rows] = substr(traits, RSTART + 4)
		traits = substr(traits, 1, RSTART - 1)
	}
	row_call[rows] = traits ~ /silent/ ? -1 : add_call(name, trim(traits))
	add_symbols(name, suffixes)
	count = split(expand(list), item, ",")
	for (i = 1; i <= count; i++)
		add_parameter(rows, item[i])
}

function add_fact(name, list,    count, item, word, i) {
	event_name[events] = name
	count = split(list, item, ",")
	for (i = 1; i <= count; i++) {
		split(item[i], word, " ")
		add_field(events, word[1], word[2])
	}
	events++
}

BEGIN { calls = events = 0 }
/^[ \t]*(#|$)/ { next }
sub(/\\$/, "") { continued = continued $0; next }

{
	$0 = continued $0
	continued = ""
	columns = split($0, column, "|")
	for (i = 1; i <= columns; i++)
		column[i] = trim(column[i])
}

$1 == "kind" {
	kind_name[++kinds] = $2
	kind_type[$2] = column[2]
	kind_bytes[$2] = column[3] + 0
	kind_show[$2] = column[4]
	next
}

$1 == "library" {
	library = library_name[++libraries] = $2
	library_result[library] = $3
	for (i = 4; i <= NF; i++)
		soname[library, ++sonames[library]] = $i
	next
}

$1 == "define" { name = $2; $1 = $2 = ""; macro[name] = expand($0); next }
$1 == "family" { family = $2; next }
$1 == "fact" { add_fact($2, column[2]); next }
columns == 4 { add_row($1, column[2], column[3], column[4]); next }
{ fail("a row needs four columns") }

END {
	if (failed)
		exit 1
}
