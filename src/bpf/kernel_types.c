#include "bpf/kernel_types.h"

#include <errno.h>
#include <string.h>

#include "base/diagnostics.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/map.h"
#include "base/memory.h"

struct extract {
	const struct btf *kernel;
	struct btf *small;
	uint32_t *new_ids; /* By the kernel's id; 0 until it is copied. */
};

/* A relocation never follows a pointer, so each can point to void. */
/* NOLINTNEXTLINE(misc-no-recursion): no type holds itself by value. */
static uint32_t copy_type(struct extract *extract, uint32_t id)
{
	const struct btf_type *type = btf__type_by_id(extract->kernel, id);

	if (!id || extract->new_ids[id])
		return extract->new_ids[id];

	int new_id = btf__add_type(extract->small, extract->kernel, type);

	if (new_id < 0)
		die_error(-new_id, "cannot copy the kernel's BTF");
	extract->new_ids[id] = (uint32_t)new_id;

	/* Each addition may move the copy. */
#define COPY ((struct btf_type *)btf__type_by_id(extract->small, (uint32_t)new_id))
	for (unsigned i = 0; btf_is_composite(type) && i < btf_vlen(type); i++) {
		uint32_t member = copy_type(extract, btf_members(type)[i].type);

		btf_members(COPY)[i].type = member;
	}
	if (btf_is_array(type)) {
		uint32_t element = copy_type(extract, btf_array(type)->type);

		*btf_array(COPY) = (struct btf_array){element, element, btf_array(type)->nelems};
	} else if (btf_is_ptr(type) || btf_is_mod(type) || btf_is_typedef(type)) {
		uint32_t inner = btf_is_ptr(type) ? 0 : copy_type(extract, type->type);

		COPY->type = inner;
	}
	return (uint32_t)new_id;
}

/* Names that collide only bring in more types than are needed. */
static uint64_t key_of(const struct btf *btf, uint32_t id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	return btf_is_struct(type) && type->name_off
		       ? hash_mix_text(1, btf__name_by_offset(btf, type->name_off), SIZE_MAX)
		       : 0;
}

void kernel_types_write(int fd, const struct btf *ours)
{
	struct btf *kernel = btf__load_vmlinux_btf();
	struct map wanted = {0};
	uint32_t size;

	if (!kernel)
		die_error(errno, "cannot read the kernel's BTF");

	AUTO_FREE uint32_t *new_ids = xcalloc(btf__type_cnt(kernel), sizeof *new_ids);
	struct extract extract = {kernel, btf__new_empty(), new_ids};

	for (uint32_t id = 1; id < btf__type_cnt(ours); id++)
		map_put(&wanted, key_of(ours, id), &wanted);
	map_remove(&wanted, 0);
	for (uint32_t id = 1; id < btf__type_cnt(kernel); id++) {
		if (map_get(&wanted, key_of(kernel, id)))
			copy_type(&extract, id);
	}

	const void *bytes = btf__raw_data(extract.small, &size);

	write_all(fd, bytes, size);
	map_release(&wanted, NULL);
	btf__free(extract.small);
	btf__free(kernel);
}
