AC_PREREQ([2.69])
AC_INIT([pfmtop], [1.0.0])
AC_CONFIG_SRCDIR([ui/cli/main.c])

AC_PROG_CC
AC_CHECK_TOOL([AR], [ar], [ar])
AC_ARG_VAR([PKG_CONFIG], [the pkg-config program])
AC_CHECK_TOOL([PKG_CONFIG], [pkg-config])
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is missing; install the package pkgconf])])

dnl Every library is tried before giving up, so that one run names all that is missing.
missing=
DEP_CFLAGS=
DEP_LIBS=
MODULES=

dnl PFMTOP_LACKS(LIBRARY, DEBIAN PACKAGE, FEDORA PACKAGE)
AC_DEFUN([PFMTOP_LACKS], [missing="$missing
  $1: install $2 (Debian, Ubuntu) or $3 (Fedora, RHEL)"])

dnl PFMTOP_USE(PKG-CONFIG MODULE, [LINKER FLAGS IN PLACE OF THE MODULE'S])
AC_DEFUN([PFMTOP_USE], [
	DEP_CFLAGS="$DEP_CFLAGS $($PKG_CONFIG --cflags $1 | sed 's/^-I/-isystem/; s/ -I/ -isystem/g')"
	DEP_LIBS="$DEP_LIBS m4_default([$2], [$($PKG_CONFIG --libs $1)])"
	MODULES="$MODULES $1"
])

dnl PFMTOP_MODULE(PKG-CONFIG MODULE, DEBIAN PACKAGE, FEDORA PACKAGE)
AC_DEFUN([PFMTOP_MODULE], [
	AC_MSG_CHECKING([for $1])
	AS_IF([$PKG_CONFIG --exists $1], [
		AC_MSG_RESULT([yes])
		PFMTOP_USE([$1])
	], [
		AC_MSG_RESULT([no])
		PFMTOP_LACKS([$1], [$2], [$3])
	])
])

PFMTOP_MODULE([ncursesw], [libncurses-dev], [ncurses-devel])
PFMTOP_MODULE([jansson], [libjansson-dev], [jansson-devel])
PFMTOP_MODULE([inih], [libinih-dev], [inih-devel])
PFMTOP_MODULE([libdw], [libdw-dev], [elfutils-devel])
PFMTOP_MODULE([libelf], [libelf-dev], [elfutils-libelf-devel])
PFMTOP_MODULE([zlib], [zlib1g-dev], [zlib-devel])
PFMTOP_MODULE([liblzma], [liblzma-dev], [xz-devel])
PFMTOP_MODULE([sqlite3], [libsqlite3-dev], [sqlite-devel])

AC_MSG_CHECKING([for procps-ng's library])
AS_IF([$PKG_CONFIG --exists libproc2], [
	AC_MSG_RESULT([libproc2])
	PFMTOP_USE([libproc2])
	DEP_CFLAGS="$DEP_CFLAGS -DHAVE_LIBPROC2"
], [$PKG_CONFIG --exists libprocps], [
	AC_MSG_RESULT([libprocps])
	PFMTOP_USE([libprocps])
], [
	AC_MSG_RESULT([no])
	PFMTOP_LACKS([libproc2 or libprocps], [libproc2-dev or libprocps-dev], [procps-ng-devel])
])

have_pfm=no
AC_CHECK_HEADER([perfmon/pfmlib.h], [AC_CHECK_LIB([pfm], [pfm_get_os_event_encoding], [have_pfm=yes])])
AS_IF([test $have_pfm = yes], [DEP_LIBS="$DEP_LIBS -lpfm"],
	[PFMTOP_LACKS([libpfm4], [libpfm4-dev], [libpfm-devel])])
AC_CHECK_LIB([iberty], [rust_demangle_callback], [DEP_LIBS="$DEP_LIBS -liberty"],
	[PFMTOP_LACKS([libiberty], [libiberty-dev], [binutils-devel])])
dnl Debian keeps its headers in a folder of their own.
AC_CHECK_HEADER([libiberty/demangle.h], [DEP_CFLAGS="$DEP_CFLAGS -DHAVE_LIBIBERTY_FOLDER"], [],
	[#define HAVE_DECL_BASENAME 1])
AC_CHECK_HEADER([uthash.h], [], [PFMTOP_LACKS([uthash], [uthash-dev], [uthash-devel])])
AC_CHECK_MEMBER([struct perf_event_attr.text_poke], [],
	[PFMTOP_LACKS([the headers of Linux 5.10 or later], [linux-libc-dev], [kernel-headers])],
	[[#include <linux/perf_event.h>]])

AS_IF([test -n "$missing"], [AC_MSG_ERROR([these libraries are missing:$missing])])

dnl src/base/compat.h supplies what older systems lack.
LACKS=
AC_CHECK_FUNC([closefrom], [], [LACKS="$LACKS CLOSEFROM"])
AC_CHECK_FUNC([mallinfo2], [], [LACKS="$LACKS MALLINFO2"])
AC_CHECK_FUNC([sigabbrev_np], [], [LACKS="$LACKS SIGABBREV_NP"])
AC_CHECK_MEMBER([struct perf_event_attr.inherit_thread], [], [LACKS="$LACKS INHERIT_THREAD"],
	[[#include <linux/perf_event.h>]])

dnl The disassembler is optional, and is loaded at run time.
AC_ARG_WITH([capstone], [AS_HELP_STRING([--without-capstone], [leave out the disassembler])])
AC_MSG_CHECKING([whether to build the disassembler])
AS_IF([test "$with_capstone" != no && $PKG_CONFIG --atleast-version=4 capstone], [
	AC_MSG_RESULT([yes])
	PFMTOP_USE([capstone], [ ])
	DEP_CFLAGS="$DEP_CFLAGS -DHAVE_CAPSTONE"
], [
	AC_MSG_RESULT([no])
	no_capstone="capstone 4 or later is missing; install libcapstone-dev (Debian, Ubuntu) or capstone-devel (Fedora, RHEL)"
	AS_IF([test "$with_capstone" = yes], [AC_MSG_ERROR([the disassembler cannot be built: $no_capstone])],
		[test "$with_capstone" != no],
		[AC_MSG_WARN([the disassembler, which annotated code and pfmtop calls need, is left out: $no_capstone])])
])

dnl The BPF engine is optional. Its programs take addresses to have 64 bits, and are built for a little-endian machine.
AC_ARG_WITH([bpf], [AS_HELP_STRING([--without-bpf], [leave out the BPF engine, which needs clang and libbpf])])
AC_ARG_VAR([CLANG], [the clang that compiles the BPF programs])
AC_CHECK_PROGS([CLANG], [clang clang-21 clang-20 clang-19 clang-18 clang-17 clang-16 clang-15 clang-14])
AC_MSG_CHECKING([whether to build the BPF engine])
AS_IF([test "$with_bpf" = no], [no_bpf="--without-bpf was given"],
	[! $PKG_CONFIG --exists libbpf],
	[no_bpf="libbpf is missing; install libbpf-dev (Debian, Ubuntu) or libbpf-devel (Fedora, RHEL)"],
	[! $PKG_CONFIG --atleast-version=1.0 libbpf],
	[no_bpf="libbpf $($PKG_CONFIG --modversion libbpf) is older than 1.0; install a newer one, or copy the program of make portable from a newer release"],
	[! echo 'int one;' | ${CLANG:-false} -target bpfel -x c -c -o /dev/null - 2>&AS_MESSAGE_LOG_FD],
	[no_bpf="there is no clang that compiles for BPF; install clang"],
	[AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
		#if __SIZEOF_POINTER__ != 8 || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
		#error
		#endif]])], [no_bpf=], [no_bpf="it needs a 64-bit little-endian machine"])])
AS_IF([test -z "$no_bpf"], [
	AC_MSG_RESULT([yes])
	HAVE_BPF=yes
	DEP_CFLAGS="$DEP_CFLAGS -DHAVE_BPF"
	PFMTOP_USE([libbpf])
], [
	AC_MSG_RESULT([no])
	AS_IF([test "$with_bpf" = yes], [AC_MSG_ERROR([the BPF engine cannot be built: $no_bpf])],
		[test "$with_bpf" != no], [AC_MSG_WARN([the BPF engine is left out: $no_bpf])])
])

dnl Before version 12, gcc gives these warnings for sound code.
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
	#if !defined __clang__ && __GNUC__ < 12
	#error
	#endif]])], [], [FALSE_WARNINGS="-Wno-conversion -Wno-missing-field-initializers"])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])

AC_SUBST([DEP_CFLAGS])
AC_SUBST([DEP_LIBS])
AC_SUBST([HAVE_BPF])
AC_SUBST([FALSE_WARNINGS])
AC_SUBST([LACKS])
AC_SUBST([MODULES])
AC_SUBST([WERROR])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
