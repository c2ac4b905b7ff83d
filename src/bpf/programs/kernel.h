/*
 * The kernel's types, with only the fields that are used. libbpf finds their offsets in the running
 * kernel's BTF. A name with a "___" suffix is another version's form of the same type.
 */
#pragma once

#include <linux/bpf.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct proc_ns_operations {
	const char *name;
};

struct ns_common {
	const struct proc_ns_operations *ops;
};

struct upid {
	int nr;
	void *ns;
};

struct pid {
	unsigned level;
	struct upid numbers[1];
};

struct super_block {
	uint32_t s_dev;
	unsigned long s_magic;
};

struct inode {
	unsigned short i_mode;
	struct super_block *i_sb;
	unsigned long i_ino;
	uint32_t i_rdev;
	void *i_private;
};

struct qstr {
	const char *name;
};

struct hlist_bl_node {
	void *pprev;
};

struct dentry_operations {
	void *d_dname;
};

struct dentry {
	struct hlist_bl_node d_hash;
	struct dentry *d_parent;
	struct qstr d_name;
	struct inode *d_inode;
	const struct dentry_operations *d_op;
	struct super_block *d_sb;
};

struct vfsmount {
	struct dentry *mnt_root;
	struct super_block *mnt_sb;
};

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
};

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
};

struct file {
	struct path f_path;
	struct inode *f_inode;
	unsigned f_mode;
	void *private_data;
};

struct backing_file {
	struct path user_path;
};

struct fdtable {
	unsigned max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct fs_struct {
	struct path root, pwd;
};

struct in6_addr {
	uint8_t bytes[16];
};

struct sock_common {
	uint32_t skc_daddr, skc_rcv_saddr;
	uint16_t skc_dport, skc_num;
	unsigned short skc_family;
	struct in6_addr skc_v6_daddr, skc_v6_rcv_saddr;
};

struct sock {
	struct sock_common __sk_common;
	uint16_t sk_protocol;
	struct socket *sk_socket;
};

struct socket {
	struct file *file;
	struct sock *sk;
};

struct inet_sock {
	uint16_t inet_sport;
};

struct sockaddr_un {
	char sun_path[108];
};

struct unix_address {
	int len;
	struct sockaddr_un name[0];
};

struct unix_sock {
	struct unix_address *addr;
	struct sock *peer;
};

struct netlink_sock {
	uint32_t portid;
};

struct eventfd_ctx {
	uint64_t count;
	unsigned flags;
	int id;
};

struct tty_struct {
	int index;
};

struct tty_file_private {
	struct tty_struct *tty;
};

struct vm_area_struct {
	unsigned long vm_start, vm_end, vm_flags, vm_pgoff;
	void *anon_vma;
	struct file *vm_file;
	const void *vm_ops;
};

typedef struct {
	void *vdso;
} mm_context_t;

struct percpu_counter {
	int64_t count;
};

struct mm_struct {
	unsigned long start_code, start_stack;
	mm_context_t context;
	struct percpu_counter rss_stat[4];
	unsigned long numa_scan_offset;
	int numa_scan_seq;
};

typedef struct {
	int64_t counter;
} atomic64_t;

struct mm_rss_stat {
	atomic64_t count[4];
};

/* Before Linux 6.2. */
struct mm_struct___atomic {
	struct mm_rss_stat rss_stat;
};

typedef struct {
	unsigned long sig[1];
} sigset_t;

typedef struct {
	int counter;
} atomic_t;

struct sigpending {
	sigset_t signal;
};

struct sigaction {
	void *sa_handler;
};

struct k_sigaction {
	struct sigaction sa;
};

struct sighand_struct {
	struct k_sigaction action[64];
};

struct signal_struct {
	atomic_t live;
	int nr_threads;
	struct sigpending shared_pending;
	int group_exit_code;
	unsigned flags;
};

struct nsproxy {
	struct net *net_ns;
};

#include "bpf/programs/machine_types.h"

struct sched_entity {
	uint64_t sum_exec_runtime;
};

struct task_struct {
	struct sched_entity se;
	struct thread_info thread_info;
	unsigned __state, flags, ptrace;
	int pid, tgid;
	int exit_code;
	char comm[16];
	struct task_struct *parent, *group_leader;
	struct pid *thread_pid;
	struct mm_struct *mm;
	struct fs_struct *fs;
	struct nsproxy *nsproxy;
	struct files_struct *files;
	struct signal_struct *signal;
	struct sighand_struct *sighand;
	sigset_t blocked;
	struct sigpending pending;
	struct thread_struct thread;
};

struct io_ring_ctx {
	unsigned flags;
	uint32_t *sq_array;
	void *sq_sqes;
	unsigned cached_sq_head, sq_entries;
};

struct io_cqe {
	uint64_t user_data;
};

struct io_kiocb {
	uint8_t opcode;
	struct io_cqe cqe;
	struct io_ring_ctx *ctx;
};

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

#pragma clang attribute pop

#define TASK_ASLEEP 0x3 /* Interruptibly or not. */
#define TASK_STOPPED_OR_TRACED 0xc
#define PF_EXITING 0x4
#define PF_IO_WORKER 0x10
#define PF_KTHREAD 0x200000
#define SIGNAL_GROUP_EXIT 0x4
#define MM_SWAPENTS 2
#define FMODE_CREATED 0x100000
#define VM_READ 0x1
#define VM_EXEC 0x4
#define VM_MAYSHARE 0x80
#define SMALLEST_PAGE 4096U

#define SIGKILL 9
#define SIGCHLD 17
#define SIGCONT 18
#define SIGURG 23
#define SIGWINCH 28
#define SIGNAL_BIT(signal) (1UL << ((signal)-1))
#define SIG_IGN 1

#define ENOENT 2
#define EINTR 4
#define ERESTARTSYS 512
#define ERRNO_MAX 4095

#define CURRENT_TASK ((struct task_struct *)bpf_get_current_task_btf())

/* Keeps the compiler from checking one copy of a value and using another, unknown to the verifier.
 */
#define PIN(value) __asm__ volatile("" : "+r"(value))
#define VM_UFFD_MISSING 0x200
#define VM_WRITE 0x2
