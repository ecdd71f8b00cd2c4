#!/bin/sh
# Makes the relocatable tarball: bundle.sh SOURCE BUILD NAME. `make bundle` runs this.
#
# Libraries go in lib/gpujittrace/bundled, where only our own files' run paths lead, so that a traced
# program never finds them. The C library stays out: it must be the host's.
set -eu
source=$1
build=$2
name=$3
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
root=$stage/$name
bundled=$root/lib/gpujittrace/bundled

mkdir -p "$bundled" "$root/tracepoints" "$root/tests"
cp -R "$build/bin" "$build/lib" "$root"
rm -rf "$root/bin/.libs" "$root/bin/.dirstamp"
cp -R "$source/README.md" "$source/LICENSE" "$source/CHANGELOG.md" "$source/docs" "$root"
cp "$build"/docs/man/*.[17] "$root/docs/man"

# What `tests/run.py --gpu` and the benchmark need.
cp -R "$source/tests/run.py" "$source/tests/e2e" "$source/tests/gpu" "$source/tests/bench" "$build/tests/out" "$root/tests"
cp "$build/tracepoints/signatures.txt" "$root/tracepoints"
chmod -R u+w "$root"

for plugin in ctf utils; do
	cp "$(pkg-config --variable=libdir babeltrace2)/babeltrace2/plugins/babeltrace-plugin-$plugin.so" "$bundled"
done

# LTTng's library must be the one that the host's daemon speaks to, so its module brings none.
ldd "$root/bin/gpujittrace" "$root/lib/gpujittrace/match.so" "$bundled"/*.so |
	awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|pthread|rt|resolv)\.so/ { print $3 }' | sort -u |
	while read -r library; do
		cp "$library" "$bundled"
	done

strip --strip-debug "$root/bin/gpujittrace" "$root"/lib/*.so "$root"/lib/gpujittrace/*.so
# shellcheck disable=SC2016
{
	patchelf --set-rpath '$ORIGIN/../lib/gpujittrace/bundled' "$root/bin/gpujittrace"
	patchelf --set-rpath '$ORIGIN/bundled' "$root/lib/gpujittrace/match.so"
	find "$bundled" -type f -exec patchelf --set-rpath '$ORIGIN' {} \;
}
tar -C "$stage" --owner=0 --group=0 -czf "$build/$name.tar.gz" "$name"
echo "$name.tar.gz"
