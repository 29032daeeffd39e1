# shellcheck shell=bash
# What pmu-guest and x86-guest share: packing a root file system, running QEMU, and fetching the command's result.
set -Eeuo pipefail
trap 'exit 125' ERR

tmp=$(mktemp -d) guest=
root=$tmp/root
trap '[[ -z $guest ]] || kill "$guest"; rm -rf "$tmp"' EXIT

die() { echo "${0##*/}: $*" >&2; exit 125; }

# private_apt PROGRAM ARGS: apt-get or apt-cache with lists and a cache of its own, and as if nothing were installed.
private_apt() {
	chmod 755 "$tmp" # apt downloads as an unprivileged user
	mkdir -p "$tmp"/{lists,cache/archives}/partial
	"$1" -qq -oDir::State::Lists="$tmp/lists" -oDir::State::status=/dev/null -oDir::Cache="$tmp/cache" \
		-oDebug::NoLocking=1 "${@:2}"
}

# start_root SYSROOT PAYLOAD_DIR COMMAND: fills $root with all but the libraries.
start_root() {
	[[ -d $2 ]] || die "$2 is not a directory"
	mkdir -p "$root"/{bin,dev,etc,lib,proc,sys,tmp,usr/lib}
	cp -a "$2/." "$root/payload"
	cp -a "$1/bin/busybox" "$root/bin"
	cp -a "$(find "$1" -type d -path '*/terminfo/x' -printf '%h' -quit)" "$root/etc"
	cp -a "$1/usr/lib/locale" "$root/usr/lib"
	printf '%s\n' "$3" >"$root/command"
	# perf's libraries are large: bring it only if COMMAND names it.
	! grep -qw perf "$root/command" || cp "$1/usr/bin/perf" "$root/bin"
	printf '%s\n' root:x:0:0::/:/bin/sh user:x:1000:1000::/tmp:/bin/sh >"$root/etc/passwd"
	printf '%s\n' root:x:0: user:x:1000: >"$root/etc/group"
}

# add_libraries READELF FOLDER...: copies into $root the libraries that its programs need, from the first folder that
# has each. glibc loads libgcc_s without naming it as needed.
add_libraries() {
	local lib from added=1
	while ((added)); do
		added=0
		for lib in libgcc_s.so.1 libcapstone.so.{4,5} $(find "$root" -type f -exec "$1" -d {} + 2>/dev/null |
			sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' | sort -u || true); do
			for from in "${@:2}"; do
				[[ -e $from/$lib && ! -e $root/lib/$lib ]] || continue
				cp -L "$from/$lib" "$root/lib/$lib"
				added=1
			done
		done
	done
}

# pack_root TTY [FIRST_COMMAND]: makes $tmp/initrd. Output goes to TTY; the kernel log and the exit status go to the
# console.
pack_root() {
	cat >"$root/init" <<-INIT
		#!/bin/busybox sh
		/bin/busybox --install -s /bin
		export PATH=/bin HOME=/tmp TERM=xterm LANG=C.UTF-8
		mount -t proc proc /proc
		mount -t sysfs sysfs /sys
		mount -t tracefs tracefs /sys/kernel/tracing
		mount -t devtmpfs devtmpfs /dev
		mkdir /dev/pts && mount -t devpts devpts /dev/pts
		chmod 1777 /tmp
		${2:-true} || poweroff -f
		exec 3<>/dev/$1
		stty raw -echo <&3
		cd /payload && sh /command </dev/null >&3 2>&3 3>&-
		status=\$?
		stty -raw <&3 # waits until the output has drained
		echo "guest-status=\$status"
		stty sane # the same for the console
		poweroff -f
	INIT
	chmod -R a+rX "$root"
	chmod +x "$root/init"
	(cd "$root" && find . | cpio -o -H newc -R 0:0 --quiet) >"$tmp/initrd"
}

# run_qemu SECONDS QEMU ARGS: boots $tmp/initrd, prints the output and exits with the command's status. ARGS must send
# the console to the file "console", and the command's terminal to the file "output".
run_qemu() {
	local rc=0 status
	cd "$tmp"
	# With a host thread per CPU, QEMU can run a stale copy of code that the kernel is patching, and the guest panics.
	timeout -k 5 "$@" -accel tcg,thread=single -m 1024 -nodefaults -nic none -display none -no-reboot -initrd initrd \
		</dev/null 2>errors &
	guest=$!
	wait "$guest" || rc=$?
	guest=
	[[ ! -e output ]] || cat output
	status=$(sed -n 's/.*guest-status=\([0-9]*\).*/\1/p' console 2>/dev/null || true)
	[[ -z $status ]] || exit "$status"
	tail -q -n 60 console errors >&2 2>/dev/null || true
	((rc == 124 || rc == 137)) || die "the guest stopped without a result"
	echo "${0##*/}: no result after $1 seconds" >&2
	exit 124
}
