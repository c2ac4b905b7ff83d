AC_PREREQ([2.69])
AC_INIT([utrace], [0.2.0])
AC_CONFIG_SRCDIR([src/base/buffer.c])
AC_CONFIG_AUX_DIR([build-aux/autotools])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_CANONICAL_HOST
AS_CASE([$host], [x86_64-*-linux* | aarch64-*-linux*], [],
	[AC_MSG_ERROR([utrace runs on Linux for x86-64 and aarch64 only, not on $host])])

AC_PROG_CC
AC_ARG_VAR([CC_FOR_BUILD], [when cross-compiling, the compiler for this machine])
AC_ARG_VAR([CFLAGS_FOR_BUILD], [its flags])
AS_IF([test "$cross_compiling" = no], [: "${CC_FOR_BUILD:=$CC}"])
: "${CC_FOR_BUILD:=cc}" "${CFLAGS_FOR_BUILD:=-g -O1}"
AC_SUBST([ARFLAGS], [cr])
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_LN_S

AC_ARG_ENABLE([strace-symlink],
	      [AS_HELP_STRING([--enable-strace-symlink], [install utrace under the name strace too])])
AM_CONDITIONAL([STRACE_SYMLINK], [test "$enable_strace_symlink" = yes])

dnl UTRACE_MISSING(what, Debian package, Fedora package)
dnl Collects what is missing, so that one run of configure names all of it.
missing=
AC_DEFUN([UTRACE_MISSING], [missing="$missing
  $1: install $2 (Debian) or $3 (Fedora)"])

m4_ifndef([PKG_PROG_PKG_CONFIG],
	  [m4_fatal([pkg-config is missing: install pkg-config (Debian) or pkgconf-pkg-config (Fedora)])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [UTRACE_MISSING([pkg-config], [pkg-config], [pkgconf-pkg-config])])

PKG_CHECK_MODULES([UNWIND], [libunwind-ptrace libunwind-generic], [],
		  [UTRACE_MISSING([libunwind-ptrace], [libunwind-dev], [libunwind-devel])])
PKG_CHECK_MODULES([DW], [libdw libelf], [],
		  [UTRACE_MISSING([libdw], [libdw-dev], [elfutils-devel])])
PKG_CHECK_MODULES([SECCOMP], [libseccomp], [],
		  [UTRACE_MISSING([libseccomp], [libseccomp-dev], [libseccomp-devel])])
PKG_CHECK_MODULES([ZSTD], [libzstd], [],
		  [UTRACE_MISSING([libzstd], [libzstd-dev], [libzstd-devel])])
PKG_CHECK_MODULES([LZMA], [liblzma], [], [UTRACE_MISSING([liblzma], [liblzma-dev], [xz-devel])])
PKG_CHECK_MODULES([SELINUX], [libselinux], [],
	[UTRACE_MISSING([libselinux], [libselinux1-dev], [libselinux-devel])])
AC_CHECK_LIB([iberty], [rust_demangle_callback], [AC_SUBST([IBERTY_LIBS], [-liberty])],
	     [UTRACE_MISSING([libiberty], [libiberty-dev], [binutils-devel])])
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([pthread_create], [pthread])

AC_ARG_WITH([bpf], [AS_HELP_STRING([--without-bpf], [leave out --fast and --no-stop])], [],
	    [with_bpf=yes])
AC_ARG_VAR([BPF_CC], [the compiler for the BPF programs, clang by default])
AS_IF([test "$with_bpf" != no], [
	PKG_CHECK_MODULES([LIBBPF], [libbpf >= 1.0], [],
			  [UTRACE_MISSING([libbpf, or use --without-bpf], [libbpf-dev], [libbpf-devel])])
	AC_CHECK_PROGS([BPF_CC], [clang])
	AS_IF([test -z "$BPF_CC"], [UTRACE_MISSING([clang, or use --without-bpf], [clang], [clang])])
	AC_PATH_PROG([BPFTOOL], [bpftool], [], [$PATH:/usr/sbin:/sbin])
	AS_IF([test -z "$BPFTOOL"],
	      [UTRACE_MISSING([bpftool, or use --without-bpf], [bpftool], [bpftool])])
	AC_DEFINE([HAVE_BPF], [1], [Whether the BPF engine is built.])
], [AC_DEFINE([HAVE_BPF], [0])])
AM_CONDITIONAL([HAVE_BPF], [test "$with_bpf" != no])

STATIC_LIBS=$($PKG_CONFIG --static --libs libunwind-ptrace libunwind-generic libdw libelf libseccomp \
	libzstd liblzma libselinux ${LIBBPF_LIBS:+libbpf} 2>&AS_MESSAGE_LOG_FD)
AC_SUBST([STATIC_LIBS])

AS_IF([test -n "$missing"], [AC_MSG_ERROR([these are missing:$missing])])

dnl The tests' tools do not hold up a build; "make check" fails without them.
PKG_CHECK_MODULES([CHECK], [check], [], [UTRACE_MISSING([libcheck], [check], [check-devel])])
AC_PATH_PROGS([PYTEST], [pytest-3 pytest])
AS_IF([test -z "$PYTEST"], [UTRACE_MISSING([pytest], [python3-pytest], [python3-pytest])])
dnl The benchmarks share the tests' modules, so they need the Python that pytest is installed for.
AC_PATH_PROG([PYTHON], [python3], [python3], [$(dirname "$PYTEST")$PATH_SEPARATOR$PATH])
AC_ARG_VAR([FUZZ_CC], [the compiler for the fuzzer, clang by default])
: "${FUZZ_CC:=clang}"
AC_MSG_CHECKING([whether $FUZZ_CC has libFuzzer])
AS_IF([echo 'int LLVMFuzzerTestOneInput(void) { return 0; }' |
	$FUZZ_CC -fsanitize=fuzzer,address -xc - -o conftest 2>&AS_MESSAGE_LOG_FD], [have_fuzzer=yes],
      [have_fuzzer=no; UTRACE_MISSING([libFuzzer], [clang and libclang-rt-dev], [clang])])
AC_MSG_RESULT([$have_fuzzer])
AM_CONDITIONAL([HAVE_FUZZER], [test "$have_fuzzer" = yes])
AS_IF([test -n "$missing"], [AC_MSG_WARN(["make check" also needs:$missing])])

WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2"
WARNING_CFLAGS="$WARNING_CFLAGS -Wundef -Wwrite-strings -Wvla -Wconversion -Wno-sign-conversion"
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

dnl The kernel's headers for this architecture are in a folder that clang does not search for BPF.
BPF_CFLAGS="-target bpf -mcpu=v3 -O2 -g -ffreestanding -DMACHINE_$host_cpu"
dnl In a sysroot, libbpf's folder also has a C library's headers, which must not hide clang's.
BPF_CFLAGS="$BPF_CFLAGS $(echo " $LIBBPF_CFLAGS" | sed 's/ -I/ -idirafter /g')"
BPF_CFLAGS="$BPF_CFLAGS -idirafter /usr/include/$($CC_FOR_BUILD -print-multiarch)"
BPF_CFLAGS="$BPF_CFLAGS -Wall -Wextra -Wshadow -Wno-unused-parameter -Wno-missing-field-initializers"
AS_IF([test "$enable_werror" = yes], [BPF_CFLAGS="$BPF_CFLAGS -Werror"])
AC_SUBST([BPF_CFLAGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
