# GJT_MISSING(WHAT, DEBIAN-PACKAGE) notes a missing dependency, so that GJT_REPORT_MISSING can name
# all of them at once.
AC_DEFUN([GJT_MISSING], [
	gjt_missing="$gjt_missing
  $1: install the package $2"
])

AC_DEFUN([GJT_REPORT_MISSING], [
	AS_IF([test -n "$gjt_missing"],
		[AC_MSG_ERROR([these are missing (the names are Debian's; ./setup.sh installs them):$gjt_missing])])
])

# GJT_LIBRARY(PREFIX, PKG-CONFIG-MODULE, DEBIAN-PACKAGE). Its headers count as the system's, since
# our warnings are not for them.
AC_DEFUN([GJT_LIBRARY], [
	PKG_CHECK_MODULES([$1], [$2], [], [GJT_MISSING([$2], [$3])])
	$1_CFLAGS=`echo " $$1_CFLAGS" | sed 's/ -I/ -isystem /g'`
])

# Sets CUDA_HOME, CUDA_CPPFLAGS and CUDA_LIBDIR. The product needs only headers. The tests use the
# compilers and libraries too.
AC_DEFUN([GJT_CUDA_TOOLKIT], [
	AC_ARG_WITH([cuda], [AS_HELP_STRING([--with-cuda=DIR],
		[the CUDA Toolkit, 12 or 13 @<:@$CUDA_HOME, beside nvcc, or /usr/local/cuda@:>@])])
	AC_MSG_CHECKING([for the CUDA Toolkit])
	gjt_nvcc=`command -v nvcc`
	for gjt_home in "$CUDA_HOME" "${gjt_nvcc%/bin/nvcc}" /usr/local/cuda /usr; do
		AS_IF([test -z "$with_cuda" && test -n "$gjt_home" && test -f "$gjt_home/include/cuda.h"],
			[with_cuda=$gjt_home])
	done
	AC_MSG_RESULT([${with_cuda:-none}])
	for gjt_header in cuda.h cudaTypedefs.h nvrtc.h nvJitLink.h; do
		AS_IF([test ! -f "${with_cuda:-/nowhere}/include/$gjt_header"],
			[GJT_MISSING([$gjt_header], [cuda-toolkit (12 or 13) from NVIDIA, and name it with --with-cuda=DIR])])
	done
	CUDA_LIBDIR=$with_cuda/lib
	for gjt_folder in lib64 "lib/$host_cpu-linux-gnu"; do
		AS_IF([test -d "$with_cuda/$gjt_folder"], [CUDA_LIBDIR=$with_cuda/$gjt_folder])
	done
	AS_IF([test "x$with_cuda" != x/usr], [CUDA_CPPFLAGS="-isystem $with_cuda/include"])
	AS_IF([test -f "$with_cuda/extras/CUPTI/include/cupti.h"],
		[CUDA_CPPFLAGS="$CUDA_CPPFLAGS -isystem $with_cuda/extras/CUPTI/include"])
	AC_SUBST([CUDA_HOME], [$with_cuda])
	AC_SUBST([CUDA_CPPFLAGS])
	AC_SUBST([CUDA_LIBDIR])
	AM_CONDITIONAL([WITH_CUPTI],
		[test -f "$with_cuda/include/cupti.h" || test -f "$with_cuda/extras/CUPTI/include/cupti.h"])
])
