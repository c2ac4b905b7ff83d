#include "tracer/seccomp/imports.h"

#include "arch/registers.h"
#include "base/files.h"
#include "proc/entry.h"
#include "symbols/elf/image.h"
#include "symbols/locate.h"

#include "abi/syscalls.h"
#include <fcntl.h>
#include <fnmatch.h>

/* The program waits while its code is searched. */
#define LARGEST_CODE (32 << 20)

/* clang-format off */
static const char *const able_imports[] = {
	"*fork", "*_Fork", "*clone", "forkpty", "daemon", "posix_spawn*", "pidfd_spawn*",
	"exec[lv]*", "fexecve", "system", "*popen", "wordexp",
	/* These reach any call or any code. */
	"syscall", "dl*open", "dl*sym",
	/* These load modules of the name service. */
	"getpw*", "getgr*", "getsp*", "initgroups", "getaddrinfo*", "getnameinfo", "gethostby*",
};
static const char *const trusted_libraries[] = {
	"libc.so*", "libc-2.*", "ld-linux*", "ld-2.*", "ld-musl*", "libpthread[.-]*", "libdl[.-]*",
	"librt[.-]*", "libstdc++.so*",
};
/* clang-format on */

static bool matches_any(const char *name, const char *const *patterns, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (fnmatch(patterns[i], name, 0) == 0)
			return true;
	}
	return false;
}

static bool has_able_import(struct image *image)
{
	GElf_Shdr header;
	Elf_Data *symbols = image_section_data(image, image_section(image, ".dynsym", &header));
	GElf_Sym symbol;

	for (int i = 1; symbols && gelf_getsym(symbols, i, &symbol); i++) {
		if (symbol.st_shndx != SHN_UNDEF)
			continue;

		const char *name = elf_strptr(image->elf, header.sh_link, symbol.st_name);
		if (!name || matches_any(name, able_imports, ARRAY_LENGTH(able_imports)))
			return true;
	}
	return !symbols;
}

/* A filter for all threads fails unless they all have ours. */
static bool is_able_call(const struct syscall *call)
{
	return syscall_has(call, CALL_FORKS) || syscall_has(call, CALL_EXECS) ||
	       (call && strcmp(call->name, "seccomp") == 0);
}

static bool makes_able_call(struct image *image, const GElf_Phdr *segment)
{
	Elf_Data *code =
		segment->p_filesz <= LARGEST_CODE
			? image_data_at(image, segment->p_vaddr, segment->p_filesz, ELF_T_BYTE)
			: NULL;

	for (uint32_t number = 0; code && number < FIRST_INNER_ROW; number++) {
		if (is_able_call(syscall_by_number(arch_host()->native, number)) &&
		    arch_host()->makes_call((struct bytes){code->d_buf, code->d_size}, number))
			return true;
	}
	return !code;
}

static bool is_able(struct image *image)
{
	return !image || abi_of_elf_machine(image->header.e_machine) != arch_host()->native ||
	       has_able_import(image);
}

bool program_may_start_process(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct image *image = fd < 0 ? NULL : image_from_fd(fd);
	bool able = is_able(image) || !image_segment(image, PT_INTERP);

	image_free(image);
	return able;
}

static bool region_is_able(pid_t tid, const struct region *region, const char *path)
{
	if (!region->inode)
		return strcmp(path, "[vdso]") != 0 && strcmp(path, "[vsyscall]") != 0;
	if (matches_any(base_name(path), trusted_libraries, ARRAY_LENGTH(trusted_libraries)))
		return false;

	struct mapped_file file = {tid, region, path};
	struct file_location location = locate_file(&file);
	AUTO_CLOSE int fd = locate_open(&file, &location);
	struct image *image = fd < 0 ? NULL : image_from_fd(fd);
	bool able = is_able(image);

	for (size_t i = 0; !able && i < image->segment_count; i++) {
		const GElf_Phdr *segment = &image->segments[i];

		able = segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
		       makes_able_call(image, segment);
	}
	image_free(image);
	return able;
}

bool process_may_start_process(pid_t tid)
{
	AUTO_BUFFER struct buffer listing = {0};
	AUTO_BUFFER struct buffer path = {0};
	struct region region;

	if (proc_read(tid, "maps", &listing) < 0)
		return true;
	for (const char *line = buffer_string(&listing); maps_next(&line, &region, &path);) {
		if (region.executable && region_is_able(tid, &region, buffer_string(&path)))
			return true;
	}
	return false;
}
