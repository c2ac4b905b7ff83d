/* The numbers that file calls take. The test keeps every call from running. */
#include "files.h"

struct argument {
	long call;
	unsigned position;
};

static const long calls[] = {
	/* clang-format off */
	SYS_access, SYS_chdir, SYS_chmod, SYS_chown, SYS_chroot, SYS_close, SYS_close_range,
	SYS_copy_file_range, SYS_creat, SYS_dup, SYS_dup2, SYS_dup3, SYS_epoll_create,
	SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_epoll_pwait2, SYS_epoll_wait,
	SYS_eventfd, SYS_eventfd2, SYS_faccessat, SYS_faccessat2, SYS_fadvise64, SYS_fallocate,
	SYS_fanotify_init, SYS_fanotify_mark, SYS_fchdir, SYS_fchmod, SYS_fchmodat, SYS_fchown,
	SYS_fchownat, SYS_fcntl, SYS_fdatasync, SYS_fgetxattr, SYS_flistxattr, SYS_flock,
	SYS_fremovexattr, SYS_fsetxattr, SYS_fstat, SYS_fstatfs, SYS_fsync, SYS_ftruncate,
	SYS_futimesat, SYS_getcwd, SYS_getdents, SYS_getdents64, SYS_getxattr, SYS_inotify_add_watch,
	SYS_inotify_init, SYS_inotify_init1, SYS_inotify_rm_watch, SYS_io_cancel, SYS_io_destroy,
	SYS_io_getevents, SYS_io_pgetevents, SYS_io_setup, SYS_io_submit, SYS_lchown, SYS_lgetxattr,
	SYS_link, SYS_linkat, SYS_listxattr, SYS_llistxattr, SYS_lremovexattr, SYS_lseek,
	SYS_lsetxattr, SYS_lstat, SYS_mkdir, SYS_mkdirat, SYS_mknod, SYS_mknodat,
	SYS_name_to_handle_at, SYS_open, SYS_open_by_handle_at, SYS_openat, SYS_openat2, SYS_pipe,
	SYS_pipe2, SYS_poll, SYS_ppoll, SYS_pread64, SYS_preadv, SYS_preadv2, SYS_pselect6,
	SYS_pwrite64, SYS_pwritev, SYS_pwritev2, SYS_read, SYS_readahead, SYS_readlink,
	SYS_readlinkat, SYS_readv, SYS_removexattr, SYS_rename, SYS_renameat, SYS_renameat2,
	SYS_rmdir, SYS_select, SYS_sendfile, SYS_setxattr, SYS_splice, SYS_stat, SYS_statfs,
	SYS_symlink, SYS_symlinkat, SYS_sync, SYS_sync_file_range, SYS_syncfs, SYS_tee, SYS_truncate,
	SYS_umask, SYS_unlink, SYS_unlinkat, SYS_ustat, SYS_utime, SYS_utimensat, SYS_utimes,
	SYS_vmsplice, SYS_write, SYS_writev, SYS_cachestat, SYS_fchmodat2, SYS_setxattrat,
	SYS_getxattrat, SYS_listxattrat, SYS_removexattrat, SYS_file_getattr, SYS_file_setattr,
#ifdef __x86_64__
	SYS_newfstatat,
#else
	SYS__llseek, SYS__newselect, SYS_chown32, SYS_fadvise64_64, SYS_fchown32, SYS_fcntl64,
	SYS_fstat64, SYS_fstatat64, SYS_fstatfs64, SYS_ftruncate64, SYS_io_pgetevents_time64,
	SYS_lchown32, SYS_lstat64, SYS_oldfstat, SYS_oldlstat, SYS_oldstat, SYS_ppoll_time64,
	SYS_pselect6_time64, SYS_readdir, SYS_sendfile64, SYS_stat64, SYS_statfs64, SYS_truncate64,
	SYS_utimensat_time64,
#endif
	/* clang-format on */
};

static const struct argument flags[] = {
	/* clang-format off */
	{SYS_access, 1}, {SYS_close_range, 2}, {SYS_epoll_create1, 0}, {SYS_eventfd2, 1},
	{SYS_faccessat2, 3}, {SYS_fallocate, 1}, {SYS_fanotify_init, 0}, {SYS_fanotify_mark, 1},
	{SYS_fanotify_mark, 2}, {SYS_fchmodat2, 3}, {SYS_flock, 1}, {SYS_fsetxattr, 4},
	{SYS_inotify_add_watch, 2}, {SYS_inotify_init1, 0}, {SYS_name_to_handle_at, 4},
	{SYS_open, 1}, {SYS_preadv2, 5}, {SYS_renameat2, 4}, {SYS_tee, 3}, {SYS_unlinkat, 2},
	{SYS_sync_file_range, PER_ABI(3, 5)},
	/* clang-format on */
};

static const struct argument enums[] = {
	{SYS_lseek, 2},
	{SYS_epoll_ctl, 1},
	{SYS_fadvise64, PER_ABI(3, 4)},
};

static void call_with(struct argument argument, unsigned long value)
{
	unsigned long a[6] = {0};

	a[argument.position] = value;
	raw(argument.call, a[0], a[1], a[2], a[3], a[4], a[5]);
}

static void call_each(void)
{
	const char *name = edge_string("a name that is longer than the limit for strings");

	for (size_t i = 0; i < COUNT_OF(calls); i++) {
		raw(calls[i]);
		raw(calls[i], -1, -1, -1, -1, -1, -1);
		raw(calls[i], DIRTY(0), DIRTY(1), DIRTY(2), DIRTY(3), DIRTY(4), DIRTY(5));
		raw(calls[i], -100, -100, -100, -100, -100, -100);
	}
	raw(SYS_renameat2, -100, name, 0, name, 1);
	raw(SYS_symlinkat, name, -100, name);
	raw(SYS_fremovexattr, 0, name);
	raw(SYS_chown, name, 0xffff, 0x12345);
}

static void sweep_fcntl(long call)
{
	for (unsigned op = 0; op < 1044; op = op == 40 ? 1023 : op + 1) {
		raw(call, 0, op, 0);
		raw(call, 0, op, 2);
		raw(call, 0, DIRTY(op), -1);
	}
}

int main(void)
{
	probe_begin();
	call_each();
	for (size_t i = 0; i < COUNT_OF(flags); i++) {
		for (unsigned bit = 0; bit < 32; bit++)
			call_with(flags[i], 1UL << bit);
	}
	for (size_t i = 0; i < COUNT_OF(enums); i++) {
		for (unsigned value = 0; value < 8; value++)
			call_with(enums[i], value);
	}
	/* With AT_STATX_SYNC_AS_STAT, strace prints no number under -X raw. */
	for (unsigned bit = 0; bit < 32; bit++)
		raw(SYS_statx, 0, NULL, 0x2000 | 1UL << bit, 1UL << bit);
	for (unsigned format = 0; format < 16; format++)
		raw(SYS_mknod, NULL, format << 12 | 04640, 0x12345678);
	sweep_fcntl(PER_ABI(SYS_fcntl, SYS_fcntl64));
	probe_end();
	return 0;
}
