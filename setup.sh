#!/bin/sh
# Installs what is missing on Debian or Ubuntu, builds gpujittrace in ./build, and then:
#
#   ./setup.sh demo     traces a small program and prints its summary
#   ./setup.sh check    runs the tests
#   ./setup.sh build    does nothing more
#
# Further arguments go to configure. `check` also installs the packages in EXTRA_PACKAGES.
set -eu
cd "$(dirname "$0")"
build=$PWD/build
fetched=$build/fetched

BUILD_PACKAGES="build-essential autoconf automake libtool pkg-config scdoc check patchelf
	liblttng-ust-dev libbabeltrace2-dev libglib2.0-dev libjansson-dev libsmartcols-dev libelf-dev
	libarchive-dev libiberty-dev libzstd-dev liblz4-dev libxxhash-dev python3 python3-pip"
TEST_PACKAGES="lttng-tools babeltrace2 openmpi-bin iproute2 debhelper git bash-completion time"
CUDA_13_WHEELS="nvidia-cuda-nvcc==13.0.88 nvidia-cuda-crt==13.0.88 nvidia-nvvm==13.0.88
	nvidia-cuda-runtime==13.0.96 nvidia-cuda-cccl==13.0.85 nvidia-cuda-nvrtc==13.0.88
	nvidia-nvjitlink==13.0.88 nvidia-cuda-cupti==13.0.85"
# nvJPEG is here because it is a small library with fatbins from CUDA 12.
CUDA_12_WHEELS="nvidia-cuda-nvcc-cu12==12.9.86 nvidia-cuda-runtime-cu12==12.9.79
	nvidia-cuda-nvrtc-cu12==12.9.86 nvidia-nvjitlink-cu12==12.9.86 nvidia-cuda-cupti-cu12==12.9.79
	nvidia-nvjpeg-cu12==12.4.0.76"

say() {
	echo "setup.sh: $*" >&2
}

install_packages() {
	if ! command -v apt-get >/dev/null; then
		say "this is not Debian or Ubuntu, so configure will name what is missing"
		return
	fi
	missing=
	for package; do
		dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
			missing="$missing $package"
	done
	[ -n "$missing" ] || return 0
	say "installing$missing"
	[ "$(id -u)" = 0 ] && as_root= || as_root=sudo
	$as_root apt-get update -qq
	# shellcheck disable=SC2086
	$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing >/dev/null
}

# fetch_wheels NAME WHEEL... lays NVIDIA's wheels out as one toolkit in build/fetched/NAME.
fetch_wheels() {
	folder=$fetched/$1
	shift
	[ ! -d "$folder" ] || return 0
	say "fetching NVIDIA's wheels into $folder"
	rm -rf "$folder.wheels" "$folder.new"
	python3 -m pip download --quiet --no-deps --only-binary :all: --dest "$folder.wheels" "$@"
	for wheel in "$folder.wheels"/*.whl; do
		python3 -m zipfile -e "$wheel" "$folder.wheels"
	done
	mkdir "$folder.new"
	for part in "$folder.wheels"/nvidia/*/; do
		cp -Rlf "$part." "$folder.new"
	done
	find "$folder.new" -path '*/bin/*' -type f -exec chmod +x {} +
	ln -s lib "$folder.new/lib64"
	rm -rf "$folder.wheels"
	mv "$folder.new" "$folder"
}

# NVIDIA's driver library loads without a GPU. Only conda-forge has it on its own.
fetch_driver() {
	[ ! -d "$fetched/driver" ] || return 0
	if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
		say "with no micromamba or conda, the tests of NVIDIA's driver library will be skipped"
		return
	fi
	say "fetching NVIDIA's driver library into $fetched/driver"
	rm -rf "$fetched/conda"
	"$conda" create --quiet --yes --no-deps --override-channels --channel conda-forge \
		--prefix "$fetched/conda" cuda-compat-impl=590.48.01 >/dev/null
	mv "$fetched/conda/cuda-compat" "$fetched/driver"
	rm -rf "$fetched/conda"
}

find_toolkit() {
	nvcc=$(command -v nvcc || true)
	for toolkit in "${CUDA_HOME:-/usr/local/cuda}" "${nvcc%/bin/nvcc}" /usr/local/cuda; do
		if [ -x "$toolkit/bin/ptxas" ] && [ -f "$toolkit/include/nvJitLink.h" ]; then
			return
		fi
	done
	# shellcheck disable=SC2086
	fetch_wheels cuda13 $CUDA_13_WHEELS
	toolkit=$fetched/cuda13
}

# shellcheck disable=SC2086
prepare_tests() {
	install_packages $TEST_PACKAGES ${EXTRA_PACKAGES:-}
	[ "$(uname -m)" != x86_64 ] || install_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
	# Ubuntu has Chromium only as a snap.
	[ "$(. /etc/os-release && echo "$ID")" != debian ] || install_packages chromium
	fetch_wheels cuda12 $CUDA_12_WHEELS
	fetch_wheels cuobjdump nvidia-cuda-cuobjdump==13.2.86
	grep -q 'define CUDA_VERSION 13' "$toolkit/include/cuda.h" || fetch_wheels cuda13 $CUDA_13_WHEELS
	fetch_driver
}

run_demo() {
	cd "$build"
	if nvidia-smi -L >/dev/null 2>&1; then
		say "tracing examples/demo.c on this machine's GPU"
	else
		say "there is no GPU here, so examples/demo.c runs on the stand-in driver."
		say "its compilers are NVIDIA's own, but no kernel runs."
		export LD_LIBRARY_PATH="$build/tests/out/standin" STANDIN_TOOLKIT="$toolkit"
	fi
	rm -rf demo-trace
	# The program has a bug for the summary to find, and exits with 1.
	bin/gpujittrace run --cold -o demo-trace -- tests/out/demo || [ $? = 1 ]
}

task=${1:-}
case $task in
demo | check | build) shift ;;
*)
	say "expected demo, check or build"
	exit 2
	;;
esac

# shellcheck disable=SC2086
install_packages $BUILD_PACKAGES
mkdir -p "$fetched"
find_toolkit
[ "$task" != check ] || prepare_tests
say "building in $build"
[ -x configure ] || autoreconf --install >"$build/autoreconf.log" 2>&1 || { cat "$build/autoreconf.log" && exit 1; }
(cd "$build" && ../configure --quiet --with-cuda="$toolkit" --with-test-libraries="$fetched" "$@")
make -C "$build" --silent --jobs="$(nproc)" LIBTOOLFLAGS=--silent helpers >"$build/make.log"

case $task in
demo) run_demo ;;
check) exec make -C "$build" --silent --no-print-directory check ;;
build) say "the command is $build/bin/gpujittrace" ;;
esac
