/* The mapping at an address: for stacks, and to tell a cold page from a bad pointer. */
#pragma once

#include "bpf/programs/paths.h"

#define OVERLAYFS_MAGIC 0x794c7630

/* Otherwise a page that is not present may have been written to. */
static __always_inline bool keeps_pages_in_place(const struct mm_struct *memory)
{
	const struct mm_struct___atomic *older = (const void *)memory;
	int64_t swapped = bpf_core_field_exists(older->rss_stat.count)
				  ? BPF_CORE_READ(older, rss_stat.count[MM_SWAPENTS].counter)
				  : BPF_CORE_READ(memory, rss_stat[MM_SWAPENTS].count);

	return !swapped &&
	       !(bpf_core_field_exists(memory->numa_scan_seq) &&
		 (BPF_CORE_READ(memory, numa_scan_seq) || BPF_CORE_READ(memory, numa_scan_offset)));
}

static long note_region(struct task_struct *task, struct vm_area_struct *area,
			struct task_state **context)
{
	struct task_state *state = *context;
	const struct mm_struct *memory = task->mm;

	state->mapped_file = BPF_CORE_READ(area, vm_file);
	state->region = (struct captured_region){
		.start = area->vm_start,
		.end = area->vm_end,
		.offset = state->mapped_file ? area->vm_pgoff * settings.page_size : 0,
		.is_known = area->vm_flags & (VM_READ | VM_EXEC) ? true : false,
		.is_executable = area->vm_flags & VM_EXEC ? true : false,
		.is_writable = area->vm_flags & VM_WRITE ? true : false,
		.is_vdso = area->vm_start == (uint64_t)BPF_CORE_READ(memory, context.vdso),
		.is_untouched = !area->anon_vma,
		.is_pristine = (state->mapped_file || !area->vm_ops) &&
			       !(area->vm_flags & (VM_MAYSHARE | VM_UFFD_MISSING)) &&
			       (!area->anon_vma || keeps_pages_in_place(memory)),
	};
	return 0;
}

/* Since Linux 6.7, what overlayfs maps has the path of a layer, and the program's beside it. */
static __always_inline const struct path *path_of_mapped(const struct file *file)
{
	const struct backing_file *backing = (const void *)file;

	if (bpf_core_field_exists(backing->user_path)) {
		const struct path *path = __builtin_preserve_access_index(&backing->user_path);
		const struct super_block *system = BPF_CORE_READ(path, mnt, mnt_sb);

		if (BPF_CORE_READ(system, s_magic) == OVERLAYFS_MAGIC &&
		    BPF_CORE_READ(path, dentry, d_sb) == system)
			return path;
	}
	return __builtin_preserve_access_index(&file->f_path);
}

/*
 * KIND is CHUNK_COLD or CHUNK_REGION. Returns false, and adds nothing, if the program could not
 * read there. While another thread changes the mappings, all that is known is ADDRESS and LENGTH.
 */
__noinline int add_region(struct task_state *state, uint8_t kind, uint64_t address, uint64_t length)
{
	if (!state)
		return false;

	long error = bpf_find_vma(CURRENT_TASK, address, note_region, &state, 0);

	if (error == -ENOENT || (!error && !state->region.is_known))
		return false;
	if (error) {
		state->region = (struct captured_region){.start = address, .end = address + length};
		state->mapped_file = NULL;
	}

	const struct file *file = state->mapped_file;
	struct chunk *chunk = chunk_begin(state, kind, address);
	uint8_t flags = 0;

	if (file) {
		const struct path *path = path_of_mapped(file);
		const struct inode *inode = path == __builtin_preserve_access_index(&file->f_path)
						    ? BPF_CORE_READ(file, f_inode)
						    : BPF_CORE_READ(path, dentry, d_inode);

		state->region.path_flags = flags = choose_path(state, path);
		state->region.inode = BPF_CORE_READ(inode, i_ino);
		state->region.device = BPF_CORE_READ(inode, i_sb, s_dev);
	}
	*(struct captured_region *)(chunk + 1) = state->region;
	chunk_end(state, chunk, sizeof state->region);
	if (file)
		add_path(state, flags, 0);
	return true;
}
