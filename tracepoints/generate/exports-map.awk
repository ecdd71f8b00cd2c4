# Emits the shim's version script. The driver's node must come first: only there does the loader
# bind an unversioned reference to a hidden version.

END {
	print "GPUJITTRACE { local: gjt_export_*; };"
	for (l = 1; l <= libraries; l++)
		for (v = 1; library_name[l] != "driver" && v <= sonames[library_name[l]]; v++)
			print soname[library_name[l], v] " { };"
}
