AC_PREREQ([2.69])
AC_INIT([gpujittrace], [0.1.0])
AC_CONFIG_SRCDIR([tracepoints/calls.tbl])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_AWK
AM_PROG_AS
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG

AS_CASE([$host], [x86_64-*linux*|aarch64-*linux*], [],
	[AC_MSG_ERROR([gpujittrace runs on Linux, on x86-64 or AArch64])])

AC_ARG_ENABLE([werror],
	[AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARNING_CFLAGS="-Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes"
WARNING_CFLAGS="$WARNING_CFLAGS -Wformat=2 -Wundef -Wvla -Wwrite-strings -Wpointer-arith"
AS_IF([test "x$enable_werror" = xyes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

AC_ARG_ENABLE([command],
	[AS_HELP_STRING([--disable-command],
		[build only the shim, with no modules; it needs just the CUDA and xxHash headers])])
AM_CONDITIONAL([WITH_COMMAND], [test "x$enable_command" != xno])

GJT_CUDA_TOOLKIT
AC_CHECK_HEADER([xxhash.h], [], [GJT_MISSING([xxhash.h], [libxxhash-dev])], [AC_INCLUDES_DEFAULT])

AS_IF([test "x$enable_command" != xno], [
	AS_IF([test -z "$PKG_CONFIG"], [GJT_MISSING([pkg-config], [pkg-config])])
	GJT_LIBRARY([LTTNG], [lttng-ust >= 2.13], [liblttng-ust-dev])
	GJT_LIBRARY([BABELTRACE], [babeltrace2 >= 2.0], [libbabeltrace2-dev])
	GJT_LIBRARY([GLIB], [glib-2.0 >= 2.70], [libglib2.0-dev])
	GJT_LIBRARY([JANSSON], [jansson >= 2.13], [libjansson-dev])
	GJT_LIBRARY([SMARTCOLS], [smartcols >= 2.31], [libsmartcols-dev])
	GJT_LIBRARY([LIBELF], [libelf], [libelf-dev])
	GJT_LIBRARY([ARCHIVE], [libarchive >= 3.4], [libarchive-dev])
	GJT_LIBRARY([ZSTD], [libzstd], [libzstd-dev])
	GJT_LIBRARY([LZ4], [liblz4], [liblz4-dev])
	GJT_LIBRARY([CHECK], [check >= 0.15], [check])
	AC_CHECK_LIB([iberty], [cplus_demangle_v3], [:], [GJT_MISSING([libiberty], [libiberty-dev])])
	AC_CHECK_PROG([SCDOC], [scdoc], [scdoc])
	AS_IF([test -z "$SCDOC"], [GJT_MISSING([scdoc], [scdoc])])
])
GJT_REPORT_MISSING

AC_PATH_PROG([PYTHON], [python3], [python3])
AC_ARG_WITH([test-libraries],
	[AS_HELP_STRING([--with-test-libraries=DIR],
		[where the tests find NVIDIA's driver and the other major version of NVRTC])])
AC_SUBST([TEST_LIBRARIES], [$with_test_libraries])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
