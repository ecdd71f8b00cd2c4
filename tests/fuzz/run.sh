#!/bin/sh
# Fuzzes the image parsers, starting from what the toolkit makes: run.sh FUZZER TOOLKIT SECONDS.
set -eu
corpus=$(mktemp -d)
trap 'rm -rf "$corpus"' EXIT

echo '__global__ void one(int *p) { *p = 1; }' >"$corpus/one.cu"
"$2/bin/nvcc" -ptx "$corpus/one.cu" -o "$corpus/one.ptx"
"$2/bin/nvcc" -cubin -arch=sm_90a "$corpus/one.cu" -o "$corpus/one.cubin"
for mode in none speed size; do
	"$2/bin/nvcc" -fatbin -arch=sm_90 --compress-mode=$mode "$corpus/one.cu" -o "$corpus/$mode.fatbin"
done
"$1" -seed=1 -max_total_time="$3" -verbosity=0 -print_final_stats=1 "$corpus"
