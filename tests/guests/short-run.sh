# shellcheck shell=sh
# What CI does in each guest: a few seconds with each engine. "make check-guests" does more.
set -eux

# Addresses, their alignment and random bytes differ between runs.
calls() {
	"$1" -o trace -e 'trace=!getrandom,munmap,set_tid_address' ls -l /etc/passwd >/dev/null
	sed 's/0x[0-9a-f]*/0x/g; s/, [0-9]* vars//; s/  */ /g' trace
}

utrace -k -e write -o trace echo hello
grep -q '^ > .*/libc.so.6(__libc_start_main' trace

if [ "$1" = old ]; then
	# Yama lets an ordinary user trace only its own children.
	setpriv --reuid=65534 --regid=65534 --clear-groups sh -c \
		'sleep 60 & utrace -p $!; kill $!' 2>&1 | grep -q ptrace_scope
else
	calls strace-7.2 | sed 1d >theirs
	calls utrace | sed 1d | diff theirs -
	for engine in --fast --no-stop; do
		utrace "$engine" -e write -o trace echo hello
		grep -q '^write(1, "hello\\n", 6) *= 6$' trace
	done
fi

for sample in "$UTRACE_SOURCE_DIR"/tests/recordings/format-2*.utrace; do
	utrace --replay="$sample" -v -y -Y -ttt -T --stack-trace=inline -o trace
	cmp trace "${sample%.utrace}.txt"
done
