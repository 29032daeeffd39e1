#!/bin/bash
# embedded.sh FOLDER LICENSE_FILE COMPILER LIBRARY...
# Gathers in FOLDER what the portable program carries inside it, and prints the assembly that includes it (portable.h).
# A LIBRARY is a name as the linker's -l takes it.
set -euo pipefail
folder=$1 own_licence=$2 compiler=$3
libraries=("${@:4}")
terminals=(xterm xterm-256color screen screen-256color tmux tmux-256color linux vt100 vt220)

die() { echo "make portable: $*" >&2; exit 1; }

# The terms under which pfmtop takes a library. One that is not listed stops the build.
licence_of() {
	case $1 in
	c | proc2 | procps) echo LGPL-2.1-or-later ;;
	dw | elf) echo LGPL-3.0-or-later ;;
	iberty) echo 'LGPL-2.1-or-later, and GPL-2.0-or-later with a linking exception' ;;
	gcc) echo 'GPL-3.0-or-later with the GCC Runtime Library Exception' ;;
	bpf) echo BSD-2-Clause ;;
	capstone) echo 'BSD-3-Clause and NCSA' ;;
	inih | zstd) echo BSD-3-Clause ;;
	jansson | pfm | ncursesw | tinfo) echo MIT ;;
	z) echo Zlib ;;
	bz2) echo bzip2-1.0.6 ;;
	lzma | sqlite3) echo 'public domain or 0BSD' ;;
	*) die "the licence of lib$1 is not known; add it to $0" ;;
	esac
}

package_of() { dpkg-query -S "$(realpath "$1")" | sed -n '1s/[:,].*//p'; }

# Prints a row of the table, and notes the package for its copyright file.
list_part() {
	packages+=("$2")
	printf '%-12s %-36s %s\n' "$1" "$(dpkg-query -W -f '${source:Package} ${source:Version}\n' "$2" | sed -n 1p)" "$3"
}

list_parts() {
	local library archive licence
	printf '%-12s %-36s %s\n' part 'source package' licence
	for library in "${libraries[@]}"; do
		archive=$($compiler -print-file-name="lib$library.a")
		[[ $archive == /* ]] ||
			die "there is no lib$library.a; install its -dev package (libzstd-dev and libbz2-dev are needed too)"
		licence=$(licence_of "$library")
		list_part "lib$library" "$(package_of "$archive")" "$licence"
	done
	list_part uthash uthash-dev BSD-1-Clause
	list_part C.UTF-8 libc-bin "$(licence_of c)"
	list_part terminfo ncurses-base "$(licence_of tinfo)"
}

print_licences() {
	local packages=() package file
	cat <<-TEXT
		This program is pfmtop, linked statically with the parts below, unchanged, as $(sed -n 's/^PRETTY_NAME=//p' /etc/os-release | tr -d '"')
		packages them. The source of each is its source package: apt-get source NAME=VERSION.

		Some parts are under the GNU Lesser General Public License. You may change them and link pfmtop with your versions:
		install them, and run "make portable" in pfmtop's source. You may also reverse engineer this program to debug such
		changes. Whoever passes this program on must pass on, or offer, the source of pfmtop and of those parts.

	TEXT
	list_parts
	printf '\n==== pfmtop\n\n' && cat "$own_licence"
	for package in $(printf '%s\n' "${packages[@]}" | sort -u); do
		printf '\n==== %s\n\n' "$package"
		cat "/usr/share/doc/$package/copyright" || die "reinstall $package with its files in /usr/share/doc"
	done
	for file in LGPL-2.1 LGPL-3 GPL-2 GPL-3; do
		printf '\n==== %s\n\n' "$file" && cat "/usr/share/common-licenses/$file"
	done
}

command -v dpkg-query >/dev/null ||
	die "it takes its static libraries from Debian or Ubuntu; run it there, and copy the program to this machine"
# An older C library would load the machine's libnss_files.so.
dpkg --compare-versions "$(getconf GNU_LIBC_VERSION | cut -d' ' -f2)" ge 2.34 ||
	die "it needs glibc 2.34; run it on Debian 12, Ubuntu 22.04 or later, and copy the program to this machine"
print_licences >"$folder/licences"
for terminal in "${terminals[@]}"; do
	description=$(infocmp -x -q -0 -Q2 "$terminal" | grep -o 'b64:.*')
	echo "$terminal $description"
done >"$folder/terminals"
cp /usr/lib/locale/C.utf8/LC_CTYPE "$folder/ctype"

echo '.section .note.GNU-stack, "", %progbits; .section .rodata'
for name in licences terminals ctype; do
	echo ".globl portable_$name, portable_${name}_end"
	echo "portable_$name: .incbin \"$folder/$name\"; portable_${name}_end: .byte 0"
done
