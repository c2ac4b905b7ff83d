/*
 * What file calls read and write through pointers. The test keeps every call from running.
 * Each argument names a group of calls, or is a number for statfs to find as the type.
 */
#include "files.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/uio.h>

#define SAMPLE_SIZE 512

static void *filled(size_t size, int byte)
{
	return memset(edge_alloc(size), byte, size);
}

static void *patterned(size_t size)
{
	return fill_pattern(edge_alloc(size), size);
}

/* Passes structs of SIZE bytes: zeros, ones, a pattern, and one that lacks its last byte. */
#define FOR_EACH_SAMPLE(p, size)                                                                   \
	for (void *samples[] = {filled(size, 0), filled(size, 0xff), patterned(size),              \
				patterned((size)-1), NULL},                                        \
		  **next = samples, *(p);                                                          \
	     ((p) = *next); next++)

static void status(void)
{
	static const struct {
		long call;
		size_t size, mode_offset;
	} forms[] = {
#ifdef __x86_64__
		{SYS_fstat, 144, 24},
#else
		{SYS_fstat, 64, 8},
		{SYS_fstat64, 96, 16},
		{SYS_oldfstat, 32, 4},
#endif
	};

	for (size_t i = 0; i < COUNT_OF(forms); i++) {
		char *device = patterned(forms[i].size);

		FOR_EACH_SAMPLE(p, forms[i].size)
		raw(forms[i].call, 0, p);
		memcpy(device + forms[i].mode_offset, &(uint32_t){S_IFCHR | 0620}, 4);
		raw(forms[i].call, 0, device);
	}
	FOR_EACH_SAMPLE(p, 15 * sizeof(long) + PER_ABI(0, 4))
	raw(SYS_statfs, "/", p);
#ifdef __x86_64__
	FOR_EACH_SAMPLE(p, 32)
	raw(SYS_ustat, 0x103, p);
#else
	FOR_EACH_SAMPLE(p, 84)
	raw(SYS_fstatfs64, 0, 84, p);
	raw(SYS_statfs64, "/", 88, patterned(88));
	raw(SYS_statfs64, "/", 83, patterned(88));
#endif
}

static void extended_status(void)
{
	uint32_t *statx = patterned(256);
	uint64_t *attributes = edge_alloc(24);

	FOR_EACH_SAMPLE(p, 256)
	raw(SYS_statx, AT_FDCWD, "a", 0x4000, 0x7ff, p);
	statx[16] = 86400, statx[17] = 0, statx[18] = 5;
	for (unsigned bit = 0; bit < 24; bit++) {
		statx[0] = statx[2] = 1U << bit;
		raw(SYS_statx, 0, "", 0x6000, 0, statx);
	}
	for (unsigned bit = 0; bit < 33; bit++) {
		attributes[0] = attributes[2] = 1ULL << bit;
		raw(SYS_file_getattr, 0, "", attributes, 24);
		raw(SYS_openat2, 0, "", attributes, 24);
	}
	FOR_EACH_SAMPLE(p, 32)
	{
		static const size_t sizes[] = {23, 24, 32, 33, 4096, 4097};

		for (size_t i = 0; i < COUNT_OF(sizes); i++) {
			raw(SYS_openat2, AT_FDCWD, "a", p, sizes[i]);
			raw(SYS_file_getattr, AT_FDCWD, "a", p, sizes[i]);
			raw(SYS_file_setattr, AT_FDCWD, "a", p, sizes[i]);
		}
	}
	FOR_EACH_SAMPLE(p, 40)
	raw(SYS_cachestat, 0, p, p);
}

static void handles(void)
{
	static const uint32_t lengths[] = {0, 8, 128, 129};
	uint32_t *handle = patterned(8 + 128);
	int *mount_id = EDGE(int, 7);

	for (size_t i = 0; i < COUNT_OF(lengths); i++) {
		handle[0] = lengths[i];
		raw(SYS_name_to_handle_at, AT_FDCWD, "a", handle, mount_id);
		raw(SYS_open_by_handle_at, 0, handle, O_PATH);
	}
	raw(SYS_name_to_handle_at, 0, "a", BAD_POINTER, mount_id);
	raw(SYS_name_to_handle_at, 0, "a", handle, BAD_POINTER);
	raw(SYS_name_to_handle_at, 0, "a", patterned(8), mount_id);
	raw(SYS_open_by_handle_at, 0, patterned(9));
	raw(SYS_open_by_handle_at, 0, filled(8, 0));
}

static void times(void)
{
	static const long values[][4] = {
		{0, 0, 1, 1},
		{-1, 999999, 1700000000, 1000000},
		{5, UTIME_NOW, 6, UTIME_OMIT},
		{5, 999999999, 6, 1000000000},
	};

	for (size_t i = 0; i < COUNT_OF(values); i++) {
		const long *v = values[i];

		raw(SYS_utime, "a", edge_copy(v, 2 * sizeof *v));
		raw(SYS_utimes, "a", edge_copy(v, 4 * sizeof *v));
		raw(SYS_futimesat, 0, "a", edge_copy(v, 4 * sizeof *v));
		raw(SYS_utimensat, 0, "a", edge_copy(v, 4 * sizeof *v));
#ifndef __x86_64__
		raw(SYS_utimensat_time64, 0, "a",
		    edge_copy((int64_t[]){v[0], v[1], v[2], v[3]}, 32));
#endif
	}
	raw(SYS_utimes, "a", patterned(3 * sizeof(long)));
	raw(SYS_utimensat, 0, "a", patterned(3 * sizeof(long)));
}

static void xattrs(void)
{
	static const size_t sizes[] = {0, 1, 3, 4, 5, 6, 32, 33, 65536, 65537};
	char *value = filled(100, 'v');
	struct {
		uint64_t value;
		uint32_t size, flags;
		uint64_t future;
	} args = {(uintptr_t)value, 0, 1, 9};

	value[2] = 0;
	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		raw(SYS_setxattr, "a", "user.a", value, sizes[i]);
		raw(SYS_getxattr, "a", "user.a", value, sizes[i]);
		raw(SYS_listxattr, "a", value, sizes[i]);
		raw(SYS_listxattrat, 0, "a", 0, value, sizes[i]);
		args.size = sizes[i];
		for (size_t size = 15; size < 25; size += size == 15 ? 1 : 8) {
			raw(SYS_setxattrat, 0, "a", 0, "user.a", edge_copy(&args, size), size);
			raw(SYS_getxattrat, 0, "a", 0, "user.a", edge_copy(&args, size), size);
		}
	}
	raw(SYS_fsetxattr, 0, "user.a", patterned(2), 3);
}

static void names(void)
{
	FOR_EACH_SAMPLE(p, 3)
	{
		raw(SYS_getcwd, p, 100);
		raw(SYS_readlinkat, 0, "a", p, 100);
	}
	raw(SYS_getcwd, edge_string("/a"), 100);
	raw(SYS_getcwd, filled(100, 'x'), 100);
}

/* A name of NAME_LENGTH letters, in an entry that claims to have LENGTH bytes. */
static char *put_entry(char *at, bool is_64, uint16_t length, size_t name_length, int type)
{
	size_t word = is_64 ? 8 : sizeof(long);
	char *name = at + 2 * word + 2 + is_64;

	fill_pattern(at, 2 * word);
	memcpy(at + 2 * word, &length, sizeof length);
	memset(name, 'n', name_length);
	name[name_length] = 0;
	*(is_64 ? name - 1 : at + (length ? length - 1 : 0)) = (char)type;
	return at + length;
}

/* The lengths are chosen for a result of 72 or 384. */
static void directories(void)
{
	static const uint16_t lengths[] = {0, 10, 11, 18, 19, 20, 24, 40, 48, 56, 360};

	for (int is_64 = 0; is_64 < 2; is_64++) {
		long call = is_64 ? SYS_getdents64 : SYS_getdents;
		char *all = edge_alloc(16 * 24);
		char *pair = edge_alloc(SAMPLE_SIZE);

		for (int type = 0; type < 16; type++)
			put_entry(all + type * 24, is_64, 24, 3, type);
		raw(call, 0, all, 4096);
		raw(call, 0, all, 71);
		for (size_t size = 0; size < 50; size++)
			raw(call, 0, edge_copy(all, size), 4096);
		for (size_t i = 0; i < COUNT_OF(lengths); i++) {
			put_entry(put_entry(pair, is_64, 24, 1, DT_REG), is_64, lengths[i], 300,
				  DT_DIR);
			raw(call, 0, pair, 4096);
		}
	}
#ifndef __x86_64__
	char *old = edge_alloc(SAMPLE_SIZE);

	for (size_t i = 0; i < COUNT_OF(lengths); i++) {
		put_entry(old, false, lengths[i], 300, 'n');
		raw(SYS_readdir, 0, old, 1);
		put_entry(old, false, lengths[i], lengths[i], 'n');
		raw(SYS_readdir, 0, old, 1);
		raw(SYS_readdir, 0, edge_copy(old, 21), 2);
	}
#endif
}

static void locks(void)
{
	static const int ops[] = {5, 6, 7, 12, 13, 14, 15, 16, 36, 37, 38};
	static const long calls[] = {SYS_fcntl, PER_ABI(SYS_fcntl, SYS_fcntl64)};

	FOR_EACH_SAMPLE(p, PER_ABI(32, 24))
	{
		for (size_t i = 0; i < COUNT_OF(ops); i++)
			for (size_t j = 0; j < PER_ABI(1, 2); j++)
				raw(calls[j], 0, ops[i], p);
	}
	for (short value = 0; value < 9; value++) {
		raw(SYS_fcntl, 0, F_SETLK, EDGE(struct flock, value, value, 1, 2));
		raw(SYS_fcntl, 0, 15, EDGE(uint64_t, value));
	}
}

static void hints(void)
{
	FOR_EACH_SAMPLE(p, 8)
	{
		for (int op = 1035; op <= 1040; op++)
			raw(SYS_fcntl, 0, op, p);
	}
	for (uint64_t hint = 0; hint < 7; hint++)
		raw(SYS_fcntl, 0, 1036, EDGE(uint64_t, hint));
}

static void transfers(void)
{
	struct iovec vectors[] = {
		{edge_string("ab"), 2}, {NULL, 0}, {patterned(40), 40}, {BAD_POINTER, 1},
		{patterned(2), 3},      {NULL, 1}, {patterned(1), 1},
	};
	void *iov = edge_copy(vectors, sizeof vectors);

	for (size_t count = 0; count <= COUNT_OF(vectors) + 1; count += 1 + (count == 1) * 4) {
		raw(SYS_readv, 0, iov, count);
		raw(SYS_writev, 0, iov, count);
		raw(SYS_preadv, 0, iov, count, ARG64(1ULL << 40));
		raw(SYS_pwritev, 0, iov, count, ARG64(1ULL << 40));
		raw(SYS_preadv2, 0, iov, count, 1, 2, 4);
		raw(SYS_pwritev2, 0, iov, count, 1, 2, 4);
		raw(SYS_vmsplice, 0, iov, count);
	}
	FOR_EACH_SAMPLE(p, 8)
	{
		raw(SYS_pread64, 0, p, 8, ARG64(-1));
		raw(SYS_pwrite64, 0, p, 8, ARG64(-1));
		raw(SYS_sendfile, 0, 0, p, 0);
		raw(SYS_sendfile, 0, 0, p, 9);
		raw(SYS_splice, 0, p, 0, p, 9);
		raw(SYS_copy_file_range, 0, p, 0, p, 9);
		raw(SYS_pipe, p);
		raw(SYS_pipe2, p, O_CLOEXEC);
#ifndef __x86_64__
		raw(SYS_sendfile64, 0, 0, p, 9);
		raw(SYS__llseek, 0, 1, 2, p, SEEK_CUR);
#endif
	}
}

static void polls(void)
{
	struct pollfd *fds = edge_alloc(18 * sizeof *fds);
	struct timespec *timeout = EDGE(struct timespec, 1, 2);
	uint64_t *mask = EDGE(uint64_t, 2);

	for (int i = 0; i < 16; i++)
		fds[i + 1] = (struct pollfd){i - 1, (short)(1 << i), (short)(1 << i)};
	for (int count = 0; count < 20; count += count == 2 ? 16 : 1) {
		raw(SYS_poll, fds, count, -1);
		raw(SYS_ppoll, fds, count, timeout, mask, 8);
	}
	raw(SYS_poll, fds + 17, 2);
	raw(SYS_ppoll, BAD_POINTER, 1, timeout, mask, 4);
	raw(SYS_ppoll, NULL, 1, timeout, mask, 16);
	raw(SYS_ppoll, fds, 2, BAD_POINTER, BAD_POINTER, 8);
#ifndef __x86_64__
	raw(SYS_ppoll_time64, fds, 2, patterned(16), mask, 8);
#endif
}

static void selects(void)
{
	static const int counts[] = {-1, 0, 1, 33, 64, 65, 1 << 30};
	uint64_t *first = EDGE(uint64_t, 1), *empty = EDGE(uint64_t, 0), *many = patterned(8);
	void *timeout = patterned(2 * sizeof(long));
	struct iovec *mask = EDGE(struct iovec, EDGE(uint64_t, 2), 8);

	for (size_t i = 0; i < COUNT_OF(counts); i++) {
		raw(PER_ABI(SYS_select, SYS__newselect), counts[i], first, many, first, timeout);
		raw(SYS_pselect6, counts[i], empty, NULL, first, NULL, mask);
		raw(SYS_pselect6, counts[i], BAD_POINTER, empty, first, timeout, BAD_POINTER);
#ifndef __x86_64__
		long block[] = {counts[i], (long)first, (long)many, 0, (long)timeout};

		raw(SYS_select, edge_copy(block, sizeof block));
		raw(SYS_pselect6_time64, counts[i], first, NULL, NULL, patterned(16), mask);
#endif
	}
}

static void epolls(void)
{
	struct epoll_event *events = edge_alloc(32 * sizeof *events);
	uint64_t *mask = EDGE(uint64_t, 2);

	for (unsigned bit = 0; bit < 32; bit++) {
		events[bit] = (struct epoll_event){1U << bit, {.u64 = 3ULL << 2 * bit}};
		raw(SYS_epoll_ctl, 0, bit % 4, 0, events + bit);
	}
	raw(SYS_epoll_wait, 0, events, 32, -1);
	raw(SYS_epoll_wait, 0, events + 31, 32, -1);
	raw(SYS_epoll_pwait, 0, events, 1, 5, mask, 8);
	raw(SYS_epoll_pwait, 0, BAD_POINTER, 1, 5, mask, 7);
	raw(SYS_epoll_pwait2, 0, events, 1, patterned(16), mask, 8);
}

static void aio(void)
{
	struct iovec *vector = EDGE(struct iovec, edge_string("abc"), 2);
	struct iocb *iocb = edge_alloc(sizeof *iocb);
	struct iocb **list = edge_copy((void *[]){iocb, NULL, patterned(63)}, 3 * sizeof(void *));

	for (uint16_t op = 0; op < 10; op++) {
		*iocb = (struct iocb){.aio_lio_opcode = op};
		raw(SYS_io_submit, 1, 1, list);
		for (unsigned flags = 0; flags < 5; flags++) {
			fill_pattern(iocb, sizeof *iocb);
			iocb->aio_lio_opcode = op;
			iocb->aio_reqprio = 0x4005;
			iocb->aio_rw_flags = 1;
			iocb->aio_buf = (uintptr_t)vector;
			iocb->aio_nbytes = 1;
			iocb->aio_flags = flags;
			iocb->aio_fildes = iocb->aio_resfd = 0;
			raw(SYS_io_submit, 1, 1, list);
		}
		iocb->aio_buf |= 1ULL << 40;
		iocb->aio_resfd = 9;
		raw(SYS_io_submit, 1, 1, list);
		raw(SYS_io_cancel, 1, iocb, patterned(32));
	}
	raw(SYS_io_submit, 1, 4, list);
	raw(SYS_io_submit, 1, 0, list);
	raw(SYS_io_submit, 1, -1, list);
}

static void aio_events(void)
{
	struct iovec *mask = EDGE(struct iovec, EDGE(uint64_t, 2), 8);
	void *timeout = patterned(2 * sizeof(long));

	FOR_EACH_SAMPLE(p, sizeof(long))
	raw(SYS_io_setup, 1, p);
	FOR_EACH_SAMPLE(p, 3 * 32)
	{
		raw(SYS_io_getevents, 1, 1, 3, p, timeout);
		raw(SYS_io_pgetevents, 1, 1, 3, p, timeout, mask);
	}
#ifndef __x86_64__
	raw(SYS_io_pgetevents_time64, 1, 1, 3, NULL, patterned(16), mask);
#endif
}

/* Where strace 7.2 prints something false. */
static void corrections(void)
{
	uint64_t *first = EDGE(uint64_t, 1), *empty = EDGE(uint64_t, 0);
	struct pollfd *fds = edge_alloc(60 * sizeof *fds);

	for (int i = 0; i < 60; i++)
		fds[i] = (struct pollfd){i, POLLIN, POLLIN};
	raw(SYS_poll, fds, 60, 0);
	raw(SYS_pselect6, 1, first, empty, first);
	raw(SYS_statx, 0, "", 0, 0);
	raw(SYS_setxattr, "a", "b", filled(40, 0), 40);
	raw(SYS_name_to_handle_at, 0, "", filled(8, 0), EDGE(uint64_t, 1ULL << 32), 1);
#ifndef __x86_64__
	raw(SYS_oldfstat, 0, filled(32, 0));
	raw(SYS_ustat, 0, edge_copy((uint32_t[5]){1, 2}, 20));
#endif
}

#define GROUP(function)                                                                            \
	{                                                                                          \
#function, function                                                                \
	}

static const struct {
	const char *name;
	void (*run)(void);
} groups[] = {
	GROUP(status),      GROUP(extended_status), GROUP(handles), GROUP(times), GROUP(xattrs),
	GROUP(names),       GROUP(directories),     GROUP(locks),   GROUP(hints), GROUP(transfers),
	GROUP(polls),       GROUP(selects),         GROUP(epolls),  GROUP(aio),   GROUP(aio_events),
	GROUP(corrections),
};

int main(int argc, char **argv)
{
	probe_begin();
	for (int i = 1; i < argc; i++) {
		unsigned long type = strtoul(argv[i], NULL, 0);
		size_t group = 0;

		if (type) {
			raw(SYS_fstatfs, 0, edge_copy((unsigned long[16]){type}, 16 * sizeof type));
			continue;
		}
		while (strcmp(groups[group].name, argv[i]) != 0)
			REQUIRE(++group < COUNT_OF(groups));
		groups[group].run();
	}
	probe_end();
	return 0;
}
