/* Odd uses of ordinary calls. The argument names a part; each says what must be injected. */
#include "probe.h"

#include <fcntl.h>
#include <linux/kd.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

#define DUMP_PIECE 65536

/* ioctl */
static void use_ports(void)
{
	static const long ports[] = {0x3b3, 0x3b4, 0x3df, 0x3e0};

	for (size_t i = 0; i < COUNT_OF(ports); i++)
		raw(SYS_ioctl, -1, KDADDIO, ports[i]);
}

/* Nothing. With a time-out of zero, only some of these sets can be read to their end. */
static void select_from_cut_sets(void)
{
	static const long counts[] = {8, 64, 65, 129};
	const uint64_t seventh[2] = {1 << 7};

	REQUIRE(dup2(open("/dev/null", O_RDONLY), 7) == 7);
	for (size_t i = 0; i < COUNT_OF(counts); i++)
		for (size_t size = 4; size <= sizeof seventh; size *= 2)
			raw(SYS_select, counts[i], edge_copy(seventh, size), 0, 0,
			    EDGE(struct timeval, 0));
}

/* pwrite64 */
static void write_past_the_end(void)
{
	const char *text = fill_pattern(edge_alloc(DUMP_PIECE), DUMP_PIECE);

	raw(SYS_pwrite64, 9, text, DUMP_PIECE + 1);
	raw(SYS_pwrite64, 9, text + DUMP_PIECE - 4, 5);
}

/* dup, or pokes at chdir */
static void be_tampered_with(void)
{
	raw(SYS_dup, -1);
	raw(SYS_chdir, edge_string("a"));
	raw(SYS_chdir, NULL);
}

/* Nothing. The child's end closes the pipe, and the tracer is then given time to hear of it. */
static void make_stranger(long flags)
{
	int ends[2];
	char byte;

	REQUIRE(pipe(ends) == 0);

	long child = raw(SYS_clone, flags | SIGCHLD);
	if (child == 0)
		_exit(0);
	close(ends[1]);
	REQUIRE(read(ends[0], &byte, 1) == 0);
	if (flags & CLONE_PARENT)
		while (kill((pid_t)child, 0) == 0)
			sched_yield();
	else
		waitpid((pid_t)child, NULL, 0);
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	probe_begin();
	if (!strcmp(argv[1], "ports"))
		use_ports();
	else if (!strcmp(argv[1], "sets"))
		select_from_cut_sets();
	else if (!strcmp(argv[1], "dump"))
		write_past_the_end();
	else if (!strcmp(argv[1], "tampered"))
		be_tampered_with();
	else
		make_stranger(strcmp(argv[1], "sibling") == 0 ? CLONE_PARENT : CLONE_PTRACE);
	probe_end();
	return 0;
}
