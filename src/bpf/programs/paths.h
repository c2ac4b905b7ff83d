/* A file's path, as /proc would show it. The kernel's helper for that is not allowed in these
 * hooks. */
#pragma once

#include "bpf/programs/draft.h"

#define NAME_ROOM 256

static __always_inline void add_component(struct task_state *state, const char *name)
{
	struct chunk *chunk = chunk_begin(state, CHUNK_COMPONENT, 0);
	long size = bpf_probe_read_kernel_str(chunk + 1, NAME_ROOM, name);

	chunk_end(state, chunk, size > 0 ? (uint32_t)size - 1 : 0);
}

/* One step towards the root. Returns whether the path is whole. */
static __always_inline bool climb(struct task_state *state)
{
	struct dentry *dentry = state->dentry;
	struct mount *mount = state->mount;

	if ((uint64_t)dentry == status.root_dentry && (uint64_t)mount == status.root_mount)
		return true;
	if (dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
		state->mount = BPF_CORE_READ(mount, mnt_parent);
		state->dentry = BPF_CORE_READ(mount, mnt_mountpoint);
		return state->mount == mount;
	}
	state->dentry = BPF_CORE_READ(dentry, d_parent);
	if (state->dentry == dentry)
		return true;
	add_component(state, BPF_CORE_READ(dentry, d_name.name));
	return false;
}

static __always_inline struct mount *mount_of(const struct vfsmount *inner)
{
	return (void *)inner - bpf_core_field_offset(struct mount, mnt);
}

/* Makes PATH the one for add_path, and returns its enum path_flag. */
static __always_inline uint8_t choose_path(struct task_state *state, const struct path *path)
{
	struct dentry *dentry = BPF_CORE_READ(path, dentry);
	struct vfsmount *mount = BPF_CORE_READ(path, mnt);
	bool has_parent = BPF_CORE_READ(dentry, d_parent) != dentry;

	state->dentry = dentry;
	state->mount = mount_of(mount);
	if (has_parent)
		return BPF_CORE_READ(dentry, d_hash.pprev) ? 0 : PATH_DELETED;

	/* A read through NULL would cost an exception. */
	const struct dentry_operations *operations = BPF_CORE_READ(dentry, d_op);

	return operations && BPF_CORE_READ(operations, d_dname) &&
			       dentry != BPF_CORE_READ(mount, mnt_root)
		       ? PATH_SYNTHETIC
		       : 0;
}

#define NSFS_MAGIC 0x6e736673

/* The interpreter's loop does the climbing. */
static __always_inline void add_path(struct task_state *state, uint8_t flags, uint64_t magic)
{
	const struct dentry *dentry = state->dentry;

	if (!(flags & PATH_SYNTHETIC))
		return;
	state->dentry = NULL;
	if (magic == NSFS_MAGIC) {
		const struct ns_common *space = BPF_CORE_READ(dentry, d_inode, i_private);

		add_component(state, BPF_CORE_READ(space, ops, name));
	} else {
		add_component(state, BPF_CORE_READ(dentry, d_name.name));
	}
}
