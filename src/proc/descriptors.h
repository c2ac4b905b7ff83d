/* The open files of a thread, and our own. */
#pragma once

#include "proc/entry.h"
#include <sys/socket.h>
#include <sys/stat.h>

/* musl before 1.2.5 has no statx. */
#ifndef STATX_TYPE
#include <linux/stat.h>
#define AT_STATX_DONT_SYNC 0x4000
#endif

/* These replace the buffer's contents, and are false if FD is not open or may not be seen. */
bool proc_fd_path(pid_t tid, int fd, struct buffer *path);
bool proc_fd_info(pid_t tid, int fd, struct buffer *info);
/* Replaces LINK with the path of the link in /proc that stands for FD. */
const char *proc_fd_link(struct buffer *link, pid_t tid, int fd);
/* What the kernel remembers of the file. Its server, which might never answer, is not asked. */
bool proc_fd_status(pid_t tid, int fd, struct statx *file);

/* The flags that it was opened with, or -1. */
int proc_fd_flags(pid_t tid, int fd);
/* A descriptor of ours for the same socket or pipe, or -1. Needs Linux 5.6. */
int proc_fd_copy(pid_t tid, int fd);
/* Asks a socket for an option at SOL_SOCKET. */
bool proc_socket_option(pid_t tid, int fd, int name, void *value, socklen_t size);

/* Opens for reading the regular file that HANDLE, an O_PATH fd of ours, refers to. */
int proc_reopen(int handle);
/* Spares the standard three too. KEPT may be -1. */
void close_all_but(int kept);
