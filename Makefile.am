ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_builddir) -I$(top_srcdir) $(CUDA_CPPFLAGS)
AM_CFLAGS = -std=c11 $(WARNING_CFLAGS)

BUILT_SOURCES =
CLEANFILES = $(BUILT_SOURCES) $(STAGED)
EXTRA_DIST = CHANGELOG.md LICENSE README.md setup.sh .clang-format .clang-tidy
noinst_LTLIBRARIES =

# The build folder gets bin/ and lib/ as an installation has them, so that the command finds the
# shim, and the shim its modules. The tests and the bundle use these.
STAGED =
STAGE = $(AM_V_GEN)$(MKDIR_P) $(@D) && rm -f $@ && cp $(<D)/.libs/$(@F) $@
all-local: $(STAGED)
.PHONY: bench bundle check-gpu deb fuzz helpers

include tracepoints/fragment.am
include src/fragment.am
if WITH_COMMAND
include tools/fragment.am
include docs/fragment.am
include packaging/fragment.am
endif
include tests/fragment.am
