/* What a descriptor is, at the moment of a call: what ptrace's engine asks /proc and sock_diag. */
#pragma once

#include "bpf/programs/paths.h"

#define AT_FDCWD (-100)
#define AF_UNIX 1
#define AF_INET 2
#define AF_INET6 10
#define AF_NETLINK 16
#define SOCKFS_MAGIC 0x534f434b
#define ANON_INODE_FS_MAGIC 0x09041934
#define PIDFS_MAGIC 0x50494446
#define PTMX_DEVICE (5 << 20 | 2)
#define EFD_SEMAPHORE 1

/* The first bytes of the names of anonymous files. */
#define NAME_WORD(a, b, c, d) ((uint32_t)(a) | (b) << 8 | (c) << 16 | (d) << 24)

static __always_inline struct file *file_of(uint32_t fd)
{
	const struct fdtable *table = CURRENT_TASK->files->fdt;
	struct file *file = NULL;

	if (fd < table->max_fds)
		bpf_probe_read_kernel(&file, sizeof(void *), table->fd + fd);
	return file;
}

static __always_inline const struct sock *sock_of(const struct file *file)
{
	const struct socket *socket = BPF_CORE_READ(file, private_data);

	return BPF_CORE_READ(socket, sk);
}

static __always_inline void describe_inet(const struct sock *sock, struct captured_socket *to)
{
	to->local_port = BPF_CORE_READ((const struct inet_sock *)sock, inet_sport);
	to->remote_port = BPF_CORE_READ(sock, __sk_common.skc_dport);
	to->is_bound = to->remote_port || BPF_CORE_READ(sock, __sk_common.skc_num);
	if (to->family == AF_INET) {
		bpf_core_read(to->local_address, 4, &sock->__sk_common.skc_rcv_saddr);
		bpf_core_read(to->remote_address, 4, &sock->__sk_common.skc_daddr);
	} else if (bpf_core_field_exists(sock->__sk_common.skc_v6_daddr)) {
		bpf_core_read(to->local_address, 16, &sock->__sk_common.skc_v6_rcv_saddr);
		bpf_core_read(to->remote_address, 16, &sock->__sk_common.skc_v6_daddr);
	}
}

static __always_inline void describe_unix(const struct unix_sock *sock, struct captured_socket *to)
{
	const struct sock *peer = BPF_CORE_READ(sock, peer);
	const struct socket *peer_socket = peer ? BPF_CORE_READ(peer, sk_socket) : NULL;
	const struct unix_address *address = BPF_CORE_READ(sock, addr);

	to->is_bound = true;
	if (peer_socket)
		to->peer = (uint32_t)BPF_CORE_READ(peer_socket, file, f_inode, i_ino);
	if (!address)
		return;

	uint64_t length = (uint32_t)BPF_CORE_READ(address, len) - sizeof(uint16_t);

	PIN(length);
	if (length > sizeof to->name)
		length = sizeof to->name;
	to->name_length = (uint8_t)length;
	bpf_probe_read_kernel(to->name, (uint32_t)length,
			      (const void *)address +
				      bpf_core_field_offset(struct unix_address, name) +
				      sizeof(uint16_t));
}

__noinline int add_socket(struct task_state *state, uint64_t kernel_file)
{
	if (!state)
		return 0;

	const struct sock *sock = sock_of((const struct file *)kernel_file);
	struct chunk *chunk = chunk_begin(state, CHUNK_SOCKET, 0);
	struct captured_socket *to = (struct captured_socket *)(chunk + 1);

	__builtin_memset(to, 0, __builtin_offsetof(struct captured_socket, name));
	to->family = BPF_CORE_READ(sock, __sk_common.skc_family);
	to->protocol = BPF_CORE_READ(sock, sk_protocol);
	if (to->family == AF_INET || to->family == AF_INET6) {
		describe_inet(sock, to);
	} else if (to->family == AF_UNIX && bpf_core_type_exists(struct unix_sock)) {
		describe_unix((const struct unix_sock *)sock, to);
	} else if (to->family == AF_NETLINK) {
		to->peer = BPF_CORE_READ((const struct netlink_sock *)sock, portid);
		to->is_bound = to->peer != 0;
	}
	chunk_end(state, chunk, __builtin_offsetof(struct captured_socket, name) + to->name_length);
	return 0;
}

static __always_inline void describe_anonymous(const struct file *file, struct captured_file *to)
{
	const void *own = BPF_CORE_READ(file, private_data);
	uint32_t name[2] = {0};

	bpf_probe_read_kernel(name, sizeof name, BPF_CORE_READ(file, f_path.dentry, d_name.name));
	if (name[0] == NAME_WORD('[', 'e', 'v', 'e') && name[1] == NAME_WORD('n', 't', 'f', 'd')) {
		const struct eventfd_ctx *counter = own;

		to->value = BPF_CORE_READ(counter, count);
		to->id = BPF_CORE_READ(counter, id);
		to->is_semaphore = (BPF_CORE_READ(counter, flags) & EFD_SEMAPHORE) != 0;
	} else if (name[0] == NAME_WORD('[', 's', 'i', 'g')) {
		/* A signalfd holds only its mask, inverted. */
		bpf_probe_read_kernel(&to->value, sizeof to->value, own);
		to->value = ~to->value;
	} else if (name[0] == NAME_WORD('[', 'p', 'i', 'd')) {
		to->id = id_of((uint64_t)own);
	}
}

static __always_inline void describe_further(const struct file *file, struct captured_file *to)
{
	if (to->magic == ANON_INODE_FS_MAGIC) {
		describe_anonymous(file, to);
	} else if (to->magic == PIDFS_MAGIC) {
		to->id = id_of((uint64_t)BPF_CORE_READ(file, f_inode, i_private));
	} else if (to->device == PTMX_DEVICE) {
		const struct tty_file_private *master = BPF_CORE_READ(file, private_data);

		to->id = master ? BPF_CORE_READ(master, tty, index) : -1;
	}
}

static __always_inline void add_working_directory(struct task_state *state)
{
	const struct fs_struct *fs = CURRENT_TASK->fs;
	struct chunk *chunk = chunk_begin(state, CHUNK_FILE, (uint32_t)AT_FDCWD);
	uint8_t flags = choose_path(state, __builtin_preserve_access_index(&fs->pwd));

	*(struct captured_file *)(chunk + 1) = (struct captured_file){.path_flags = flags};
	chunk_end(state, chunk, sizeof(struct captured_file));
	add_path(state, flags, 0);
	state->has_cwd = true;
}

__noinline int add_descriptor(struct task_state *state, int32_t fd, bool with_socket)
{
	if (!state)
		return 0;
	if (fd == AT_FDCWD && !state->has_cwd)
		add_working_directory(state);
	if (fd < 0)
		return 0;

	const struct file *file = file_of((uint32_t)fd);

	if (!file) {
		chunk_end(state, chunk_begin(state, CHUNK_FILE, (uint32_t)fd), 0);
		return 0;
	}

	const struct inode *inode = BPF_CORE_READ(file, f_inode);
	struct chunk *chunk = chunk_begin(state, CHUNK_FILE, (uint32_t)fd);
	struct captured_file *to = (struct captured_file *)(chunk + 1);
	uint8_t flags = choose_path(state, __builtin_preserve_access_index(&file->f_path));
	uint32_t magic = 0;

	*to = (struct captured_file){.path_flags = flags};
	if (flags & PATH_SYNTHETIC) {
		to->magic = magic = (uint32_t)BPF_CORE_READ(inode, i_sb, s_magic);
		to->inode = BPF_CORE_READ(inode, i_ino);
	} else {
		to->mode = BPF_CORE_READ(inode, i_mode);
		to->device = BPF_CORE_READ(inode, i_rdev);
		to->is_created = (BPF_CORE_READ(file, f_mode) & FMODE_CREATED) != 0;
	}
	if (settings.describes_files)
		describe_further(file, to);
	chunk_end(state, chunk, sizeof *to);
	if (magic == SOCKFS_MAGIC && with_socket)
		add_socket(state, (uint64_t)file);
	add_path(state, flags, magic);
	return 0;
}

static __always_inline bool is_netlink_socket(int32_t fd)
{
	const struct file *file = file_of((uint32_t)fd);

	/* The family is junk if this is no socket, but it rules most out with fewer reads. */
	return file && BPF_CORE_READ(sock_of(file), __sk_common.skc_family) == AF_NETLINK &&
	       BPF_CORE_READ(file, f_inode, i_sb, s_magic) == SOCKFS_MAGIC;
}
