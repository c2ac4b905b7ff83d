AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -I$(builddir) \
	$(UNWIND_CFLAGS) $(DW_CFLAGS) $(SECCOMP_CFLAGS) $(ZSTD_CFLAGS) $(LZMA_CFLAGS) \
	$(SELINUX_CFLAGS) $(LIBBPF_CFLAGS)
# A recording must give the same text on every architecture.
AM_CFLAGS = -std=gnu11 -fsigned-char -ffp-contract=off $(WARNING_CFLAGS)
UTRACE_LIBS = libutrace.a $(UNWIND_LIBS) $(DW_LIBS) $(SECCOMP_LIBS) $(ZSTD_LIBS) $(LZMA_LIBS) \
	$(SELINUX_LIBS) $(IBERTY_LIBS) $(LIBBPF_LIBS)

# Each folder lists its own files and adds to these.
bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
noinst_LIBRARIES = libutrace.a
libutrace_a_SOURCES =
nodist_libutrace_a_SOURCES =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = build-aux/guest build-aux/guests build-aux/install-runtimes \
	build-aux/packages.sh build-aux/setup \
	debian/changelog debian/control debian/copyright debian/rules debian/source/format

# A folder of src/ may include only those before it here; build-aux/lint checks that.
include syscalls/files.am
include src/base/files.am
include src/abi/files.am
include src/event/files.am
include src/arch/files.am
include src/emit/files.am
include src/decode/files.am
include src/model/files.am
include src/filter/files.am
include src/proc/files.am
include src/symbols/files.am
include src/facts/files.am
include src/runtimes/files.am
include src/unwind/files.am
include src/locks/files.am
include src/waits/files.am
include src/uring/files.am
include src/perf/files.am
include src/tracer/files.am
include src/bpf/files.am
include src/run/files.am
include src/record/files.am
include src/report/files.am
include src/cli/files.am
include tests/files.am
include doc/files.am
